/* The principal axes of some rows on a device: the eigenvectors of their Gram matrix. */
#pragma once

#include "train/arena.h"

typedef struct wf_axes {
    wf_device *device;
    uint32_t width, stride; /* Of the rows. */
    double *scratch, *d_gram;
    float *d_mix, *mix;

    double *eigenvectors; /* Rows of the stride, for rising eigenvalues. */
    double *eigenvalues;  /* Then LAPACK's workspace. */
    int *indices;         /* More of that. */
} wf_axes;

/* For rows like these, and up to as many at a time. */
wf_axes wf_axes_reserve(wf_arena *arena, wf_matrix rows);

/* Finding the axes takes these three steps, of which the second may be repeated. */
void wf_axes_start(const wf_axes *axes);
void wf_axes_add(const wf_axes *axes, wf_matrix rows);
wf_status wf_axes_find(const wf_axes *axes, wf_error *err);

/* Turns some rows to the axes, largest first, each scaled by a power of its eigenvalue. The host
 * must wait for the device before it calls this again. */
void wf_axes_project(const wf_axes *axes, wf_matrix rows, double power, float *to);
