#include "graph/graph.h"

#include "core/error.h"
#include "core/pages.h"
#include "core/sort.h"
#include "core/tally.h"

#include <stdlib.h>

#define AHEAD 16                /* Triples. Their places are fetched twice as early. */
#define TALLY_BYTES_PER_EDGE 24 /* Linking then takes no more memory than weighing will. */
#define NODES_OF_TURN                                                                              \
    16 /* Threads take nodes by turns, so many that they seldom share a cache line. */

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

/* Leaves a triple for each arc. */
static wf_status list_arcs(const wf_graph *graph, const wf_host *host, wf_buffer *triples,
                           wf_error *err)
{
    size_t n = WF_N_ITEMS(wf_id_triple, *triples);
    wf_id_triple *all = WF_ITEMS(wf_id_triple, *triples);
    size_t n_kept = 0, n_mirrors = 0;
#pragma omp parallel for reduction(+ : n_kept, n_mirrors) num_threads(host->n_threads)
    for (size_t i = 0; i < n; i++) {
        n_kept += all[i].weight != 0;
        n_mirrors += graph->is_undirected[all[i].predicate != WF_NO_PREDICATE];
    }
    for (size_t i = 0, to = 0; n_kept < n && i < n; i++)
        if (all[i].weight != 0) all[to++] = all[i];
    triples->size = n_kept * sizeof *all;
    if (n_mirrors == 0) return WF_OK;

    WF_TRY(wf_buffer_reserve(triples, n_mirrors * sizeof *all, err));
    all = WF_ITEMS(wf_id_triple, *triples);
    n = n_kept;
    for (const wf_id_triple *t = all; t < all + n_kept; t++)
        if (graph->is_undirected[t->predicate != WF_NO_PREDICATE] && t->subject != t->object)
            all[n++] = (wf_id_triple){t->object, t->predicate, t->subject, t->weight};
    triples->size = n * sizeof *all;
    return WF_OK;
}

/* Each thread looks through all the triples for those of its nodes, so that sums keep their order.
 */
static wf_status add_weights(wf_graph *graph, const wf_host *host, const wf_id_triple *triples,
                             size_t n, wf_error *err)
{
    const wf_edges out = graph->out, in = graph->in;
    float *leaving = graph->out.weights = calloc(wf_n_arcs(graph) + 1, sizeof *leaving);
    float *arriving = graph->in.weights = calloc(wf_n_arcs(graph) + 1, sizeof *arriving);
    if (!leaving || !arriving) return wf_fail_memory(err);
    const uint32_t n_parts = (uint32_t)host->n_threads;
#pragma omp parallel for num_threads(host->n_threads)
    for (uint32_t part = 0; part < n_parts; part++) {
        for (const wf_id_triple *t = triples; t < triples + n; t++) {
            if (t->subject / NODES_OF_TURN % n_parts != part) continue;
            leaving[wf_place_of(out, t->subject, wf_pair(t->object, t->predicate))] += t->weight;
        }
    }
#pragma omp parallel for schedule(dynamic, 1024) num_threads(host->n_threads)
    for (uint32_t node = 0; node < graph->nodes.count; node++)
        for (uint64_t at = in.starts[node]; at < in.starts[node + 1]; at++)
            arriving[at] = leaving[wf_place_of(out, wf_high(in.edges[at]),
                                               wf_pair(node, wf_low(in.edges[at])))];
    return WF_OK;
}

static uint64_t count_edges(const wf_graph *graph, const wf_host *host)
{
    uint64_t n = 0;
#pragma omp parallel for schedule(dynamic, 1024) reduction(+ : n) num_threads(host->n_threads)
    for (uint32_t node = 0; node < graph->nodes.count; node++)
        for (uint64_t at = graph->out.starts[node]; at < graph->out.starts[node + 1]; at++)
            n += !wf_is_mirror(graph, node, graph->out.edges[at]);
    return n;
}

wf_status wf_graph_link(wf_graph *graph, const wf_host *host, wf_buffer *list, wf_error *err)
{
    WF_TRY(list_arcs(graph, host, list, err));
    const wf_id_triple *triples = WF_ITEMS(wf_id_triple, *list);
    const size_t n = WF_N_ITEMS(wf_id_triple, *list);
    const uint32_t n_nodes = graph->nodes.count;
    wf_tally tally = wf_tally_plan(n_nodes, host->n_threads, n * TALLY_BYTES_PER_EDGE);
    if (!allocate_edges(&graph->out, n_nodes, n) || !allocate_edges(&graph->in, n_nodes, n) ||
        !(tally.rows = wf_pages_alloc(wf_tally_bytes(tally))))
        return wf_fail_memory(err);
    group_by_subject(triples, n, tally, graph->in);
    sort_distinct(graph->in, n_nodes, host->n_threads, graph->out);
    reverse(graph->out, n_nodes, tally, graph->in);
    free(tally.rows);
    graph->n_edges = count_edges(graph, host);
    return graph->has_weights ? add_weights(graph, host, triples, n, err) : WF_OK;
}

wf_status wf_graph_copy_nodes(const wf_graph *graph, wf_graph **out, wf_error *err)
{
    const size_t n = graph->nodes.count;
    wf_graph *copy = *out = malloc(sizeof *copy);
    if (!copy) return wf_fail_memory(err);
    *copy = (wf_graph){.name = strdup(graph->name),
                       .is_undirected = {graph->is_undirected[0], graph->is_undirected[1]},
                       .has_weights = graph->has_weights,
                       .is_entity = wf_copy_of(graph->is_entity, n * sizeof *graph->is_entity),
                       .n_entities = graph->n_entities,
                       .pagerank = graph->pagerank
                                       ? wf_copy_of(graph->pagerank, n * sizeof *graph->pagerank)
                                       : NULL};
    if (!copy->name || !copy->is_entity || (graph->pagerank && !copy->pagerank))
        return wf_fail_memory(err);
    WF_TRY(wf_keys_copy(&copy->nodes, &graph->nodes, err));
    return wf_keys_copy(&copy->predicates, &graph->predicates, err);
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
    free(graph->out.weights);
    free(graph->in.starts);
    free(graph->in.edges);
    free(graph->in.weights);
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
    return graph->n_edges;
}
