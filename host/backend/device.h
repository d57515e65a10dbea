/* The seam between the drivers and a backend: a runtime table, and a kernel table per family.
 *
 * Work is queued on one of two streams, and may not have run until the host waits for it. Queuing
 * returns no status: a device keeps its first failure, and every later wait reports it. */
#pragma once

#include "core/error.h"

#include <string.h>

WF_BEGIN_C

typedef struct wf_device wf_device;
typedef struct wf_event wf_event;

typedef enum wf_stream { WF_STREAM_0, WF_STREAM_1, WF_N_STREAMS } wf_stream;

typedef enum wf_memory {
    WF_DEVICE_MEMORY,   /* Only kernels and copies may touch it. */
    WF_PINNED_MEMORY,   /* Host memory whose copies overlap with kernels. */
    WF_PAGEABLE_MEMORY, /* Ordinary host memory. */
} wf_memory;

typedef struct wf_runtime {
    void (*close)(wf_device *device);

    /* Makes this the calling thread's device, and returns its free memory in bytes. */
    size_t (*activate)(wf_device *device);

    void *(*allocate)(wf_device *device, wf_memory kind, size_t n_bytes); /* NULL on failure. */
    void (*release)(wf_device *device, wf_memory kind, void *memory);

    void (*fill)(wf_device *device, wf_stream stream, void *d_to, int byte, size_t n_bytes);
    void (*upload)(wf_device *device, wf_stream stream, void *d_to, const void *from,
                   size_t n_bytes);
    void (*download)(wf_device *device, wf_stream stream, void *to, const void *d_from,
                     size_t n_bytes);

    /* Packs the first row_bytes of rows that lie stride_bytes apart. */
    void (*download_rows)(wf_device *device, wf_stream stream, void *to, const void *d_from,
                          size_t n_rows, size_t row_bytes, size_t stride_bytes);

    wf_event *(*event_create)(wf_device *device); /* NULL on failure. */
    void (*event_free)(wf_device *device, wf_event *event);
    void (*record)(wf_device *device, wf_stream stream, wf_event *event);
    void (*stream_wait)(wf_device *device, wf_stream stream, wf_event *event);
    void (*host_wait)(wf_device *device, wf_event *event);
    double (*seconds_between)(wf_device *device, wf_event *first, wf_event *second);
    void (*drain)(wf_device *device); /* The host waits for both streams. */
} wf_runtime;

/* Other ways for a GPU to do the same work, which bench times beside the usual one: all zeros. */
typedef struct wf_variants {
    bool has_wide_tile_blocks; /* word2vec's staged tiles get twice the threads. */
    bool has_unstaged_tiles;   /* They take the kernels that use no tensor cores. */
    bool has_serial_launches;  /* No launch starts before the one before it has ended. */
    bool has_narrow_svm_tiles; /* A warp trains one label, however many there are. */
} wf_variants;

/* What a CPU has seen of its threads' share of the cores. It starts as zeros. */
typedef struct wf_crew {
    uint32_t size, n_halvings;
    double began, cpu_began;     /* The piece of work at hand. */
    double seconds, cpu_seconds; /* Of the pieces that are yet to be judged. */
    double wait, patience;       /* Seconds until more threads are tried, and between tries. */
} wf_crew;

struct wf_device {
    const wf_runtime *runtime;
    const struct wf_matrix_kernels *matrix;
    const struct wf_word2vec_kernels *word2vec;
    const struct wf_glove_kernels *glove;
    const struct wf_search_kernels *search;
    const struct wf_sparse_kernels *sparse;
    const struct wf_dense_kernels *dense;
    const struct wf_graph_kernels *graph;
    const struct wf_regress_kernels *regress;
    const struct wf_svm_kernels *svm;
    const struct wf_probe_kernels *probe;

    wf_device_info info;
    uint32_t row_align;    /* Matrix rows are padded to a multiple of this many floats. */
    uint32_t n_planners;   /* How many serial jobs, such as plans, keep it busy. */
    uint32_t n_threads;    /* Host threads that its kernels use. */
    size_t cache_bytes;    /* What a CPU's kernel may hope to keep in the cache that cores share. */
    bool needs_rounds;     /* Too concurrent to train without locks. */
    bool is_deterministic; /* The job at hand must not depend on the order of threads. */
    bool is_synchronous;   /* Work is done by the time that it is queued. */
    bool sees_host_memory; /* Its kernels can read host arrays in place. */
    bool has_bfloat16;     /* It is a CPU that multiplies those faster than floats. */

    wf_crew crew;
    wf_variants variants;
    wf_error failure; /* The first one since it was last cleared. */
};

static inline wf_status wf_device_status(const wf_device *device, wf_error *err)
{
    return wf_pass_on(&device->failure, err);
}

/* NVIDIA's libraries are opened on first use, so a kernel may fail for want of one. */
#define WF_CANNOT_LOAD ": cannot load "

static inline bool wf_is_missing_library(const wf_error *failure)
{
    return failure->status == WF_ERR_DEVICE && strstr(failure->message, WF_CANNOT_LOAD);
}

static inline wf_status wf_device_wait(wf_device *device, wf_event *event, wf_error *err)
{
    device->runtime->host_wait(device, event);
    return wf_device_status(device, err);
}

static inline wf_status wf_device_drain(wf_device *device, wf_error *err)
{
    device->runtime->drain(device);
    return wf_device_status(device, err);
}

/* ---- The backends ---------------------------------------------------------------------------- */

typedef enum wf_isa { WF_ISA_BASELINE, WF_ISA_AVX2, WF_ISA_AVX512 } wf_isa;

wf_isa wf_cpu_best_isa(void);
wf_status wf_cpu_open(wf_isa isa, int n_threads, wf_device **out, wf_error *err);

/* With no GPU, returns 0 and says why. None of these but open starts the GPU. */
int wf_cuda_count(wf_error *why_none);
wf_status wf_cuda_describe(int ordinal, wf_device_info *info, wf_error *err);
wf_status wf_cuda_open(int ordinal, wf_device **out, wf_error *err);

/* Whether the machine seems to have an NVIDIA GPU, even one that this build cannot use. */
bool wf_cuda_is_present(void);

/* The CUDA context that this thread's calls go to, which activate replaces. Whoever calls the
 * library may use CUDA too, and must get theirs back. */
void *wf_cuda_binding(void);
void wf_cuda_rebind(void *binding);

/* Nested, named spans of this thread's time, for Nsight. They belong to no device, because a
 * corpus is read before one is chosen. Without the CUDA backend they do nothing. */
void wf_range_push(const char *name);
void wf_range_pop(void);

WF_END_C
