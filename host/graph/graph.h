/* A graph as ids: its nodes by first appearance, and its edges both ways. */
#pragma once

#include "core/host.h"
#include "core/keys.h"

#define WF_NO_PREDICATE UINT32_MAX

/* An edge is a pair (core/sort.h) of its far end and its predicate. A node's edges are sorted. */
typedef struct wf_edges {
    uint64_t *starts; /* One for each node, and one more. */
    uint64_t *edges;
} wf_edges;

struct wf_graph {
    char *name; /* For messages. */
    wf_keys nodes, predicates;
    wf_edges out, in;
    bool *is_entity;
    uint32_t n_entities;
    double *pagerank; /* NULL unless a file gave it. */
};

typedef struct wf_id_triple {
    uint32_t subject, predicate, object;
} wf_id_triple;

/* Fills in out and in, with each distinct triple once. */
wf_status wf_graph_link(wf_graph *graph, const wf_host *host, const wf_id_triple *triples, size_t n,
                        wf_error *err);

/* Fills in the entities, which are the things unless the options list others, and any PageRank that
 * the options give. */
wf_status wf_graph_annotate(wf_graph *graph, const wf_host *host, const wf_graph_read_options *opts,
                            const wf_keys *things, wf_error *err);

/* A graph without edges can be read, but not embedded. */
wf_status wf_graph_check_edges(const wf_graph *graph, wf_error *err);

static inline size_t wf_degree(wf_edges edges, uint32_t node)
{
    return edges.starts[node + 1] - edges.starts[node];
}
