/* Device memory is one arena that the host cannot touch. Allocations start as NaN, lie between
 * poisoned gaps, and never reuse an address. */
#include "emulator.hpp"

#include <cstdlib>
#include <map>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

namespace emulator
{
namespace
{

constexpr size_t arena_bytes = size_t{64} << 30, page_bytes = 4096;

struct blocks : std::map<const char *, size_t> {
    bool hold(const void *address, size_t n_bytes) const
    {
        const auto *start = static_cast<const char *>(address);
        auto block = upper_bound(start);
        if (block == begin()) return false;
        --block;
        return start + n_bytes <= block->first + block->second;
    }
};

struct memory {
    char *arena = static_cast<char *>(
        mmap(nullptr, arena_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    size_t top = page_bytes;
    size_t used_bytes = 0;
    long n_allocations = 0;
    int n_accessors = 0;
    blocks device, pinned;

    ~memory()
    {
        if (!device.empty() || !pinned.empty()) die("device or pinned memory was never freed");
    }
};

memory &state()
{
    static memory all;
    return all;
}

bool is_to_fail()
{
    return ++state().n_allocations == configured().failing_allocation;
}

} // namespace

bool is_device_memory(const void *address, size_t n_bytes)
{
    return state().device.hold(address, n_bytes);
}

bool is_pinned_memory(const void *address, size_t n_bytes)
{
    return state().pinned.hold(address, n_bytes);
}

bool is_in_arena(const void *address)
{
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(state().arena) <
           arena_bytes;
}

device_access::device_access()
{
    if (state().n_accessors++ == 0) mprotect(state().arena, arena_bytes, PROT_READ | PROT_WRITE);
}

device_access::~device_access()
{
    if (--state().n_accessors == 0) mprotect(state().arena, arena_bytes, PROT_NONE);
}

} // namespace emulator

using namespace emulator;

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    *total = configured().memory_bytes;
    *free = *total - state().used_bytes;
    return fault;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    memory &all = state();
    if (fault != cudaSuccess) return fault;
    if (is_to_fail() || size > configured().memory_bytes - all.used_bytes)
        return cudaErrorMemoryAllocation;
    const size_t span = (size / page_bytes + 2) * page_bytes;
    if (all.top + span > arena_bytes) die("the arena is used up");

    char *start = all.arena + all.top;
    const device_access access;
    memset(start, 0xff, size);
    __asan_poison_memory_region(start - page_bytes, page_bytes);
    __asan_poison_memory_region(start + size, span - size);
    all.top += span;
    all.used_bytes += size;
    all.device[start] = size;
    *devPtr = start;
    return cudaSuccess;
}

cudaError_t cudaFree(void *devPtr)
{
    const auto block = state().device.find(static_cast<char *>(devPtr));
    if (block == state().device.end()) die("cudaFree of something that is not allocated");
    run_all_streams();
    __asan_poison_memory_region(devPtr, block->second);
    madvise(devPtr, block->second, MADV_DONTNEED);
    state().used_bytes -= block->second;
    state().device.erase(block);
    return fault;
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags)
{
    if (fault != cudaSuccess) return fault;
    if (is_to_fail() || !(*pHost = malloc(size))) return cudaErrorMemoryAllocation;
    state().pinned[static_cast<char *>(memset(*pHost, 0xff, size))] = size;
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *ptr)
{
    run_all_streams();
    if (state().pinned.erase(static_cast<char *>(ptr)) == 0) die("cudaFreeHost of unpinned memory");
    free(ptr);
    return fault;
}
