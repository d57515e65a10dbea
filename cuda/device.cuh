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

/* For a kernel's own use, beside the stream that it was given, which must then wait for it. */
constexpr wf_stream side_stream = WF_N_STREAMS;

struct cuda_device : wf_device {
    int ordinal;
    unsigned n_multiprocessors;
    unsigned
        code_version; /* What its kernels were compiled for, such as 80; perhaps not its own. */
    size_t max_shared_bytes; /* Of one block. */
    cudaStream_t streams[side_stream + 1];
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

/* Sets the current device's code_version. It fails if this build has no code for that device. */
void read_code_version(cuda_device *gpu);

/* Lets a kernel be launched with all the shared memory that a block can have. */
template <typename... Params>
cudaError_t allow_all_shared(wf_device *device, void (*kernel)(Params...))
{
    const auto *function = reinterpret_cast<const void *>(kernel);
    cudaFuncAttributes attributes;
    const cudaError_t result = cudaFuncGetAttributes(&attributes, function);
    if (result != cudaSuccess) return result;
    return cudaFuncSetAttribute(
        function, cudaFuncAttributeMaxDynamicSharedMemorySize,
        static_cast<int>(as_cuda(device)->max_shared_bytes - attributes.sharedSizeBytes));
}

/* Keeps the device's first failure, with our source line and the call. True on success. */
bool succeeded(wf_device *device, cudaError_t result, const char *call, const char *file, int line);

#define WF_CUDA(device, call) wf::succeeded(device, call, #call, __FILE_NAME__, __LINE__)

/* A block's threads, and the bytes of its dynamic_shared array. */
struct block_shape {
    unsigned n_threads;
    size_t shared_bytes;
    bool may_start_early = false;

    block_shape(unsigned threads, size_t bytes = 0) : n_threads(threads), shared_bytes(bytes)
    {
    }

    /* For a kernel that calls await_last_launch: from sm_90 on, it starts while that one runs. */
    block_shape early() const
    {
        block_shape shape = *this;
        shape.may_start_early = true;
        return shape;
    }
};

/* The blocks that there is work for. A grid-stride kernel gets no more than the device has threads
 * for. */
struct grid_shape {
    size_t n_blocks;
    bool strides = true;

    grid_shape(size_t blocks) : n_blocks(blocks)
    {
    }
};

inline grid_shape exactly(size_t n_blocks)
{
    grid_shape grid = n_blocks;
    grid.strides = false;
    return grid;
}

/* Queues a kernel. Does nothing on a device that has failed. */
template <typename... Params, typename... Args>
cudaError_t launch(wf_device *device, wf_stream stream, void (*kernel)(Params...), grid_shape grid,
                   block_shape block, Args... args)
{
    constexpr unsigned max_threads = 2048, max_blocks = 32; /* On one multiprocessor. */
    if (grid.n_blocks == 0 || device->failure.status != WF_OK) return cudaSuccess;
    const size_t n_resident = size_t{as_cuda(device)->n_multiprocessors} *
                              WF_MIN(max_threads / block.n_threads, max_blocks);
    cudaLaunchConfig_t config = {};
    config.gridDim =
        static_cast<unsigned>(grid.strides ? WF_MIN(grid.n_blocks, n_resident) : grid.n_blocks);
    config.blockDim = block.n_threads;
    config.dynamicSmemBytes = block.shared_bytes;
    config.stream = as_cuda(device)->streams[stream];

    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    config.attrs = &early;
    config.numAttrs = block.may_start_early && as_cuda(device)->code_version >= 90 &&
                      !device->variants.has_serial_launches;
    return cudaLaunchKernelEx(&config, kernel, args...);
}

#define WF_LAUNCH(device, stream, kernel, ...)                                                     \
    wf::succeeded(device, wf::launch(device, stream, kernel, __VA_ARGS__), #kernel, __FILE_NAME__, \
                  __LINE__)

} // namespace wf
