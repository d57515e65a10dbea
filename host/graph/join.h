/* Making one set of vectors from several. */
#pragma once

#include "train/context.h"

/* Lays the sets' rows side by side, and keeps the dim principal axes of the result. It replaces the
 * first set, and its rows have length 1 or are zero. */
wf_status wf_join_rows(wf_context *ctx, float *const *sets, uint32_t n_sets, uint32_t n_rows,
                       uint32_t dim, wf_error *err);
