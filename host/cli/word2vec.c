/* warpfit word2vec */
#include "cli/embed.h"

static void parse(cli_embedding *e, wf_word2vec_options *opts, int argc, char **argv)
{
    bool has_fixed_window = false, is_precise = false;
    const cli_flag flags[] = {
        {"method", CLI_CHOICE, &opts->method, "original|shared|combined|successive|auto",
         "how negatives are shared; auto is successive, for a new run"},
        {"dim", CLI_COUNT, &opts->dim, "N", "values in a vector"},
        {"window", CLI_COUNT, &opts->window, "N", "the most context words on each side"},
        {"fixed-window", CLI_SWITCH, &has_fixed_window, NULL, "always use the whole window"},
        {"negative", CLI_COUNT, &opts->negative, "N", "negative samples"},
        {"ns-exponent", CLI_REAL, &opts->ns_exponent, "X", "draw them by count to this power"},
        {"sample", CLI_REAL, &opts->sample, "X", "thin out commoner words; 0 keeps all"},
        {"epochs", CLI_COUNT, &opts->epochs, "N", "passes over the corpus"},
        {"lr", CLI_REAL, &opts->lr, "X", "the first learning rate"},
        {"tile", CLI_COUNT, &opts->tile, "N",
         "successive: words that share a pool (default 12 or fewer)"},
        {"pool", CLI_COUNT, &opts->pool, "N",
         "successive: negatives in a pool (default by window and negative)"},
        {"precise", CLI_SWITCH, &is_precise, NULL,
         "successive: do not round products on a GPU's tensor cores"},
        {"combine", CLI_COUNT, &opts->combine, "N", "combined: the most windows in a group"},
        {"segment", CLI_COUNT, &opts->segment, "N", "words among which groups form"},
        {"in-flight", CLI_COUNT, &opts->in_flight, "N",
         "train in rounds of N items, as a GPU does"},
        {"init", CLI_TEXT, &opts->init_path, "CHECKPOINT",
         "start from an earlier run's words and vectors"},
        {"seed", CLI_SEED, &opts->seed, "N", "for every random draw"},
        {0},
    };
    const cli_syntax syntax = {
        .usage = "word2vec CORPUS... -o VECTORS",
        .about =
            "Trains skip-gram word vectors with negative sampling. A corpus is a text file, a\n"
            "gzip file, a folder, or - for standard input. No window crosses a line.",
        .min_arguments = 1,
        .max_arguments = -1,
        .tables = {e->result_flags, e->run.trace_flags, e->run.loop_flags, e->corpus_flags, flags,
                   e->run.device_flags, e->run.memory_flags, e->run.pipeline_flags,
                   e->run.output_flags},
    };
    e->inputs = cli_parse(&syntax, argc, argv);
    opts->fixed_window = has_fixed_window;
    opts->precise = is_precise;
    e->corpus_opts.init_path = opts->init_path;
    cli_check_usage(e, &syntax, NULL);
}

/* The earlier checkpoint is an input too. */
static wf_status check_init(cli_embedding *e, const char *const *path)
{
    return cli_check_files(&e->run, e->output, (cli_arguments){path, 1});
}

int cli_word2vec(int argc, char **argv)
{
    cli_embedding e;
    wf_word2vec_options opts;
    cli_embedding_init(&e, "word2vec");
    wf_word2vec_options_init(&opts, sizeof opts);
    parse(&e, &opts, argc, argv);

    wf_error *err = &e.run.err;
    wf_status st = wf_word2vec_options_check(&opts, err);
    if (st == WF_OK) st = cli_run_start(&e.run);
    if (st == WF_OK) st = cli_check_outputs(&e, 0, 0);
    if (st == WF_OK && opts.init_path) st = check_init(&e, &opts.init_path);
    if (st == WF_OK) st = cli_read_corpus(&e);
    if (st == WF_OK) st = cli_check_outputs(&e, wf_corpus_vocabulary_size(e.corpus), opts.dim);
    if (st == WF_OK) st = wf_word2vec_train(e.run.ctx, e.corpus, &opts, &e.vectors, &e.report, err);
    if (st == WF_OK) st = cli_deliver(&e);
    return cli_embedding_finish(&e, st);
}
