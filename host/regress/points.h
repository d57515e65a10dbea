/* The rows that a regression is fitted to. */
#pragma once

#include "regress/predictors.h"

#define WF_MAX_POINTS (UINT32_MAX - 1)

struct wf_points {
    wf_predictors x;
    wf_buffer y_name; /* As for x. */
    wf_buffer rows;   /* double: for each row its x, then its y. */
    uint32_t n_rows;
    uint64_t n_skipped;
};

static inline double *wf_point_at(const wf_points *points, size_t row)
{
    return WF_ITEMS(double, points->rows) + row * (points->x.count + 1);
}

/* Hands over new points, or frees them if their making failed. */
wf_status wf_points_deliver(wf_status st, wf_points *points, wf_points **out);
