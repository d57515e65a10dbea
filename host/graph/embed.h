/* What the solvers share. */
#pragma once

#include "graph/colour.h"

#define WF_EMPTY_MATRIX "%s: nothing to learn from: its edges only lead from a node to itself"

typedef struct wf_embedding {
    wf_context *ctx;
    const wf_graph *graph;
    wf_graph_options opts;
    wf_sources sources;

    wf_colour_seconds seconds;
    double walk_seconds;
    uint64_t n_entries;
} wf_embedding;

/* Free e->sources.nodes even on failure. */
wf_status wf_embedding_open(wf_embedding *e, wf_context *ctx, const wf_graph *graph,
                            const wf_graph_options *opts, wf_error *err);

/* Keys for some nodes, or all if they are NULL, and then for any painted predicates. Free *keys
 * even on failure. */
wf_status wf_embedding_keys(const wf_embedding *e, const uint32_t *nodes, uint32_t n_nodes,
                            wf_keys *keys, wf_error *err);

/* Of a node, or of a predicate that is numbered after the nodes. */
static inline bool wf_gets_vector(const wf_embedding *e, uint32_t id)
{
    return id >= e->graph->nodes.count || !e->opts.only_entities || e->graph->is_entity[id];
}

/* One for each source, and for each predicate unless those are left out. */
static inline uint32_t wf_n_vectors(const wf_embedding *e)
{
    return e->sources.count + (e->opts.predicates ? e->graph->predicates.count : 0);
}

/* Makes a row of values for each vector. Free *values even on failure. */
typedef wf_status wf_solver_fn(wf_embedding *e, float **values, wf_report **report, wf_error *err);
wf_solver_fn wf_embed_by_svd, wf_embed_by_glove, wf_embed_by_walks, wf_embed_by_joining;

/* The SVD solver, on a matrix that is painted with other options. report may be NULL. */
wf_status wf_factorise(wf_embedding *e, const wf_graph_options *paint, float **values,
                       wf_report **report, wf_error *err);
