/* The rows go through the device twice, in blocks: to find the axes, and to be turned to them. */
#include "graph/join.h"

#include "core/pages.h"
#include "core/size.h"
#include "core/unit.h"
#include "graph/axes.h"

#include <stdlib.h>

#define BLOCK_ROWS 16384u
#define POWER 0.125 /* Of its eigenvalue, by which an axis is stressed. */

typedef struct joiner {
    float *const *sets;
    uint32_t n_sets, n_rows, dim;

    wf_matrix block, turned;
    float *staged; /* The host's copy of a block. */
    float *joined;
    wf_axes axes;
} joiner;

static void reserve(void *self, wf_arena *arena, size_t n_rows)
{
    joiner *j = self;
    j->block = wf_arena_take_matrix(arena, (uint32_t)n_rows, j->n_sets * j->dim);
    j->turned = wf_arena_take_matrix(arena, (uint32_t)n_rows, j->n_sets * j->dim);
    j->staged =
        wf_arena_take_host(arena, WF_PINNED_MEMORY, n_rows * j->block.stride, sizeof *j->staged);
    j->axes = wf_axes_reserve(arena, j->block);
}

static wf_status upload(const joiner *j, size_t first, wf_matrix *block, wf_error *err)
{
    wf_device *device = j->axes.device;
    const size_t dim = j->dim, stride = j->block.stride;
    *block = wf_rows_of(j->block, 0, (uint32_t)WF_MIN(j->n_rows - first, j->block.n_rows));
    WF_TRY(wf_device_drain(device, err));
    for (size_t row = 0; row < block->n_rows; row++) {
        float *to = j->staged + row * stride;
        for (size_t i = 0; i < j->n_sets; i++)
            memcpy(to + i * dim, j->sets[i] + (first + row) * dim, dim * sizeof *to);
        memset(to + block->dim, 0, (stride - block->dim) * sizeof *to);
    }
    device->runtime->upload(device, WF_STREAM_0, block->values, j->staged,
                            block->n_rows * stride * sizeof *j->staged);
    return WF_OK;
}

static wf_status run(void *job, wf_arena *arena, wf_error *err)
{
    joiner *j = job;
    wf_device *device = arena->device;
    size_t n_at_once;
    WF_TRY(wf_fit(arena, reserve, j, 1, WF_MIN(j->n_rows, BLOCK_ROWS), &n_at_once, err));
    reserve(j, arena, n_at_once);
    WF_TRY(wf_device_status(device, err));

    wf_matrix block;
    wf_axes_start(&j->axes);
    for (size_t first = 0; first < j->n_rows; first += n_at_once) {
        WF_TRY(upload(j, first, &block, err));
        wf_axes_add(&j->axes, block);
    }
    WF_TRY(wf_axes_find(&j->axes, err));
    for (size_t first = 0; first < j->n_rows; first += n_at_once) {
        WF_TRY(upload(j, first, &block, err));
        wf_axes_project(&j->axes, block, POWER, j->turned.values);
        device->runtime->download_rows(device, WF_STREAM_0, j->joined + first * j->dim,
                                       j->turned.values, block.n_rows, j->dim * sizeof(float),
                                       j->turned.stride * sizeof(float));
    }
    return wf_device_drain(device, err);
}

wf_status wf_join_rows(wf_context *ctx, float *const *sets, uint32_t n_sets, uint32_t n_rows,
                       uint32_t dim, wf_error *err)
{
    /* The rows stay as they are until the end, in case a GPU fails and the CPU starts again. */
    joiner j = {sets, n_sets, n_rows, dim,
                .joined = wf_pages_alloc((size_t)n_rows * dim * sizeof(float))};
    if (!j.joined) return wf_fail_memory(err);
    wf_range_push("join");
    const wf_status st = wf_context_run(ctx, 4.0 * n_rows * pow(n_sets * dim, 2), run, &j, err);
    wf_range_pop();
    for (size_t row = 0; st == WF_OK && row < n_rows; row++)
        wf_make_unit(sets[0] + row * dim, j.joined + row * dim, dim);
    free(j.joined);
    return st;
}
