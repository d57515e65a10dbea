#include "train/arena.h"

#include "core/error.h"
#include "core/size.h"

#include <math.h>
#include <stdlib.h>

/* Half of the user's memory is the input's, and the model and its words need some. */
#define HOST_SHARE 4

typedef struct block {
    void *memory;
    wf_memory kind;
} block;

static void *allocate(wf_arena *arena, wf_memory kind, size_t n_bytes)
{
    wf_device *device = arena->device;
    if (arena->only_measures || device->failure.status != WF_OK || n_bytes == 0 ||
        wf_buffer_reserve(&arena->blocks, sizeof(block), &device->failure) != WF_OK)
        return NULL;
    const block taken = {device->runtime->allocate(device, kind, n_bytes), kind};
    if (taken.memory) wf_buffer_append(&arena->blocks, &taken, sizeof taken, NULL);
    return taken.memory;
}

void *wf_arena_take(wf_arena *arena, wf_use use, size_t count, size_t size)
{
    const size_t n_bytes = wf_size_mul(count, size);
    arena->bytes[use] = wf_size_add(arena->bytes[use], n_bytes);
    return allocate(arena, WF_DEVICE_MEMORY, n_bytes);
}

void *wf_arena_take_filled(wf_arena *arena, wf_use use, size_t count, size_t size, int byte)
{
    void *memory = wf_arena_take(arena, use, count, size);
    if (memory)
        arena->device->runtime->fill(arena->device, WF_STREAM_0, memory, byte, count * size);
    return memory;
}

void *wf_arena_take_host(wf_arena *arena, wf_memory kind, size_t count, size_t size)
{
    const size_t n_bytes = wf_size_mul(count, size);
    if (wf_size_add(arena->pinned_bytes, n_bytes) > wf_arena_host_budget(arena))
        kind = WF_PAGEABLE_MEMORY;
    size_t *taken = kind == WF_PINNED_MEMORY ? &arena->pinned_bytes : &arena->pageable_bytes;
    *taken = wf_size_add(*taken, n_bytes);
    return allocate(arena, kind, n_bytes);
}

void wf_arena_limit_host(wf_arena *arena, size_t memory_bytes)
{
    if (!arena->device->sees_host_memory)
        arena->host_budget_bytes = wf_div_up(memory_bytes, HOST_SHARE);
}

size_t wf_arena_host_budget(const wf_arena *arena)
{
    return arena->host_budget_bytes ? arena->host_budget_bytes : SIZE_MAX;
}

wf_matrix wf_arena_take_rows(wf_arena *arena, uint32_t n_rows, uint32_t n_floats, uint32_t n_used)
{
    const uint32_t stride = (uint32_t)wf_round_up(n_floats, arena->device->row_align);
    const size_t padding_bytes = (size_t)n_rows * (stride - n_used) * sizeof(float);
    float *values = wf_arena_take(arena, WF_FOR_MODEL, n_rows, stride * sizeof(float));
    arena->bytes[WF_FOR_MODEL] -= padding_bytes;
    arena->bytes[WF_FOR_PADDING] += padding_bytes;
    return (wf_matrix){values, n_rows, n_floats, stride};
}

wf_matrix wf_arena_take_matrix(wf_arena *arena, uint32_t n_rows, uint32_t dim)
{
    return wf_arena_take_rows(arena, n_rows, dim, dim);
}

const void *wf_arena_view(wf_arena *arena, wf_use use, const void *array, size_t n_bytes)
{
    wf_device *device = arena->device;
    if (device->sees_host_memory) return array;
    void *copy = wf_arena_take(arena, use, n_bytes, 1);
    if (copy) device->runtime->upload(device, WF_STREAM_0, copy, array, n_bytes);
    return copy;
}

size_t wf_arena_total(const wf_arena *arena)
{
    size_t total = 0;
    for (int use = 0; use < WF_N_USES; use++)
        total = wf_size_add(total, arena->bytes[use]);
    return total;
}

size_t wf_arena_host_total(const wf_arena *arena)
{
    return wf_size_add(arena->pinned_bytes, arena->pageable_bytes);
}

wf_arena wf_measure(const wf_arena *arena, wf_reserve_fn *reserve, void *self, size_t n)
{
    wf_arena needs = {.device = arena->device, .only_measures = true};
    reserve(self, &needs, n);
    return needs;
}

wf_status wf_fit(const wf_arena *arena, wf_reserve_fn *reserve, void *self, size_t least,
                 size_t most, size_t *n, wf_error *err)
{
    for (*n = least; *n < most;) {
        const size_t middle = most - (most - *n) / 2;
        const wf_arena needs = wf_measure(arena, reserve, self, middle);
        if (wf_arena_total(&needs) <= arena->budget_bytes &&
            wf_arena_host_total(&needs) <= wf_arena_host_budget(arena))
            *n = middle;
        else
            most = middle - 1;
    }
    const wf_arena needs = wf_measure(arena, reserve, self, *n);
    const size_t n_bytes = wf_arena_total(&needs);
    if (n_bytes <= arena->budget_bytes) return WF_OK;
    return wf_fail(err, WF_ERR_MEMORY,
                   "%s: needs at least %zu bytes (%s), but %zu bytes (%s) are free",
                   arena->device->info.id, n_bytes, wf_phrase_bytes(n_bytes).text,
                   arena->budget_bytes, wf_phrase_bytes(arena->budget_bytes).text);
}

void wf_arena_keep_only(wf_arena *arena, const void *kept)
{
    wf_device *device = arena->device;
    block *blocks = WF_ITEMS(block, arena->blocks);
    const size_t n_blocks = WF_N_ITEMS(block, arena->blocks);
    if (n_blocks) device->runtime->drain(device);
    arena->blocks.size = arena->pinned_bytes = arena->pageable_bytes = 0;
    for (size_t i = 0; i < n_blocks; i++) {
        if (blocks[i].memory != kept) {
            device->runtime->release(device, blocks[i].kind, blocks[i].memory);
            continue;
        }
        blocks[0] = blocks[i];
        arena->blocks.size = sizeof(block);
    }
}

void wf_arena_free(wf_arena *arena)
{
    wf_arena_keep_only(arena, NULL);
    wf_buffer_free(&arena->blocks);
}

static bool is_all_finite(const float *values, size_t n)
{
    int n_bad = 0;
#pragma omp simd reduction(| : n_bad)
    for (size_t i = 0; i < n; i++)
        n_bad |= !isfinite(values[i]);
    return !n_bad;
}

wf_status wf_copy_matrix(wf_device *device, wf_matrix matrix, float **values, wf_error *err)
{
    const size_t row_bytes = matrix.dim * sizeof(float);
    float *rows = malloc(matrix.n_rows * row_bytes);
    *values = NULL;
    if (!rows) return wf_fail_memory(err);

    wf_range_push("fetch model");
    device->runtime->download_rows(device, WF_STREAM_0, rows, matrix.values, matrix.n_rows,
                                   row_bytes, matrix.stride * sizeof(float));
    wf_status st = wf_device_drain(device, err);
    wf_range_pop();

    if (st == WF_OK && !is_all_finite(rows, (size_t)matrix.n_rows * matrix.dim))
        st = wf_fail(err, WF_ERR_DIVERGED, "training diverged; " WF_DIVERGED_ADVICE);
    if (st == WF_OK)
        *values = rows;
    else
        free(rows);
    return st;
}
