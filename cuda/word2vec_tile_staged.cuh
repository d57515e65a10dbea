/* A tile's three products on tensor cores. With W the rows of its words and R those of its columns:
 *
 *   E = rate x weight x (label - sigmoid(W R^T - offset))     W += E R     R += E^T W
 *
 * The tile has at most 16 words, which are one side of warp_mma. W and R are staged in shared
 * memory. R goes through in chunks, so that a large pool or window needs no more of it than four
 * blocks can have at once.
 *
 * A product is the same in any order of its rows, columns and terms, so each is ordered to suit the
 * memory. Where warp_mma has an index g, we take the row or quad place() = g / 2 + 4 (g % 2), and:
 * - the 16 bytes that a lane loads are all its own operands, and those that it adds its own sums;
 * - a lane ends W R^T with the very errors that it needs for E R;
 * - rows an odd number of quads apart are read without bank conflicts, along and across. */
#pragma once

#include "mma.cuh"
#include "word2vec_tile_plan.cuh"

namespace wf
{

constexpr unsigned group_rows = set_rows / 2; /* One side of a product. */
constexpr unsigned usual_columns = 40;        /* A default tile's, with padding. */
constexpr unsigned slab_quads = 8;
constexpr unsigned slab_size = set_rows * slab_quads;

__device__ inline unsigned place()
{
    return lane_index() / 8 + (lane_index() & 4);
}

__device__ inline unsigned quarter() /* warp_mma's t. */
{
    return lane_index() % 4;
}

/* The same quad of two rows, value by value, which is how warp_mma takes them. */
struct zipped {
    float4 front, back;
};

__device__ inline zipped zip(float4 a, float4 b)
{
    return {{a.x, b.x, a.y, b.y}, {a.z, b.z, a.w, b.w}};
}

/* A warp's sums for 16 rows by 8 quads. A lane has two rows, and quads quarter() and 4 more. */
struct slab {
    float4 x, y, z, w;

    /* Adds a times 8 rows. A lane gives quad place() of two: those that a.x and a.z multiply. */
    template <typename Products> __device__ void add(float4 a, zipped rows)
    {
        Products::add(x, a, {rows.front.x, rows.front.y});
        Products::add(y, a, {rows.front.z, rows.front.w});
        Products::add(z, a, {rows.back.x, rows.back.y});
        Products::add(w, a, {rows.back.z, rows.back.w});
    }

    /* at is the lane's first of slab_size quads. */
    __device__ static slab load(const float4 *at)
    {
        return {at[0], at[warp_lanes], at[2 * warp_lanes], at[3 * warp_lanes]};
    }

    __device__ void store(float4 *at) const
    {
        at[0] = x;
        at[warp_lanes] = y;
        at[2 * warp_lanes] = z;
        at[3 * warp_lanes] = w;
    }
};

/* Shared memory holds the plan, W, a chunk of R and that chunk's E. Rows are padded to whole slabs:
 * W's with zeros, so that R's may be anything finite. */
struct staging {
    uint32_t n_quads, n_slabs;
    uint32_t stride; /* Of R. */
    uint32_t chunk_columns;
    uint32_t words_at, columns_at, errors_at, end; /* In quads. */

    staging(tile_room room, wf_matrix matrix, uint32_t chunk)
        : n_quads(row_quads(matrix)), n_slabs(wf_div_up(n_quads, slab_quads)),
          stride(n_slabs * slab_quads + 1), chunk_columns(chunk), words_at(room.n_quads),
          columns_at(words_at + n_slabs * slab_size), errors_at(columns_at + chunk * stride),
          end(errors_at + set_rows * chunk / 4)
    {
    }
};

/* Known to the compiler, the room for words makes most of a plan's offsets constants. */
__device__ inline tile_plan plan_of_one_set(uint4 *start, tile_room room)
{
    return {start, {set_rows, room.n_rows, room.n_quads}};
}

/* What the first half of a round leaves for the second. */
struct staged_stash {
    float4 *errors;  /* E times each column's scale, in quads of two words by two columns. */
    float4 *copies;  /* W: for each quad of a slab, 8 zipped fronts and then 8 backs. */
    float4 *changes; /* E R times each word's scale, as slabs. */

    __device__ staged_stash(const w2v_round &work, uint32_t slot)
        : errors(stash_part<float4>(work, slot, PANEL_ERRORS)),
          copies(stash_part<float4>(work, slot, PANEL_COPIES)),
          changes(stash_part<float4>(work, slot, PANEL_CHANGES))
    {
    }

    /* Of words k and k + 8, with a pair of columns: c and c + 4 of a group. */
    __device__ float4 *errors_of(uint32_t k, uint32_t pair) const
    {
        return errors + (pair * group_rows + k);
    }
};

/* ---- Scoring --------------------------------------------------------------------------------- */

template <typename Products> class tile_scorer
{
    const w2v_round &work;
    const tile_room room;
    const staging shape;
    const staged_stash stash;
    float4 *const shared = dynamic_shared<float4>();
    const tile_plan plan = plan_of_one_set(dynamic_shared<uint4>(), room);
    const uint32_t n_warps = blockDim.x / warp_lanes;

    __device__ void stage_words(uint32_t index) const
    {
        const uint32_t first = index * slab_quads + quarter();
        const float4 *upper = quads_of(work.model.in, plan.words[place()]) + first;
        const float4 *lower = quads_of(work.model.in, plan.words[place() + group_rows]) + first;
        float4 *to = shared + shape.words_at + index * slab_size + lane_index();
        float4 *copy = stash.copies + (index * slab_size + quarter() * set_rows + place());
        zipped quads[2] = {};
#pragma unroll
        for (unsigned i = 0; i < 2; i++)
            if (first + 4 * i < shape.n_quads) quads[i] = zip(upper[4 * i], lower[4 * i]);
#pragma unroll
        for (unsigned i = 0; i < 2; i++) {
            const float4 front = to[2 * i * warp_lanes] = operands<Products>(quads[i].front);
            const float4 back = to[(2 * i + 1) * warp_lanes] = operands<Products>(quads[i].back);
            if (first + 4 * i >= shape.n_quads) continue;
            copy[4 * i * set_rows] = front;
            copy[4 * i * set_rows + group_rows] = back;
        }
    }

    /* Stages a slab of n_at_once columns for as long as that many are left, with all their loads
     * under way together. Returns where it stopped. */
    template <unsigned n_at_once>
    __device__ uint32_t stage_columns(uint32_t chunk, uint32_t first, uint32_t n,
                                      uint32_t index) const
    {
        const uint32_t quad = index * slab_quads + lane_index() % slab_quads;
        const auto *from = reinterpret_cast<const char *>(quads_of(work.model.out, 0) +
                                                          WF_MIN(quad, shape.n_quads - 1));
        const uint32_t row_bytes = work.model.out.stride * sizeof(float);
#pragma unroll 1
        for (; first + n_at_once <= n; first += n_at_once) {
            const uint32_t column = first + lane_index() / slab_quads;
            const uint32_t *words = plan.words + set_rows + chunk + column;
            float4 *to = shared + shape.columns_at + column * shape.stride + quad;
            float4 values[n_at_once / 4];
#pragma unroll
            for (unsigned i = 0; i < n_at_once; i += 4)
                values[i / 4] =
                    *reinterpret_cast<const float4 *>(from + size_t{words[i]} * row_bytes);
#pragma unroll
            for (unsigned i = 0; i < n_at_once; i += 4)
                to[i * shape.stride] = operands<Products>(values[i / 4]);
        }
        return first;
    }

    /* Of words place() and 8 more, with the chunk's columns group + quarter() and 4 more. */
    __device__ float4 find_dots(uint32_t group) const
    {
        const float4 *words = shared + shape.words_at + lane_index();
        const float4 *column =
            shared + shape.columns_at + (group + place()) * shape.stride + quarter();
        const float start = -work.setup.offset;
        float4 even = {start, start, start, start}, odd = {}; /* A product is slow to come back. */
        uint32_t n_left = shape.n_slabs;
#pragma unroll 1
        do {
            const slab w = slab::load(words);
            const float4 near = column[0], far = column[4];
            Products::add(even, w.x, float2{near.x, near.y});
            Products::add(odd, w.y, float2{near.z, near.w});
            Products::add(even, w.z, float2{far.x, far.y});
            Products::add(odd, w.w, float2{far.z, far.w});
            words += slab_size;
            column += slab_quads;
        } while (--n_left);
        return add_scaled(even, 1, odd);
    }

    __device__ float judge(tile_window window, uint32_t column, float dot)
    {
        const pairing pair = pair_in_tile(work.setup, window, column);
        const wf_w2v_verdict verdict = wf_w2v_judge(dot, pair.label);
        loss += pair.weight * verdict.loss;
        n_pairs += pair.weight;
        return work.round.rate * pair.weight * verdict.error;
    }

    __device__ float4 *errors_of(uint32_t group) const
    {
        return shared + shape.errors_at + group * (set_rows / 4) + lane_index();
    }

    __device__ void find_errors(uint32_t chunk, uint32_t group)
    {
        const uint32_t k = place(), column = chunk + group + quarter();
        const float4 dots = find_dots(group);
        const tile_window one = plan.windows[k], other = plan.windows[k + group_rows];
        const float4 e = {judge(one, column, dots.x), judge(one, column + 4, dots.y),
                          judge(other, column, dots.z), judge(other, column + 4, dots.w)};
        const float *of_word = plan.scales + k, *of_column = plan.scales + set_rows + column;
        const float upper = of_word[0], lower = of_word[group_rows];
        const float left = of_column[0], right = of_column[4];
        *errors_of(group) =
            operands<Products>({upper * e.x, lower * e.z, upper * e.y, lower * e.w});
        *stash.errors_of(place(), (chunk + group) / 2 + quarter()) =
            operands<Products>({left * e.x, right * e.y, left * e.z, right * e.w});
    }

    /* A chunk goes on from the sums of those before it, which the same lane stashed. */
    __device__ void find_changes(uint32_t chunk, uint32_t n, uint32_t index) const
    {
        const bool has_quads = index * slab_quads + quarter() < shape.n_quads;
        float4 *changes = stash.changes + (index * slab_size + lane_index());
        const float4 *errors = errors_of(0);
        const float4 *column =
            shared + shape.columns_at + quarter() * shape.stride + index * slab_quads + place();
        slab sums = chunk && has_quads ? slab::load(changes) : slab{};
#pragma unroll 1
        do {
            sums.add<Products>(*errors, zip(column[0], column[4 * shape.stride]));
            errors += warp_lanes;
            column += group_rows * shape.stride;
        } while (n -= group_rows);
        if (has_quads) sums.store(changes);
    }

public:
    float loss = 0, n_pairs = 0;

    __device__ tile_scorer(const w2v_round &round, tile_room tiles, staging layout, uint32_t slot)
        : work(round), room(tiles), shape(layout), stash(round, slot)
    {
    }

    /* A whole block calls it. */
    __device__ void score(const uint4 *planned)
    {
#pragma unroll 1
        for (uint32_t i = threadIdx.x; i < room.n_quads; i += blockDim.x)
            dynamic_shared<uint4>()[i] = planned[i];
        __syncthreads();
        const uint32_t n_columns = (plan.size->n_columns + group_rows - 1) & -group_rows;

        await_last_launch();
        stage_clock clock;
#pragma unroll 1
        for (uint32_t index = warp_index(); index < shape.n_slabs; index += n_warps)
            stage_words(index);
        clock.end(work, WF_W2V_GATHER_IN);

#pragma unroll 1
        for (uint32_t chunk = 0;;) {
            const uint32_t n = WF_MIN(n_columns - chunk, shape.chunk_columns);
#pragma unroll 1
            for (uint32_t index = warp_index(); index < shape.n_slabs; index += n_warps)
                stage_columns<group_rows>(chunk, stage_columns<usual_columns>(chunk, 0, n, index),
                                          n, index);
            __syncthreads();
            clock.end(work, WF_W2V_GATHER_OUT);

#pragma unroll 1
            for (uint32_t group = group_rows * warp_index(); group < n;
                 group += group_rows * n_warps)
                find_errors(chunk, group);
            __syncthreads();
#pragma unroll 1
            for (uint32_t index = warp_index(); index < shape.n_slabs; index += n_warps)
                find_changes(chunk, n, index);
            clock.end(work, WF_W2V_PRODUCTS);

            /* A warp stages the slab that only it has read since the last barrier. */
            if ((chunk += n) == n_columns) return;
            __syncwarp();
        }
    }
};

/* ---- Applying -------------------------------------------------------------------------------- */

/* Adds a set's slabs to its rows. sums_of gives a slab, from its first quad. The lane's rows are at
 * this place in the plan, and a gap after it. A row whose scale is 0 is left alone. */
template <bool is_deterministic, typename F>
__device__ void apply_set(const w2v_round &work, tile_plan plan, staging shape, bool are_words,
                          uint32_t at, uint32_t gap, F sums_of)
{
    const uint32_t *words = plan.words + at;
    const float *scales = plan.scales + at;
    const uint32_t upper_word = words[0], lower_word = words[gap];
    const int n_left = static_cast<int>(shape.n_quads - quarter());
    int n_upper = scales[0] != 0 ? n_left : 0, n_lower = scales[gap] != 0 ? n_left : 0;
    await_last_launch();

    stage_clock clock;
    row_adder<is_deterministic> upper(work, are_words, upper_word, quarter(), n_upper > 0);
    row_adder<is_deterministic> lower(work, are_words, lower_word, quarter(), n_lower > 0);
    uint32_t first = 0;
#pragma unroll 1
    do {
        const slab s = sums_of(first);
        if (n_upper > 0) upper.add(0, {s.x.x, s.y.x, s.z.x, s.w.x});
        if (n_upper > 4) upper.add(4, {s.x.y, s.y.y, s.z.y, s.w.y});
        if (n_lower > 0) lower.add(0, {s.x.z, s.y.z, s.z.z, s.w.z});
        if (n_lower > 4) lower.add(4, {s.x.w, s.y.w, s.z.w, s.w.w});
        upper.skip(slab_quads);
        lower.skip(slab_quads);
        n_upper -= slab_quads;
        n_lower -= slab_quads;
    } while ((first += slab_quads) < shape.n_quads);
    clock.end_in_warp(work, are_words ? WF_W2V_UPDATE_IN : WF_W2V_UPDATE_OUT);
}

/* W += E R. A whole warp calls it. */
template <bool is_deterministic>
__device__ void apply_words(const w2v_round &work, tile_plan plan, staging shape,
                            staged_stash stash)
{
    const uint32_t first_lane = lane_index() - quarter();
    apply_set<is_deterministic>(work, plan, shape, true, place(), group_rows, [&](uint32_t first) {
        const uint32_t lane = first_lane + WF_MIN(quarter(), shape.n_quads - 1 - first);
        return slab::load(stash.changes + (first * set_rows + lane));
    });
}

/* R += E^T W, likewise, for a set of columns. The lane's two are a pair in the stash. */
template <typename Products, bool is_deterministic>
__device__ void apply_columns(const w2v_round &work, tile_plan plan, staging shape,
                              staged_stash stash, uint32_t set)
{
    const uint32_t g = lane_index() / 4;
    const float4 *errors = stash.errors_of(quarter(), set / 2 + g),
                 *words = stash.copies + quarter();
    apply_set<is_deterministic>(
        work, plan, shape, false, set_rows + set + g + (g & 4), 4, [&](uint32_t first) {
            const float4 *copies = words + WF_MIN(first + place(), shape.n_quads - 1) * set_rows;
            slab sums = {};
            sums.add<Products>(errors[0], {copies[0], copies[group_rows]});
            sums.add<Products>(errors[4], {copies[4], copies[group_rows + 4]});
            return sums;
        });
}

} // namespace wf
