/* warpfit word2vec */
#include "cli/inputs.h"

typedef struct job {
    const char *fasttext_path;
} job;

static const wf_option options[] = {
    {"fasttext-out", WF_FIELD(job, fasttext_path),
     "save a fastText model, which also has vectors for unknown words; -o may then be left out",
     .role = WF_WRITES, .value = "FILE"},
    {0},
};

static wf_status check_room(cli_run *run, const job *j, const wf_word2vec_options *opts,
                            uint32_t n_words)
{
    const wf_status st = run->vectors_path ? cli_check_room(run, n_words, opts->dim) : WF_OK;
    if (st != WF_OK || !j->fasttext_path || !cli_writes()) return st;
    return wf_vectors_check_fasttext(j->fasttext_path, n_words, opts->subwords ? opts->buckets : 0,
                                     opts->dim, &run->err);
}

static wf_status deliver(cli_run *run, const job *j, const wf_vectors *vectors,
                         const wf_report *report)
{
    cli_end_stage(run, NULL);
    cli_cancel_on_signals();
    wf_status st = WF_OK;
    if (run->vectors_path) st = wf_vectors_save(run->ctx, vectors, run->vectors_path, &run->err);
    if (st == WF_OK && j->fasttext_path) {
        run->saved_path = run->vectors_path;
        st = wf_vectors_save_fasttext(run->ctx, vectors, j->fasttext_path, &run->err);
    }
    const char *output = run->vectors_path ? run->vectors_path : j->fasttext_path;
    return st == WF_OK ? cli_conclude(run, report, "word2vec", output) : st;
}

int cli_word2vec(int argc, char **argv)
{
    cli_run run;
    job j = {0};
    wf_corpus_options reading;
    wf_word2vec_options opts;
    wf_corpus_options_init(&reading, sizeof reading);
    wf_word2vec_options_init(&opts, sizeof opts);
    const cli_syntax syntax = {
        .usage = "word2vec CORPUS... -o VECTORS",
        .examples =
            "word2vec corpus.txt --tokenize words -o vectors.bin\n"
            "word2vec papers.csv --text title,abstract --tokenize words --phrases -o vectors.bin\n"
            "word2vec corpus.txt --subwords --buckets 100000 --fasttext-out model.bin\n"
            "word2vec corpus.txt --dim 300 --epochs 10 --checkpoint long.run -o vectors.txt\n",
        .about = "Trains a vector for each word, by skip-gram or CBOW with negative "
                 "sampling. " CLI_ABOUT_CORPORA,
        .min_arguments = 1,
        .max_arguments = -1,
        .shared = "Layout " CLI_TRAINING,
        .formats = CLI_CORPUS_FORMATS,
        .groups = {{"Output", cli_vectors_options, &run},
                   {"Training", wf_word2vec_table.options, &opts},
                   {"Subwords", options, &j},
                   {"Corpus", wf_corpus_table.options, &reading}},
    };
    cli_run_parse(&run, syntax, argc, argv);
    if (!run.vectors_path && !j.fasttext_path) cli_wrong_usage("name the output with -o");

    wf_corpus *corpus = NULL;
    wf_vectors *vectors = NULL;
    wf_report *report = NULL;
    wf_status st = wf_word2vec_options_check(&opts, &run.err);
    if (st == WF_OK) st = cli_run_start(&run);
    if (st == WF_OK) st = cli_read_corpus(&run, &reading, &corpus);
    if (st == WF_OK) st = check_room(&run, &j, &opts, wf_corpus_vocabulary_size(corpus));
    if (st == WF_OK) st = wf_word2vec_train(run.ctx, corpus, &opts, &vectors, &report, &run.err);
    if (st == WF_OK && cli_writes()) st = deliver(&run, &j, vectors, report);
    wf_vectors_free(vectors);
    wf_report_free(report);
    wf_corpus_free(corpus);
    return cli_run_finish(&run, st);
}
