/* warpfit word2vec */
#include "cli/print.h"
#include "cli/run.h"

#include <string.h>

typedef struct job {
    cli_run run;
    cli_arguments inputs;
    const char *output;
    wf_corpus_options corpus_opts;
    wf_word2vec_options opts;

    wf_corpus *corpus;
    wf_vectors *vectors;
    wf_report *report;
} job;

static void parse(job *j, int argc, char **argv)
{
    wf_word2vec_options *opts = &j->opts;
    bool has_fixed_window = false;
    const cli_flag flags[] = {
        {"out", CLI_TEXT, &j->output, "VECTORS", "*.bin is binary, *.npy NumPy, the rest text",
         'o'},
        {"tokenize", CLI_CHOICE, &j->corpus_opts.tokenize, "whitespace|words",
         "words folds case, drops punctuation"},
        {"min-count", CLI_COUNT, &j->corpus_opts.min_count, "N", "drop rarer words"},
        {"max-vocab", CLI_COUNT, &j->corpus_opts.max_vocab, "N", "keep only the commonest words"},
        {"method", CLI_CHOICE, &opts->method, "original|shared|combined",
         "how negatives are shared"},
        {"dim", CLI_COUNT, &opts->dim, "N", "values in a vector"},
        {"window", CLI_COUNT, &opts->window, "N", "the most context words on each side"},
        {"fixed-window", CLI_SWITCH, &has_fixed_window, NULL, "always use the whole window"},
        {"negative", CLI_COUNT, &opts->negative, "N", "negative samples"},
        {"ns-exponent", CLI_REAL, &opts->ns_exponent, "X", "draw them by count to this power"},
        {"sample", CLI_REAL, &opts->sample, "X", "thin out commoner words; 0 keeps all"},
        {"epochs", CLI_COUNT, &opts->epochs, "N", "passes over the corpus"},
        {"lr", CLI_REAL, &opts->lr, "X", "the first learning rate"},
        {"combine", CLI_COUNT, &opts->combine, "N", "the most windows in a group"},
        {"segment", CLI_COUNT, &opts->segment, "N", "words among which groups form"},
        {"in-flight", CLI_COUNT, &opts->in_flight, "N",
         "train in rounds of N items, as a GPU does"},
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
        .tables = {flags, j->run.device_flags, j->run.train_flags, j->run.output_flags},
    };
    j->inputs = cli_parse(&syntax, argc, argv);
    opts->fixed_window = has_fixed_window;
    if (!j->output) cli_wrong_usage(&syntax, "name the output with -o");
    if (j->run.wants_json && strcmp(j->output, "-") == 0)
        cli_wrong_usage(&syntax, "--json and -o - cannot share standard output");
    if (j->run.log_path && strcmp(j->output, j->run.log_path) == 0)
        cli_wrong_usage(&syntax, "--log and -o name the same file");
}

static wf_status check_outputs(job *j, uint32_t n_rows)
{
    const cli_arguments inputs = j->inputs;
    wf_error *err = &j->run.err;
    const wf_status st =
        wf_vectors_check_output(j->output, n_rows, j->opts.dim, inputs.items, inputs.count, err);
    if (st != WF_OK || !j->run.log_path) return st;
    return wf_check_output(j->run.log_path, inputs.items, inputs.count, err);
}

static wf_status train(job *j)
{
    cli_run *run = &j->run;
    wf_status st = wf_word2vec_options_check(&j->opts, &run->err);
    if (st == WF_OK) st = cli_run_start(run);
    if (st == WF_OK) st = check_outputs(j, 0);
    if (st != WF_OK) return st;

    const double read_began = cli_run_seconds(run);
    st = wf_corpus_read(run->ctx, j->inputs.items, j->inputs.count, &j->corpus_opts, &j->corpus,
                        &run->err);
    const double read_seconds = cli_run_seconds(run) - read_began;
    if (st == WF_OK) st = check_outputs(j, wf_corpus_vocabulary_size(j->corpus));
    if (st == WF_OK)
        st = wf_word2vec_train(run->ctx, j->corpus, &j->opts, &j->vectors, &j->report, &run->err);
    const double write_began = cli_run_seconds(run);
    if (st == WF_OK) st = cli_save_vectors(run, j->vectors, j->output);
    if (st != WF_OK) return st;

    const double total = cli_run_seconds(run);
    const wf_figure stages[] = {
        {"total", total}, {"read", read_seconds}, {"write", total - write_began}};
    if (run->wants_json)
        cli_print_report(j->report, stages, sizeof stages / sizeof *stages);
    else if (!run->display.is_quiet)
        cli_show_report(j->report, stages, sizeof stages / sizeof *stages);
    return WF_OK;
}

int cli_word2vec(int argc, char **argv)
{
    job j = {0};
    cli_run_init(&j.run);
    wf_corpus_options_init(&j.corpus_opts, sizeof j.corpus_opts);
    wf_word2vec_options_init(&j.opts, sizeof j.opts);
    parse(&j, argc, argv);

    const wf_status st = train(&j);
    wf_report_free(j.report);
    wf_vectors_free(j.vectors);
    wf_corpus_free(j.corpus);
    return cli_run_finish(&j.run, st);
}
