#include "core/blas.h"

#include "core/bounds.h"
#include "core/error.h"

#include <sys/mman.h>
#include <sys/resource.h>

#define BUFFER_BYTES (129 * WF_MIB)

/* OpenBLAS exports these, and keeps the buffers that they free for its next call. */
void *blas_memory_alloc(int position);
void blas_memory_free(void *buffer);

wf_status wf_reserve_blas(int n_threads, wf_error *err)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return WF_OK;
    const size_t n_bytes = (size_t)n_threads * BUFFER_BYTES;
    void *trial = mmap(NULL, n_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial == MAP_FAILED)
        return wf_fail(err, WF_ERR_MEMORY,
                       "out of memory: OpenBLAS needs %s more address space; raise ulimit -v, or "
                       "use fewer threads",
                       wf_phrase_bytes(n_bytes).text);
    munmap(trial, n_bytes);

    void *buffers[WF_MAX_THREADS];
    for (int i = 0; i < WF_MIN(n_threads, (int)WF_MAX_THREADS); i++)
        buffers[i] = blas_memory_alloc(0);
    for (int i = 0; i < WF_MIN(n_threads, (int)WF_MAX_THREADS); i++)
        blas_memory_free(buffers[i]);
    return WF_OK;
}
