#include "core/pages.h"

#include "core/size.h"

#include <stdlib.h>
#include <sys/mman.h>

#define CACHE_LINE_BYTES 64
#define HUGE_PAGE_BYTES (2 * WF_MIB)

void *wf_pages_alloc(size_t n_bytes)
{
    const int is_large = n_bytes >= HUGE_PAGE_BYTES;
    void *memory;
    if (posix_memalign(&memory, is_large ? HUGE_PAGE_BYTES : CACHE_LINE_BYTES, WF_MAX(n_bytes, 1)))
        return NULL;
    if (is_large) madvise(memory, n_bytes, MADV_HUGEPAGE);
    return memory;
}
