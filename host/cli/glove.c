/* warpfit glove */
#include "cli/embed.h"

typedef struct job {
    cli_embedding e;
    wf_cooccur_options count_opts;
    wf_glove_options opts;
    const char *files[2]; /* Records and their vocabulary, instead of a corpus. */
    wf_records *records;
} job;

static void parse(job *j, int argc, char **argv)
{
    cli_embedding *e = &j->e;
    wf_glove_options *opts = &j->opts;
    bool is_thread_per_record = false;
    const cli_flag flags[] = {
        {"window", CLI_COUNT, &j->count_opts.window, "N", "context words on each side"},
        {"records", CLI_TEXT, &j->files[0], "FILE", "instead of a corpus: from cooccur"},
        {"vocab", CLI_TEXT, &j->files[1], "FILE", "the vocabulary of those records"},
        {"dim", CLI_COUNT, &opts->dim, "N", "values in a vector, as written"},
        {"output", CLI_CHOICE, &opts->output, "sum|word|concat", "of word and context vectors"},
        {"epochs", CLI_COUNT, &opts->epochs, "N", "passes over the records"},
        {"lr", CLI_REAL, &opts->lr, "X", "default 0.05; adam 0.001, or 0.02 in rounds"},
        {"x-max", CLI_REAL, &opts->x_max, "X", "the count that gets full weight"},
        {"optimizer", CLI_CHOICE, &opts->optimizer, CLI_OPTIMIZERS, "adagrad is Stanford's"},
        {"schedule", CLI_CHOICE, &opts->schedule, CLI_SCHEDULES, "rounds on a GPU, plain on a CPU"},
        {"in-flight", CLI_COUNT, &opts->in_flight, "N", "items in a round, or workers"},
        {"thread-per-record", CLI_SWITCH, &is_thread_per_record, NULL,
         "a slow GPU kernel, to compare with"},
        {"seed", CLI_SEED, &opts->seed, "N", "for the start and the shuffle"},
        {0},
    };
    const cli_syntax syntax = {
        .usage = "glove CORPUS... | --records FILE --vocab FILE  -o VECTORS",
        .about =
            "Trains GloVe word vectors, from text or from co-occurrence records. A corpus is a\n"
            "text file, a gzip file, a folder, or - for standard input.",
        .max_arguments = -1,
        .tables = {e->result_flags, e->run.trace_flags, e->run.loop_flags, e->corpus_flags, flags,
                   e->run.device_flags, e->run.memory_flags, e->run.pipeline_flags,
                   e->run.output_flags},
    };
    e->inputs = cli_parse(&syntax, argc, argv);
    opts->thread_per_record = is_thread_per_record;
    if (e->inputs.count ? j->files[0] || j->files[1] : !j->files[0] || !j->files[1])
        cli_wrong_usage(&syntax, "give either a corpus, or both --records and --vocab");
    if (j->files[0]) e->inputs = (cli_arguments){j->files, 2};
    cli_check_usage(e, &syntax, NULL);
}

static wf_status get_records(job *j)
{
    cli_embedding *e = &j->e;
    wf_status st;
    if (j->files[0]) {
        cli_end_stage(&e->run, NULL);
        st = wf_records_load(e->run.ctx, j->files[0], j->files[1], &j->records, &e->run.err);
        cli_end_stage(&e->run, "read");
        return st;
    }
    st = cli_read_corpus(e);
    if (st == WF_OK)
        st =
            wf_records_from_corpus(e->run.ctx, e->corpus, &j->count_opts, &j->records, &e->run.err);
    cli_end_stage(&e->run, "count");
    wf_corpus_free(e->corpus);
    e->corpus = NULL;
    return st;
}

int cli_glove(int argc, char **argv)
{
    job j = {0};
    cli_embedding *e = &j.e;
    cli_embedding_init(e, "GloVe");
    wf_cooccur_options_init(&j.count_opts, sizeof j.count_opts);
    wf_glove_options_init(&j.opts, sizeof j.opts);
    parse(&j, argc, argv);

    wf_error *err = &e->run.err;
    wf_status st = wf_cooccur_options_check(&j.count_opts, err);
    if (st == WF_OK) st = wf_glove_options_check(&j.opts, err);
    if (st == WF_OK) st = cli_run_start(&e->run);
    if (st == WF_OK) st = cli_check_outputs(e, 0, 0);
    if (st == WF_OK) st = get_records(&j);
    if (st == WF_OK) st = cli_check_outputs(e, wf_records_vocabulary_size(j.records), j.opts.dim);
    if (st == WF_OK)
        st = wf_glove_train(e->run.ctx, j.records, &j.opts, &e->vectors, &e->report, err);
    if (st == WF_OK) st = cli_deliver(e);
    wf_records_free(j.records);
    return cli_embedding_finish(e, st);
}
