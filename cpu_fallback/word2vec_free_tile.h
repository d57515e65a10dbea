/* Two ways to train a lock-free tile of skip-gram that are faster than panels, for the tiles that
 * suit them. Both take its words four at a time. One has products of floats, and one of bfloat16.
 */
#pragma once

#include "word2vec_tile.h"

#define wf_cpu_w2v_quads_bytes WF_ISA(wf_cpu_w2v_quads_bytes)
#define wf_cpu_w2v_train_quads WF_ISA(wf_cpu_w2v_train_quads)

enum { WF_MAX_FREE_TILE = 12 };

typedef struct wf_free_tile {
    wf_w2v_tile span;
    wf_tile_rows own, columns; /* With room for a vector more. Their loads are not yet known. */
    wf_lookahead *in_ahead, *out_ahead;
    void *scratch;
} wf_free_tile;

size_t wf_cpu_w2v_quads_bytes(const wf_w2v_setup *setup, const wf_w2v_model *model);

/* is_like_last says that the last tile to use the scratch had the same reaches. */
void wf_cpu_w2v_train_quads(wf_w2v_worker *worker, wf_free_tile tile, bool is_like_last);

/* Only with 16 lanes, on a CPU that has bfloat16. */
size_t wf_cpu_w2v_bfloat16_bytes(const wf_w2v_setup *setup, const wf_w2v_model *model);
void wf_cpu_w2v_train_bfloat16(wf_w2v_worker *worker, wf_free_tile tile);

/* What a tile's words bring to the weights of their pairs. Spare words have none. */
typedef struct wf_word_weights {
    int32_t lefts[WF_MAX_FREE_TILE + WF_LANES], rights[WF_MAX_FREE_TILE + WF_LANES];
    float of_pool[WF_MAX_FREE_TILE + WF_LANES];
    uint32_t all_contexts;
} wf_word_weights;

/* It also finds their loads. */
WF_INLINE wf_word_weights wf_weigh_words(const wf_w2v_setup *setup, const wf_w2v_plan *plan,
                                         const wf_free_tile *tile)
{
    wf_word_weights weights = {0};
    for (uint32_t k = 0; k < tile->own.count; k++) {
        const wf_w2v_reach reach = plan->reaches[tile->span.first + k];
        const uint32_t contexts = wf_w2v_all_nearness(setup, reach);
        weights.lefts[k] = reach.left;
        weights.rights[k] = reach.right;
        weights.of_pool[k] = -wf_w2v_pool_weight(setup, contexts);
        tile->own.loads[k] = wf_w2v_word_load(setup, contexts);
        weights.all_contexts += contexts;
    }
    return weights;
}

/* The signed weights of a vector of pairs. A tile's columns start with its pool. */
WF_INLINE wf_vec wf_weigh_pairs(const wf_w2v_setup *setup, wf_ivec columns, wf_vec of_pool,
                                wf_ivec nearness)
{
    return wf_select(columns < (int32_t)setup->pool, of_pool,
                     __builtin_convertvector(nearness, wf_vec) * (1 / (float)setup->window));
}

/* The lanes of a vector of pairs are in fours. */
#define WF_WHICH_FOUR(lane, unused) ((lane) / 4)
#define WF_WITHIN_FOUR(lane, unused) ((lane) % 4)

/* Fills each four with one of the next values. It reads a whole vector. */
WF_INLINE wf_ivec wf_spread(const void *values)
{
    wf_ivec all;
    memcpy(&all, values, sizeof all);
    return __builtin_shufflevector(all, all, WF_EACH_LANE(WF_WHICH_FOUR, 0));
}
