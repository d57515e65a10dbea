/* Making one set of vectors from two. */
#pragma once

#include "train/context.h"

/* Lays each pair of rows side by side, and keeps the dim principal axes of the result. It replaces
 * first, and its rows have length 1 or are zero. */
wf_status wf_join_rows(wf_context *ctx, float *first, const float *second, uint32_t n_rows,
                       uint32_t dim, wf_error *err);
