#include "graph/axes.h"

#include "backend/dense.h"
#include "core/error.h"

#include <lapack.h>
#include <math.h>
#include <omp.h>

#define NOISE 1e-10 /* An eigenvalue under this share of the largest comes from rounding. */

/* What LAPACK needs. */
static size_t n_work_for(size_t width)
{
    return 2 * width * width + 66 * width;
}

static size_t n_indices_for(size_t width)
{
    return 5 * width + 3;
}

wf_axes wf_axes_reserve(wf_arena *arena, wf_matrix rows)
{
    wf_device *device = arena->device;
    wf_axes axes = {device, rows.dim, rows.stride};
    const size_t n_cells = (size_t)rows.stride * rows.stride;
    axes.scratch = wf_arena_take(arena, WF_FOR_WORKSPACE, device->dense->n_scratch(device, rows),
                                 sizeof(double));
    axes.d_gram = wf_arena_take(arena, WF_FOR_WORKSPACE, n_cells, sizeof *axes.d_gram);
    axes.d_mix = wf_arena_take(arena, WF_FOR_WORKSPACE, n_cells, sizeof *axes.d_mix);
    axes.mix = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, n_cells, sizeof *axes.mix);
    axes.eigenvectors = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, n_cells, sizeof(double));
    axes.eigenvalues = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY,
                                          rows.dim + n_work_for(rows.dim), sizeof(double));
    axes.indices =
        wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, n_indices_for(rows.dim), sizeof(int));
    return axes;
}

static size_t gram_bytes(const wf_axes *axes)
{
    return (size_t)axes->stride * axes->stride * sizeof *axes->d_gram;
}

void wf_axes_start(const wf_axes *axes)
{
    axes->device->runtime->fill(axes->device, WF_STREAM_0, axes->d_gram, 0, gram_bytes(axes));
}

void wf_axes_add(const wf_axes *axes, wf_matrix rows)
{
    axes->device->dense->add_gram(axes->device, WF_STREAM_0, rows, axes->scratch, axes->d_gram);
}

wf_status wf_axes_find(const wf_axes *axes, wf_error *err)
{
    wf_device *device = axes->device;
    const int width = (int)axes->width, stride = (int)axes->stride;
    const int n_work = (int)n_work_for(axes->width), n_indices = (int)n_indices_for(axes->width);
    device->runtime->download(device, WF_STREAM_0, axes->eigenvectors, axes->d_gram,
                              gram_bytes(axes));
    WF_TRY(wf_device_drain(device, err));

    int problem = 0;
#pragma omp parallel num_threads(1)
    {
        omp_set_num_threads(1); /* OpenBLAS's sums would depend on its threads. */
        LAPACK_dsyevd("V", "L", &width, axes->eigenvectors, &stride, axes->eigenvalues,
                      axes->eigenvalues + width, &n_work, axes->indices, &n_indices, &problem);
    }
    return problem ? wf_fail(err, WF_ERR_DIVERGED, "the SVD did not converge; try another seed")
                   : WF_OK;
}

void wf_axes_project(const wf_axes *axes, wf_matrix rows, double power, float *to)
{
    const size_t width = rows.dim, stride = rows.stride;
    memset(axes->mix, 0, stride * stride * sizeof *axes->mix);
    for (size_t i = 0;
         i < width && axes->eigenvalues[width - 1 - i] > NOISE * axes->eigenvalues[width - 1];
         i++) {
        const double *vector = axes->eigenvectors + (width - 1 - i) * stride;
        double largest = 0; /* Its sign is LAPACK's choice. Ours makes backends comparable. */
        for (size_t j = 0; j < width; j++)
            if (fabs(vector[j]) > fabs(largest)) largest = vector[j];
        const double scale = copysign(pow(axes->eigenvalues[width - 1 - i], power), largest);
        for (size_t j = 0; j < width; j++)
            axes->mix[i * stride + j] = (float)(scale * vector[j]);
    }
    wf_device *device = axes->device;
    device->runtime->upload(device, WF_STREAM_0, axes->d_mix, axes->mix,
                            stride * stride * sizeof *axes->mix);
    if (rows.n_rows) device->dense->transform(device, WF_STREAM_0, rows, axes->d_mix, to);
}
