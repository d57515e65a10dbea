/* What lets one header serve the C compiler and nvcc. */
#pragma once

#include "warpfit/error.h"

#ifdef __CUDACC__
#define WF_HD __host__ __device__
#else
#define WF_HD
#endif

#define WF_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
