/* Scoring a graph's vectors on edges that they were not trained on. */
#pragma once

#include "eval.h"
#include "graph.h"

typedef struct wf_link_options {
    uint32_t size;
    uint32_t k;
    uint64_t seed;
    double hold_out;
} wf_link_options;

extern const wf_option_table wf_link_table;
void wf_link_options_init(wf_link_options *opts, size_t size);

/* Splits a graph's edges at random. All those between two nodes go the same way, and nodes that
 * were connected stay connected in kept. Both graphs have all the nodes. */
wf_status wf_graph_hold_out(wf_context *ctx, const wf_graph *graph, const wf_link_options *opts,
                            wf_graph **kept, wf_graph **held, wf_error *err);

/* docs/graph.md defines these. Directions, predicates and weights play no part. */
typedef struct wf_link_evaluation {
    wf_score auc;      /* By cosine. Its items are the pairs of nodes that the test links. */
    double learnt_auc; /* By logistic regression. NaN if no edges are known. */
    double hits;       /* At k. */
} wf_link_evaluation;

/* known is the graph that the vectors were trained on, or NULL. */
wf_status wf_eval_link(wf_context *ctx, const wf_vectors *vectors, const wf_graph *test,
                       const wf_graph *known, const wf_link_options *opts, wf_link_evaluation *out,
                       wf_error *err);
