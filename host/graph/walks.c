#include "graph/walks.h"

#include "core/error.h"
#include "core/pages.h"
#include "core/size.h"
#include "train/context.h"

#include <math.h>
#include <stdlib.h>

#define USUAL_ROUNDS 10
#define MAX_ROUNDS 100
#define CPU_BATCH_TOKENS (1u << 19) /* They stay in cache until they are stored. */
#define GPU_BATCH_TOKENS (1u << 24) /* At the usual length, a walk for each of its threads. */
#define FLOPS_PER_STEP 500          /* What a CPU could do in the time of one. */

typedef struct guide {
    const wf_host *host;
    wf_walks on_host; /* Its round and first are kept when a GPU fails, and the CPU takes over. */
    uint32_t n_nodes;
    uint32_t n_rounds; /* 0 until the first has shown how long the walks are. */
    wf_store *store;
    uint64_t *counts;
    double began;

    wf_walks on_device;
    uint32_t *tokens, *sizes; /* The host's copies. */
} guide;

static wf_status build_aliases(const wf_host *host, const wf_graph *graph, wf_alias **out,
                               wf_error *err)
{
    const wf_edges arcs = graph->out;
    wf_alias *aliases = *out = wf_pages_alloc(wf_n_arcs(graph) * sizeof *aliases);
    double *weights = wf_pages_alloc(wf_n_arcs(graph) * sizeof *weights);
    bool has_memory = aliases && weights;
#pragma omp parallel for schedule(dynamic, 1024) reduction(&& : has_memory) num_threads(host->n_threads)
    for (uint32_t node = 0; node < graph->nodes.count; node++) {
        const uint64_t first = arcs.starts[node];
        const uint32_t n = (uint32_t)wf_degree(arcs, node);
        if (!aliases || !weights || n == 0) continue;
        for (uint64_t at = first; at < first + n; at++)
            weights[at] = arcs.weights[at];
        has_memory =
            has_memory && wf_alias_build(aliases + first, weights + first, n, NULL) == WF_OK;
    }
    free(weights);
    return has_memory ? WF_OK : wf_fail_memory(err);
}

static void reserve(void *self, wf_arena *arena, size_t n_walks)
{
    guide *g = self;
    wf_walks *w = &g->on_device;
    *w = g->on_host;
    const size_t n_arcs = w->starts[g->n_nodes], n_tokens = n_walks * wf_walk_stride(w);
    w->starts =
        wf_arena_view(arena, WF_FOR_TABLES, w->starts, (g->n_nodes + 1ull) * sizeof *w->starts);
    w->arcs = wf_arena_view(arena, WF_FOR_TABLES, w->arcs, n_arcs * sizeof *w->arcs);
    if (w->weights) {
        w->weights = wf_arena_view(arena, WF_FOR_TABLES, w->weights, n_arcs * sizeof *w->weights);
        w->aliases = wf_arena_view(arena, WF_FOR_TABLES, w->aliases, n_arcs * sizeof *w->aliases);
    }
    w->sources = wf_arena_view(arena, WF_FOR_INPUT, w->sources, w->n_sources * sizeof *w->sources);
    w->tokens = wf_arena_take(arena, WF_FOR_PLANS, n_tokens, sizeof *w->tokens);
    w->sizes = wf_arena_take(arena, WF_FOR_PLANS, n_walks, sizeof *w->sizes);
    g->tokens = wf_arena_take_host(arena, WF_PINNED_MEMORY, n_tokens, sizeof *g->tokens);
    g->sizes = wf_arena_take_host(arena, WF_PINNED_MEMORY, n_walks, sizeof *g->sizes);
}

static wf_status store_lines(const guide *g, uint32_t n_walks, wf_error *err)
{
    size_t n = 0;
    for (uint32_t i = 0; i < n_walks; i++) {
        if (g->sizes[i] == 1) continue;
        const uint32_t *line = g->tokens + i * wf_walk_stride(&g->on_host);
        for (const uint32_t *end = line + g->sizes[i]; line < end; line++)
            g->counts[(g->tokens[n++] = *line) & WF_TOKEN_WORD]++;
    }
    return wf_store_append(g->store, g->host, g->tokens, n * sizeof *g->tokens, err);
}

static wf_status take_batch(guide *g, wf_device *device, size_t most, wf_error *err)
{
    wf_walks w = g->on_device;
    w.round = g->on_host.round;
    w.first = g->on_host.first;
    w.count = (uint32_t)WF_MIN(w.n_sources - w.first, most);
    device->graph->walk(device, WF_STREAM_0, &w);
    device->runtime->download(device, WF_STREAM_0, g->sizes, w.sizes, w.count * sizeof *w.sizes);
    device->runtime->download(device, WF_STREAM_0, g->tokens, w.tokens,
                              w.count * wf_walk_stride(&w) * sizeof *w.tokens);
    WF_TRY(wf_device_drain(device, err));
    WF_TRY(store_lines(g, w.count, err));
    g->on_host.first = (w.first + w.count) % w.n_sources;
    g->on_host.round += g->on_host.first == 0;
    return WF_OK;
}

/* Walks that meet dead ends, as in RDF, get more rounds, so that there is as much to learn from. */
static uint32_t choose_rounds(const guide *g)
{
    const size_t n_tokens = g->store->size / sizeof *g->tokens;
    const double room = (double)g->on_host.n_sources * g->on_host.length;
    return (uint32_t)fmin(MAX_ROUNDS,
                          fmax(USUAL_ROUNDS, USUAL_ROUNDS * room / ((double)n_tokens + 1)));
}

static wf_status run(void *job, wf_arena *arena, wf_error *err)
{
    guide *g = job;
    const wf_walks *w = &g->on_host;
    const size_t n_tokens = arena->device->is_synchronous ? CPU_BATCH_TOKENS : GPU_BATCH_TOKENS;
    size_t most;
    WF_TRY(wf_fit(arena, reserve, g, 1, WF_MIN(n_tokens / wf_walk_stride(w) + 1, w->n_sources),
                  &most, err));
    reserve(g, arena, most);
    WF_TRY(wf_device_status(arena->device, err));
    while (g->n_rounds == 0 || w->round < g->n_rounds) {
        WF_TRY(take_batch(g, arena->device, most, err));
        if (g->n_rounds == 0 && w->round == 1) g->n_rounds = choose_rounds(g);
        const wf_progress progress = {
            .stage = "walk",
            .unit = "walks",
            .done = (uint64_t)w->round * w->n_sources + w->first,
            .total = (uint64_t)(g->n_rounds ? g->n_rounds : USUAL_ROUNDS) * w->n_sources};
        WF_TRY(wf_tell_progress(g->host, progress, g->began, err));
    }
    return WF_OK;
}

wf_status wf_make_walks(wf_context *ctx, const wf_graph *graph, const wf_graph_options *opts,
                        wf_sources sources, wf_store *tokens, uint64_t *counts, wf_error *err)
{
    wf_alias *aliases = NULL;
    wf_range_push("walk");
    wf_status st = graph->has_weights ? build_aliases(&ctx->host, graph, &aliases, err) : WF_OK;

    const double least = fmin(1, fmin(opts->p, opts->q));
    const bool has_predicates = opts->predicates && graph->predicates.count;
    guide g = {.host = &ctx->host,
               .on_host = {.starts = graph->out.starts,
                           .arcs = graph->out.edges,
                           .weights = graph->out.weights,
                           .aliases = aliases,
                           .back = (float)(least / opts->p),
                           .near = (float)least,
                           .far = (float)(least / opts->q),
                           .length = opts->length,
                           .first_predicate = has_predicates ? graph->nodes.count : 0,
                           .seed = opts->seed,
                           .sources = sources.nodes,
                           .n_sources = sources.count},
               .n_nodes = graph->nodes.count,
               .n_rounds = opts->walks,
               .store = tokens,
               .counts = counts,
               .began = wf_now()};
    const double n_steps = (double)sources.count * opts->length * WF_MAX(opts->walks, USUAL_ROUNDS);
    if (st == WF_OK) st = wf_context_run(ctx, n_steps * FLOPS_PER_STEP, run, &g, err);
    wf_range_pop();
    free(aliases);
    return st;
}
