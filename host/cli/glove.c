/* warpfit glove, and warpfit cooccur, which stops at the records. */
#include "cli/inputs.h"

typedef struct job {
    cli_run run;
    wf_corpus_options reading;
    wf_cooccur_options counting;
    const char *records_path, *vocabulary_path;
} job;

#define FIELD(name) WF_FIELD(job, name)

static const wf_option glove_options[] = {
    {"records", FIELD(records_path), "train on these, as from cooccur, and not on a corpus",
     .role = WF_READS, .value = "FILE"},
    {"vocab", FIELD(vocabulary_path), "the vocabulary of those records", .role = WF_READS,
     .value = "FILE"},
    {0},
};

static const wf_option cooccur_options[] = {
    {"out", FIELD(records_path), "where to save the records", .role = WF_WRITES, .is_common = true,
     .letter = 'o', .value = "RECORDS"},
    {"vocab-out", FIELD(vocabulary_path), "where to save their vocabulary", .role = WF_WRITES,
     .is_common = true, .value = "VOCAB"},
    {0},
};

static void parse(job *j, cli_syntax syntax, int argc, char **argv)
{
    wf_corpus_options_init(&j->reading, sizeof j->reading);
    wf_cooccur_options_init(&j->counting, sizeof j->counting);
    cli_group *next = syntax.groups;
    while (next->options)
        next++;
    *next++ = (cli_group){"Corpus", wf_cooccur_table.options, &j->counting};
    *next++ = (cli_group){"Corpus", wf_corpus_table.options, &j->reading, .except = "init"};
    cli_run_parse(&j->run, syntax, argc, argv);
}

static wf_status get_records(job *j, wf_records **records)
{
    cli_run *run = &j->run;
    wf_corpus *corpus = NULL;
    wf_status st;
    if (j->records_path) {
        cli_ignore(run, &j->reading, "a corpus, not records");
        cli_ignore(run, &j->counting, "a corpus, not records");
        cli_end_stage(run, NULL);
        st = wf_records_load(run->ctx, j->records_path, j->vocabulary_path, records, &run->err);
        cli_end_stage(run, "read");
        return st;
    }
    st = cli_read_corpus(run, &j->reading, &corpus);
    if (st == WF_OK)
        st = wf_records_from_corpus(run->ctx, corpus, &j->counting, records, &run->err);
    cli_end_stage(run, "count");
    wf_corpus_free(corpus);
    return st;
}

int cli_glove(int argc, char **argv)
{
    job j = {0};
    cli_run *run = &j.run;
    wf_glove_options opts;
    wf_glove_options_init(&opts, sizeof opts);
    const cli_syntax syntax = {
        .usage = "glove CORPUS... -o VECTORS\n"
                 "       warpfit glove --records FILE --vocab FILE -o VECTORS",
        .examples = "glove corpus.txt --tokenize words -o vectors.bin\n"
                    "glove corpus.txt --dim 100 --window 10 --plot loss.svg -o vectors.txt\n",
        .about = "Counts how often words are near each other, and trains a vector for each word "
                 "from those records. " CLI_ABOUT_CORPORA,
        .max_arguments = -1,
        .shared = "Layout " CLI_TRAINING,
        .formats = CLI_CORPUS_FORMATS,
        .groups = {{"Output", cli_vectors_options, run},
                   {"Training", wf_glove_table.options, &opts},
                   {"Corpus", glove_options, &j}},
    };
    parse(&j, syntax, argc, argv);
    if (!j.records_path != !j.vocabulary_path || !j.records_path == !run->inputs.count)
        cli_wrong_usage("give either a corpus, or both --records and --vocab");
    if (!run->vectors_path) cli_wrong_usage("name the output with -o");

    wf_records *records = NULL;
    wf_vectors *vectors;
    wf_report *report;
    wf_status st = wf_cooccur_options_check(&j.counting, &run->err);
    if (st == WF_OK) st = wf_glove_options_check(&opts, &run->err);
    if (st == WF_OK) st = cli_run_start(run);
    if (st == WF_OK) st = get_records(&j, &records);
    if (st == WF_OK) st = cli_check_room(run, wf_records_vocabulary_size(records), opts.dim);
    if (st == WF_OK) st = wf_glove_train(run->ctx, records, &opts, &vectors, &report, &run->err);
    if (st == WF_OK) st = cli_deliver(run, vectors, report, "GloVe");
    wf_records_free(records);
    return cli_run_finish(run, st);
}

int cli_cooccur(int argc, char **argv)
{
    job j = {0};
    cli_run *run = &j.run;
    const cli_syntax syntax = {
        .usage = "cooccur CORPUS... -o RECORDS --vocab-out VOCAB",
        .examples = "cooccur corpus.txt -o records.bin --vocab-out vocab.txt\n",
        .about = "Counts how often words are near each other, into the two files that Stanford's "
                 "vocab_count and cooccur write. " CLI_ABOUT_CORPORA,
        .min_arguments = 1,
        .max_arguments = -1,
        .shared = "Layout Device Memory json quiet",
        .formats = CLI_CORPUS_FORMATS,
        .groups = {{"Output", cooccur_options, &j}},
    };
    parse(&j, syntax, argc, argv);
    if (!j.records_path) cli_wrong_usage("name the output with -o");
    if (!j.vocabulary_path) cli_wrong_usage("name the vocabulary with --vocab-out");

    wf_corpus *corpus = NULL;
    uint64_t n_records = 0;
    wf_status st = wf_cooccur_options_check(&j.counting, &run->err);
    if (st == WF_OK) st = cli_run_start(run);
    if (st == WF_OK) st = cli_read_corpus(run, &j.reading, &corpus);
    cli_cancel_on_signals();
    if (st == WF_OK)
        st = wf_cooccur_save(run->ctx, corpus, &j.counting, j.records_path, j.vocabulary_path,
                             &n_records, &run->err);
    cli_end_stage(run, "count");
    if (st == WF_OK)
        cli_sum_up(run,
                   (wf_figure[]){{"vocabulary", wf_corpus_vocabulary_size(corpus)},
                                 {"records", (double)n_records}},
                   2);
    wf_corpus_free(corpus);
    return cli_run_finish(run, st);
}
