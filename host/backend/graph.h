/* Bookmark colouring, in rounds. docs/graph.md states the method.
 *
 * Paint is a whole number of 2^-52ths. Sums then ignore their order, so every backend, at any
 * parallelism, makes the same decisions and gives the same bits. */
#pragma once

#include "backend/device.h"
#include "backend/walks.h"
#include "core/sort.h"

WF_BEGIN_C

#define WF_ALL_PAINT ((uint64_t)1 << 52)

/* Where some of a node's paint goes. A predicate is a target too: one that has no steps. */
typedef struct wf_step {
    uint32_t target;
    float weight;
    float rest; /* The sum of this weight and those after it. */
} wf_step;

/* A weighted graph. A node's steps have distinct targets, and come heaviest first. */
typedef struct wf_flow {
    const uint64_t *starts; /* One for each column, and one more. */
    const wf_step *steps;
} wf_flow;

/* A source's entries in the pool. */
typedef struct wf_row_place {
    uint32_t first;
    uint32_t length;
} wf_row_place;

typedef struct wf_colouring {
    wf_flow forward, reverse;
    uint32_t n_columns;
    uint32_t max_per_row; /* UINT32_MAX for no limit. */
    uint64_t epsilon;     /* In paint. */
    uint64_t trace;       /* A share under this is one. At most epsilon. */
    float alpha;
    uint32_t normalize;

    const uint32_t *sources;
    uint32_t n_sources;
    uint32_t capacity;    /* Of the pool. */
    wf_row_place *places; /* For each source. */
    uint64_t *pool;       /* Pairs of a column and its value's bits, in no order. */
    uint64_t *n_entries; /* Grows by each row's length. If it ends past capacity, rows were lost. */
    char *workspace;     /* Zero at first. */
    size_t workspace_bytes;
} wf_colouring;

typedef struct wf_graph_kernels {
    /* As much as it can use, but no more than is spare unless it must. */
    size_t (*workspace_bytes)(const wf_device *device, const wf_colouring *colouring,
                              size_t spare_bytes);
    void (*colour)(wf_device *device, wf_stream stream, const wf_colouring *colouring);
    void (*walk)(wf_device *device, wf_stream stream, const wf_walks *walks);
} wf_graph_kernels;

/* ---- Rules ----------------------------------------------------------------------------------- */

/* What a wet node does with its paint. */
typedef struct wf_spread {
    uint64_t first; /* Step. */
    uint32_t n_steps;
    float passed;
    uint64_t skipped; /* What the steps after those would get. */
} wf_spread;

static inline WF_HD uint64_t wf_share(float passed, float weight)
{
    return (uint64_t)(int64_t)(passed * weight);
}

/* Steps are skipped where a row is cut short anyway, which bounds what hubs cost their neighbours.
 * Past a node's 4 x max_per_row heaviest, a share under epsilon could by itself neither travel on
 * nor earn a place in the row. Nor would a trace count for anything, unless it is the source's. */
static inline WF_HD wf_spread wf_spread_of(const wf_colouring *c, wf_flow flow, uint32_t node,
                                           uint64_t paint)
{
    const uint64_t first = flow.starts[node], trace = paint == WF_ALL_PAINT ? 0 : c->trace;
    const uint32_t n = (uint32_t)(flow.starts[node + 1] - first);
    wf_spread spread = {first, n, (float)(int64_t)paint * (1 - c->alpha), 0};
    for (uint32_t low = 0, probe = n - 1; low < spread.n_steps;) { /* The last usually stays. */
        const uint64_t least = probe / 4 < c->max_per_row ? trace : c->epsilon;
        if (least && wf_share(spread.passed, flow.steps[first + probe].weight) < least)
            spread.n_steps = probe;
        else
            low = probe + 1;
        probe = low + (spread.n_steps - low) / 2;
    }
    if (spread.n_steps < n)
        spread.skipped = wf_share(spread.passed, flow.steps[first + spread.n_steps].rest);
    return spread;
}

/* What a row's paint is multiplied by, given all that reached anywhere but its source. */
static inline WF_HD float wf_row_scale(const wf_colouring *c, uint64_t paint_elsewhere)
{
    return c->normalize ? 1 / (float)(int64_t)(paint_elsewhere | 1) : c->alpha * 0x1p-52f;
}

/* A row keeps its highest ranks: the largest values, and among equals the first columns. */
static inline WF_HD uint64_t wf_entry_rank(uint32_t column, uint64_t paint)
{
    return wf_pair(wf_bits_of_float((float)(int64_t)paint), ~column);
}

static inline WF_HD uint64_t wf_ranked_entry(uint64_t rank, float scale)
{
    return wf_pair(~wf_low(rank), wf_bits_of_float(scale * wf_float_of_bits(wf_high(rank))));
}

WF_END_C
