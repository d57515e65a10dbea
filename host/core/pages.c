#include "core/pages.h"

#include "core/size.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define CACHE_LINE_BYTES 64

void *wf_pages_alloc(size_t n_bytes)
{
    const int is_large = n_bytes >= WF_HUGE_PAGE_BYTES;
    void *memory;
    if (posix_memalign(&memory, is_large ? WF_HUGE_PAGE_BYTES : CACHE_LINE_BYTES,
                       WF_MAX(n_bytes, 1)))
        return NULL;
    if (is_large) madvise(memory, n_bytes, MADV_HUGEPAGE);
    return memory;
}

void wf_pages_advise(void *memory, size_t n_bytes)
{
    if (n_bytes < 4 * WF_HUGE_PAGE_BYTES) return;
    /* Whole pages, so that malloc's mapping stays in one piece, and realloc can move it. */
    const size_t lead = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)memory - lead, lead + n_bytes, MADV_HUGEPAGE);
}
