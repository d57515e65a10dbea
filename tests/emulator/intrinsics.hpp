/* What a kernel sees of the emulator. */
#pragma once

#include <cstdint>
#include <cstring>
#include <driver_types.h>
#include <functional>
#include <vector_types.h>

extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;

namespace emulator
{

cudaError_t queue_grid(const cudaLaunchConfig_t &config, std::function<void()> thread);

template <typename... Params, typename... Args>
cudaError_t launch(const cudaLaunchConfig_t *config, void (*kernel)(Params...), Args... args)
{
    return queue_grid(*config, [=] { kernel(args...); });
}

void *block_shared_memory();

enum class collective { sync, shuffle, shuffle_up, shuffle_xor, ballot, match, mma };

/* Waits for the lanes of the mask, and returns all their values. */
const uint32_t *exchange(collective kind, unsigned mask, uint32_t value);

template <typename T> T shuffle(collective kind, unsigned mask, T value, unsigned from_lane)
{
    uint32_t words[sizeof value / sizeof(uint32_t)];
    memcpy(words, &value, sizeof value);
    for (uint32_t &word : words)
        word = exchange(kind, mask, word)[from_lane];
    memcpy(&value, words, sizeof value);
    return value;
}

/* The lanes of the mask that gave the wanted value. */
unsigned lanes_with(collective kind, unsigned mask, uint32_t value, uint32_t wanted);

void multiply_fragments(float4 *c, float4 a, float2 b);

void note_atomic(const void *address, size_t n_bytes);

template <typename T, typename Update>
__attribute__((no_sanitize("thread"))) T atomic(T *cell, T operand, Update update)
{
    note_atomic(cell, sizeof *cell);
    const T before = *cell;
    *cell = update(before, operand);
    return before;
}

} // namespace emulator

/* The barriers know where they are called from, so that a test can drop any one of them. */
void __syncthreads(const char *file = __builtin_FILE(), int line = __builtin_LINE());
void __syncwarp(unsigned mask = ~0u, const char *file = __builtin_FILE(),
                int line = __builtin_LINE());

template <typename T> T *dynamic_shared()
{
    return static_cast<T *>(emulator::block_shared_memory());
}

template <typename T> T __shfl_sync(unsigned mask, T value, unsigned from_lane)
{
    return emulator::shuffle(emulator::collective::shuffle, mask, value, from_lane % 32);
}

template <typename T> T __shfl_xor_sync(unsigned mask, T value, unsigned distance)
{
    return emulator::shuffle(emulator::collective::shuffle_xor, mask, value,
                             threadIdx.x % 32 ^ distance);
}

template <typename T> T __shfl_up_sync(unsigned mask, T value, unsigned distance)
{
    const unsigned lane = threadIdx.x % 32;
    return emulator::shuffle(emulator::collective::shuffle_up, mask, value,
                             lane >= distance ? lane - distance : lane);
}

inline unsigned __ballot_sync(unsigned mask, bool vote)
{
    return emulator::lanes_with(emulator::collective::ballot, mask, vote, 1);
}

inline unsigned __match_any_sync(unsigned mask, uint32_t value)
{
    return emulator::lanes_with(emulator::collective::match, mask, value, value);
}

inline void warp_mma(float4 &c, float4 a, float2 b)
{
    emulator::multiply_fragments(&c, a, b);
}

inline uint32_t __float_as_uint(float x)
{
    return __builtin_bit_cast(uint32_t, x);
}

inline float __uint_as_float(uint32_t bits)
{
    return __builtin_bit_cast(float, bits);
}

inline int __popc(unsigned bits)
{
    return __builtin_popcount(bits);
}

inline int __ffs(int bits)
{
    return __builtin_ffs(bits);
}

inline float rsqrtf(float x)
{
    return 1 / __builtin_sqrtf(x);
}

long long clock64();

template <typename T> T atomicAdd(T *cell, T value)
{
    return emulator::atomic(cell, value, [](T a, T b) { return a + b; });
}

inline float4 atomicAdd(float4 *cell, float4 value)
{
    return emulator::atomic(cell, value, [](float4 a, float4 b) {
        return float4{a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
    });
}

template <typename T> T atomicMax(T *cell, T value)
{
    return emulator::atomic(cell, value, [](T a, T b) { return a > b ? a : b; });
}

template <typename T> T atomicExch(T *cell, T value)
{
    return emulator::atomic(cell, value, [](T a, T b) { return b; });
}

template <typename T> T atomicCAS(T *cell, T expected, T value)
{
    return emulator::atomic(cell, value, [=](T a, T b) { return a == expected ? b : a; });
}
