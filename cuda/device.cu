/* A GPU as a device: the runtime table over the CUDA runtime. */
#include "device.cuh"

#include "core/error.h"
#include "cublas.cuh"
#include "library.cuh"

#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <nvtx3/nvToolsExt.h>

namespace wf
{

bool succeeded(wf_device *device, cudaError_t result, const char *call, const char *file, int line)
{
    if (result != cudaSuccess && device->failure.status == WF_OK)
        wf_error_set(&device->failure,
                     result == cudaErrorMemoryAllocation ? WF_ERR_MEMORY : WF_ERR_DEVICE,
                     "%s: %s (cuda/%s:%d: %s)", device->info.id, cudaGetErrorString(result), file,
                     line, call);
    return result == cudaSuccess;
}

namespace
{

constexpr int min_compute_capability = 75;

/* Left free for the driver: kernels' code, cuBLAS, and allocations that it rounds up. */
constexpr size_t margin_bytes = 256 * WF_MIB;

cudaStream_t stream_of(wf_device *device, wf_stream stream)
{
    return as_cuda(device)->streams[stream];
}

cudaEvent_t event_of(wf_event *event)
{
    return reinterpret_cast<cudaEvent_t>(event);
}

void close_device(wf_device *device)
{
    cuda_device *gpu = as_cuda(device);
    void *callers = wf_cuda_binding();
    cudaSetDevice(gpu->ordinal);
    cublas_close(gpu->blas);
    for (cudaStream_t stream : gpu->streams)
        if (stream) cudaStreamDestroy(stream);
    free(gpu);
    wf_cuda_rebind(callers);
}

size_t activate(wf_device *device)
{
    size_t free_bytes = 0, total_bytes = 0;
    WF_CUDA(device, cudaSetDevice(as_cuda(device)->ordinal));
    WF_CUDA(device, cudaMemGetInfo(&free_bytes, &total_bytes));
    return free_bytes - WF_MIN(free_bytes, margin_bytes);
}

void *allocate(wf_device *device, wf_memory kind, size_t n_bytes)
{
    void *memory = nullptr;
    if (kind == WF_DEVICE_MEMORY)
        return WF_CUDA(device, cudaMalloc(&memory, n_bytes)) ? memory : nullptr;
    if (kind == WF_PINNED_MEMORY)
        return WF_CUDA(device, cudaHostAlloc(&memory, n_bytes, cudaHostAllocDefault)) ? memory
                                                                                      : nullptr;
    memory = malloc(n_bytes);
    if (!memory) wf_error_set(&device->failure, WF_ERR_MEMORY, "out of memory");
    return memory;
}

void release(wf_device *device, wf_memory kind, void *memory)
{
    if (kind == WF_DEVICE_MEMORY)
        WF_CUDA(device, cudaFree(memory));
    else if (kind == WF_PINNED_MEMORY)
        WF_CUDA(device, cudaFreeHost(memory));
    else
        free(memory);
}

void fill(wf_device *device, wf_stream stream, void *d_to, int byte, size_t n_bytes)
{
    WF_CUDA(device, cudaMemsetAsync(d_to, byte, n_bytes, stream_of(device, stream)));
}

void upload(wf_device *device, wf_stream stream, void *d_to, const void *from, size_t n_bytes)
{
    WF_CUDA(device, cudaMemcpyAsync(d_to, from, n_bytes, cudaMemcpyHostToDevice,
                                    stream_of(device, stream)));
}

void download(wf_device *device, wf_stream stream, void *to, const void *d_from, size_t n_bytes)
{
    WF_CUDA(device, cudaMemcpyAsync(to, d_from, n_bytes, cudaMemcpyDeviceToHost,
                                    stream_of(device, stream)));
}

void download_rows(wf_device *device, wf_stream stream, void *to, const void *d_from, size_t n_rows,
                   size_t row_bytes, size_t stride_bytes)
{
    WF_CUDA(device, cudaMemcpy2DAsync(to, row_bytes, d_from, stride_bytes, row_bytes, n_rows,
                                      cudaMemcpyDeviceToHost, stream_of(device, stream)));
}

wf_event *event_create(wf_device *device)
{
    cudaEvent_t event = nullptr;
    return WF_CUDA(device, cudaEventCreateWithFlags(&event, cudaEventDefault))
               ? reinterpret_cast<wf_event *>(event)
               : nullptr;
}

void event_free(wf_device *device, wf_event *event)
{
    if (event) WF_CUDA(device, cudaEventDestroy(event_of(event)));
}

void record(wf_device *device, wf_stream stream, wf_event *event)
{
    WF_CUDA(device, cudaEventRecord(event_of(event), stream_of(device, stream)));
}

void stream_wait(wf_device *device, wf_stream stream, wf_event *event)
{
    WF_CUDA(device, cudaStreamWaitEvent(stream_of(device, stream), event_of(event), 0));
}

void host_wait(wf_device *device, wf_event *event)
{
    WF_CUDA(device, cudaEventSynchronize(event_of(event)));
}

double seconds_between(wf_device *device, wf_event *first, wf_event *second)
{
    float elapsed_ms = 0;
    WF_CUDA(device, cudaEventElapsedTime(&elapsed_ms, event_of(first), event_of(second)));
    return 1e-3 * elapsed_ms;
}

void drain(wf_device *device)
{
    for (cudaStream_t stream : as_cuda(device)->streams)
        WF_CUDA(device, cudaStreamSynchronize(stream));
}

const wf_runtime runtime = {close_device, activate,    allocate,      release,         fill,
                            upload,       download,    download_rows, event_create,    event_free,
                            record,       stream_wait, host_wait,     seconds_between, drain};

wf_status read_properties(int ordinal, cudaDeviceProp *properties, wf_device_info *info,
                          wf_error *err)
{
    const int count = wf_cuda_count(err);
    if (count == 0) return WF_ERR_DEVICE;
    if (ordinal >= count)
        return wf_fail(err, WF_ERR_DEVICE, "there is no cuda:%d; the last GPU is cuda:%d", ordinal,
                       count - 1);
    const cudaError_t result = cudaGetDeviceProperties(properties, ordinal);
    if (result != cudaSuccess)
        return wf_fail(err, WF_ERR_DEVICE, "cuda:%d: %s", ordinal, cudaGetErrorString(result));

    const int capability = 10 * properties->major + properties->minor;
    if (capability < min_compute_capability)
        return wf_fail(err, WF_ERR_DEVICE, "cuda:%d, %s, is sm_%d; the oldest supported is sm_%d",
                       ordinal, properties->name, capability, min_compute_capability);
    snprintf(info->id, sizeof info->id, "cuda:%hu", static_cast<unsigned short>(ordinal));
    snprintf(info->description, sizeof info->description, "%.160s, sm_%d, %d multiprocessors",
             properties->name, capability, properties->multiProcessorCount);
    info->memory_bytes = properties->totalGlobalMem;
    return WF_OK;
}

/* The runtime has loaded it by the time that a GPU is known. */
void *driver_library()
{
    return dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
}

} // namespace
} // namespace wf

int wf_cuda_count(wf_error *why_none)
{
    int count = 0, driver = 0;
    const cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaSuccess && count > 0) return count;

    cudaDriverGetVersion(&driver);
    if (driver == 0)
        wf_error_set(why_none, WF_ERR_DEVICE, "no NVIDIA driver is installed");
    else if (result == cudaErrorInsufficientDriver)
        wf_error_set(why_none, WF_ERR_DEVICE,
                     "the NVIDIA driver supports CUDA %d.%d, and this build needs %d.0; update the "
                     "driver%s",
                     driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000,
                     driver >= 12000 ? ", or build warpfit with a toolkit for that CUDA" : "");
    else
        wf_error_set(why_none, WF_ERR_DEVICE, "%s",
                     cudaGetErrorString(result == cudaSuccess ? cudaErrorNoDevice : result));
    return 0;
}

bool wf_cuda_is_present(void)
{
    int count = 0, driver = 0;
    cudaDriverGetVersion(&driver);
    return driver != 0 && cudaGetDeviceCount(&count) != cudaErrorNoDevice;
}

/* The driver keeps the binding. Going back with cudaSetDevice would start GPU 0 for a caller who
 * had never chosen one. */
void *wf_cuda_binding(void)
{
    decltype(&cuCtxGetCurrent) get_current;
    CUcontext context = nullptr;
    if (wf::find(wf::driver_library(), "cuCtxGetCurrent", &get_current)) get_current(&context);
    return context;
}

void wf_cuda_rebind(void *binding)
{
    decltype(&cuCtxSetCurrent) set_current;
    if (wf::find(wf::driver_library(), "cuCtxSetCurrent", &set_current))
        set_current(static_cast<CUcontext>(binding));
}

wf_status wf_cuda_describe(int ordinal, wf_device_info *info, wf_error *err)
{
    cudaDeviceProp properties;
    return wf::read_properties(ordinal, &properties, info, err);
}

wf_status wf_cuda_open(int ordinal, wf_device **out, wf_error *err)
{
    cudaDeviceProp properties;
    wf_device_info info;
    *out = nullptr;
    WF_TRY(wf::read_properties(ordinal, &properties, &info, err));
    auto *gpu = static_cast<wf::cuda_device *>(calloc(1, sizeof(wf::cuda_device)));
    if (!gpu) return wf_fail_memory(err);

    gpu->runtime = &wf::runtime;
    gpu->matrix = &wf::cuda_matrix;
    gpu->word2vec = &wf::cuda_word2vec;
    gpu->glove = &wf::cuda_glove;
    gpu->search = &wf::cuda_search;
    gpu->sparse = &wf::cuda_sparse;
    gpu->dense = &wf::cuda_dense;
    gpu->graph = &wf::cuda_graph;
    gpu->regress = &wf::cuda_regress;
    gpu->svm = &wf::cuda_svm;
    gpu->probe = &wf::cuda_probe;
    gpu->info = info;
    gpu->row_align = 8; /* A 32-byte sector. */
    gpu->n_planners = gpu->n_multiprocessors = properties.multiProcessorCount;
    gpu->needs_rounds = true;
    gpu->ordinal = ordinal;
    gpu->max_shared_bytes = properties.sharedMemPerBlockOptin;

    void *callers = wf_cuda_binding();
    WF_CUDA(gpu, cudaSetDevice(ordinal));
    wf::read_code_version(gpu);
    for (cudaStream_t &stream : gpu->streams)
        WF_CUDA(gpu, cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    wf_cuda_rebind(callers);
    const wf_status st = wf_device_status(gpu, err);
    if (st == WF_OK)
        *out = gpu;
    else
        wf::close_device(gpu);
    return st;
}

void wf_range_push(const char *name)
{
    nvtxRangePushA(name);
}

void wf_range_pop(void)
{
    nvtxRangePop();
}
