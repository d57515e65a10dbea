#include "graph/graph.h"

#include "core/error.h"
#include "core/pages.h"
#include "core/sort.h"

#include <stdlib.h>

/* Edges are put in place by counting them at starts[node + 2], summing those counts, and then
 * taking each one's place from starts[node + 1], which so ends as the next node's start. */
static bool allocate_edges(wf_edges *edges, uint32_t n_nodes, size_t n_edges)
{
    edges->starts = calloc((size_t)n_nodes + 2, sizeof *edges->starts);
    edges->edges = wf_pages_alloc(n_edges * sizeof *edges->edges);
    return edges->starts && edges->edges;
}

static void sum_counts(wf_edges edges, uint32_t n_nodes)
{
    for (uint32_t node = 0; node < n_nodes; node++)
        edges.starts[node + 2] += edges.starts[node + 1];
}

static void drop_repeats(wf_edges out, uint32_t n_nodes)
{
    uint64_t n_kept = 0;
    for (uint64_t node = 0, at = 0; node < n_nodes; out.starts[++node] = n_kept)
        for (; at < out.starts[node + 1]; at++)
            if (n_kept == out.starts[node] || out.edges[at] != out.edges[n_kept - 1])
                out.edges[n_kept++] = out.edges[at];
}

wf_status wf_graph_link(wf_graph *graph, const wf_host *host, const wf_id_triple *triples, size_t n,
                        wf_error *err)
{
    const uint32_t n_nodes = graph->nodes.count;
    if (!allocate_edges(&graph->out, n_nodes, n) || !allocate_edges(&graph->in, n_nodes, n))
        return wf_fail_memory(err);
    const wf_edges out = graph->out, in = graph->in;

    for (size_t i = 0; i < n; i++)
        out.starts[triples[i].subject + 2]++;
    sum_counts(out, n_nodes);
    for (size_t i = 0; i < n; i++)
        out.edges[out.starts[triples[i].subject + 1]++] =
            wf_pair(triples[i].object, triples[i].predicate);
#pragma omp parallel for schedule(dynamic, 1024) num_threads(host->n_threads)
    for (uint32_t node = 0; node < n_nodes; node++)
        wf_sort_keys(out.edges + out.starts[node], in.edges + out.starts[node],
                     wf_degree(out, node), 0);
    drop_repeats(out, n_nodes);

    for (uint64_t at = 0; at < out.starts[n_nodes]; at++)
        in.starts[wf_high(out.edges[at]) + 2]++;
    sum_counts(in, n_nodes);
    for (uint32_t node = 0; node < n_nodes; node++)
        for (uint64_t at = out.starts[node]; at < out.starts[node + 1]; at++)
            in.edges[in.starts[wf_high(out.edges[at]) + 1]++] =
                wf_pair(node, wf_low(out.edges[at]));
    return WF_OK;
}

wf_status wf_graph_check_edges(const wf_graph *graph, wf_error *err)
{
    if (wf_graph_edge_count(graph)) return WF_OK;
    return wf_fail(
        err, WF_ERR_FORMAT,
        "%s: no edges: it is empty, or its triples all have literals or excluded predicates",
        graph->name);
}

void wf_graph_free(wf_graph *graph)
{
    if (!graph) return;
    free(graph->name);
    wf_keys_free(&graph->nodes);
    wf_keys_free(&graph->predicates);
    free(graph->out.starts);
    free(graph->out.edges);
    free(graph->in.starts);
    free(graph->in.edges);
    free(graph->is_entity);
    free(graph->pagerank);
    free(graph);
}

uint32_t wf_graph_node_count(const wf_graph *graph)
{
    return graph->nodes.count;
}

uint64_t wf_graph_edge_count(const wf_graph *graph)
{
    return graph->out.starts[graph->nodes.count];
}
