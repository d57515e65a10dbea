/* The one file that uses Thrust, and so the one that handles exceptions. Each instantiation costs
 * seconds of compiling and its kernels for every architecture, so there are only two. */
#include "sort.cuh"

#include "device.cuh"

#include <memory>
#include <new>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

namespace wf
{
namespace
{

/* Hands Thrust its temporary arrays from the caller's scratch: cudaMalloc would escape the job's
 * budget, and cudaFree would wait for both streams. */
class scratch_allocator
{
public:
    using value_type = char;

    scratch_allocator(void *d_scratch, size_t n_bytes) : next(d_scratch), left_bytes(n_bytes)
    {
    }

    char *allocate(size_t n_bytes)
    {
        constexpr size_t alignment = 256; /* That of cudaMalloc. */
        if (!std::align(alignment, n_bytes, next, left_bytes)) throw std::bad_alloc();
        char *block = static_cast<char *>(next);
        next = block + n_bytes;
        left_bytes -= n_bytes;
        return block;
    }

    void deallocate(char *block, size_t n_bytes)
    {
    }

private:
    void *next;
    size_t left_bytes;
};

/* Calls an algorithm on n pairs with the policy for a stream, and returns what it threw. */
template <typename Algorithm>
cudaError_t run(wf_device *device, wf_stream stream, size_t n, void *d_scratch, Algorithm algorithm)
{
    if (n == 0 || device->failure.status != WF_OK) return cudaSuccess;
    cudaGetLastError(); /* Thrust would take a failure of an earlier job for its own. */
    scratch_allocator scratch(d_scratch, wf_sort_scratch_bytes(n));
    try {
        algorithm(thrust::cuda::par_nosync(scratch).on(as_cuda(device)->streams[stream]));
    } catch (const thrust::system_error &error) {
        return static_cast<cudaError_t>(error.code().value());
    } catch (const std::bad_alloc &) {
        return cudaErrorMemoryAllocation;
    }
    return cudaSuccess;
}

} // namespace

void sort_by_key(wf_device *device, wf_stream stream, uint64_t *d_keys, uint64_t *d_values,
                 size_t n, void *d_scratch)
{
    const cudaError_t result = run(device, stream, n, d_scratch, [&](const auto &policy) {
        thrust::stable_sort_by_key(policy, d_keys, d_keys + n, d_values);
    });
    succeeded(device, result, "thrust::stable_sort_by_key", __FILE_NAME__, __LINE__);
}

size_t sum_by_key(wf_device *device, wf_stream stream, const uint64_t *d_keys,
                  const uint64_t *d_values, size_t n, uint64_t *d_run_keys, uint64_t *d_sums,
                  void *d_scratch)
{
    uint64_t *d_end = d_run_keys;
    const cudaError_t result = run(device, stream, n, d_scratch, [&](const auto &policy) {
        d_end =
            thrust::reduce_by_key(policy, d_keys, d_keys + n, d_values, d_run_keys, d_sums).first;
    });
    succeeded(device, result, "thrust::reduce_by_key", __FILE_NAME__, __LINE__);
    return static_cast<size_t>(d_end - d_run_keys);
}

} // namespace wf
