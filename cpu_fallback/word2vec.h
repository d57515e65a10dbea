/* What the CPU's word2vec kernels share, within one instruction set. */
#pragma once

#include "draws.h"
#include "word2vec_schedule.h"

#define wf_cpu_w2v_subsample WF_ISA(wf_cpu_w2v_subsample)
#define wf_cpu_w2v_group WF_ISA(wf_cpu_w2v_group)
#define wf_cpu_w2v_bags WF_ISA(wf_cpu_w2v_bags)
#define wf_cpu_w2v_groups WF_ISA(wf_cpu_w2v_groups)
#define wf_cpu_w2v_pairs WF_ISA(wf_cpu_w2v_pairs)
#define wf_cpu_w2v_tiles WF_ISA(wf_cpu_w2v_tiles)

void wf_cpu_w2v_subsample(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
                          const wf_w2v_plan *batch, const uint32_t *tokens);
void wf_cpu_w2v_group(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
                      const wf_w2v_plan *batch);
extern const wf_w2v_method wf_cpu_w2v_bags;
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

/* wf_w2v_judge for a vector of pairs, in parts. A pair's weight is negative if its label is 0, and
 * its margin is how far its dot product is on the label's side. */
WF_INLINE wf_vec wf_margin_vec(wf_vec dots, wf_vec weights)
{
    return (wf_vec)((wf_ivec)dots ^ ((wf_ivec)weights & INT32_MIN));
}

/* e^-|margin| */
WF_INLINE wf_vec wf_tail_vec(wf_vec margins)
{
    return wf_exp(-wf_min(wf_abs(margins), wf_splat(30)));
}

/* The chance given to the wrong label. Times the weight, it is the error. */
WF_INLINE wf_vec wf_miss_vec(wf_vec margins, wf_vec tails)
{
    const wf_vec lesser =
        wf_select(wf_abs(margins) > WF_W2V_MAX_DOT, wf_splat(0), tails) / (1 + tails);
    return wf_select(margins < 0, 1 - lesser, lesser);
}

WF_INLINE wf_vec wf_loss_vec(wf_vec margins, wf_vec tails)
{
    return wf_log1p(tails) - wf_select(margins > 0, wf_splat(0), margins);
}
