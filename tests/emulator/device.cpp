/* What the emulated GPU says about itself, and its profiler. By default it has two
 * multiprocessors, so that small inputs go round grid-stride loops and need several batches. */
#include "emulator.hpp"

#include <cstdio>
#include <nvtx3/nvToolsExt.h>

cudaError_t emulator::fault = cudaSuccess;
thread_local void *emulator::current_context;

cudaError_t cudaGetDeviceCount(int *count)
{
    if (emulator::configured().driver_version / 1000 < CUDART_VERSION / 1000)
        return cudaErrorInsufficientDriver;
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    *driverVersion = emulator::configured().driver_version;
    return cudaSuccess;
}

static cudaError_t check_ordinal(int device)
{
    return device == 0 ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaSetDevice(int device)
{
    static char primary_context;
    if (device == 0) emulator::current_context = &primary_context;
    return check_ordinal(device);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *prop, int device)
{
    *prop = {"emulator"};
    prop->major = 9;
    prop->multiProcessorCount = emulator::configured().n_multiprocessors;
    prop->sharedMemPerBlockOptin = emulator::configured().max_shared_bytes;
    prop->totalGlobalMem = emulator::configured().memory_bytes;
    return check_ordinal(device);
}

size_t emulator::allowed_shared_bytes = 48 << 10;

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attr, int device)
{
    if (attr != cudaDevAttrMaxSharedMemoryPerBlockOptin) emulator::die("unknown attribute");
    *value = emulator::configured().max_shared_bytes;
    return check_ordinal(device);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attr, const void *func)
{
    *attr = {};
    attr->ptxVersion = 90;
    return emulator::fault;
}

cudaError_t cudaFuncSetAttribute(const void *func, cudaFuncAttribute attr, int value)
{
    if (attr != cudaFuncAttributeMaxDynamicSharedMemorySize) emulator::die("unknown attribute");
    if (value > emulator::configured().max_shared_bytes) return cudaErrorInvalidValue;
    emulator::allowed_shared_bytes = value;
    return emulator::fault;
}

const char *cudaGetErrorString(cudaError_t error)
{
    switch (error) {
    case cudaErrorMemoryAllocation:
        return "out of memory";
    case cudaErrorLaunchFailure:
        return "unspecified launch failure";
    case cudaErrorNotReady:
        return "device not ready";
    default:
        return "invalid argument";
    }
}

namespace
{

struct open_ranges {
    int count = 0;

    ~open_ranges()
    {
        if (count != 0) emulator::die("profiler ranges were not pushed and popped in pairs");
    }
};

thread_local open_ranges ranges;

} // namespace

int nvtxRangePushA(const char *name)
{
    const char *path = emulator::configured().ranges_path;
    if (FILE *file = path ? fopen(path, "a") : nullptr) {
        fprintf(file, "%s\n", name);
        fclose(file);
    }
    return ranges.count++;
}

int nvtxRangePop()
{
    return --ranges.count;
}
