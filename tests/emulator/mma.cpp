/* A tensor core's product, as a collective. cuda/mma.cuh gives the layout of its operands. */
#include "emulator.hpp"

#include <cmath>

namespace
{

constexpr unsigned n_lanes = 32, max_threads = 1024;

struct operands {
    float a[16][8], b[8][8];
};

/* A lane can be one product ahead of the others, which still read the last one's operands. */
operands of_warps[max_threads / n_lanes][2];
bool turns[max_threads];

float as_tf32(float x)
{
    return __uint_as_float(__float_as_uint(x) & ~0x1fffu);
}

/* Hardware does not round its sums to the nearest. */
float towards_zero(double x)
{
    const auto nearest = static_cast<float>(x);
    return std::abs(nearest) > std::abs(x) ? std::nextafter(nearest, 0.0f) : nearest;
}

} // namespace

void emulator::multiply_fragments(float4 *c, float4 a, float2 b)
{
    const size_t g = threadIdx.x % n_lanes / 4, t = threadIdx.x % 4;
    operands &all = of_warps[threadIdx.x / n_lanes][turns[threadIdx.x] ^= true];
    all.a[g][t] = as_tf32(a.x);
    all.a[g + 8][t] = as_tf32(a.y);
    all.a[g][t + 4] = as_tf32(a.z);
    all.a[g + 8][t + 4] = as_tf32(a.w);
    all.b[t][g] = as_tf32(b.x);
    all.b[t + 4][g] = as_tf32(b.y);
    exchange(collective::mma, ~0u, 0);
    counted().n_products += threadIdx.x % n_lanes == 0;

    const auto sum_of = [&](double sum, size_t row, size_t column) {
        for (size_t k = 0; k < 8; k++)
            sum += static_cast<double>(all.a[row][k]) * all.b[k][column];
        return towards_zero(sum);
    };
    *c = {sum_of(c->x, g, 2 * t), sum_of(c->y, g, 2 * t + 1), sum_of(c->z, g + 8, 2 * t),
          sum_of(c->w, g + 8, 2 * t + 1)};
}
