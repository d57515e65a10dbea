#include "cli/inputs.h"

wf_status cli_read_corpus(cli_run *run, const wf_corpus_options *opts, wf_corpus **corpus)
{
    cli_end_stage(run, NULL);
    const wf_status st =
        wf_corpus_read(run->ctx, run->inputs.items, run->inputs.count, opts, corpus, &run->err);
    cli_end_stage(run, "read");
    return st;
}

wf_status cli_read_graph(cli_run *run, const wf_graph_read_options *opts, wf_graph **graph)
{
    cli_end_stage(run, NULL);
    const wf_status st =
        wf_graph_read(run->ctx, run->inputs.items, run->inputs.count, opts, graph, &run->err);
    cli_end_stage(run, "read");
    return st;
}

wf_status cli_check_room(cli_run *run, uint32_t n_rows, uint32_t dim)
{
    return wf_vectors_check_output(run->vectors_path, n_rows, dim, NULL, 0, &run->err);
}
