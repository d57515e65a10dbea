/* Thrust's policy for a stream. The algorithms are Thrust's own, from its C++ system, and take
 * their turn in the stream's queue like kernels. */
#pragma once

#include "../../../../emulator.hpp"

#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/system/cpp/execution_policy.h>
#include <thrust/system_error.h>

namespace emulator
{

template <typename Allocator>
struct stream_policy : thrust::execution_policy<stream_policy<Allocator>> {
    Allocator allocator;
    cudaStream_t stream;

    stream_policy on(cudaStream_t chosen) const
    {
        return {{}, allocator, chosen};
    }
};

inline void throw_on_error(cudaError_t result)
{
    if (result != cudaSuccess) throw thrust::system_error(result, thrust::generic_category());
}

template <typename T> void require_on_device(const T *array, size_t n)
{
    if (!is_device_memory(array, n * sizeof *array))
        die("Thrust was given what is not on the device");
}

/* Thrust finds these two by the type of the policy. */
template <typename Allocator, typename Key, typename Value>
void stable_sort_by_key(stream_policy<Allocator> &policy, Key *keys, Key *end, Value *values)
{
    require_on_device(keys, end - keys);
    require_on_device(values, end - keys);
    throw_on_error(queue(policy.stream, [=, allocator = policy.allocator]() mutable {
        thrust::stable_sort_by_key(thrust::cpp::par(allocator), keys, end, values);
    }));
}

template <typename Allocator, typename Key, typename Value>
thrust::pair<Key *, Value *> reduce_by_key(stream_policy<Allocator> &policy, const Key *keys,
                                           const Key *end, const Value *values, Key *run_keys,
                                           Value *sums)
{
    require_on_device(keys, end - keys);
    require_on_device(values, end - keys);
    throw_on_error(cudaStreamSynchronize(policy.stream));
    const device_access access;
    return thrust::reduce_by_key(thrust::cpp::par(policy.allocator), keys, end, values, run_keys,
                                 sums);
}

} // namespace emulator

THRUST_NAMESPACE_BEGIN
namespace cuda
{

template <typename Allocator> emulator::stream_policy<Allocator> par_nosync(Allocator allocator)
{
    return {{}, allocator, nullptr};
}

} // namespace cuda
THRUST_NAMESPACE_END
