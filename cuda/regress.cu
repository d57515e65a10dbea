/* Least squares, in the six designs of Santos and Ojha (2018).
 * Owns: a team of lanes takes one point at a time, each lane holding whole quads of its terms and
 *   weights in registers. Up to 4 terms a team is one thread, and from 65 on it is a warp. A worker
 *   is a team, or in the designs batch and block a whole block. Sums have a fixed order.
 * Traffic: batch reads each row once, coalesced. The others read 4 B per term of a point, in
 *   float4s: scattered, but for epoch, whose copies are interleaved so that loads coalesce. */
#include "device.cuh"
#include "warp.cuh"

#include "backend/regress_rules.h"

namespace wf
{
namespace
{

constexpr unsigned block_threads = 128, block_warps = block_threads / warp_lanes;

/* The terms that a lane holds. Kernels are compiled for both. */
constexpr unsigned narrow = 4, wide = WF_REGRESS_MAX_TERMS / warp_lanes;

__host__ __device__ unsigned team_lanes(uint32_t width)
{
    unsigned n_lanes = 1;
    while (4 * n_lanes < width && n_lanes < warp_lanes)
        n_lanes *= 2;
    return n_lanes;
}

struct team {
    uint32_t width;
    unsigned n_lanes, lane;
    unsigned index, count; /* Among the teams of its block. */

    __device__ explicit team(uint32_t row_width)
        : width(row_width), n_lanes(team_lanes(width)), lane(threadIdx.x % n_lanes),
          index(threadIdx.x / n_lanes), count(block_threads / n_lanes)
    {
    }

    /* The term in a place of this lane's share. It may lie past the width. */
    __device__ uint32_t term(unsigned place) const
    {
        return 4 * (place / 4 * n_lanes + lane) + place % 4;
    }

    /* Every lane gets the sum. */
    __device__ double sum(double value) const
    {
        const unsigned mask = all_lanes >> (warp_lanes - n_lanes) << (lane_index() - lane);
        for (unsigned distance = n_lanes / 2; distance > 0; distance /= 2)
            value += __shfl_xor_sync(mask, value, distance);
        return value;
    }
};

/* A lane's share of a row. */
template <unsigned n, typename Real = double> struct share {
    Real values[n];
};

template <unsigned n, typename Real> struct point {
    share<n, Real> terms;
    Real target; /* 0 in all but the team's first lane. */
};

template <unsigned n> __device__ __forceinline__ share<n> load(const team &t, const double *row)
{
    share<n> own;
#pragma unroll
    for (unsigned i = 0; i < n; i++)
        own.values[i] = t.term(i) < t.width ? row[t.term(i)] : 0;
    return own;
}

template <unsigned n>
__device__ __forceinline__ void store(const team &t, const share<n> &own, double *row)
{
#pragma unroll
    for (unsigned i = 0; i < n; i++)
        if (t.term(i) < t.width) row[t.term(i)] = own.values[i];
}

/* A point as it is stored. Nothing here waits for the loads. */
template <unsigned n>
__device__ __forceinline__ share<n, float> fetch(const team &t, const float *points, size_t index)
{
    share<n, float> own;
    const auto *quads = reinterpret_cast<const float4 *>(points + index * t.width);
#pragma unroll
    for (unsigned i = 0; i < n; i += 4) {
        const float4 quad = t.term(i) < t.width ? quads[t.term(i) / 4] : float4{};
        own.values[i] = quad.x;
        own.values[i + 1] = quad.y;
        own.values[i + 2] = quad.z;
        own.values[i + 3] = quad.w;
    }
    return own;
}

template <unsigned n>
__device__ __forceinline__ point<n, float> as_point(const team &t, const share<n, float> &stored)
{
    point<n, float> p = {stored, 0};
    if (t.lane == 0) {
        p.target = p.terms.values[0];
        p.terms.values[0] = 1;
    }
    return p;
}

/* Adds gain x miss x terms to a share, which may be the weights themselves. */
template <unsigned n, typename Real>
__device__ __forceinline__ void add_gradient(const team &t, const share<n> &weights,
                                             const point<n, Real> &p, double gain, share<n> *to)
{
    double miss = -p.target;
#pragma unroll
    for (unsigned i = 0; i < n; i++)
        miss += weights.values[i] * p.terms.values[i];
    const double scale = gain * t.sum(miss);
#pragma unroll
    for (unsigned i = 0; i < n; i++)
        to->values[i] += scale * p.terms.values[i];
}

/* Sums the shares of all the block's teams, and has one thread use each term's total. */
template <unsigned n, typename Use>
__device__ __forceinline__ void sum_block(const team &t, share<n> own, Use use)
{
    __shared__ double of_warps[block_warps][n * warp_lanes];
    for (unsigned distance = t.n_lanes; distance < warp_lanes; distance *= 2) {
#pragma unroll
        for (unsigned i = 0; i < narrow; i++) /* A wide team is a whole warp. */
            own.values[i] += __shfl_xor_sync(all_lanes, own.values[i], distance);
    }
    if (lane_index() < t.n_lanes) store(t, own, of_warps[warp_index()]);
    __syncthreads();
    for (uint32_t term = threadIdx.x; term < t.width; term += block_threads) {
        double total = 0;
        for (const double *of_warp : of_warps)
            total += of_warp[term];
        use(term, total);
    }
    __syncthreads();
}

__device__ uint32_t drawn_point(const wf_descent &d, uint32_t worker, uint64_t number)
{
    return wf_below(word_of(draw(wf_descent_draws(&d, worker), number / 4, 0), number % 4),
                    d.n_points);
}

/* The gradient over every stride-th of a worker's draws in one step. */
template <unsigned n>
__device__ __forceinline__ share<n> sum_draws(const team &t, const wf_descent &d,
                                              const double *weights, uint32_t worker, uint64_t step,
                                              uint32_t first, uint32_t stride)
{
    const share<n> own = load<n>(t, weights);
    share<n> sum = {};
    for (uint32_t i = first; i < d.n_draws; i += stride) {
        const uint32_t index = drawn_point(d, worker, step * d.n_draws + i);
        add_gradient(t, own, as_point(t, fetch<n>(t, d.points, index)), 1, &sum);
    }
    return sum;
}

/* Where the points of a worker that descends alone come from. It counts, so no step divides. */
struct itinerary {
    wf_part part;
    uint32_t sweep_steps, place;
    uint64_t step, sweep;

    __device__ itinerary(const wf_descent &d, uint32_t worker, uint64_t first)
        : part(wf_part_of(&d, worker)), sweep_steps(wf_sweep_steps(&d)), place(first % sweep_steps),
          step(first), sweep(first / sweep_steps)
    {
    }

    /* False if the worker sits this step out. */
    __device__ bool find(const wf_descent &d, size_t *index) const
    {
        if (d.design == WF_REGRESS_PARTITION) {
            *index = wf_partition_point(&d, part, sweep, place);
            return *index != WF_NO_POINT;
        }
        *index = d.design == WF_REGRESS_THREAD ? drawn_point(d, part.worker, step)
                                               : size_t{place} * d.n_workers + part.worker;
        return true;
    }

    __device__ void advance()
    {
        step++;
        place = place + 1 < sweep_steps ? place + 1 : 0;
        sweep += place == 0;
    }
};

/* ---- The kernels ----------------------------------------------------------------------------- */

template <unsigned n> __global__ void __launch_bounds__(block_threads, 1) sum_batch(wf_slices s)
{
    const team t(s.width);
    const share<n> weights = load<n>(t, s.weights);
    for (uint32_t worker = blockIdx.x; worker < s.n_workers; worker += gridDim.x) {
        const size_t start = wf_part_start(s.n_rows, worker, s.n_workers);
        const size_t end = wf_part_start(s.n_rows, worker + 1, s.n_workers);
        share<n> sum = {};
        for (size_t index = start + t.index; index < end; index += t.count) {
            const double *row = s.rows + index * s.row_size;
            point<n, double> p = {{}, t.lane == 0 ? wf_term_value(s.target, row) : 0};
#pragma unroll
            for (unsigned i = 0; i < n; i++)
                if (t.term(i) < t.width) p.terms.values[i] = wf_term_value(s.terms[t.term(i)], row);
            add_gradient(t, weights, p, 1, &sum);
        }
        double *sums = s.sums + size_t{worker} * s.width;
        sum_block(t, sum, [=](uint32_t term, double total) { sums[term] = total; });
    }
}

/* The first half of a step of the design samples. Workers meet at the kernel's end. */
template <unsigned n>
__global__ void __launch_bounds__(block_threads, 1) sum_samples(wf_descent d, uint64_t step)
{
    const team t(d.width);
    for (uint32_t worker = blockIdx.x * t.count + t.index; worker < d.n_workers;
         worker += gridDim.x * t.count)
        store(t, sum_draws<n>(t, d, d.weights, worker, step, 0, 1),
              d.sums + size_t{worker} * d.width);
}

/* The designs thread, epoch and partition, which differ only in where a step's point comes from.
 * Points do not depend on weights, so each is on its way while the step before it is taken. */
template <unsigned n>
__global__ void __launch_bounds__(block_threads, n == narrow ? 6 : 1)
    descend_alone(wf_descent d, uint64_t first, uint64_t end)
{
    const team t(d.width);
    const float *points = d.design == WF_REGRESS_EPOCH ? d.copies : d.points;
    for (uint32_t worker = blockIdx.x * t.count + t.index; worker < d.n_workers;
         worker += gridDim.x * t.count) {
        double *row = d.weights + size_t{worker} * d.width;
        share<n> weights = load<n>(t, row);
        share<n, float> coming = {};
        bool is_coming = false;
        for (itinerary next(d, worker, first); next.step <= end; next.advance()) {
            size_t index = 0;
            const bool has_point = is_coming;
            is_coming = next.step < end && next.find(d, &index);
            const point<n, float> p = as_point(t, coming);
            if (is_coming) coming = fetch<n>(t, points, index);
            if (has_point)
                add_gradient(t, weights, p, wf_descent_gain(&d, next.step - 1), &weights);
        }
        store(t, weights, row);
    }
}

/* The design block: its weights stay in shared memory, and its steps meet at barriers. */
template <unsigned n>
__global__ void __launch_bounds__(block_threads, 1)
    descend_in_blocks(wf_descent d, uint64_t first, uint64_t end)
{
    __shared__ double weights[n * warp_lanes];
    const team t(d.width);
    for (uint32_t worker = blockIdx.x; worker < d.n_workers; worker += gridDim.x) {
        double *row = d.weights + size_t{worker} * d.width;
        for (uint32_t term = threadIdx.x; term < d.width; term += block_threads)
            weights[term] = row[term];
        __syncthreads();
        for (uint64_t step = first; step < end; step++) {
            const double gain = wf_descent_gain(&d, step);
            sum_block(t, sum_draws<n>(t, d, weights, worker, step, t.index, t.count),
                      [&](uint32_t term, double total) { weights[term] += gain * total; });
        }
        for (uint32_t term = threadIdx.x; term < d.width; term += block_threads)
            row[term] = weights[term];
    }
}

/* A thread copies a quad. */
__global__ void __launch_bounds__(block_threads) copy_shuffled(wf_descent d, size_t n_quads)
{
    const uint32_t point_quads = d.width / 4;
    for (size_t quad = size_t{blockIdx.x} * block_threads + threadIdx.x; quad < n_quads;
         quad += size_t{gridDim.x} * block_threads) {
        const size_t to = quad / point_quads;
        const size_t from = wf_copied_point(&d, to % d.n_workers, to / d.n_workers);
        reinterpret_cast<float4 *>(d.copies)[quad] =
            reinterpret_cast<const float4 *>(d.points)[from * point_quads + quad % point_quads];
    }
}

/* A block is one warp, and sums a term. */
__global__ void __launch_bounds__(warp_lanes)
    add_terms(const double *rows, uint32_t n_rows, uint32_t width, double scale, double *to)
{
    const team warp(WF_REGRESS_MAX_TERMS);
    for (uint32_t term = blockIdx.x; term < width; term += gridDim.x) {
        double total = 0;
        for (size_t row = warp.lane; row < n_rows; row += warp_lanes)
            total += rows[row * width + term];
        total = warp.sum(total);
        if (warp.lane == 0) to[term] += scale * total;
    }
}

/* ---- Their launches -------------------------------------------------------------------------- */

template <typename Kernel> Kernel for_width(uint32_t width, Kernel if_narrow, Kernel if_wide)
{
    return width <= narrow * warp_lanes ? if_narrow : if_wide;
}

void sum_slices(wf_device *device, wf_stream stream, const wf_slices *s)
{
    const auto batch = for_width(s->width, sum_batch<narrow>, sum_batch<wide>);
    WF_LAUNCH(device, stream, batch, s->n_workers, block_threads, *s);
}

void shuffle(wf_device *device, wf_stream stream, const wf_descent *d)
{
    const size_t n_quads = size_t{d->n_points} * d->n_workers * (d->width / 4);
    WF_LAUNCH(device, stream, copy_shuffled, wf_div_up(n_quads, block_threads), block_threads, *d,
              n_quads);
}

void add_rows(wf_device *device, wf_stream stream, const double *rows, uint32_t n_rows,
              uint32_t width, double scale, double *to)
{
    WF_LAUNCH(device, stream, add_terms, width, warp_lanes, rows, n_rows, width, scale, to);
}

void descend(wf_device *device, wf_stream stream, const wf_descent *d, uint64_t first, uint64_t end)
{
    const size_t n_blocks = wf_div_up(d->n_workers, block_threads / team_lanes(d->width));
    const auto in_blocks = for_width(d->width, descend_in_blocks<narrow>, descend_in_blocks<wide>);
    const auto alone = for_width(d->width, descend_alone<narrow>, descend_alone<wide>);
    const auto samples = for_width(d->width, sum_samples<narrow>, sum_samples<wide>);
    if (d->design == WF_REGRESS_BLOCK) {
        WF_LAUNCH(device, stream, in_blocks, d->n_workers, block_threads, *d, first, end);
    } else if (d->design != WF_REGRESS_SAMPLES) {
        WF_LAUNCH(device, stream, alone, n_blocks, block_threads, *d, first, end);
    } else {
        for (uint64_t step = first; step < end; step++) {
            WF_LAUNCH(device, stream, samples, n_blocks, block_threads, *d, step);
            add_rows(device, stream, d->sums, d->n_workers, d->width, wf_descent_gain(d, step),
                     d->weights);
        }
    }
}

} // namespace

const wf_regress_kernels cuda_regress = {sum_slices, shuffle, descend, add_rows};

} // namespace wf
