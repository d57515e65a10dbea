/* A row against the weights of one label or several, by a warp. A lane has every 32nd entry.
 * Weights are anything that gives a by_label for a column. */
#pragma once

#include "svm.cuh"
#include "warp.cuh"

namespace wf
{

constexpr unsigned lane_entries = 4, piece_entries = lane_entries * warp_lanes;

/* A float for each label of a tile. It moves 16 bytes at a time. */
template <unsigned width> struct alignas(width * sizeof(float)) by_label {
    float each[width];
};

/* Each lane gets its own label's sum over the warp, added up in place as warp_sum would. */
template <unsigned width> __device__ float own_sum(by_label<width> &parts)
{
#pragma unroll
    for (unsigned distance = warp_lanes / 2; distance >= width; distance /= 2)
#pragma unroll
        for (float &part : parts.each)
            part += __shfl_xor_sync(all_lanes, part, distance);
    return warp_sum_each(parts.each);
}

/* Some of a row's entries. */
struct extent {
    uint64_t start;
    uint32_t length;
};

__device__ inline extent extent_of(wf_sparse rows, uint32_t row)
{
    const uint64_t start = rows.starts[row];
    return {start, static_cast<uint32_t>(rows.starts[row + 1] - start)};
}

/* This lane's entries among the first piece_entries of an extent. All are in flight at once. */
struct piece {
    extent whole;
    uint32_t columns[lane_entries];
    float values[lane_entries];

    __device__ piece(wf_sparse rows, extent from) : whole(from)
    {
        const uint64_t first = whole.start + lane_index();
#pragma unroll
        for (size_t i = 0; i < lane_entries; i++) {
            columns[i] = has(i) ? rows.columns[first + i * warp_lanes] : 0;
            values[i] = has(i) && rows.values ? rows.values[first + i * warp_lanes] : 1;
        }
    }

    __device__ bool has(unsigned i) const
    {
        return lane_index() + i * warp_lanes < whole.length;
    }

    template <typename Weights, typename Own>
    __device__ void gather(Weights weights, Own (&own)[lane_entries]) const
    {
#pragma unroll
        for (unsigned i = 0; i < lane_entries; i++) {
            own[i] = {};
            if (has(i)) own[i] = weights[columns[i]];
        }
    }

    __device__ piece next(wf_sparse rows) const
    {
        return {rows,
                {whole.start + piece_entries, whole.length - WF_MIN(whole.length, piece_entries)}};
    }
};

/* Each lane gets its own label's. */
template <unsigned width, typename Weights>
__device__ float dot(wf_sparse rows, piece p, Weights weights)
{
    by_label<width> sums = {};
    for (; p.has(0); p = p.next(rows)) {
        by_label<width> own[lane_entries];
        p.gather(weights, own);
#pragma unroll
        for (unsigned i = 0; i < lane_entries; i++)
#pragma unroll
            for (unsigned label = 0; label < width; label++)
                sums.each[label] = fmaf(p.values[i], own[i].each[label], sums.each[label]);
    }
    return own_sum(sums);
}

/* A row's columns are distinct, so a piece's weights can all be read before any is written. A label
 * with no change keeps its bits, even a zero's sign. */
template <unsigned width, typename Weights>
__device__ void add_row(wf_sparse rows, piece p, const by_label<width> &changes, Weights weights)
{
    __syncwarp(); /* Earlier rows may have been read by other lanes than now write. */
    for (; p.has(0); p = p.next(rows)) {
        by_label<width> own[lane_entries];
        p.gather(weights, own);
#pragma unroll
        for (unsigned i = 0; i < lane_entries; i++) {
#pragma unroll
            for (unsigned label = 0; label < width; label++)
                if (changes.each[label] != 0)
                    own[i].each[label] = fmaf(p.values[i], changes.each[label], own[i].each[label]);
            if (p.has(i)) weights[p.columns[i]] = own[i];
        }
    }
    __syncwarp();
}

/* The row that the first of some lanes holds; an empty one if there are no lanes. */
__device__ inline extent first_row_of(unsigned lanes, extent own)
{
    if (!lanes) return {};
    const unsigned lane = __ffs(static_cast<int>(lanes)) - 1;
    return {__shfl_sync(all_lanes, own.start, lane), __shfl_sync(all_lanes, own.length, lane)};
}

} // namespace wf
