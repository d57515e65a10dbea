/* Runs a kernel, one block at a time, with a fiber for each thread. A warp runs as far as it can
 * before the next one starts, which is as far apart as the barriers let them drift. */
#include "emulator.hpp"

#include <boost/context/detail/fcontext.hpp>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace emulator
{
namespace
{

/* Boost's fiber class can tell AddressSanitizer of a switch only over ucontext, ten times slower.
 */
namespace context = boost::context::detail;

constexpr unsigned n_lanes = 32, max_threads = 1024;
constexpr size_t stack_bytes = 128 << 10, guard_bytes = 4096;

enum class state { ready, at_collective, at_barrier, done };

struct fiber {
    context::fcontext_t saved;
    char *stack;
    state now;
    collective kind;
    unsigned mask;
    uint32_t value;
};

struct warp {
    uint32_t values[n_lanes]; /* From its last collective. */
    uint64_t n_barriers;
};

fiber fibers[max_threads];
warp warps[max_threads / n_lanes];
fiber *running;
const std::function<void()> *kernel;
std::vector<char> shared_memory;
uint64_t n_block_barriers;
long long n_switches;

context::fcontext_t scheduler;
const void *scheduler_stack;
size_t scheduler_stack_bytes;

void pause(state why)
{
    void *frames;
    running->now = why;
    __sanitizer_start_switch_fiber(&frames, scheduler_stack, scheduler_stack_bytes);
    scheduler = context::jump_fcontext(scheduler, nullptr).fctx;
    __sanitizer_finish_switch_fiber(frames, &scheduler_stack, &scheduler_stack_bytes);
}

/* A fiber is made once, and serves its thread of every block. */
[[noreturn]] void serve(context::transfer_t from)
{
    scheduler = from.fctx;
    __sanitizer_finish_switch_fiber(nullptr, &scheduler_stack, &scheduler_stack_bytes);
    for (;;) {
        (*kernel)();
        pause(state::done);
    }
}

void resume(unsigned thread)
{
    fiber &own = fibers[thread];
    if (!own.stack) {
        auto *pages =
            static_cast<char *>(mmap(nullptr, stack_bytes + 2 * guard_bytes, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        mprotect(pages, guard_bytes, PROT_NONE);
        own.stack = pages + guard_bytes + size_t{thread % n_lanes} * 128; /* Spread over L1. */
        own.saved = context::make_fcontext(own.stack + stack_bytes, stack_bytes, serve);
    }
    void *frames;
    running = &own;
    threadIdx = {thread, 0, 0};
    n_switches++;
    __sanitizer_start_switch_fiber(&frames, own.stack, stack_bytes);
    own.saved = context::jump_fcontext(own.saved, nullptr).fctx;
    __sanitizer_finish_switch_fiber(frames, nullptr, nullptr);
    running = nullptr;
}

/* Releases the lanes that wait at the same collective as this one, if all of its mask do. */
bool release(warp &own, fiber *lanes, const fiber &waiter)
{
    for (unsigned lane = 0; lane < n_lanes; lane++)
        if (waiter.mask >> lane & 1 &&
            (lanes[lane].now != state::at_collective || lanes[lane].mask != waiter.mask ||
             lanes[lane].kind != waiter.kind))
            return false;
    for (unsigned lane = 0; lane < n_lanes; lane++) {
        const bool is_member = waiter.mask >> lane & 1;
        own.values[lane] = is_member ? lanes[lane].value : ~0u;
        if (is_member) lanes[lane].now = state::ready;
    }
    own.n_barriers += waiter.kind == collective::sync;
    return true;
}

/* Returns when every lane is done or at a block barrier. */
void run_warp(unsigned index, const std::vector<unsigned> &lane_order)
{
    fiber *lanes = fibers + size_t{index} * n_lanes;
    for (bool has_released = true; has_released;) {
        for (const unsigned lane : lane_order)
            if (lanes[lane].now == state::ready) resume(index * n_lanes + lane);

        bool has_waiters = has_released = false;
        for (unsigned lane = 0; lane < n_lanes && !has_released; lane++) {
            if (lanes[lane].now != state::at_collective) continue;
            has_waiters = true;
            has_released = release(warps[index], lanes, lanes[lane]);
        }
        if (has_waiters && !has_released) die("a lane in a collective's mask never reaches it");
    }
}

void run_block()
{
    for (unsigned thread = 0; thread < blockDim.x; thread++)
        fibers[thread].now = state::ready;
    for (unsigned n_waiting = blockDim.x; n_waiting > 0; n_block_barriers++) {
        const std::vector<unsigned> lane_order = order(n_lanes);
        for (const unsigned index : order(blockDim.x / n_lanes))
            run_warp(index, lane_order);

        n_waiting = 0;
        for (unsigned thread = 0; thread < blockDim.x; thread++) {
            if (fibers[thread].now != state::at_barrier) continue;
            fibers[thread].now = state::ready;
            n_waiting++;
        }
        if (n_waiting % blockDim.x != 0) die("some threads left while others wait at a barrier");
    }
}

bool is_dropped(const char *file, int line)
{
    static const std::string &dropped = configured().dropped;
    static const size_t colon = dropped.find(':');
    static const long dropped_line =
        colon == std::string::npos ? 0 : strtol(&dropped[colon + 1], nullptr, 10);
    return line == dropped_line && dropped.compare(0, colon, basename(file)) == 0;
}

bool is_within(const void *address, const void *start, size_t n_bytes)
{
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start) < n_bytes;
}

/* A std::function starts with the address of a closure that is too large to lie inside it. */
bool is_parameter(const void *address)
{
    if (is_within(address, kernel, sizeof *kernel)) return true;
    void *block = nullptr;
    size_t n_bytes = 0;
    __asan_locate_address(const_cast<void *>(address), nullptr, 0, &block, &n_bytes);
    return block && block == *reinterpret_cast<void *const *>(kernel);
}

} // namespace

cudaError_t queue_grid(const cudaLaunchConfig_t &config, std::function<void()> thread)
{
    const dim3 grid = config.gridDim, block = config.blockDim;
    if (grid.x == 0 || block.x == 0 || block.x > max_threads) return cudaErrorInvalidConfiguration;
    if (grid.y * grid.z * block.y * block.z != 1 || block.x % n_lanes != 0)
        die("only one dimension and whole warps are emulated");
    const size_t shared_bytes = config.dynamicSmemBytes;
    if (shared_bytes > allowed_shared_bytes) return cudaErrorInvalidValue;

    return queue(config.stream, [grid, block, shared_bytes, thread = std::move(thread)] {
        if (++counted().n_launches == configured().failing_launch) {
            fault = cudaErrorLaunchFailure;
            return;
        }
        gridDim = grid;
        blockDim = block;
        kernel = &thread;
        for (const unsigned index : order(grid.x)) {
            blockIdx = {index, 0, 0};
            shared_memory = std::vector<char>(shared_bytes, '\xff'); /* NaN */
            run_block();
        }
        forget_accesses();
    });
}

void *block_shared_memory()
{
    return shared_memory.data();
}

const uint32_t *exchange(collective kind, unsigned mask, uint32_t value)
{
    if (!(mask >> threadIdx.x % n_lanes & 1)) die("a lane is not in its own mask");
    running->kind = kind;
    running->mask = mask;
    running->value = value;
    pause(state::at_collective);
    return warps[threadIdx.x / n_lanes].values;
}

unsigned lanes_with(collective kind, unsigned mask, uint32_t value, uint32_t wanted)
{
    const uint32_t *values = exchange(kind, mask, value);
    unsigned lanes = 0;
    for (unsigned lane = 0; lane < n_lanes; lane++)
        lanes |= static_cast<unsigned>(values[lane] == wanted) << lane;
    return lanes & mask;
}

bool belongs_to_launch(const void *address)
{
    return is_within(address, shared_memory.data(), shared_memory.size()) || is_parameter(address);
}

bool is_shared_access(const void *address, moment *now)
{
    if (!running || is_within(address, running->stack, stack_bytes)) return false;
    *now = {blockIdx.x, threadIdx.x, n_block_barriers, warps[threadIdx.x / n_lanes].n_barriers};
    return true;
}

} // namespace emulator

void __syncthreads(const char *file, int line)
{
    if (!emulator::is_dropped(file, line)) emulator::pause(emulator::state::at_barrier);
}

void __syncwarp(unsigned mask, const char *file, int line)
{
    if (!emulator::is_dropped(file, line)) emulator::exchange(emulator::collective::sync, mask, 0);
}

long long clock64()
{
    return emulator::n_switches;
}
