/* The CUDA backend's device, and how its files launch kernels and report failures. */
#pragma once

#include "backend/glove.h"
#include "backend/matrix.h"
#include "backend/search.h"
#include "backend/word2vec.h"
#include "core/size.h"

#include <cuda_runtime.h>

namespace wf
{

struct cublas;

struct cuda_device : wf_device {
    int ordinal;
    unsigned n_multiprocessors;
    cudaStream_t streams[WF_N_STREAMS];
    cublas *blas; /* NULL until the first dense product. */
};

inline cuda_device *as_cuda(wf_device *device)
{
    return static_cast<cuda_device *>(device);
}

extern const wf_matrix_kernels cuda_matrix;
extern const wf_word2vec_kernels cuda_word2vec;
extern const wf_glove_kernels cuda_glove;
extern const wf_search_kernels cuda_search;
extern const wf_sparse_kernels cuda_sparse;
extern const wf_dense_kernels cuda_dense;
extern const wf_graph_kernels cuda_graph;
extern const wf_regress_kernels cuda_regress;
extern const wf_svm_kernels cuda_svm;
extern const wf_probe_kernels cuda_probe;

/* Keeps the device's first failure, with our source line and the call. True on success. */
bool succeeded(wf_device *device, cudaError_t result, const char *call, const char *file, int line);

#define WF_CUDA(device, call) wf::succeeded(device, call, #call, __FILE_NAME__, __LINE__)

/* A block's threads, and the bytes of its dynamic_shared array. */
struct block_shape {
    unsigned n_threads;
    size_t shared_bytes;

    block_shape(unsigned threads, size_t bytes = 0) : n_threads(threads), shared_bytes(bytes)
    {
    }
};

/* Queues a grid-stride kernel: as many blocks as there is work for, but no more than the device
 * has threads for. Does nothing on a device that has failed. */
template <typename... Params, typename... Args>
cudaError_t launch(wf_device *device, wf_stream stream, void (*kernel)(Params...), size_t n_blocks,
                   block_shape block, Args... args)
{
    constexpr unsigned max_threads = 2048, max_blocks = 32; /* On one multiprocessor. */
    if (n_blocks == 0 || device->failure.status != WF_OK) return cudaSuccess;
    const size_t n_resident = size_t{as_cuda(device)->n_multiprocessors} *
                              WF_MIN(max_threads / block.n_threads, max_blocks);
    cudaLaunchConfig_t config = {};
    config.gridDim = static_cast<unsigned>(WF_MIN(n_blocks, n_resident));
    config.blockDim = block.n_threads;
    config.dynamicSmemBytes = block.shared_bytes;
    config.stream = as_cuda(device)->streams[stream];
    return cudaLaunchKernelEx(&config, kernel, args...);
}

#define WF_LAUNCH(device, stream, kernel, ...)                                                     \
    wf::succeeded(device, wf::launch(device, stream, kernel, __VA_ARGS__), #kernel, __FILE_NAME__, \
                  __LINE__)

} // namespace wf
