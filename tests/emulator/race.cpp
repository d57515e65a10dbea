/* The race check. Kernels compiled with -fsanitize=thread call these hooks, instead of
 * ThreadSanitizer's, at every load and store. Two threads' accesses to a word conflict unless both
 * read, both are atomic, or a barrier lies between them. No thread may touch host memory. */
#include "emulator.hpp"

#include <optional>
#include <sanitizer/asan_interface.h>
#include <unordered_map>

extern "C" char __executable_start, _end; /* From the linker. */

namespace emulator
{
namespace
{

enum kind { read, write, atomic_update, n_kinds };

/* For each kind, the last access, and the last before it by another thread. */
struct history {
    std::optional<moment> last[n_kinds][2];
};

std::unordered_map<uintptr_t, history> &histories()
{
    static std::unordered_map<uintptr_t, history> all;
    return all;
}

bool is_same_thread(const moment &a, const moment &b)
{
    return a.block == b.block && a.thread == b.thread;
}

/* The kernels' constants and __shared__ arrays are static. So are some of the host's arrays, but
 * those are compiled for AddressSanitizer, which is slow to say so. */
bool is_host_memory(const void *address)
{
    if (address < &__executable_start || address >= &_end)
        return !is_in_arena(address) && !belongs_to_launch(address);
    static std::unordered_map<const void *, bool> known;
    const auto [entry, is_new] = known.try_emplace(address);
    if (is_new)
        entry->second =
            strcmp(__asan_locate_address(const_cast<void *>(address), nullptr, 0, nullptr, nullptr),
                   "global") == 0;
    return entry->second;
}

/* Each block has its own shared memory. */
bool is_unordered(const moment &a, const moment &b, bool is_global)
{
    if (a.block != b.block) return is_global;
    return a.thread != b.thread && a.n_block_barriers == b.n_block_barriers &&
           (a.thread / 32 != b.thread / 32 || a.n_warp_barriers == b.n_warp_barriers);
}

void check_word(history &past, kind what, const moment &now, bool is_global)
{
    for (int other = 0; other < n_kinds; other++)
        for (const std::optional<moment> &then : past.last[other])
            if (then && (other != what || what == write) && is_unordered(*then, now, is_global))
                die(is_global ? "a race on global memory" : "a race on shared memory");

    std::optional<moment> *last = past.last[what];
    if (last[0] && !is_same_thread(*last[0], now)) last[1] = last[0];
    last[0] = now;
}

bool is_instrumented; /* Without the hooks, atomics alone would be checked against each other. */
bool is_checking;     /* The linker may give us an instrumented copy of a template. */

void check(const void *address, size_t n_bytes, kind what)
{
    moment now;
    if (is_checking || !is_instrumented) return;
    is_checking = true;
    const auto start = reinterpret_cast<uintptr_t>(address);
    if (is_shared_access(address, &now) && address != &threadIdx && address != &blockIdx) {
        for (uintptr_t word = start / 4; word * 4 < start + n_bytes; word++) {
            const auto [entry, is_new] = histories().try_emplace(word);
            if (is_new && is_host_memory(address)) die("a kernel touches host memory");
            check_word(entry->second, what, now, is_in_arena(address));
        }
    }
    is_checking = false;
}

} // namespace

void note_atomic(const void *address, size_t n_bytes)
{
    counted().atomics.add(n_bytes);
    check(address, n_bytes, atomic_update);
}

void forget_accesses()
{
    if (is_instrumented) histories() = {};
}

} // namespace emulator

#define HOOKS(n_bytes)                                                                             \
    void __tsan_read##n_bytes(const void *address)                                                 \
    {                                                                                              \
        emulator::check(address, n_bytes, emulator::read);                                         \
    }                                                                                              \
    void __tsan_write##n_bytes(const void *address)                                                \
    {                                                                                              \
        emulator::check(address, n_bytes, emulator::write);                                        \
    }

extern "C" {

HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

void __tsan_read_range(const void *address, size_t n_bytes)
{
    emulator::check(address, n_bytes, emulator::read);
}

void __tsan_write_range(const void *address, size_t n_bytes)
{
    emulator::check(address, n_bytes, emulator::write);
}

void __tsan_init()
{
    emulator::is_instrumented = true;
}
}
