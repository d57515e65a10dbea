/* What the tiles of skip-gram and of CBOW share. */
#pragma once

#include "word2vec_panel.h"

#include <string.h>

/* Rows of one matrix that a tile changes, in whole vectors. A word may be there several times. */
typedef struct wf_tile_rows {
    uint32_t *words;
    uint32_t *loads;
    uint32_t count;
} wf_tile_rows;

/* Room in a row of errors for the pool, and then for a panel's stretch of the band. */
WF_INLINE size_t wf_tile_error_stride(const wf_w2v_setup *setup)
{
    return wf_round_up(setup->pool, WF_LANES) +
           wf_round_up(WF_PANEL_ROWS + 2 * setup->window, WF_LANES);
}

/* The pools of the tiles up to last, whose random bits are drawn many at once. */
typedef struct wf_pools {
    uint32_t first, end; /* The tiles whose pools are here. */
    uint32_t last;
    wf_bits bits[WF_W2V_MAX_POOL / 4];
} wf_pools;

WF_INLINE void wf_open_pools(wf_pools *pools, uint32_t last)
{
    pools->first = pools->end = 0;
    pools->last = last;
}

static inline void wf_draw_pools(const wf_w2v_worker *worker, uint32_t item, wf_pools *pools)
{
    const wf_w2v_setup setup = *worker->setup; /* A copy, which no store can change. */
    const wf_draws draws = wf_w2v_draws(&setup, &worker->plan, WF_DRAW_NEGATIVE);
    const uint32_t n_parts = (setup.pool + 3) / 4;
    pools->first = item;
    pools->end = WF_MIN(item + (uint32_t)WF_COUNT(pools->bits) / n_parts, pools->last + 1);
    size_t n = 0;
    for (; item < pools->end; item++)
        for (uint32_t part = 0; part < n_parts; part++)
            pools->bits[n++] = wf_draw_counter(draws, worker->plan.position + item, part);
    wf_philox_many(pools->bits, n, setup.seed);
}

/* Items must not fall from one call to the next. It fetches what the next call will look up. */
WF_INLINE void wf_take_pool(const wf_w2v_worker *worker, wf_pools *pools, uint32_t item,
                            uint32_t *pool)
{
    const wf_alias *noise = worker->setup->noise;
    const uint32_t size = worker->setup->pool, n_words = worker->setup->n_words;
    if (item >= pools->end) wf_draw_pools(worker, item, pools);
    const wf_bits *own = pools->bits + (item - pools->first) * wf_div_up(size, 4);
    for (uint32_t i = 0; i < size; i++)
        pool[i] = wf_alias_draw(noise, n_words, own[i / 4].word[i % 4]);
    const wf_bits *next = own + wf_div_up(size, 4);
    for (uint32_t i = 0; item + 1 < pools->end && i < size; i++)
        __builtin_prefetch(noise + wf_below(next[i / 4].word[i % 4], n_words));
}

/* A plan is read too slowly for the CPU to see that it is read in order. */
WF_INLINE void wf_prefetch_plan(const wf_w2v_plan *plan, wf_w2v_tile span)
{
    const uint32_t soon = WF_MIN(span.band_first + span.n_band + 64, plan->counts->n_kept);
    __builtin_prefetch(plan->words + soon);
    __builtin_prefetch(plan->reaches + soon);
}

/* wf_w2v_nearness, in vectors. */
WF_INLINE wf_ivec wf_nearness_vec(const wf_w2v_setup *setup, wf_ivec lefts, wf_ivec rights,
                                  wf_ivec offsets)
{
    const wf_ivec is_left = offsets >> 31;
    const wf_ivec is_near = (offsets >= -lefts) & (offsets <= rights) & (offsets != 0);
    const wf_ivec fall = ((offsets ^ is_left) - is_left - 1) & -(int32_t)!setup->fixed_window;
    return is_near & ((int32_t)setup->window - fall);
}

/* Gives a row of a panel the same weight for each negative of its pool. */
WF_INLINE void wf_weigh_pool(const wf_panel *pool, size_t row, float weight)
{
    for (size_t at = 0; at < pool->n_columns; at += WF_LANES)
        *wf_errors_at(pool, row, at) = wf_select(
            wf_lane_numbers() < (int32_t)(pool->n_columns - at), wf_splat(-weight), wf_splat(0));
}

/* Weighs a panel's words against its stretch of the band, and adds to each column's nearness. */
WF_INLINE void wf_weigh_stretch(const wf_w2v_setup *setup, const wf_panel *stretch,
                                const wf_w2v_reach reaches[WF_PANEL_ROWS], uint32_t *nearness)
{
    const float per_width = 1 / (float)setup->window;
    for (size_t at = 0; at < stretch->n_columns; at += WF_LANES) {
        wf_ivec sums;
        memcpy(&sums, nearness + at, sizeof sums);
        WF_UNROLL
        for (int32_t row = 0; row < WF_PANEL_ROWS; row++) {
            const wf_ivec near = wf_nearness_vec(
                setup, reaches[row].left + (wf_ivec){0}, reaches[row].right + (wf_ivec){0},
                (int32_t)at - reaches[0].left - row + wf_lane_numbers());
            *wf_errors_at(stretch, (size_t)row, at) =
                per_width * __builtin_convertvector(near, wf_vec);
            sums += near;
        }
        memcpy(nearness + at, &sums, sizeof sums);
    }
}

/* wf_w2v_band_load. The sums are small, so that floats divide them exactly enough. */
WF_INLINE wf_ivec wf_band_loads(const wf_w2v_setup *setup, wf_ivec nearness)
{
    const wf_vec rounded = __builtin_convertvector(nearness + (int32_t)setup->window - 1, wf_vec);
    return __builtin_convertvector(rounded / (float)setup->window, wf_ivec);
}

/* Turns the nearness of skip-gram's columns, the pool and then the band, into their loads. */
WF_INLINE void wf_finish_column_loads(const wf_w2v_setup *setup, wf_tile_rows columns,
                                      uint32_t all_contexts)
{
    const int32_t pool_load = (int32_t)wf_w2v_pool_load(setup, all_contexts);
    for (int32_t at = 0; at < (int32_t)columns.count; at += WF_LANES) {
        wf_ivec *loads = (wf_ivec *)(columns.loads + at);
        *loads = wf_band_loads(setup, *loads) +
                 (pool_load & (at + wf_lane_numbers() < (int32_t)setup->pool));
    }
}

/* Without locks, a tile is damped as if it were a round: wf_w2v_scale, in vectors. */
static inline void wf_scale_alone(const wf_w2v_worker *worker, wf_tile_rows r, float *scales)
{
    memset(scales + r.count, 0, sizeof(wf_vec));
    for (uint32_t i = 0; i < r.count; i++)
        scales[i] = *wf_pace_of(worker, r.words[i]);
    for (uint32_t at = 0; at < r.count; at += WF_LANES) {
        const wf_ivec words = *(const wf_ivec *)(r.words + at);
        wf_ivec loads = {0};
#pragma GCC unroll 4
        for (uint32_t i = 0; i < r.count; i++)
            loads += (words == (int32_t)r.words[i]) & (int32_t)r.loads[i];
        const wf_vec pushes = __builtin_convertvector(loads, wf_vec) * worker->rate;
        *(wf_vec *)(scales + at) = wf_min(WF_W2V_MAX_PUSH / pushes, *(wf_vec *)(scales + at));
    }
}

WF_INLINE void wf_scale_errors(const wf_panel *p, const float *scales)
{
    for (size_t at = 0; at < p->n_columns; at += WF_LANES) {
        wf_vec of_columns;
        memcpy(&of_columns, scales + at, sizeof of_columns);
        WF_UNROLL
        for (size_t row = 0; row < WF_PANEL_ROWS; row++)
            *wf_errors_at(p, row, at) *= of_columns;
    }
}

/* Counts the loads of the rows that this thread owns. */
static inline void wf_add_loads(const wf_w2v_worker *worker, wf_tile_rows r, uint64_t *loads)
{
    for (uint32_t i = 0; i < r.count; i++)
        if (wf_owns_row(worker, r.words[i])) wf_add_load(worker, &loads[r.words[i]], r.loads[i]);
}
