#include "graph/graph.h"

#include "core/error.h"
#include "core/pages.h"
#include "core/sort.h"
#include "core/tally.h"

#include <stdlib.h>

#define AHEAD 16                /* Triples. Their places are fetched twice as early. */
#define TALLY_BYTES_PER_EDGE 24 /* Linking then takes no more memory than weighing will. */

static bool allocate_edges(wf_edges *edges, uint32_t n_nodes, size_t n_edges)
{
    edges->starts = malloc(((size_t)n_nodes + 1) * sizeof *edges->starts);
    edges->edges = wf_pages_alloc(n_edges * sizeof *edges->edges);
    return edges->starts && edges->edges;
}

static void group_by_subject(const wf_id_triple *triples, size_t n, wf_tally tally, wf_edges to)
{
#pragma omp parallel for num_threads(tally.n_parts)
    for (int part = 0; part < tally.n_parts; part++) {
        uint64_t *counts = wf_tally_begin(tally, part);
        const wf_tally_run run = wf_tally_cut(tally, n, part);
        for (size_t i = run.first; i < run.end; i++)
            counts[triples[i].subject]++;
    }
    wf_tally_sum(tally, to.starts);
#pragma omp parallel for num_threads(tally.n_parts)
    for (int part = 0; part < tally.n_parts; part++) {
        uint64_t *places = wf_tally_row(tally, part);
        const wf_tally_run run = wf_tally_cut(tally, n, part);
        for (size_t i = run.first; i < run.end; i++) {
            if (i + 2 * AHEAD < run.end) {
                __builtin_prefetch(places + triples[i + 2 * AHEAD].subject, 1);
                __builtin_prefetch(to.edges + places[triples[i + AHEAD].subject], 1);
            }
            to.edges[places[triples[i].subject]++] =
                wf_pair(triples[i].object, triples[i].predicate);
        }
    }
}

/* Returns how many are left. */
static size_t drop_repeats(uint64_t *sorted, size_t n)
{
    size_t n_kept = 0;
    for (size_t i = 0; i < n; i++)
        if (i == 0 || sorted[i] != sorted[n_kept - 1]) sorted[n_kept++] = sorted[i];
    return n_kept;
}

/* It spoils the edges that it is given. */
static void sort_distinct(wf_edges from, uint32_t n_nodes, int n_threads, wf_edges to)
{
    to.starts[0] = 0;
#pragma omp parallel for schedule(dynamic, 1024) num_threads(n_threads)
    for (uint32_t node = 0; node < n_nodes; node++) {
        uint64_t *edges = from.edges + from.starts[node];
        wf_sort_keys(edges, to.edges + from.starts[node], wf_degree(from, node), 0);
        to.starts[node + 1] = drop_repeats(edges, wf_degree(from, node));
    }
    for (uint32_t node = 0; node < n_nodes; node++)
        to.starts[node + 1] += to.starts[node];
#pragma omp parallel for schedule(dynamic, 1024) num_threads(n_threads)
    for (uint32_t node = 0; node < n_nodes; node++)
        memcpy(to.edges + to.starts[node], from.edges + from.starts[node],
               wf_degree(to, node) * sizeof *to.edges);
}

static void reverse(wf_edges out, uint32_t n_nodes, wf_tally tally, wf_edges in)
{
#pragma omp parallel for num_threads(tally.n_parts)
    for (int part = 0; part < tally.n_parts; part++) {
        uint64_t *counts = wf_tally_begin(tally, part);
        const wf_tally_run run = wf_tally_cut_rows(tally, out.starts, n_nodes, part);
        for (uint64_t at = out.starts[run.first], end = out.starts[run.end]; at < end; at++)
            counts[wf_high(out.edges[at])]++;
    }
    wf_tally_sum(tally, in.starts);
#pragma omp parallel for num_threads(tally.n_parts)
    for (int part = 0; part < tally.n_parts; part++) {
        uint64_t *places = wf_tally_row(tally, part);
        const wf_tally_run run = wf_tally_cut_rows(tally, out.starts, n_nodes, part);
        for (uint32_t node = (uint32_t)run.first; node < run.end; node++)
            for (uint64_t at = out.starts[node]; at < out.starts[node + 1]; at++)
                in.edges[places[wf_high(out.edges[at])]++] = wf_pair(node, wf_low(out.edges[at]));
    }
}

wf_status wf_graph_link(wf_graph *graph, const wf_host *host, const wf_id_triple *triples, size_t n,
                        wf_error *err)
{
    const uint32_t n_nodes = graph->nodes.count;
    wf_tally tally = wf_tally_plan(n_nodes, host->n_threads, n * TALLY_BYTES_PER_EDGE);
    if (!allocate_edges(&graph->out, n_nodes, n) || !allocate_edges(&graph->in, n_nodes, n) ||
        !(tally.rows = wf_pages_alloc(wf_tally_bytes(tally))))
        return wf_fail_memory(err);
    group_by_subject(triples, n, tally, graph->in);
    sort_distinct(graph->in, n_nodes, host->n_threads, graph->out);
    reverse(graph->out, n_nodes, tally, graph->in);
    free(tally.rows);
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
