#include "graph/colour.h"

#include "core/error.h"
#include "core/size.h"
#include "train/context.h"

#include <math.h>
#include <stdlib.h>

#define MAX_POOL_ENTRIES (1u << 22)
#define MAX_BATCH_SOURCES 16384u
#define MIN_TRACES 256u    /* That make up epsilon. */
#define FLOPS_PER_STEP 100 /* What a CPU could do in the time of one. */

typedef struct painter {
    const wf_host *host;
    wf_colouring on_host; /* With the host's flows, and all the sources. */
    wf_rows_sink *sink;
    void *user;
    uint32_t n_done; /* Kept when a GPU fails, and the CPU takes over. */
    double began;

    wf_device *device;
    wf_colouring c;     /* Its n_sources is the most in a batch. */
    size_t spare_bytes; /* For its workspace. */

    /* Copies even on the CPU, whose next batch is coloured before this one is sorted. */
    uint64_t *n_entries, *pool, *scratch;
    wf_row_place *places;
    wf_rows rows;
} painter;

wf_status wf_choose_sources(const wf_graph *graph, const wf_graph_options *opts, wf_sources *out,
                            wf_error *err)
{
    *out = (wf_sources){0};
    WF_TRY(wf_graph_check_edges(graph, err));
    if (opts->only_entities && graph->n_entities == 0)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s: no node has the type owl:Thing, so only-entities leaves none; list "
                       "them in a file of entities",
                       graph->name);
    out->nodes = malloc(graph->nodes.count * sizeof *out->nodes);
    if (!out->nodes) return wf_fail_memory(err);
    for (uint32_t node = 0; node < graph->nodes.count; node++)
        if (!opts->only_entities || graph->is_entity[node]) out->nodes[out->count++] = node;
    return WF_OK;
}

static wf_flow view_flow(wf_arena *arena, wf_flow flow, size_t n_columns)
{
    return (wf_flow){
        wf_arena_view(arena, WF_FOR_TABLES, flow.starts, (n_columns + 1) * sizeof *flow.starts),
        wf_arena_view(arena, WF_FOR_TABLES, flow.steps,
                      flow.starts[n_columns] * sizeof *flow.steps)};
}

static void reserve(void *self, wf_arena *arena, size_t capacity)
{
    painter *p = self;
    wf_colouring *c = &p->c;
    c->capacity = (uint32_t)capacity;
    c->forward = view_flow(arena, p->on_host.forward, c->n_columns);
    c->reverse = view_flow(arena, p->on_host.reverse, c->n_columns);
    c->sources = wf_arena_view(arena, WF_FOR_INPUT, p->on_host.sources,
                               p->on_host.n_sources * sizeof *c->sources);
    c->places = wf_arena_take(arena, WF_FOR_PLANS, c->n_sources, sizeof *c->places);
    c->pool = wf_arena_take(arena, WF_FOR_PLANS, c->capacity, sizeof *c->pool);
    c->n_entries = wf_arena_take(arena, WF_FOR_PLANS, 1, sizeof *c->n_entries);
    c->workspace_bytes = p->device->graph->workspace_bytes(p->device, c, p->spare_bytes);
    c->workspace = wf_arena_take_filled(arena, WF_FOR_WORKSPACE, c->workspace_bytes, 1, 0);

    p->n_entries = wf_arena_take_host(arena, WF_PINNED_MEMORY, 1, sizeof *p->n_entries);
    p->places = wf_arena_take_host(arena, WF_PINNED_MEMORY, c->n_sources, sizeof *p->places);
    p->pool = wf_arena_take_host(arena, WF_PINNED_MEMORY, c->capacity, sizeof *p->pool);
    p->scratch = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, c->capacity, sizeof *p->scratch);
    p->rows.starts =
        wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, c->n_sources + 1, sizeof *p->rows.starts);
    p->rows.columns =
        wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, c->capacity, sizeof *p->rows.columns);
    p->rows.values =
        wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, c->capacity, sizeof *p->rows.values);
}

/* The pool has room for at least the longest row. It leaves the workspace half of what is spare, as
 * that decides how many rows are coloured at once. */
static wf_status fit(painter *p, wf_arena *arena, wf_error *err)
{
    wf_colouring *c = &p->c;
    *c = p->on_host;
    c->n_sources = WF_MIN(c->n_sources, MAX_BATCH_SOURCES);
    const size_t longest = WF_MIN(c->max_per_row, c->n_columns);
    const size_t affordable = WF_MIN(MAX_POOL_ENTRIES, p->host->memory_bytes / 128);
    size_t capacity;
    p->spare_bytes = 0;
    WF_TRY(wf_fit(arena, reserve, p, longest, 2 * WF_MIN(longest * c->n_sources, affordable),
                  &capacity, err));
    capacity = WF_MAX(capacity / 2, longest);
    const wf_arena needs = wf_measure(arena, reserve, p, capacity);
    p->spare_bytes = arena->budget_bytes - wf_arena_total(&needs) + c->workspace_bytes;
    reserve(p, arena, capacity);
    return wf_device_status(p->device, err);
}

static void sort_rows(const painter *p, wf_rows rows)
{
    rows.starts[0] = 0;
    for (uint32_t i = 0; i < rows.count; i++)
        rows.starts[i + 1] = rows.starts[i] + p->places[i].length;
#pragma omp parallel for schedule(dynamic, 64) num_threads(p->host->n_threads)
    for (uint32_t i = 0; i < rows.count; i++) {
        const wf_row_place place = p->places[i];
        uint64_t *entries = p->pool + place.first;
        wf_sort_keys(entries, p->scratch + place.first, place.length, 4);
        for (uint32_t j = 0; j < place.length; j++) {
            rows.columns[rows.starts[i] + j] = wf_high(entries[j]);
            rows.values[rows.starts[i] + j] = wf_float_of_bits(wf_low(entries[j]));
        }
    }
}

static void start_batch(const painter *p, uint32_t first, uint32_t n)
{
    wf_device *device = p->device;
    wf_colouring batch = p->c;
    batch.sources += first;
    batch.n_sources = n;
    device->runtime->fill(device, WF_STREAM_0, batch.n_entries, 0, sizeof *batch.n_entries);
    device->graph->colour(device, WF_STREAM_0, &batch);
}

/* Sets *p->n_entries and the count of the rows, which is 0 if they did not fit in the pool. */
static wf_status fetch_batch(painter *p, uint32_t n, wf_error *err)
{
    wf_device *device = p->device;
    const wf_runtime *runtime = device->runtime;
    runtime->download(device, WF_STREAM_0, p->n_entries, p->c.n_entries, sizeof *p->n_entries);
    runtime->download(device, WF_STREAM_0, p->places, p->c.places, n * sizeof *p->places);
    WF_TRY(wf_device_drain(device, err));
    p->rows.count = *p->n_entries <= p->c.capacity ? n : 0;
    if (p->rows.count == 0) return WF_OK;
    runtime->download(device, WF_STREAM_0, p->pool, p->c.pool, *p->n_entries * sizeof *p->pool);
    return wf_device_drain(device, err);
}

static wf_status hand_on_rows(painter *p, wf_error *err)
{
    p->rows.nodes = p->on_host.sources + p->n_done;
    sort_rows(p, p->rows);
    WF_TRY(p->sink(p->user, p->rows, err));
    p->n_done += p->rows.count;
    return WF_OK;
}

/* Whole rows grow with the graph, so their sum may grow with its square. */
static void warn_of_size(const painter *p)
{
    const double n_bytes =
        (double)*p->n_entries / p->n_done * p->on_host.n_sources * sizeof *p->pool;
    if (p->c.max_per_row == UINT32_MAX &&
        n_bytes > (double)WF_MAX(p->host->memory_bytes, 1024 * WF_MIB))
        wf_say(p->host, WF_WARNING,
               "at this rate the matrix will take %s; max-per-row would bound it",
               wf_phrase_bytes((uint64_t)n_bytes).text);
}

/* The batch after one of n sources surely fits, or is larger if rows like the last would fill only
 * half of the pool. With no batch before it, n is 0. */
static uint32_t next_size(const painter *p, uint64_t n, uint32_t first)
{
    const uint32_t sure = p->c.capacity / WF_MIN(p->c.max_per_row, p->c.n_columns);
    const uint64_t likely = n ? WF_MIN(n * p->c.capacity / (2 * *p->n_entries + 1), 8 * n) : 0;
    return (uint32_t)WF_MIN(WF_MIN(WF_MAX(sure, likely), p->c.n_sources),
                            p->on_host.n_sources - first);
}

/* The device colours each batch while the host sorts the one before. */
static wf_status run(void *job, wf_arena *arena, wf_error *err)
{
    painter *p = job;
    p->device = arena->device;
    WF_TRY(fit(p, arena, err));

    wf_progress progress = {.stage = "colour", .unit = "nodes", .total = p->on_host.n_sources};
    uint32_t n = next_size(p, 0, p->n_done);
    if (n) start_batch(p, p->n_done, n);
    while (n) {
        WF_TRY(fetch_batch(p, n, err));
        const uint32_t first = p->n_done + p->rows.count;
        n = next_size(p, n, first);
        if (n) start_batch(p, first, n);

        if (p->rows.count) WF_TRY(hand_on_rows(p, err));
        if (progress.done == 0 && p->n_done > 0) warn_of_size(p);
        progress.done = p->n_done;
        WF_TRY(wf_tell_progress(p->host, progress, p->began, err));
    }
    return WF_OK;
}

wf_status wf_colour(wf_context *ctx, const wf_graph *graph, const wf_graph_options *opts,
                    wf_sources sources, wf_rows_sink *sink, void *user, wf_colour_seconds *seconds,
                    wf_error *err)
{
    wf_flow flows[2] = {0};
    const double began = wf_now();
    wf_range_push("weigh");
    wf_status st = wf_weigh(&ctx->host, graph, opts, flows, err);
    wf_range_pop();

    const uint64_t epsilon = (uint64_t)ceil(opts->epsilon * WF_ALL_PAINT);
    painter p = {.host = &ctx->host,
                 .on_host = {.forward = flows[0],
                             .reverse = flows[1],
                             .n_columns = wf_n_columns(graph, opts),
                             .max_per_row = opts->max_per_row ? opts->max_per_row : UINT32_MAX,
                             .epsilon = epsilon,
                             .trace = opts->max_per_row
                                          ? epsilon / WF_MAX(opts->max_per_row, MIN_TRACES)
                                          : 0,
                             .alpha = (float)opts->alpha,
                             .normalize = opts->normalize,
                             .sources = sources.nodes,
                             .n_sources = sources.count},
                 .sink = sink,
                 .user = user,
                 .began = wf_now()};
    const double n_steps = fmin(1 / opts->epsilon, (double)wf_n_arcs(graph));
    wf_range_push("colour");
    if (st == WF_OK)
        st = wf_context_run(ctx, sources.count * n_steps * FLOPS_PER_STEP, run, &p, err);
    wf_range_pop();
    *seconds = (wf_colour_seconds){p.began - began, wf_now() - p.began};
    wf_flow_free(&flows[0]);
    wf_flow_free(&flows[1]);
    return st;
}
