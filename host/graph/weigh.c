#include "graph/weigh.h"

#include "core/error.h"
#include "core/pages.h"
#include "core/tally.h"

#include <omp.h>
#include <stdlib.h>

/* The raw weight of an edge (s, p, o) is its own, times four things, each to some power. */
typedef struct weigher {
    int predicate;        /* The edges with p. */
    int predicate_object; /* Those of them that end at o. */
    int object;           /* All that end at o. */
    int pagerank;         /* Of o. */
} weigher;

static const weigher weighers[] = {
    [WF_WEIGH_UNIFORM] = {0},
    [WF_WEIGH_PREDICATE_FREQUENCY] = {.predicate = 1},
    [WF_WEIGH_INVERSE_PREDICATE_FREQUENCY] = {.predicate = -1},
    [WF_WEIGH_PREDICATE_OBJECT_FREQUENCY] = {.predicate_object = 1},
    [WF_WEIGH_INVERSE_PREDICATE_OBJECT_FREQUENCY] = {.predicate_object = -1},
    [WF_WEIGH_OBJECT_FREQUENCY] = {.object = 1},
    [WF_WEIGH_INVERSE_OBJECT_FREQUENCY] = {.object = -1},
    [WF_WEIGH_INVERSE_OBJECT_FREQUENCY_SPLIT] = {.object = -2},
    [WF_WEIGH_PAGERANK] = {.pagerank = 1},
    [WF_WEIGH_INVERSE_PAGERANK] = {.pagerank = -1},
    [WF_WEIGH_PAGERANK_SPLIT] = {.object = -1, .pagerank = 1},
    [WF_WEIGH_INVERSE_PAGERANK_SPLIT] = {.object = -1, .pagerank = -1},
};

/* One direction. Counts are of the graph as it is walked. */
typedef struct direction {
    const wf_graph *graph;
    wf_edges leaving, arriving;
    weigher by;
    const double *pagerank;
    bool paints_predicates;
    double *raw; /* For each leaving edge. */
} direction;

static double raised(double base, int power)
{
    return power == 0 ? 1 : power == 1 ? base : power == -1 ? 1 / base : 1 / (base * base);
}

/* Plain edges count as having one predicate, which comes first. */
static uint32_t kind_of(uint64_t edge)
{
    return wf_low(edge) + 1;
}

/* Sets where each kind would start if the edges were sorted by kind. */
static void count_kinds(const direction *d, wf_tally tally, uint64_t *starts)
{
    const uint64_t n_edges = wf_n_arcs(d->graph);
#pragma omp parallel for num_threads(tally.n_parts)
    for (int part = 0; part < tally.n_parts; part++) {
        uint64_t *counts = wf_tally_begin(tally, part);
        const wf_tally_run run = wf_tally_cut(tally, n_edges, part);
        for (size_t at = run.first; at < run.end; at++)
            counts[kind_of(d->leaving.edges[at])]++;
    }
    wf_tally_sum(tally, starts);
}

/* Where an edge that arrives at an object lies among the leaving ones. */
static uint64_t place_of(const direction *d, uint32_t object, uint64_t arriving)
{
    return wf_place_of(d->leaving, wf_high(arriving), wf_pair(object, wf_low(arriving)));
}

/* Sets each raw weight to the number of edges of its kind that end at its object. */
static void count_kinds_at_objects(const direction *d, wf_tally tally)
{
#pragma omp parallel num_threads(tally.n_parts)
    {
        uint64_t *counts = wf_tally_begin(tally, omp_get_thread_num());
#pragma omp for schedule(dynamic, 256) nowait
        for (uint32_t object = 0; object < d->graph->nodes.count; object++) {
            const uint64_t *edges = d->arriving.edges + d->arriving.starts[object];
            const size_t n = wf_degree(d->arriving, object);
            for (size_t i = 0; i < n; i++)
                counts[kind_of(edges[i])]++;
            for (size_t i = 0; i < n; i++)
                d->raw[place_of(d, object, edges[i])] = (double)counts[kind_of(edges[i])];
            for (size_t i = 0; i < n; i++)
                counts[kind_of(edges[i])] = 0;
        }
    }
}

static void multiply_factors(const direction *d, const uint64_t *kind_starts, int n_threads)
{
    const weigher by = d->by;
    const uint64_t n_edges = wf_n_arcs(d->graph);
#pragma omp parallel for schedule(guided) num_threads(n_threads)
    for (uint64_t at = 0; at < n_edges; at++) {
        const uint32_t object = wf_high(d->leaving.edges[at]), kind = kind_of(d->leaving.edges[at]);
        double weight = by.object ? raised((double)wf_degree(d->arriving, object), by.object) : 1;
        if (by.pagerank) weight *= raised(d->pagerank[object], by.pagerank);
        if (by.predicate)
            weight *= raised((double)(kind_starts[kind + 1] - kind_starts[kind]), by.predicate);
        if (by.predicate_object) weight *= raised(d->raw[at], by.predicate_object);
        d->raw[at] = d->leaving.weights ? weight * d->leaving.weights[at] : weight;
    }
}

static wf_status weigh_edges(const wf_host *host, const direction *d, wf_error *err)
{
    const size_t n_kinds = (size_t)d->graph->predicates.count + 1;
    wf_tally tally = wf_tally_plan(n_kinds, host->n_threads, wf_n_arcs(d->graph) * sizeof *d->raw);
    tally.rows = wf_pages_alloc(wf_tally_bytes(tally));
    uint64_t *kind_starts = calloc(n_kinds + 1, sizeof *kind_starts);
    const wf_status st = tally.rows && kind_starts ? WF_OK : wf_fail_memory(err);
    if (st == WF_OK && d->by.predicate) count_kinds(d, tally, kind_starts);
    if (st == WF_OK && d->by.predicate_object) count_kinds_at_objects(d, tally);
    if (st == WF_OK) multiply_factors(d, kind_starts, host->n_threads);
    free(tally.rows);
    free(kind_starts);
    return st;
}

/* Lists a node's targets and their weights, heaviest first, as pairs of the weight's inverted bits
 * and the target. keys and scratch each have room for two per edge. Returns how many. */
static size_t list_steps(const direction *d, uint32_t node, uint64_t *keys, uint64_t *scratch)
{
    const uint64_t *edges = d->leaving.edges + d->leaving.starts[node];
    const double *raw = d->raw + d->leaving.starts[node];
    const uint32_t degree = (uint32_t)wf_degree(d->leaving, node);
    size_t n = degree, n_steps = 0;
    double total = 0, sum = 0;
    for (uint32_t i = 0; i < degree; i++) {
        total += raw[i];
        keys[i] = wf_pair(wf_high(edges[i]), i);
        if (d->paints_predicates && wf_low(edges[i]) != WF_NO_PREDICATE)
            keys[n++] = wf_pair(d->graph->nodes.count + wf_low(edges[i]), i);
    }
    wf_sort_keys(keys + degree, scratch, n - degree, 4);
    for (size_t i = 0; i < n; i++) {
        const uint32_t target = wf_high(keys[i]);
        sum += raw[wf_low(keys[i])];
        if (i + 1 < n && wf_high(keys[i + 1]) == target) continue;
        keys[n_steps++] = wf_pair(~wf_bits_of_float((float)(sum / total)), target);
        sum = 0;
    }
    wf_sort_keys(keys, scratch, n_steps, 4);
    return n_steps;
}

static void write_steps(const uint64_t *keys, size_t n, wf_step *steps)
{
    double rest = 0;
    while (n--) {
        const float weight = wf_float_of_bits(~wf_high(keys[n]));
        rest += weight;
        steps[n] = (wf_step){wf_low(keys[n]), weight, (float)rest};
    }
}

static wf_status make_flow(const wf_host *host, const direction *d, uint32_t n_columns,
                           uint64_t *keys, wf_flow *flow, wf_error *err)
{
    const uint32_t n_nodes = d->graph->nodes.count;
    uint64_t *starts = calloc((size_t)n_columns + 1, sizeof *starts);
    flow->starts = starts;
    if (!starts) return wf_fail_memory(err);
    WF_TRY(weigh_edges(host, d, err));
    const uint64_t *firsts = d->leaving.starts;
#pragma omp parallel for schedule(dynamic, 1024) num_threads(host->n_threads)
    for (uint32_t node = 0; node < n_nodes; node++)
        starts[node + 1] = list_steps(d, node, keys + 2 * firsts[node],
                                      keys + 2 * (firsts[n_nodes] + firsts[node]));
    for (uint32_t column = 0; column < n_columns; column++)
        starts[column + 1] += starts[column];

    wf_step *steps = wf_pages_alloc(starts[n_columns] * sizeof *steps);
    flow->steps = steps;
    if (!steps) return wf_fail_memory(err);
#pragma omp parallel for schedule(dynamic, 1024) num_threads(host->n_threads)
    for (uint32_t node = 0; node < n_nodes; node++)
        write_steps(keys + 2 * firsts[node], starts[node + 1] - starts[node], steps + starts[node]);
    return WF_OK;
}

/* A flow without steps. */
static wf_status make_still(uint32_t n_columns, wf_flow *flow, wf_error *err)
{
    *flow = (wf_flow){calloc((size_t)n_columns + 1, sizeof *flow->starts),
                      calloc(1, sizeof *flow->steps)};
    return flow->starts && flow->steps ? WF_OK : wf_fail_memory(err);
}

wf_status wf_weigh(const wf_host *host, const wf_graph *graph, const wf_graph_options *opts,
                   wf_flow flows[2], wf_error *err)
{
    const weigher by[2] = {weighers[opts->forward], weighers[opts->reverse]};
    const bool needs_pagerank = !graph->pagerank && (by[0].pagerank || by[1].pagerank);
    double *pagerank = needs_pagerank ? wf_pagerank(host, graph) : NULL;
    double *raw = wf_pages_alloc(wf_n_arcs(graph) * sizeof *raw);
    uint64_t *keys = wf_pages_alloc(4 * wf_n_arcs(graph) * sizeof *keys);

    /* The second spread would then only double a row, which normalising undoes. */
    const bool is_repeat =
        wf_is_undirected(graph) && opts->forward == opts->reverse && opts->normalize;
    const uint32_t n_columns = wf_n_columns(graph, opts);
    wf_status st = raw && keys && (pagerank || !needs_pagerank) ? WF_OK : wf_fail_memory(err);
    for (int i = 0; st == WF_OK && i < 2; i++) {
        const direction d = {.graph = graph,
                             .leaving = i ? graph->in : graph->out,
                             .arriving = i ? graph->out : graph->in,
                             .by = by[i],
                             .pagerank = pagerank ? pagerank : graph->pagerank,
                             .paints_predicates = opts->predicates,
                             .raw = raw};
        st = i && is_repeat ? make_still(n_columns, &flows[i], err)
                            : make_flow(host, &d, n_columns, keys, &flows[i], err);
    }
    free(pagerank);
    free(raw);
    free(keys);
    return st;
}

void wf_flow_free(wf_flow *flow)
{
    free((void *)flow->starts);
    free((void *)flow->steps);
    *flow = (wf_flow){0};
}
