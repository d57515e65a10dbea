/* The regression kernels and their arguments. docs/regress.md explains the designs.
 *
 * Weights and their sums are rows of width doubles: the terms, padded with zeros to whole quads. */
#pragma once

#include "backend/device.h"

WF_BEGIN_C

#define WF_REGRESS_MAX_TERMS 1024u
#define WF_REGRESS_BLOCK_MEMBERS 128u

#define WF_INDICATOR UINT32_MAX

/* ((a column's value - centre) x inverse_scale)^power. With the power WF_INDICATOR, it is 1 where
 * the value is the centre, and 0 elsewhere. */
typedef struct wf_term {
    double centre;
    double inverse_scale;
    uint32_t column;
    uint32_t power;
} wf_term;

/* The batch design reads the user's rows as they are. Each worker has a slice of them. */
typedef struct wf_slices {
    const double *rows;
    const wf_term *terms;
    wf_term target;
    const double *weights;
    double *sums; /* For each worker. */
    uint32_t n_rows, row_size, width, n_workers;
} wf_slices;

/* The other designs read points: a row's terms in the orthonormal basis, as width floats. The first
 * term is always 1, so its place holds the target, and a point of a cubic is one float4. */
typedef struct wf_descent {
    wf_regress_design design;
    const float *points;
    float *copies;   /* For epoch: the points of every worker, in the backend's own layout. */
    double *weights; /* For each worker; in samples, one row for all. */
    double *sums;    /* In samples, for each worker. */
    uint32_t n_points, width, n_workers;
    uint32_t n_draws; /* The points of one worker in one step. */
    uint64_t seed;
    double rate;
    double n_steady_steps; /* After these the rate falls. */
} wf_descent;

typedef struct wf_regress_kernels {
    /* Sets each worker's sums to the sum of miss x terms over its slice. */
    void (*sum_slices)(wf_device *device, wf_stream stream, const wf_slices *slices);

    /* Fills the copies. */
    void (*shuffle)(wf_device *device, wf_stream stream, const wf_descent *descent);

    /* Takes the steps from first up to end, counted from the start of the run. */
    void (*descend)(wf_device *device, wf_stream stream, const wf_descent *descent, uint64_t first,
                    uint64_t end);

    /* Adds scale x the sum of the rows to another. */
    void (*add_rows)(wf_device *device, wf_stream stream, const double *rows, uint32_t n_rows,
                     uint32_t width, double scale, double *to);
} wf_regress_kernels;

WF_END_C
