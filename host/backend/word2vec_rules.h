/* The rules of word2vec that both backends share. They store nothing. */
#pragma once

#include "backend/stash.h"
#include "backend/word2vec.h"
#include "core/size.h"

#include <math.h>

/* ---- Plans ----------------------------------------------------------------------------------- */

static inline WF_HD uint32_t wf_w2v_n_segments(const wf_w2v_setup *setup, const wf_w2v_plan *plan)
{
    return (uint32_t)wf_div_up(plan->n_tokens, setup->segment);
}

/* Bags are the tiles of CBOW, which has no other method. */
typedef enum wf_w2v_items { WF_W2V_WINDOWS, WF_W2V_GROUPS, WF_W2V_TILES, WF_W2V_BAGS } wf_w2v_items;

static inline WF_HD wf_w2v_items wf_w2v_items_of(const wf_w2v_setup *setup)
{
    return setup->model == WF_WORD2VEC_CBOW          ? WF_W2V_BAGS
           : setup->method == WF_WORD2VEC_SUCCESSIVE ? WF_W2V_TILES
           : setup->method == WF_WORD2VEC_ORIGINAL   ? WF_W2V_WINDOWS
                                                     : WF_W2V_GROUPS;
}

static inline WF_HD bool wf_w2v_has_tiles(const wf_w2v_setup *setup)
{
    return setup->method == WF_WORD2VEC_SUCCESSIVE;
}

static inline WF_HD bool wf_w2v_has_groups(const wf_w2v_setup *setup)
{
    return wf_w2v_items_of(setup) == WF_W2V_GROUPS;
}

/* The items are tiles, if there are any, or else windows, until those are grouped. */
static inline WF_HD wf_w2v_counts wf_w2v_counts_of(const wf_w2v_setup *setup, uint32_t n_kept)
{
    wf_w2v_counts counts = {
        n_kept, wf_w2v_has_tiles(setup) ? (uint32_t)wf_div_up(n_kept, setup->tile) : n_kept};
    return counts;
}

/* The plan of one segment. */
static inline WF_HD wf_w2v_plan wf_w2v_segment(const wf_w2v_setup *setup, const wf_w2v_plan *plan,
                                               uint32_t index)
{
    const size_t offset = (size_t)index * setup->segment;
    wf_w2v_plan part = *plan;
    part.counts += index;
    part.words += offset;
    part.reaches += offset;
    part.next += offset;
    if (wf_w2v_has_groups(setup)) {
        part.first += (size_t)index * setup->n_words;
        part.starts += offset + index;
        part.members += offset;
        part.samples += offset * setup->n_samples;
    }
    part.position += offset;
    part.n_tokens = (uint32_t)WF_MIN(plan->n_tokens - offset, setup->segment);
    return part;
}

/* Which draw decides what, with p the segment's position:
 *   keep       token i:                word i % 4 of the draw at p + i / 4
 *   width      kept word k:            word k % 4 of the draw at p + k / 4
 *   negative   number n of item g:     word n % 4 of part n / 4 of the draw at p + g
 * In the original method, context c of a window has the negatives from c x (n_samples - 1) on. */
static inline WF_HD wf_draws wf_w2v_draws(const wf_w2v_setup *setup, const wf_w2v_plan *plan,
                                          wf_purpose purpose)
{
    wf_draws draws = {setup->seed, plan->epoch, purpose};
    return draws;
}

/* A tile takes every window whole, and weighs its pairs instead. */
static inline WF_HD bool wf_w2v_draws_widths(const wf_w2v_setup *setup)
{
    return !setup->fixed_window && !wf_w2v_has_tiles(setup);
}

static inline WF_HD uint32_t wf_w2v_width(const wf_w2v_setup *setup, uint32_t bits)
{
    return wf_w2v_draws_widths(setup) ? 1 + wf_below(bits, setup->window) : setup->window;
}

/* The window of a kept word, cut at the ends of its line. lines[k] numbers kept word k's line. */
static inline WF_HD wf_w2v_reach wf_w2v_reach_of(const uint32_t *lines, uint32_t n_kept, uint32_t k,
                                                 uint32_t width)
{
    uint32_t left = WF_MIN(width, k), right = WF_MIN(width, n_kept - 1 - k);
    if (lines[k - left] != lines[k])
        for (left = 0; lines[k - left - 1] == lines[k];)
            left++;
    if (lines[k + right] != lines[k])
        for (right = 0; lines[k + right + 1] == lines[k];)
            right++;
    wf_w2v_reach reach = {(uint16_t)left, (uint16_t)right};
    return reach;
}

static inline WF_HD uint32_t wf_w2v_n_contexts(wf_w2v_reach reach)
{
    return (uint32_t)reach.left + reach.right;
}

/* Where a window's contexts are, from left to right. */
static inline WF_HD uint32_t wf_w2v_context_position(uint32_t target, wf_w2v_reach reach,
                                                     uint32_t context)
{
    return target - reach.left + context + (context >= reach.left);
}

/* The most context words that an item can have. */
static inline WF_HD uint32_t wf_w2v_max_contexts(const wf_w2v_setup *setup)
{
    return 2 * setup->window * (wf_w2v_has_groups(setup) ? setup->combine : 1);
}

/* ---- Tiles ----------------------------------------------------------------------------------- */

/* Consecutive kept words, and the band of those that their windows reach. */
typedef struct wf_w2v_tile {
    uint32_t first, n_words;
    uint32_t band_first, n_band;
} wf_w2v_tile;

static inline WF_HD wf_w2v_tile wf_w2v_tile_from(const wf_w2v_plan *plan, uint32_t first,
                                                 uint32_t n_words)
{
    const uint32_t left = plan->reaches[first].left,
                   right = plan->reaches[first + n_words - 1].right;
    wf_w2v_tile tile = {first, n_words, first - left, left + n_words + right};
    return tile;
}

static inline WF_HD wf_w2v_tile wf_w2v_tile_of(const wf_w2v_setup *setup, const wf_w2v_plan *plan,
                                               uint32_t item)
{
    const uint32_t first = item * setup->tile;
    return wf_w2v_tile_from(plan, first, WF_MIN(plan->counts->n_kept - first, setup->tile));
}

/* The rows of out that a tile can meet: its pool and its band. */
static inline WF_HD uint32_t wf_w2v_max_columns(const wf_w2v_setup *setup)
{
    return setup->pool + setup->tile + 2 * setup->window;
}

/* How many of the equally likely widths of a word's window would hold the word at an offset. Over
 * the number of widths, that is the pair's weight. */
static inline WF_HD uint32_t wf_w2v_nearness(const wf_w2v_setup *setup, wf_w2v_reach reach,
                                             int32_t offset)
{
    if (offset == 0 || offset < -reach.left || offset > reach.right) return 0;
    return setup->window -
           (setup->fixed_window ? 0 : (uint32_t)(offset < 0 ? -offset : offset) - 1);
}

/* Its sum over a window. */
static inline WF_HD uint32_t wf_w2v_all_nearness(const wf_w2v_setup *setup, wf_w2v_reach reach)
{
    const uint32_t left = reach.left, right = reach.right;
    const uint32_t falls = (left * (left - 1) + right * (right - 1)) / 2;
    return (left + right) * setup->window - (setup->fixed_window ? 0 : falls);
}

/* The pool shares the weight of all the negatives that a word's pairs would have drawn. */
static inline WF_HD float wf_w2v_pool_weight(const wf_w2v_setup *setup, uint32_t all_nearness)
{
    return (float)all_nearness *
           ((float)(setup->n_samples - 1) / (float)(setup->window * setup->pool));
}

/* What turns the weighted sum of a window into its mean. A word alone on its line has no bag. */
static inline WF_HD float wf_w2v_bag_share(const wf_w2v_setup *setup, wf_w2v_reach reach)
{
    const uint32_t all_nearness = wf_w2v_all_nearness(setup, reach);
    return all_nearness ? (float)setup->window / (float)all_nearness : 0;
}

/* ---- Learning -------------------------------------------------------------------------------- */

#define WF_W2V_MAX_DOT 6.0f /* Beyond it, the sigmoid is taken as 0 or 1. */

/* The learning rate at some number of tokens into a step. The whole ones are added first, which is
 * exact, so that it does not depend on where the batch began. */
static inline float wf_w2v_rate(const wf_w2v_step *step, double n_whole, double n_more)
{
    const double left = 1 - (step->n_done + n_whole + n_more) * step->progress_per_token;
    return step->lr * (float)(left > 1e-4 ? left : 1e-4);
}

typedef struct wf_w2v_verdict {
    float error; /* label - sigmoid(dot). */
    float loss;  /* -ln of the probability given to the label. */
} wf_w2v_verdict;

/* Between 0 and 1, a GPU's one-instruction functions are exact to 4e-7. */
static inline WF_HD wf_w2v_verdict wf_w2v_judge(float dot, bool label)
{
#ifdef __CUDA_ARCH__
    const float tail = __expf(-fabsf(dot));
    const float inverse = __fdividef(1.0f, 1.0f + tail), log_of_sum = __logf(1.0f + tail);
#else
    const float tail = expf(-fabsf(dot));
    const float inverse = 1.0f / (1.0f + tail), log_of_sum = log1pf(tail);
#endif
    const float near = fabsf(dot) > WF_W2V_MAX_DOT ? 1.0f : inverse;
    const float sigmoid = dot < 0 ? 1.0f - near : near;
    wf_w2v_verdict verdict = {(float)label - sigmoid, fmaxf(label ? -dot : dot, 0.0f) + log_of_sum};
    return verdict;
}

/* ---- Copies ---------------------------------------------------------------------------------- */

/* A thread merges its copies once its tiles have used this many rows of out for each copy. Merging
 * is then about a hundredth of its work. */
#define WF_W2V_USES_PER_COPY 48

/* The copies that a thread can afford if it merges after so many tiles, and the reverse. */
static inline double wf_w2v_copies_for(const wf_w2v_setup *setup, double n_tiles)
{
    return n_tiles * (setup->tile + setup->pool) / WF_W2V_USES_PER_COPY;
}

static inline size_t wf_w2v_tiles_for(const wf_w2v_setup *setup, uint32_t n_copies)
{
    return wf_div_up((size_t)n_copies * WF_W2V_USES_PER_COPY, setup->tile + setup->pool);
}

/* The room past the last row of out that the copies of some threads take. */
static inline uint32_t wf_w2v_copy_rows(const wf_w2v_model *model, uint32_t n_threads)
{
    return 2 * model->n_copied * n_threads;
}

/* ---- Rounds ---------------------------------------------------------------------------------- */

/* Round r of a segment has the items r, r + n_rounds, r + 2 n_rounds and so on. Being far apart in
 * the text, they share fewer rows than neighbours would. */
typedef struct wf_w2v_round {
    uint32_t index;
    uint32_t n_rounds;
    uint32_t n_items;
    float rate;
} wf_w2v_round;

static inline uint32_t wf_w2v_n_rounds(const wf_w2v_model *model, wf_w2v_counts counts)
{
    return (uint32_t)wf_div_up(counts.n_items, model->in_flight);
}

static inline wf_w2v_round wf_w2v_round_of(const wf_w2v_setup *setup, const wf_w2v_model *model,
                                           const wf_w2v_step *step, uint32_t segment,
                                           uint32_t index)
{
    const wf_w2v_counts counts = step->host_counts[segment];
    const uint32_t n_rounds = wf_w2v_n_rounds(model, counts);
    const double n_tokens = wf_w2v_segment(setup, &step->plan, segment).n_tokens;
    wf_w2v_round round = {
        index, n_rounds, (uint32_t)wf_div_up(counts.n_items - index, n_rounds),
        wf_w2v_rate(step, (double)segment * setup->segment, n_tokens * index / n_rounds)};
    return round;
}

static inline WF_HD uint32_t wf_w2v_round_item(wf_w2v_round round, uint32_t slot)
{
    return round.index + slot * round.n_rounds;
}

/* A load is the summed weight of a row's pairs in a round. The round's number is stamped above it,
 * so that loads are cleared once a segment, not once a round: raise a cell to at least the stamp,
 * then add. */
#define WF_W2V_LOAD_BITS 40

static inline WF_HD uint64_t wf_w2v_load_stamp(wf_w2v_round round)
{
    return (uint64_t)round.index << WF_W2V_LOAD_BITS;
}

/* In a group, a sample meets the contexts of its own windows once, and the rest once per draw.
 * all_times is the sum of the group's times. */
static inline WF_HD uint32_t wf_w2v_context_load(wf_w2v_sample target, uint32_t all_times)
{
    return all_times - target.times + 1;
}

static inline WF_HD uint32_t wf_w2v_sample_load(wf_w2v_sample sample, uint32_t n_own_contexts,
                                                uint32_t n_contexts)
{
    return n_own_contexts + (n_contexts - n_own_contexts) * sample.times;
}

/* In a tile, loads are rounded up to whole pairs. They come from the nearness of a word's window,
 * of all the tile's windows, and of the tile's words to one in the band. */
static inline WF_HD uint32_t wf_w2v_band_load(const wf_w2v_setup *setup, uint32_t nearness)
{
    return (nearness + setup->window - 1) / setup->window;
}

static inline WF_HD uint32_t wf_w2v_word_load(const wf_w2v_setup *setup, uint32_t nearness)
{
    return wf_w2v_band_load(setup, nearness) * setup->n_loaded;
}

static inline WF_HD uint32_t wf_w2v_pool_load(const wf_w2v_setup *setup, uint32_t nearness)
{
    return (wf_w2v_band_load(setup, nearness) * (setup->n_samples - 1) + setup->pool - 1) /
           setup->pool;
}

static inline WF_HD float wf_w2v_load_in(uint64_t stamped_load)
{
    return (float)(int64_t)(stamped_load & (((uint64_t)1 << WF_W2V_LOAD_BITS) - 1));
}

/* A row may move as far in a round as 100 pairs would move it at a rate of 0.025. */
#define WF_W2V_MAX_PUSH (100 * 0.025f)

/* What the changes to a word's row are scaled by: its pace, unless that pushes it too far. */
static inline WF_HD float wf_w2v_scale(const wf_w2v_setup *setup, uint32_t word, float load,
                                       float rate)
{
    const float pace = setup->paces ? setup->paces[word] : 1.0f, push = load * rate;
    return push * pace > WF_W2V_MAX_PUSH ? WF_W2V_MAX_PUSH / push : pace;
}
