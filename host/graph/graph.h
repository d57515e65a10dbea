/* A graph as ids: its nodes by first appearance, and its edges both ways. */
#pragma once

#include "core/host.h"
#include "core/keys.h"
#include "core/sort.h"

#define WF_NO_PREDICATE UINT32_MAX

/* An arc is one direction of an edge: a pair (core/sort.h) of its far end and its predicate. A
 * node's arcs are sorted. */
typedef struct wf_edges {
    uint64_t *starts; /* One for each node, and one more. */
    uint64_t *edges;
    float *weights; /* Positive. NULL if they are all 1. */
} wf_edges;

struct wf_graph {
    char *name; /* For messages. */
    wf_keys nodes, predicates;
    wf_edges out, in;
    bool is_undirected[2]; /* A plain edge, and a triple. Such an edge is an arc each way. */
    bool has_weights;
    uint64_t n_edges;
    bool *is_entity;
    uint32_t n_entities;
    double *pagerank; /* NULL unless a file gave it. */
};

typedef struct wf_id_triple {
    uint32_t subject, predicate, object;
    float weight;
} wf_id_triple;

/* Fills in the edges from some wf_id_triple, which it changes. Repeats make one edge, whose weight
 * is their sum if the graph has weights. Those of weight 0 make none. */
wf_status wf_graph_link(wf_graph *graph, const wf_host *host, wf_buffer *list, wf_error *err);

/* A graph that is like another, but has yet to be linked. Free *out even on failure. */
wf_status wf_graph_copy_nodes(const wf_graph *graph, wf_graph **out, wf_error *err);

/* Fills in the entities, which are the things unless the options list others, and any PageRank that
 * the options give. */
wf_status wf_graph_annotate(wf_graph *graph, const wf_host *host, const wf_graph_read_options *opts,
                            const wf_keys *things, wf_error *err);

/* A graph without edges can be read, but not embedded. */
wf_status wf_graph_check_edges(const wf_graph *graph, wf_error *err);

static inline uint64_t wf_n_arcs(const wf_graph *graph)
{
    return graph->out.starts[graph->nodes.count];
}

/* Whether every edge is. */
static inline bool wf_is_undirected(const wf_graph *graph)
{
    return graph->is_undirected[0] && (graph->is_undirected[1] || graph->predicates.count == 0);
}

/* Of an undirected edge's two arcs, the one that runs down to the earlier node is the mirror. */
static inline bool wf_is_mirror(const wf_graph *graph, uint32_t node, uint64_t arc)
{
    return graph->is_undirected[wf_low(arc) != WF_NO_PREDICATE] && wf_high(arc) < node;
}

static inline size_t wf_degree(wf_edges edges, uint32_t node)
{
    return edges.starts[node + 1] - edges.starts[node];
}

/* Where an arc that a node has lies among the edges. */
static inline uint64_t wf_place_of(wf_edges edges, uint32_t node, uint64_t arc)
{
    const uint64_t first = edges.starts[node];
    return first + wf_count_below(edges.edges + first, wf_degree(edges, node), arc);
}
