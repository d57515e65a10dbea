/* The three small products of every method that shares negatives. A panel is an item's few rows of
 * one matrix, C, which are copied, and the rows of the other that they meet, R, its columns:
 *
 *   E = rate x weight x (label - sigmoid(C R^T - offset))     C's rows += E R     R += E^T C
 *
 * A whole block calls each function. R is read a second time from L1, not staged in shared memory,
 * so no dimension, window or item is too large. */
#pragma once

#include "word2vec.cuh"

namespace wf
{

constexpr unsigned score_threads = 128, apply_threads = 256;
constexpr unsigned score_warps = score_threads / warp_lanes;

struct panel {
    uint32_t *words; /* Of the columns. */
    float *errors;   /* E, with a column's together. */
    float4 *copies;  /* C */
    float4 *changes; /* E R */
    uint32_t n_columns;
    uint32_t n_copies;
    uint32_t n_quads;
};

/* A method's own parts of a stash come after these. */
enum { PANEL_WORDS, PANEL_ERRORS, PANEL_COPIES, PANEL_CHANGES, N_PANEL_PARTS };

inline void size_panel(size_t *part_bytes, size_t max_columns, size_t max_copies, wf_matrix matrix)
{
    part_bytes[PANEL_WORDS] = max_columns * sizeof(uint32_t);
    part_bytes[PANEL_ERRORS] = max_columns * max_copies * sizeof(float);
    part_bytes[PANEL_COPIES] = max_copies * row_quads(matrix) * sizeof(float4);
    part_bytes[PANEL_CHANGES] = part_bytes[PANEL_COPIES];
}

__device__ inline panel open_panel(const w2v_round &work, uint32_t slot, uint32_t n_columns,
                                   uint32_t n_copies)
{
    return {stash_part<uint32_t>(work, slot, PANEL_WORDS),
            stash_part<float>(work, slot, PANEL_ERRORS),
            stash_part<float4>(work, slot, PANEL_COPIES),
            stash_part<float4>(work, slot, PANEL_CHANGES),
            n_columns,
            n_copies,
            row_quads(work.model.in)};
}

/* word_of(copy) names each of C's rows. */
template <typename F> __device__ void copy_rows(const panel &p, wf_matrix own, F word_of)
{
    for (uint32_t i = threadIdx.x; i < p.n_copies * p.n_quads; i += score_threads)
        p.copies[i] = quads_of(own, word_of(i / p.n_quads))[i % p.n_quads];
}

/* A warp takes 32 pairs, its lanes across the dimensions, and sums all their dot products at once.
 * Lane c x n_copies + k gets that of column c and copy k. Lanes past the last of either repeat. */
template <unsigned n_copies>
__device__ float dot_patch(const panel &p, wf_matrix other, uint32_t first_column,
                           uint32_t first_copy)
{
    constexpr unsigned n_columns = warp_lanes / n_copies;
    float dots[warp_lanes] = {};
    for (uint32_t quad = lane_index(); quad < p.n_quads; quad += warp_lanes) {
        float4 columns[n_columns];
#pragma unroll
        for (unsigned c = 0; c < n_columns; c++)
            columns[c] = quads_of(other, p.words[WF_MIN(first_column + c, p.n_columns - 1)])[quad];
#pragma unroll
        for (unsigned k = 0; k < n_copies; k++) {
            const float4 copy = p.copies[WF_MIN(first_copy + k, p.n_copies - 1) * p.n_quads + quad];
#pragma unroll
            for (unsigned c = 0; c < n_columns; c++)
                dots[c * n_copies + k] = add_dot(dots[c * n_copies + k], columns[c], copy);
        }
    }
    return warp_sum_each(dots);
}

struct pairing {
    bool label;
    float weight;
};

/* pair_of(column, copy) gives a pairing. Each lane judges one, and adds it to its own figures. */
template <unsigned patch_copies, typename F>
__device__ void find_errors(const w2v_round &work, const panel &p, wf_matrix other, F pair_of,
                            float *loss, float *n_pairs)
{
    constexpr unsigned patch_columns = warp_lanes / patch_copies;
    const uint32_t n_across = (p.n_copies + patch_copies - 1) / patch_copies;
    const uint32_t n_patches = (p.n_columns + patch_columns - 1) / patch_columns * n_across;
    for (uint32_t patch = warp_index(); patch < n_patches; patch += score_warps) {
        const uint32_t first_column = patch / n_across * patch_columns;
        const uint32_t first_copy = patch % n_across * patch_copies;
        const float dot = dot_patch<patch_copies>(p, other, first_column, first_copy);
        const uint32_t column = first_column + lane_index() / patch_copies;
        const uint32_t copy = first_copy + lane_index() % patch_copies;
        if (column >= p.n_columns || copy >= p.n_copies) continue;

        const pairing pair = pair_of(column, copy);
        const wf_w2v_verdict verdict = wf_w2v_judge(dot - work.setup.offset, pair.label);
        p.errors[column * p.n_copies + copy] = work.round.rate * pair.weight * verdict.error;
        *loss += pair.weight * verdict.loss;
        *n_pairs += pair.weight;
    }
}

/* E R. A thread owns one quad of a few copies, so that it reads each column once for them all. */
template <unsigned n_at_once> __device__ void find_changes(const panel &p, wf_matrix other)
{
    const uint32_t n_sets = (p.n_copies + n_at_once - 1) / n_at_once;
    for (uint32_t i = threadIdx.x; i < n_sets * p.n_quads; i += score_threads) {
        const uint32_t quad = i % p.n_quads, first = i / p.n_quads * n_at_once;
        float4 sums[n_at_once] = {};
#pragma unroll 8
        for (uint32_t column = 0; column < p.n_columns; column++) {
            const float4 values = quads_of(other, p.words[column])[quad];
            const float *errors = p.errors + column * p.n_copies;
#pragma unroll
            for (unsigned k = 0; k < n_at_once; k++)
                sums[k] = add_scaled(sums[k], errors[WF_MIN(first + k, p.n_copies - 1)], values);
        }
#pragma unroll
        for (unsigned k = 0; k < n_at_once; k++)
            if (first + k < p.n_copies) p.changes[(first + k) * p.n_quads + quad] = sums[k];
    }
}

/* R += E^T C, likewise for two columns at once, by add(column, quad, change). */
template <typename F> __device__ void apply_columns(const panel &p, F add)
{
    for (uint32_t i = threadIdx.x; i < (p.n_columns + 1) / 2 * p.n_quads; i += apply_threads) {
        const uint32_t quad = i % p.n_quads, a = i / p.n_quads * 2;
        const uint32_t b = WF_MIN(a + 1, p.n_columns - 1);
        float4 of_a = {}, of_b = {};
#pragma unroll 6
        for (uint32_t copy = 0; copy < p.n_copies; copy++) {
            const float4 values = p.copies[copy * p.n_quads + quad];
            of_a = add_scaled(of_a, p.errors[a * p.n_copies + copy], values);
            of_b = add_scaled(of_b, p.errors[b * p.n_copies + copy], values);
        }
        add(a, quad, of_a);
        if (b != a) add(b, quad, of_b);
    }
}

} // namespace wf
