/* What lets one header serve the C compiler and nvcc. */
#pragma once

#ifdef __CUDACC__
#define WF_HD __host__ __device__
#else
#define WF_HD
#endif

#ifdef __cplusplus
#define WF_BEGIN_C extern "C" {
#define WF_END_C }
#else
#define WF_BEGIN_C
#define WF_END_C
#endif

#define WF_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
