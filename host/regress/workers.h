/* The workers of one run on a device, whatever the design. */
#pragma once

#include "regress/plan.h"
#include "train/arena.h"

typedef struct wf_workers {
    wf_device *device;
    const wf_points *points;
    const float *expanded;
    const wf_basis *basis;
    wf_descent descent;
    wf_slices slices;                     /* For batch. */
    double *d_row;                        /* One row to work in, */
    double *host_row;                     /* and its copy. */
    double weights[WF_REGRESS_MAX_TERMS]; /* Orthonormal; as of the last wf_workers_average. */
} wf_workers;

/* Takes their memory from the arena. expanded is from wf_basis_expand, or NULL for batch. */
wf_status wf_workers_open(wf_workers *workers, wf_arena *arena, const wf_points *points,
                          const float *expanded, const wf_basis *basis, const wf_descent *descent,
                          wf_error *err);

/* These wait for the device. */
wf_status wf_workers_shuffle(wf_workers *workers, wf_error *err);
wf_status wf_workers_step(wf_workers *workers, uint64_t first, uint64_t end, wf_error *err);
wf_status wf_workers_average(wf_workers *workers, wf_error *err);

/* Estimates the seconds that so many steps spent on meeting and merging, by timing some steps that
 * have no points. A clock inside the real ones would cost as much as they do. */
wf_status wf_workers_time_meetings(const wf_workers *workers, uint64_t n_steps, double *seconds,
                                   wf_error *err);
