#include "cli/embed.h"

#include "cli/print.h"

#include <assert.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

void cli_embedding_init(cli_embedding *e, const char *command)
{
    wf_corpus_options *opts = &e->corpus_opts;
    *e = (cli_embedding){
        .command = command,
        .corpus_flags =
            {
                {"tokenize", CLI_CHOICE, &opts->tokenize, "whitespace|words",
                 "words folds case, drops punctuation"},
                {"min-count", CLI_COUNT, &opts->min_count, "N", "drop rarer words"},
                {"max-vocab", CLI_COUNT, &opts->max_vocab, "N", "keep only the commonest words"},
            },
        .result_flags =
            {
                {"out", CLI_TEXT, &e->output, "VECTORS",
                 "*.bin is binary, *.npy NumPy, the rest text", 'o'},
                {"log", CLI_TEXT, &e->run.log_path, "CSV", "write each epoch's loss and time"},
                {"plot", CLI_TEXT, &e->plot_path, "SVG", "draw the loss"},
            },
        .stages = {{"total"}},
        .n_stages = 1,
    };
    cli_run_init(&e->run);
    wf_corpus_options_init(opts, sizeof *opts);
}

/* Whether two paths have the same name in the same folder, however that is spelt. */
static bool is_same_place(const char *a, const char *b)
{
    struct stat folders[2];
    const char *names[2];
    for (int i = 0; i < 2; i++) {
        const char *path = i ? b : a, *slash = strrchr(path, '/');
        char folder[PATH_MAX];
        names[i] = slash ? slash + 1 : path;
        snprintf(folder, sizeof folder, "%.*s.", (int)(names[i] - path), path);
        if (stat(folder, &folders[i]) != 0) return false;
    }
    return strcmp(names[0], names[1]) == 0 && strcmp(a, "/dev/null") != 0 &&
           folders[0].st_dev == folders[1].st_dev && folders[0].st_ino == folders[1].st_ino;
}

void cli_check_usage(const cli_embedding *e, const cli_syntax *syntax, const char *other_output)
{
    if (!e->output) cli_wrong_usage(syntax, "name the output with -o");
    const char *paths[] = {e->output, other_output, e->run.log_path, e->plot_path};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        if (paths[i] && e->run.wants_json && strcmp(paths[i], "-") == 0)
            cli_wrong_usage(syntax, "--json and - cannot share standard output");
        for (size_t j = 0; paths[i] && j < i; j++)
            if (paths[j] && is_same_place(paths[i], paths[j]))
                cli_wrong_usage(syntax, "two outputs are both %s", paths[i]);
    }
}

wf_status cli_check_outputs(cli_embedding *e, uint32_t n_rows, uint32_t dim)
{
    const cli_arguments in = e->inputs;
    wf_error *err = &e->run.err;
    wf_status st = wf_vectors_check_output(e->output, n_rows, dim, in.items, in.count, err);
    if (st == WF_OK && e->run.log_path)
        st = wf_check_output(e->run.log_path, in.items, in.count, err);
    if (st == WF_OK && e->plot_path) st = wf_check_output(e->plot_path, in.items, in.count, err);
    return st;
}

void cli_end_stage(cli_embedding *e, const char *name)
{
    const double now = e->stages[0].value = cli_run_seconds(&e->run);
    assert(!name || e->n_stages < CLI_MAX_STAGES);
    if (name) e->stages[e->n_stages++] = (wf_figure){name, now - e->stage_began};
    e->stage_began = now;
}

wf_status cli_read_corpus(cli_embedding *e)
{
    cli_end_stage(e, NULL);
    const wf_status st = wf_corpus_read(e->run.ctx, e->inputs.items, e->inputs.count,
                                        &e->corpus_opts, &e->corpus, &e->run.err);
    cli_end_stage(e, "read");
    return st;
}

wf_status cli_deliver(cli_embedding *e)
{
    cli_end_stage(e, NULL);
    cli_cancel_on_signals();
    wf_status st = wf_vectors_save(e->run.ctx, e->vectors, e->output, &e->run.err);
    if (st == WF_OK && e->plot_path) {
        const char *slash = strrchr(e->output, '/');
        char title[300];
        snprintf(title, sizeof title, "%s: %s", e->command, slash ? slash + 1 : e->output);
        st = wf_report_plot(e->report, title, e->plot_path, &e->run.err);
    }
    if (st != WF_OK) return st;

    cli_end_stage(e, "write");
    if (e->run.wants_json)
        cli_print_report(e->report, e->stages, e->n_stages);
    else if (!e->run.display.is_quiet)
        cli_show_report(e->report, e->stages, e->n_stages);
    return WF_OK;
}

int cli_embedding_finish(cli_embedding *e, wf_status status)
{
    wf_report_free(e->report);
    wf_vectors_free(e->vectors);
    wf_corpus_free(e->corpus);
    return cli_run_finish(&e->run, status);
}
