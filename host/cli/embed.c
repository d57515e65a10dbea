/* warpfit embed */
#include "cli/run.h"

int cli_embed(int argc, char **argv)
{
    cli_run run;
    wf_embed_options opts;
    wf_embed_options_init(&opts, sizeof opts);
    const cli_syntax syntax = {
        .usage = "embed VECTORS DOCUMENTS... -o FILE",
        .examples = "embed vectors.bin papers.csv --text title,abstract --id doi -o papers.bin\n"
                    "embed vectors.bin new.txt -o queries.bin\n",
        .about = "Makes a vector for each document, from the vectors of its words. A document is a "
                 "line of text, a row of a table, or a line of JSON Lines. Documents and queries "
                 "that are embedded apart can be compared, with nearest --queries.",
        .min_arguments = 2,
        .max_arguments = -1,
        .shared = "Layout Device temp-dir json quiet",
        .formats = CLI_CORPUS_FORMATS,
        .groups = {{"Output", cli_vectors_options, &run},
                   {"Weights", wf_embed_table.options, &opts}},
    };
    const cli_arguments args = cli_run_parse(&run, syntax, argc, argv);
    if (!run.vectors_path) cli_wrong_usage("name the output with -o");

    wf_vectors *words = NULL;
    uint64_t n_documents = 0;
    wf_status st = cli_run_start(&run);
    cli_end_stage(&run, NULL);
    if (st == WF_OK) st = wf_vectors_load(run.ctx, args.items[0], &words, &run.err);
    cli_end_stage(&run, "read");
    cli_cancel_on_signals();
    if (st == WF_OK)
        st = wf_embed_files(run.ctx, words, args.items + 1, args.count - 1, &opts, run.vectors_path,
                            &n_documents, &run.err);
    cli_end_stage(&run, "embed");
    if (st == WF_OK)
        cli_sum_up(
            &run, (wf_figure[]){{"documents", (double)n_documents}, {"dim", wf_vectors_dim(words)}},
            2);
    wf_vectors_free(words);
    return cli_run_finish(&run, st);
}
