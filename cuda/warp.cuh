/* Building blocks for kernels: lanes and warps, float4 arithmetic, and random draws.
 * Blocks are one-dimensional and hold whole warps, and every lane joins its warp's collectives. */
#pragma once

#include "backend/matrix.h"

#include <cuda_runtime.h>
#include <math.h>
#include <nv/target>

/* Only Philox: curand_kernel.h would add 4 MB of other generators' tables to every file. */
#include <curand_philox4x32_x.h>

namespace wf
{

constexpr unsigned warp_lanes = 32;
constexpr unsigned all_lanes = 0xffffffffu;

__device__ inline unsigned lane_index()
{
    return threadIdx.x % warp_lanes;
}

__device__ inline unsigned warp_index()
{
    return threadIdx.x / warp_lanes;
}

/* The shared memory that the launch asked for. The emulator has its own. */
#ifdef __CUDACC__
template <typename T> __device__ T *dynamic_shared()
{
    extern __shared__ float4 memory[];
    return reinterpret_cast<T *>(memory);
}
#endif

/* In a kernel that starts early, nothing that the launch before it touches may be touched before
 * this. It also lets the next launch start, so no more than two ever overlap. */
__device__ inline void await_last_launch()
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/* How many of the lanes in a mask come before this one. */
__device__ inline unsigned rank_in(unsigned mask)
{
    return __popc(mask & ((1u << lane_index()) - 1));
}

/* Every lane gets the sum. */
template <typename T> __device__ T warp_sum(T value)
{
    for (unsigned distance = warp_lanes / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(all_lanes, value, distance);
    return value;
}

/* Sums n values across the warp at once, for n - 1 shuffles; with n = 32, lane i gets the sum of
 * everyone's values[i]. At each step a lane gives half of its values away and keeps the rest. */
template <unsigned n> __device__ __forceinline__ float warp_sum_each(const float (&values)[n])
{
    if constexpr (n == 1) {
        return values[0];
    } else {
        const bool is_upper = lane_index() & n / 2;
        float kept[n / 2];
#pragma unroll
        for (unsigned i = 0; i < n / 2; i++) {
            const float low = values[i], high = values[i + n / 2];
            kept[i] =
                (is_upper ? high : low) + __shfl_xor_sync(all_lanes, is_upper ? low : high, n / 2);
        }
        return warp_sum_each(kept);
    }
}

/* Each lane gets the sum of its own value and those of the lanes before it. */
__device__ inline uint32_t warp_prefix_sum(uint32_t value)
{
    for (unsigned distance = 1; distance < warp_lanes; distance *= 2) {
        const uint32_t earlier = __shfl_up_sync(all_lanes, value, distance);
        if (lane_index() >= distance) value += earlier;
    }
    return value;
}

/* Rows are worked on in quads: float4s, of which the last may reach into the zero padding. */
__host__ __device__ inline uint32_t row_quads(wf_matrix matrix)
{
    return (matrix.dim + 3) / 4;
}

__device__ inline float4 *quads_of(wf_matrix matrix, uint32_t row)
{
    return reinterpret_cast<float4 *>(wf_row(matrix, row));
}

__device__ inline float add_dot(float sum, float4 a, float4 b)
{
    return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

__device__ inline float4 add_scaled(float4 sum, float scale, float4 a)
{
    return {sum.x + scale * a.x, sum.y + scale * a.y, sum.z + scale * a.z, sum.w + scale * a.w};
}

__device__ inline void atomic_add_scaled(float4 *to, float scale, float4 a)
{
    const float4 change = {scale * a.x, scale * a.y, scale * a.z, scale * a.w};
#if __CUDA_ARCH__ >= 900 || defined(WF_HAS_FLOAT4_ATOMICS)
    atomicAdd(to, change);
#else
    atomicAdd(&to->x, change.x);
    atomicAdd(&to->y, change.y);
    atomicAdd(&to->z, change.z);
    atomicAdd(&to->w, change.w);
#endif
}

/* A deterministic run sums whole 2^-32ths, because their total ignores the order of the atomics. */
using fixed_t = unsigned long long;

__device__ inline void atomic_add_fixed(fixed_t *to, float value)
{
    atomicAdd(to, static_cast<fixed_t>(llrintf(value * 0x1p32f)));
}

__device__ inline void atomic_add_fixed(fixed_t *to, float4 a)
{
    atomic_add_fixed(to, a.x);
    atomic_add_fixed(to + 1, a.y);
    atomic_add_fixed(to + 2, a.z);
    atomic_add_fixed(to + 3, a.w);
}

__device__ inline float value_of_fixed(fixed_t sum)
{
    return static_cast<float>(static_cast<long long>(sum)) * 0x1p-32f;
}

/* Both leave zeros. */
__device__ inline float take_fixed(fixed_t *from)
{
    const fixed_t sum = *from;
    *from = 0;
    return value_of_fixed(sum);
}

/* from is aligned to 16 bytes. */
__device__ inline float4 take_fixed_quad(fixed_t *from)
{
    auto *pairs = reinterpret_cast<ulonglong2 *>(from);
    const ulonglong2 low = pairs[0], high = pairs[1];
    pairs[0] = pairs[1] = {};
    return {value_of_fixed(low.x), value_of_fixed(low.y), value_of_fixed(high.x),
            value_of_fixed(high.y)};
}

__device__ inline wf_bits draw(wf_draws draws, uint64_t position, uint32_t part)
{
    const wf_bits counter = wf_draw_counter(draws, position, part);
    const uint4 bits = curand_Philox4x32_10(
        make_uint4(counter.word[0], counter.word[1], counter.word[2], counter.word[3]),
        make_uint2(static_cast<uint32_t>(draws.seed), static_cast<uint32_t>(draws.seed >> 32)));
    return {{bits.x, bits.y, bits.z, bits.w}};
}

/* bits.word[index % 4], without the indexing that would put bits in local memory. */
__device__ inline uint32_t word_of(wf_bits bits, uint32_t index)
{
    const uint32_t even = index & 2 ? bits.word[2] : bits.word[0];
    const uint32_t odd = index & 2 ? bits.word[3] : bits.word[1];
    return index & 1 ? odd : even;
}

} // namespace wf
