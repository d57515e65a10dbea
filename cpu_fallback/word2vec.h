/* What the CPU's word2vec kernels share, within one instruction set. */
#pragma once

#include "simd.h"
#include "word2vec_schedule.h"

#define wf_cpu_w2v_subsample WF_ISA(wf_cpu_w2v_subsample)
#define wf_cpu_w2v_group WF_ISA(wf_cpu_w2v_group)
#define wf_cpu_w2v_groups WF_ISA(wf_cpu_w2v_groups)
#define wf_cpu_w2v_pairs WF_ISA(wf_cpu_w2v_pairs)
#define wf_cpu_w2v_tiles WF_ISA(wf_cpu_w2v_tiles)

void wf_cpu_w2v_subsample(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
                          const wf_w2v_plan *batch, const uint32_t *tokens);
void wf_cpu_w2v_group(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
                      const wf_w2v_plan *batch);
extern const wf_w2v_method wf_cpu_w2v_groups;
extern const wf_w2v_method wf_cpu_w2v_pairs;
extern const wf_w2v_method wf_cpu_w2v_tiles;

/* The vectors that hold a row's values; the rest of its padding is never touched. */
WF_INLINE uint32_t wf_row_vecs(wf_matrix matrix)
{
    return (matrix.dim + WF_LANES - 1) / WF_LANES;
}

WF_INLINE wf_vec *wf_row_of(wf_matrix matrix, uint32_t row)
{
    return (wf_vec *)wf_row(matrix, row);
}

WF_INLINE void wf_prefetch_row(wf_matrix matrix, uint32_t row)
{
    wf_prefetch_to_write(wf_row(matrix, row), matrix.dim);
}

/* wf_w2v_judge, for a vector of dot products. Returns the errors. */
WF_INLINE wf_vec wf_judge_vec(wf_vec dots, wf_ivec labels, wf_vec *losses)
{
    /* How far each dot is on the wrong side; the error's size is the sigmoid of that. */
    const wf_vec zero = {0}, one = wf_splat(1);
    const wf_ivec flips = labels & INT32_MIN;
    const wf_vec wrong = (wf_vec)((wf_ivec)dots ^ flips),
                 size = (wf_vec)((wf_ivec)dots & INT32_MAX);
    const wf_vec tail = wf_exp(-wf_select(size < 30, size, wf_splat(30)));
    const wf_vec near = wf_select(size > WF_W2V_MAX_DOT, one, one / (one + tail));
    *losses = wf_select(wrong < 0, zero, wrong) + wf_log1p(tail);
    return (wf_vec)((wf_ivec)-wf_select(wrong < 0, one - near, near) ^ flips);
}
