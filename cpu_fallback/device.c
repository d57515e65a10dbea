/* The CPU as a device: memory is the host's, and an event is a reading of the clock. */
#include "cpu.h"

#include "core/error.h"
#include "core/host.h"
#include "core/pages.h"
#include "core/size.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct wf_event {
    double seconds;
};

static void close_device(wf_device *device)
{
    free(device);
}

static size_t activate(wf_device *device)
{
    return device->info.memory_bytes;
}

static void *allocate(wf_device *device, wf_memory kind, size_t n_bytes)
{
    void *memory = wf_pages_alloc(n_bytes);
    if (!memory)
        wf_error_set(&device->failure, WF_ERR_MEMORY, "out of memory: cannot allocate %s",
                     wf_phrase_bytes(n_bytes).text);
    return memory;
}

static void release(wf_device *device, wf_memory kind, void *memory)
{
    free(memory);
}

static void fill(wf_device *device, wf_stream stream, void *to, int byte, size_t n_bytes)
{
    const size_t piece = 4 * WF_MIB;
#pragma omp parallel for num_threads(device->n_threads) if (n_bytes > piece)
    for (size_t at = 0; at < n_bytes; at += piece)
        memset((char *)to + at, byte, WF_MIN(n_bytes - at, piece));
}

static void copy(wf_device *device, wf_stream stream, void *to, const void *from, size_t n_bytes)
{
    memcpy(to, from, n_bytes);
}

static void copy_rows(wf_device *device, wf_stream stream, void *to, const void *from,
                      size_t n_rows, size_t row_bytes, size_t stride_bytes)
{
    for (size_t row = 0; row < n_rows; row++)
        memcpy((char *)to + row * row_bytes, (const char *)from + row * stride_bytes, row_bytes);
}

static wf_event *event_create(wf_device *device)
{
    return allocate(device, WF_PAGEABLE_MEMORY, sizeof(wf_event));
}

static void event_free(wf_device *device, wf_event *event)
{
    free(event);
}

static void record(wf_device *device, wf_stream stream, wf_event *event)
{
    event->seconds = wf_now();
}

static double seconds_between(wf_device *device, wf_event *first, wf_event *second)
{
    return second->seconds - first->seconds;
}

/* Whatever was queued has already run, so there is nothing to wait for. */
static void stream_wait(wf_device *device, wf_stream stream, wf_event *event)
{
}

static void host_wait(wf_device *device, wf_event *event)
{
}

static void drain(wf_device *device)
{
}

static const wf_runtime runtime = {
    .close = close_device,
    .activate = activate,
    .allocate = allocate,
    .release = release,
    .fill = fill,
    .upload = copy,
    .download = copy,
    .download_rows = copy_rows,
    .event_create = event_create,
    .event_free = event_free,
    .record = record,
    .stream_wait = stream_wait,
    .host_wait = host_wait,
    .seconds_between = seconds_between,
    .drain = drain,
};

wf_isa wf_cpu_best_isa(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return __builtin_cpu_supports("avx512f") ? WF_ISA_AVX512 : WF_ISA_AVX2;
#endif
    return WF_ISA_BASELINE;
}

/* Intel's vector units have the instructions too, but gain little or nothing by them. */
static bool has_fast_bfloat16(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd");
#else
    return false;
#endif
}

#ifdef __ARM_NEON
#define BASELINE_NAME "NEON"
#else
#define BASELINE_NAME "baseline"
#endif

#define FAMILY(name, isa)                                                                          \
    ((isa) == WF_ISA_AVX512 ? &wf_cpu_##name##_avx512                                              \
     : (isa) == WF_ISA_AVX2 ? &wf_cpu_##name##_avx2                                                \
                            : &wf_cpu_##name##_baseline)

/* Some CPUs report all their caches together, of which a core can reach only one. Some report 0. */
static size_t usable_cache_bytes(void)
{
    const long reported = sysconf(_SC_LEVEL3_CACHE_SIZE);
    return (reported > 0 ? WF_MIN((size_t)reported, 32 * WF_MIB) : 16 * WF_MIB) / 2;
}

wf_status wf_cpu_open(wf_isa isa, int n_threads, wf_device **out, wf_error *err)
{
    static const char *const names[] = {BASELINE_NAME, "AVX2+FMA", "AVX-512"};
    wf_device *device = *out = malloc(sizeof *device);
    if (!device) return wf_fail_memory(err);
    *device = (wf_device){
        .runtime = &runtime,
        .matrix = &wf_cpu_matrix,
        .search = &wf_cpu_search,
        .dense = &wf_cpu_dense,
        .probe = FAMILY(probe, isa),
        .word2vec = FAMILY(word2vec, isa),
        .glove = FAMILY(glove, isa),
        .sparse = FAMILY(sparse, isa),
        .graph = FAMILY(graph, isa),
        .regress = FAMILY(regress, isa),
        .svm = FAMILY(svm, isa),
        .info = {.id = "cpu", .memory_bytes = wf_ram_bytes()},
        .row_align = 16, /* A cache line, so that no two rows share one. */
        .n_planners = (uint32_t)n_threads,
        .n_threads = (uint32_t)n_threads,
        .cache_bytes = usable_cache_bytes(),
        .is_synchronous = true,
        .sees_host_memory = true,
        .has_bfloat16 = isa == WF_ISA_AVX512 && has_fast_bfloat16(),
    };
    snprintf(device->info.description, sizeof device->info.description, "%s%s, %d thread%s",
             names[isa], device->has_bfloat16 ? "+BF16" : "", n_threads, n_threads == 1 ? "" : "s");
    return WF_OK;
}
