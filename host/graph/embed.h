/* What the two solvers share. */
#pragma once

#include "graph/colour.h"

#define WF_EMPTY_MATRIX "%s: nothing to learn from: its edges only lead from a node to itself"

typedef struct wf_embedding {
    wf_context *ctx;
    const wf_graph *graph;
    wf_graph_options opts;
    wf_sources sources;

    wf_colour_seconds seconds;
    uint64_t n_entries;
} wf_embedding;

/* Free e->sources.nodes even on failure. */
wf_status wf_embedding_open(wf_embedding *e, wf_context *ctx, const wf_graph *graph,
                            const wf_graph_options *opts, wf_error *err);

/* Keys for some nodes, or all if they are NULL, and then for any painted predicates. Free *keys
 * even on failure. */
wf_status wf_embedding_keys(const wf_embedding *e, const uint32_t *nodes, uint32_t n_nodes,
                            wf_keys *keys, wf_error *err);

/* Each colours the graph, and makes a row of values for each source and each painted predicate. */
wf_status wf_embed_by_svd(wf_embedding *e, float **values, wf_report **report, wf_error *err);
wf_status wf_embed_by_glove(wf_embedding *e, float **values, wf_report **report, wf_error *err);
