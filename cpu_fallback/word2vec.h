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

/* wf_w2v_judge for a vector of dot products, in parts. First the tail, e^-|dot|. */
WF_INLINE wf_vec wf_tail_vec(wf_vec dots)
{
    return wf_exp(-wf_min(wf_abs(dots), wf_splat(30)));
}

/* How far each dot is on the wrong side; the error's size is the sigmoid of that. */
WF_INLINE wf_vec wf_wrong_vec(wf_vec dots, wf_ivec labels)
{
    return (wf_vec)((wf_ivec)dots ^ (labels & INT32_MIN));
}

WF_INLINE wf_vec wf_error_vec(wf_vec dots, wf_vec tails, wf_ivec labels)
{
    const wf_vec one = wf_splat(1);
    const wf_vec near = wf_select(wf_abs(dots) > WF_W2V_MAX_DOT, one, one / (one + tails));
    return wf_wrong_vec(-wf_select(wf_wrong_vec(dots, labels) < 0, one - near, near), labels);
}

WF_INLINE wf_vec wf_loss_vec(wf_vec dots, wf_vec tails, wf_ivec labels)
{
    const wf_vec wrong = wf_wrong_vec(dots, labels);
    return wf_select(wrong < 0, wf_splat(0), wrong) + wf_log1p(tails);
}

/* Returns the errors. */
WF_INLINE wf_vec wf_judge_vec(wf_vec dots, wf_ivec labels, wf_vec *losses)
{
    const wf_vec tails = wf_tail_vec(dots);
    *losses = wf_loss_vec(dots, tails, labels);
    return wf_error_vec(dots, tails, labels);
}
