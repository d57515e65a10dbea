/* OpenBLAS maps a large buffer for each thread, and tries for ever if that fails. So under a limit
 * on the address space, as from ulimit -v, we must find out first. */
#pragma once

#include "warpfit.h"

/* Call it before so many threads use the BLAS. */
wf_status wf_reserve_blas(int n_threads, wf_error *err);
