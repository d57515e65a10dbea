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

/* The pools of the tiles up to last, drawn many at once so that the look-ups of noise overlap. */
typedef struct wf_pools {
    uint32_t first, end; /* The tiles whose pools are here. */
    uint32_t last;
    wf_bits words[WF_W2V_MAX_POOL / 4]; /* Their random bits at first. */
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
    pools->end = WF_MIN(item + (uint32_t)WF_COUNT(pools->words) / n_parts, pools->last + 1);
    size_t n = 0;
    for (; item < pools->end; item++)
        for (uint32_t part = 0; part < n_parts; part++)
            pools->words[n++] = wf_draw_counter(draws, worker->plan.position + item, part);
    wf_philox_many(pools->words, n, setup.seed);
    for (wf_bits *four = pools->words; four < pools->words + n; four++)
        for (size_t i = 0; i < 4; i++)
            four->word[i] = wf_alias_draw(setup.noise, setup.n_words, four->word[i]);
}

/* Items must not fall from one call to the next. */
WF_INLINE void wf_take_pool(const wf_w2v_worker *worker, wf_pools *pools, uint32_t item,
                            uint32_t *pool)
{
    const size_t size = worker->setup->pool;
    if (item >= pools->end) wf_draw_pools(worker, item, pools);
    memcpy(pool, pools->words + (item - pools->first) * wf_div_up(size, 4), size * sizeof *pool);
}

/* wf_w2v_nearness of a vector of offsets, from one on. */
WF_INLINE wf_ivec wf_nearness_from(const wf_w2v_setup *setup, wf_w2v_reach reach, int32_t first)
{
    const wf_ivec offsets = first + wf_lane_numbers(), is_left = offsets < 0;
    const wf_ivec is_near = (offsets >= -reach.left) & (offsets <= reach.right) & (offsets != 0);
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
            const wf_ivec near =
                wf_nearness_from(setup, reaches[row], (int32_t)at - reaches[0].left - row);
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

/* Without locks, a tile is damped as if it were a round: wf_w2v_scale, in vectors. */
static inline void wf_scale_alone(const wf_w2v_worker *worker, wf_tile_rows r, float *scales)
{
    memset(scales + r.count, 0, sizeof(wf_vec));
    for (uint32_t i = 0; i < r.count; i++)
        scales[i] = worker->setup->paces[r.words[i]];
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
