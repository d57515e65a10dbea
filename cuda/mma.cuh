/* Small products on tensor cores, from sm_80 on. They multiply TF32s, which are floats of whose
 * mantissa only the first 10 bits are read, and sum in floats. */
#pragma once

#include "warp.cuh"

namespace wf
{

constexpr unsigned first_mma_version = 80;

/* c += a b, by a whole warp. With g = lane / 4 and t = lane % 4, a lane holds these (row, column):
 *
 *                 x         y             z             w
 *   a, 16 x 8   (g, t)    (g + 8, t)    (g, t + 4)    (g + 8, t + 4)
 *   b,  8 x 8   (t, g)    (t + 4, g)
 *   c, 16 x 8   (g, 2t)   (g, 2t + 1)   (g + 8, 2t)   (g + 8, 2t + 1)
 *
 * The emulator has its own. */
#ifdef __CUDACC__
__device__ inline void warp_mma(float4 &c, float4 a, float2 b)
{
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c.x), "+f"(c.y), "+f"(c.z), "+f"(c.w)
                 : "r"(__float_as_uint(a.x)), "r"(__float_as_uint(a.y)), "r"(__float_as_uint(a.z)),
                   "r"(__float_as_uint(a.w)), "r"(__float_as_uint(b.x)), "r"(__float_as_uint(b.y)));
#else
    __trap();
#endif
}
#endif

constexpr uint32_t tf32_last_bit = 0x2000;

/* How operands are made, and multiplied. An operand is rounded once, and is off by up to 2^-11. */
struct tf32_products {
    static constexpr unsigned blocks_at_once = 4; /* Of 256 threads, by their registers. */

    /* Half of the last bit that is read: cutting off the rest then rounds to the nearest. */
    __device__ static float operand(float x)
    {
        return __uint_as_float(__float_as_uint(x) + tf32_last_bit / 2);
    }

    __device__ static void add(float4 &c, float4 a, float2 b)
    {
        warp_mma(c, a, b);
    }
};

/* Operands stay floats. What a tensor core does not read of each goes into two more products. */
struct float_products {
    static constexpr unsigned blocks_at_once = 2;

    __device__ static float operand(float x)
    {
        return x;
    }

    __device__ static float unread(float x)
    {
        return x - __uint_as_float(__float_as_uint(x) & -tf32_last_bit);
    }

    __device__ static void add(float4 &c, float4 a, float2 b)
    {
        warp_mma(c, {unread(a.x), unread(a.y), unread(a.z), unread(a.w)}, b);
        warp_mma(c, a, {unread(b.x), unread(b.y)});
        warp_mma(c, a, b);
    }
};

template <typename Products> __device__ float4 operands(float4 a)
{
    return {Products::operand(a.x), Products::operand(a.y), Products::operand(a.z),
            Products::operand(a.w)};
}

} // namespace wf
