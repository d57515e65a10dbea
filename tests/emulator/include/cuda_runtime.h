/* NVIDIA's types and prototypes, with what nvcc would add: the built-in variables and the
 * intrinsics. Using one that is not emulated is an error at compile or link time. */
#pragma once
#pragma GCC system_header

#include_next <cuda_runtime.h>

#include "../intrinsics.hpp"

#undef __shared__
#define __shared__ static /* One block runs at a time. */
#undef __launch_bounds__
#define __launch_bounds__(...)
#undef __grid_constant__
#define __grid_constant__
#define cudaLaunchKernelEx emulator::launch
