/* The emulator's settings, and the orders that its seed stands for. */
#include "emulator.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>

namespace emulator
{

static long number_from(const char *variable, long otherwise)
{
    const char *text = getenv(variable);
    return text ? strtol(text, nullptr, 10) : otherwise;
}

const settings &configured()
{
    static const settings all = {
        number_from("EMU_SEED", 0),
        static_cast<size_t>(number_from("EMU_MEMORY", 2L << 30)),
        number_from("EMU_FAIL_ALLOCATION", 0),
        getenv("EMU_DROP") ? getenv("EMU_DROP") : "",
        getenv("EMU_RANGES"),
    };
    return all;
}

std::vector<unsigned> order(size_t n)
{
    static std::mt19937 random(configured().seed);
    std::vector<unsigned> items(n);
    std::iota(items.begin(), items.end(), 0);
    if (configured().seed == 2) std::reverse(items.begin(), items.end());
    if (configured().seed > 2) std::shuffle(items.begin(), items.end(), random);
    return items;
}

void die(const char *why)
{
    fprintf(stderr, "emulator: %s (block %u, thread %u, seed %ld)\n", why, blockIdx.x, threadIdx.x,
            configured().seed);
    abort();
}

} // namespace emulator
