/* The emulator's settings, and the orders that its seed stands for. */
#include "emulator.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>

namespace emulator
{

static const char *text_from(const char *variable, const char *otherwise)
{
    const char *text = getenv(variable);
    return text ? text : otherwise;
}

const settings &configured()
{
    static const settings all = {
        std::stol(text_from("EMU_SEED", "0")),
        std::stoi(text_from("EMU_SMS", "2")),
        std::stoi(text_from("EMU_SHARED", "65536")),
        std::stoul(text_from("EMU_MEMORY", "2000000000")),
        std::stoi(text_from("EMU_DRIVER", std::to_string(CUDART_VERSION).c_str())),
        std::stol(text_from("EMU_FAIL_ALLOCATION", "0")),
        std::stoul(text_from("EMU_FAIL_LAUNCH", "0")),
        text_from("EMU_MISSING", "nothing"),
        text_from("EMU_DROP", ""),
        getenv("EMU_RANGES"),
        getenv("EMU_COUNTS"),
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
