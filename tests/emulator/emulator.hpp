/* What the emulator's parts know of each other. Call it from one host thread at a time. */
#pragma once

#include <cuda_runtime.h>

#include <string>
#include <vector>

namespace emulator
{

/* ---- settings.cpp ---------------------------------------------------------------------------- */

/* From the environment; docs/testing.md lists the variables. */
struct settings {
    long seed;
    int n_multiprocessors;
    int max_shared_bytes; /* Of one block. */
    size_t memory_bytes;
    int driver_version;
    long failing_allocation;
    size_t failing_launch;
    const char *missing_library;
    std::string dropped;
    const char *ranges_path;
    const char *counts_path;
};

const settings &configured();

/* 0 to n - 1: falling at seed 2, shuffled from seed 3 on, and otherwise rising. */
std::vector<unsigned> order(size_t n);

[[noreturn]] void die(const char *why);

/* ---- counts.cpp ------------------------------------------------------------------------------ */

struct traffic {
    size_t count = 0, n_bytes = 0;

    void add(size_t size)
    {
        count++;
        n_bytes += size;
    }
};

struct counts {
    const char *path;
    size_t n_launches = 0;
    size_t n_waits = 0;    /* Of the host, for work that had not been done. */
    size_t n_products = 0; /* Of a warp, on tensor cores. */
    traffic atomics, uploads, downloads;

    counts();
    ~counts();
};

counts &counted();

/* ---- cublas.cpp and cusparse.cpp ------------------------------------------------------------- */

void *find_in_cublas(const char *name);
void *find_in_cusparse(const char *name);

/* ---- device.cpp ------------------------------------------------------------------------------ */

/* Once a kernel has failed, no more work is done, and every call returns this. */
extern cudaError_t fault;

extern thread_local void *current_context;

/* The dynamic shared memory that a launch may ask for. One limit serves all kernels. */
extern size_t allowed_shared_bytes;

/* ---- memory.cpp ------------------------------------------------------------------------------ */

bool is_device_memory(const void *address, size_t n_bytes);
bool is_pinned_memory(const void *address, size_t n_bytes);
bool is_in_arena(const void *address);

/* Device memory can be touched only while one of these lives. */
struct device_access {
    device_access();
    ~device_access();
    device_access(const device_access &) = delete;
    device_access &operator=(const device_access &) = delete;
};

/* ---- streams.cpp ----------------------------------------------------------------------------- */

cudaError_t queue(cudaStream_t stream, std::function<void()> work);
void run_all_streams();

/* ---- grid.cpp -------------------------------------------------------------------------------- */

/* Enough to tell whether one access comes before another. */
struct moment {
    unsigned block;
    unsigned thread;
    uint64_t n_block_barriers;
    uint64_t n_warp_barriers;
};

/* True for the running launch's parameters, and for its block's dynamic shared memory. */
bool belongs_to_launch(const void *address);

/* False outside a kernel, and for the running thread's own stack. */
bool is_shared_access(const void *address, moment *now);

/* ---- race.cpp -------------------------------------------------------------------------------- */

void forget_accesses();

} // namespace emulator
