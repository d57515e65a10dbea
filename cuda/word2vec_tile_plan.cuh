/* All that a round needs to know of a tile, and how it is found. None of it depends on the model,
 * so a stretch of rounds is planned at once, while the stretch before it trains.
 *
 * A tile has rows of two matrices. Its words are rows of in. Its columns are rows of out: the pool,
 * and then the band of kept words that its windows reach. */
#pragma once

#include "word2vec_panel.cuh"

namespace wf
{

/* Words and columns are each padded to whole sets, with rows whose word and scale are 0. */
constexpr unsigned set_rows = 16;

struct alignas(16) tile_size {
    uint32_t n_words, n_columns;
};

/* The columns that a word's window holds, and its own. */
struct alignas(16) tile_window {
    float first, last, own;
    float pool_weight;
};

/* The plans of a run's tiles have the same room. */
struct tile_room {
    uint32_t n_words, n_rows, n_quads;
};

inline tile_room room_for(const wf_w2v_setup &setup)
{
    const uint32_t n_words = wf_round_up(setup.tile, set_rows);
    const uint32_t n_rows = n_words + wf_round_up(wf_w2v_max_columns(&setup), set_rows);
    return {n_words, n_rows, 1 + n_words + n_rows / 2};
}

struct tile_plan {
    tile_size *size;
    tile_window *windows; /* Of each word. */
    uint32_t *words;      /* Of each row: the tile's words, and from room.n_words on its columns. */
    float *scales;        /* What each row's change is multiplied by. */

    __device__ tile_plan(uint4 *start, tile_room room)
        : size(reinterpret_cast<tile_size *>(start)),
          windows(reinterpret_cast<tile_window *>(size + 1)),
          words(reinterpret_cast<uint32_t *>(windows + room.n_words)),
          scales(reinterpret_cast<float *>(words + room.n_rows))
    {
    }

    /* Before the scales are found, their place holds each row's cell in the table of loads. */
    __device__ uint32_t *cells() const
    {
        return reinterpret_cast<uint32_t *>(scales);
    }
};

/* The plans of one round. */
struct planned_tiles {
    uint4 *start;
    tile_room room;

    __host__ __device__ uint4 *of(uint32_t slot) const
    {
        return start + size_t{slot} * room.n_quads;
    }
};

/* wf_w2v_nearness over the window, or the pool's weight. Padding weighs nothing. */
__device__ inline pairing pair_in_tile(const wf_w2v_setup &setup, tile_window window,
                                       uint32_t column)
{
    const auto at = static_cast<float>(column);
    const bool is_near = (at >= window.first) & (at <= window.last) & (at != window.own);
    const float weight = 1 + setup.fall - setup.fall * fabsf(at - window.own);
    const bool is_band = column >= setup.pool;
    return {is_band, is_near ? weight : is_band ? 0 : window.pool_weight};
}

/* ---- Planning -------------------------------------------------------------------------------- */

constexpr unsigned max_stretch_rounds = 32;
constexpr uint32_t no_cell = UINT32_MAX;

/* Consecutive rounds of one segment. Each sums its loads in a hash table of its own. */
struct stretch {
    wf_w2v_plan segment;
    uint32_t n_rounds;
    wf_w2v_round rounds[max_stretch_rounds];

    planned_tiles tiles; /* A round's follow in_flight of the one before. */
    uint32_t in_flight;
    unsigned long long *loads;
    uint32_t *keys; /* A row's number, counting from 1; 0 in a free cell. */
    uint32_t n_cells;
};

/* Calls visit(round, item, plan) with a warp for each tile, the round counting from 0. */
template <typename F> __device__ void for_each_tile(const stretch &s, F visit)
{
    const uint32_t block_warps = blockDim.x / warp_lanes;
#pragma unroll 1
    for (uint32_t index = blockIdx.x * block_warps + warp_index(); index < s.n_rounds * s.in_flight;
         index += gridDim.x * block_warps) {
        const uint32_t round = index / s.in_flight, slot = index % s.in_flight;
        if (slot < s.rounds[round].n_items)
            visit(round, wf_w2v_round_item(s.rounds[round], slot),
                  tile_plan(s.tiles.of(index), s.tiles.room));
    }
}

/* Returns the row's cell. Rows are numbered as the model's loads are. */
__device__ inline uint32_t add_to_table(const stretch &s, uint32_t round, uint32_t row,
                                        unsigned long long load)
{
    const uint32_t first = round * s.n_cells, key = row + 1;
    uint32_t cell = wf_below(key * 0x9E3779B9u, s.n_cells);
#pragma unroll 1
    for (;; cell = cell + 1 < s.n_cells ? cell + 1 : 0) {
        const uint32_t owner = atomicCAS(&s.keys[first + cell], 0u, key);
        if (owner == 0 || owner == key) break;
    }
    atomicAdd(&s.loads[first + cell], load);
    return first + cell;
}

/* Of a word to those of a tile, whose first and last are these offsets away. A tile's windows are
 * whole, so that is also their nearness to it. */
__device__ inline uint32_t nearness_to(const wf_w2v_setup &setup, wf_w2v_reach reach, int32_t first,
                                       int32_t last)
{
    const auto within = [&](int32_t left, int32_t right) {
        return wf_w2v_all_nearness(&setup,
                                   {static_cast<uint16_t>(WF_MIN(WF_MAX(left, 0), reach.left)),
                                    static_cast<uint16_t>(WF_MIN(WF_MAX(right, 0), reach.right))});
    };
    return within(-first, last) - within(-last - 1, first - 1);
}

/* Draws the pool, lists the rows, and counts their loads. */
__device__ inline void list_tile(const wf_w2v_setup &setup, const stretch &s, uint32_t round,
                                 uint32_t item, tile_plan plan)
{
    const tile_room room = s.tiles.room;
    const wf_w2v_plan &text = s.segment;
    const wf_w2v_tile span = wf_w2v_tile_of(&setup, &text, item);
    const tile_size size = {span.n_words, setup.pool + span.n_band};
    if (lane_index() == 0) *plan.size = size;

    uint32_t of_all_words = 0;
#pragma unroll 1
    for (uint32_t k = lane_index(); k < room.n_words; k += warp_lanes) {
        const wf_w2v_reach reach = k < size.n_words ? text.reaches[span.first + k] : wf_w2v_reach{};
        const uint32_t nearness = wf_w2v_all_nearness(&setup, reach);
        const uint32_t own = setup.pool + span.first + k - span.band_first;
        plan.windows[k] = {static_cast<float>(own - reach.left),
                           static_cast<float>(own + reach.right), static_cast<float>(own),
                           wf_w2v_pool_weight(&setup, nearness)};
        of_all_words += nearness;
    }
    const uint32_t pool_load = wf_w2v_pool_load(&setup, warp_sum(of_all_words));

#pragma unroll 1
    for (uint32_t i = lane_index(); i < room.n_rows; i += warp_lanes) {
        const bool is_word = i < room.n_words;
        const uint32_t column = i - room.n_words;
        uint32_t word = 0, load = pool_load, cell = no_cell;
        if (is_word ? i < size.n_words : column < size.n_columns) {
            if (column < setup.pool) {
                word = draw_negative(setup, text, item, column);
            } else { /* A word meets all of its window, and a column only the tile's words. */
                const uint32_t at =
                    is_word ? span.first + i : span.band_first + column - setup.pool;
                const auto first = static_cast<int32_t>(is_word ? -setup.window : span.first - at);
                const auto last =
                    static_cast<int32_t>(is_word ? setup.window : first + size.n_words - 1);
                word = text.words[at];
                load = wf_w2v_band_load(&setup, nearness_to(setup, text.reaches[at], first, last)) *
                       (is_word ? setup.n_loaded : 1);
            }
            cell = add_to_table(s, round, word + (is_word ? 0 : setup.n_words), load);
        }
        plan.words[i] = word;
        plan.cells()[i] = cell;
    }
}

/* Once every tile of the round is listed. */
__device__ inline void scale_tile(const wf_w2v_setup &setup, const stretch &s, uint32_t round,
                                  tile_plan plan)
{
#pragma unroll 1
    for (uint32_t i = lane_index(); i < s.tiles.room.n_rows; i += warp_lanes) {
        const uint32_t cell = plan.cells()[i];
        plan.scales[i] = cell == no_cell
                             ? 0
                             : wf_w2v_scale(&setup, plan.words[i], wf_w2v_load_in(s.loads[cell]),
                                            s.rounds[round].rate);
    }
}

} // namespace wf
