#include "cli/embed.h"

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
            },
    };
    cli_run_init(&e->run);
    wf_corpus_options_init(opts, sizeof *opts);
}

void cli_check_usage(const cli_embedding *e, const cli_syntax *syntax, const char *other_output)
{
    if (!e->output) cli_wrong_usage(syntax, "name the output with -o");
    cli_check_distinct_with_vectors(&e->run, syntax, e->output, other_output, NULL);
}

wf_status cli_check_outputs(cli_embedding *e, uint32_t n_rows, uint32_t dim)
{
    const cli_arguments in = e->inputs;
    const wf_status st =
        wf_vectors_check_output(e->output, n_rows, dim, in.items, in.count, &e->run.err);
    return st == WF_OK ? cli_check_files(&e->run, NULL, in) : st;
}

wf_status cli_read_corpus(cli_embedding *e)
{
    cli_end_stage(&e->run, NULL);
    const wf_status st = wf_corpus_read(e->run.ctx, e->inputs.items, e->inputs.count,
                                        &e->corpus_opts, &e->corpus, &e->run.err);
    cli_end_stage(&e->run, "read");
    return st;
}

wf_status cli_deliver(cli_embedding *e)
{
    cli_end_stage(&e->run, NULL);
    cli_cancel_on_signals();
    const wf_status st = wf_vectors_save(e->run.ctx, e->vectors, e->output, &e->run.err);
    return st == WF_OK ? cli_conclude(&e->run, e->report, e->command, e->output) : st;
}

int cli_embedding_finish(cli_embedding *e, wf_status status)
{
    wf_report_free(e->report);
    wf_vectors_free(e->vectors);
    wf_corpus_free(e->corpus);
    return cli_run_finish(&e->run, status);
}
