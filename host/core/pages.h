/* Memory for arrays that are read at random. It asks for huge pages: with small ones, nearly every
 * row of a model costs a TLB miss. */
#pragma once

#include "core/size.h"

#include <stddef.h>

#define WF_HUGE_PAGE_BYTES (2 * WF_MIB)

/* Aligned to a cache line, uninitialised, and released with free(). NULL if there is no room. */
void *wf_pages_alloc(size_t n_bytes);

/* Asks for huge pages under a large block from malloc, which then fills with fewer faults. */
void wf_pages_advise(void *memory, size_t n_bytes);
