/* Mirrors cuda/graph.cu. A thread owns a source at a time. Each column that it meets gets the next
 * slot, so that its paint lies close together. Slots are found through a table that fits the core's
 * cache, whatever the graph's size; the few columns that collide there have a full-sized one. */
#include "backend/graph.h"

#include "core/size.h"
#include "cpu.h"
#include "simd.h"
#include "walks.h"

#include <omp.h>

enum {
    SOURCES_PER_TASK = 16,
    N_NEAR = 1 << 15,
    AHEAD = 4,
    AHEAD_FLOATS = 64 /* About 20 steps. */
};

/* Between sources, both tables and wet are zero. Slot 0 stands for none. */
typedef struct canvas {
    uint32_t *near;  /* The slot of the first column to have each remainder. */
    uint32_t *slots; /* Of the others. */
    uint32_t *columns;
    uint64_t *wet;
    uint64_t *dry; /* All that has arrived. */
    uint32_t *wet_slots;
    wf_spread *spreads;
    uint32_t n_slots, n_wet;
    uint64_t skipped;
} canvas;

/* With room for slot 0, and for a write past the last. */
static size_t capacity_for(uint32_t n_columns)
{
    return wf_round_up(n_columns + 2, 16);
}

static size_t canvas_bytes(uint32_t n_columns)
{
    return capacity_for(n_columns) *
               (sizeof(wf_spread) + 2 * sizeof(uint64_t) + 3 * sizeof(uint32_t)) +
           WF_MIN(capacity_for(n_columns), N_NEAR) * sizeof(uint32_t);
}

static canvas canvas_of(const wf_colouring *c, size_t thread)
{
    const size_t n = capacity_for(c->n_columns);
    canvas own = {.spreads = (wf_spread *)(c->workspace + thread * canvas_bytes(c->n_columns))};
    own.wet = (uint64_t *)(own.spreads + n);
    own.dry = own.wet + n;
    own.slots = (uint32_t *)(own.dry + n);
    own.columns = own.slots + n;
    own.wet_slots = own.columns + n;
    own.near = own.wet_slots + n;
    return own;
}

WF_INLINE void add_paint(canvas *own, uint32_t column, uint64_t paint)
{
    uint32_t *cell = &own->near[column % N_NEAR];
    own->columns[0] = column;
    if (__builtin_expect(own->columns[*cell] != column, 0)) cell = &own->slots[column];
    const uint32_t known = *cell, is_new = known == 0;
    const uint32_t slot = known | (own->n_slots & -is_new);
    *cell = slot;
    own->columns[own->n_slots] = column;
    own->n_slots += is_new;
    own->wet_slots[own->n_wet] = slot;
    own->n_wet += own->wet[slot] == 0;
    own->wet[slot] += paint;
}

/* Takes the paint off the wet slots, and returns how many of them pass some on. */
WF_INLINE uint32_t dry_all(const wf_colouring *c, wf_flow flow, canvas *own)
{
    uint32_t n = 0;
    for (uint32_t i = 0; i < own->n_wet; i++) {
        const uint32_t slot = own->wet_slots[n] = own->wet_slots[i];
        const uint64_t paint = own->wet[slot];
        const bool spreads = paint >= c->epsilon;
        own->dry[slot] += paint;
        own->wet[slot] = paint * spreads;
        n += spreads;
    }
    for (uint32_t i = 0; i < n; i++)
        __builtin_prefetch(flow.starts + own->columns[own->wet_slots[i]]);
    for (uint32_t i = 0; i < n; i++) {
        const uint32_t slot = own->wet_slots[i];
        own->spreads[i] = wf_spread_of(c, flow, own->columns[slot], own->wet[slot]);
        own->wet[slot] = 0;
    }
    own->n_wet = 0;
    return n;
}

/* A function of its own, with a copy of the canvas, so that all it needs stays in registers. */
static __attribute__((noinline)) void take_steps(const wf_step *steps, wf_spread spread, canvas *on)
{
    canvas own = *on;
    for (const wf_step *step = steps; step < steps + spread.n_steps; step++) {
        const uint64_t share = wf_share(spread.passed, step->weight);
        if (share) add_paint(&own, step->target, share);
    }
    on->n_slots = own.n_slots;
    on->n_wet = own.n_wet;
}

static void walk_from(const wf_colouring *c, wf_flow flow, uint32_t source, canvas *own)
{
    for (add_paint(own, source, WF_ALL_PAINT); own->n_wet;) {
        const uint32_t n_spreads = dry_all(c, flow, own);
        for (uint32_t k = 0; k < n_spreads; k++) {
            if (k + AHEAD < n_spreads)
                wf_prefetch_to_read((const float *)(flow.steps + own->spreads[k + AHEAD].first),
                                    AHEAD_FLOATS);
            own->skipped += own->spreads[k].skipped;
            take_steps(flow.steps + own->spreads[k].first, own->spreads[k], own);
        }
    }
}

/* Moves the k highest of n distinct ranks to the front. */
static void select_highest(uint64_t *ranks, size_t n, size_t k)
{
    for (uint32_t turn = 0; k > 0 && k < n; turn++) {
        const uint64_t pivot = ranks[wf_below(wf_wang_hash(turn), (uint32_t)n)];
        size_t n_high = 0;
        for (size_t i = 0; i < n; i++) {
            const uint64_t rank = ranks[i];
            ranks[i] = ranks[n_high];
            ranks[n_high] = rank;
            n_high += rank >= pivot;
        }
        if (n_high >= k) {
            n = n_high;
        } else {
            ranks += n_high;
            n -= n_high;
            k -= n_high;
        }
    }
}

static void colour_source(const wf_colouring *c, uint32_t index, canvas own)
{
    own.n_slots = 1;
    walk_from(c, c->forward, c->sources[index], &own);
    walk_from(c, c->reverse, c->sources[index], &own);

    uint64_t *ranks = own.dry, elsewhere = own.skipped;
    uint32_t n = 0;
    for (uint32_t slot = 1; slot < own.n_slots; slot++) {
        const bool is_source = slot == 1;
        uint32_t *cell = &own.near[own.columns[slot] % N_NEAR];
        *(*cell == slot ? cell : &own.slots[own.columns[slot]]) = 0;
        elsewhere += is_source ? 0 : own.dry[slot];
        ranks[n] = wf_entry_rank(own.columns[slot], own.dry[slot]);
        n += !(is_source && c->normalize);
    }
    select_highest(ranks, n, c->max_per_row);
    n = WF_MIN(n, c->max_per_row);

    const uint64_t first = __atomic_fetch_add(c->n_entries, n, __ATOMIC_RELAXED);
    const float scale = wf_row_scale(c, elsewhere);
    c->places[index] = (wf_row_place){(uint32_t)first, n};
    for (uint32_t i = 0; first + n <= c->capacity && i < n; i++)
        c->pool[first + i] = wf_ranked_entry(ranks[i], scale);
    memset(own.dry, 0, own.n_slots * sizeof *own.dry);
}

/* With little to spare, fewer threads work. */
static size_t workspace_bytes(const wf_device *device, const wf_colouring *c, size_t spare_bytes)
{
    const size_t each = canvas_bytes(c->n_columns);
    return each * WF_MAX(WF_MIN(spare_bytes / each, device->n_threads), 1);
}

static void colour(wf_device *device, wf_stream stream, const wf_colouring *c)
{
#pragma omp parallel for schedule(dynamic, SOURCES_PER_TASK)                                       \
    num_threads((int)(c->workspace_bytes / canvas_bytes(c->n_columns)))
    for (uint32_t i = 0; i < c->n_sources; i++)
        colour_source(c, i, canvas_of(c, (size_t)omp_get_thread_num()));
}

const wf_graph_kernels WF_ISA(wf_cpu_graph) = {
    .workspace_bytes = workspace_bytes, .colour = colour, .walk = wf_cpu_walk};
