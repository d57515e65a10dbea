/* The memory of one job, freed all at once.
 *
 * A job states its needs once, as a function that takes from an arena. Run on an arena that only
 * measures, the same function tells the planner what it would cost. */
#pragma once

#include "backend/matrix.h"
#include "core/buffer.h"

typedef enum wf_use {
    WF_FOR_MODEL,
    WF_FOR_PADDING,
    WF_FOR_WORKSPACE, /* Rounds' buffers, and the kernels' scratch. */
    WF_FOR_TABLES,
    WF_FOR_INPUT,
    WF_FOR_PLANS,
    WF_N_USES
} wf_use;

typedef struct wf_arena {
    wf_device *device;
    size_t budget_bytes;     /* How much device memory the job may take. */
    bool only_measures;      /* Then it hands out NULL, and touches no device. */
    size_t bytes[WF_N_USES]; /* Of device memory. */
    wf_buffer blocks;

    size_t host_budget_bytes; /* 0 if there is no limit. */
    size_t pinned_bytes, pageable_bytes;
} wf_arena;

/* These return NULL on failure, and leave the cause in the device: take everything, then check
 * wf_device_status once. Fills and uploads are queued on stream 0. */
void *wf_arena_take(wf_arena *arena, wf_use use, size_t count, size_t size);
void *wf_arena_take_filled(wf_arena *arena, wf_use use, size_t count, size_t size, int byte);

/* Pinned memory past the host's budget is pageable instead, which only stops copies overlapping. */
void *wf_arena_take_host(wf_arena *arena, wf_memory kind, size_t count, size_t size);

/* Gives a GPU's buffers on the host their share of the memory that the user allows. */
void wf_arena_limit_host(wf_arena *arena, size_t memory_bytes);

/* What a job should fit those buffers in, if it can. SIZE_MAX if there is no limit. */
size_t wf_arena_host_budget(const wf_arena *arena);

/* A model's matrix, with rows of at least n_floats. All but n_used of them count as padding. */
wf_matrix wf_arena_take_rows(wf_arena *arena, uint32_t n_rows, uint32_t n_floats, uint32_t n_used);
wf_matrix wf_arena_take_matrix(wf_arena *arena, uint32_t n_rows, uint32_t dim);

/* A read-only view of a host array, which must outlive the arena. Free where the device can see
 * host memory. */
const void *wf_arena_view(wf_arena *arena, wf_use use, const void *array, size_t n_bytes);

size_t wf_arena_total(const wf_arena *arena); /* Of device memory. */
size_t wf_arena_host_total(const wf_arena *arena);

#define WF_DIVERGED_ADVICE "try a lower learning rate (lr)"
#define wf_refuse_rate(most, err)                                                                  \
    wf_fail(err, WF_ERR_DIVERGED, "training diverges at a rate above %g; " WF_DIVERGED_ADVICE,     \
            (double)(most))

/* Copies a matrix to a new host array, without its padding. Fails if a value is not finite. */
wf_status wf_copy_matrix(wf_device *device, wf_matrix matrix, float **values, wf_error *err);

/* Takes what a job needs for n of something, such as rows in a batch. More must not need less. */
typedef void wf_reserve_fn(void *self, wf_arena *arena, size_t n);

/* What that would take of a device, as an arena that holds nothing. */
wf_arena wf_measure(const wf_arena *arena, wf_reserve_fn *reserve, void *self, size_t n);

/* Finds the largest n from least to most that fits both budgets, or else least. Fails, giving the
 * bytes needed and free, if even that is too much for the device. */
wf_status wf_fit(const wf_arena *arena, wf_reserve_fn *reserve, void *self, size_t least,
                 size_t most, size_t *n, wf_error *err);

/* Both wait for the device first. The former frees all but one block of device memory. */
void wf_arena_keep_only(wf_arena *arena, const void *kept);
void wf_arena_free(wf_arena *arena);
