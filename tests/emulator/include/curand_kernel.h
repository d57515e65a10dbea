/* NVIDIA's own generators. One of their headers declares two built-in variables differently. */
#pragma once
#pragma GCC system_header

#include <cuda_runtime.h>

#define blockDim unused_blockDim
#define threadIdx unused_threadIdx
#include_next <curand_kernel.h>
#undef blockDim
#undef threadIdx
