/* Transposing a sparse matrix: its entries become pairs, with (column, row) as the key, and are
 * sorted.
 * Owns: a warp, one row to list; then a thread, one entry or one start per grid stride.
 * Traffic: 24 B per entry in each kernel, coalesced, and the sort's eight passes over the pairs. */
#include "transpose.cuh"

#include "core/sort.h"
#include "device.cuh"
#include "sort.cuh"
#include "warp.cuh"

namespace wf
{
namespace
{

constexpr unsigned block_threads = 256, block_warps = block_threads / warp_lanes;

__global__ void __launch_bounds__(block_threads)
    list_entries(wf_sparse a, uint64_t *keys, uint64_t *bits)
{
    for (size_t row = blockIdx.x * block_warps + warp_index(); row < a.n_rows;
         row += gridDim.x * block_warps) {
        const uint64_t end = a.starts[row + 1];
        for (uint64_t at = a.starts[row] + lane_index(); at < end; at += warp_lanes) {
            keys[at] = wf_pair(a.columns[at], row);
            bits[at] = wf_bits_of_float(a.values[at]);
        }
    }
}

__global__ void __launch_bounds__(block_threads)
    write_transpose(const uint64_t *keys, const uint64_t *bits, size_t n, wf_sparse_room out)
{
    const size_t first = blockIdx.x * block_threads + threadIdx.x;
    for (size_t at = first; at < n; at += gridDim.x * block_threads) {
        out.columns[at] = wf_low(keys[at]);
        out.values[at] = wf_float_of_bits(wf_low(bits[at]));
    }
    for (size_t row = first; row <= out.n_rows; row += gridDim.x * block_threads)
        out.starts[row] = wf_count_below(keys, n, wf_pair(row, 0));
}

} // namespace

size_t transpose_bytes(const wf_device *device, uint64_t n_entries, uint32_t n_columns)
{
    return n_entries <= WF_SORT_MAX_PAIRS
               ? 2 * n_entries * sizeof(uint64_t) + wf_sort_scratch_bytes(n_entries)
               : SIZE_MAX;
}

void transpose(wf_device *device, wf_stream stream, wf_sparse a, uint64_t n_entries,
               wf_sparse_room out, void *scratch)
{
    uint64_t *keys = static_cast<uint64_t *>(scratch), *bits = keys + n_entries;
    WF_LAUNCH(device, stream, list_entries, wf_div_up(a.n_rows, block_warps), block_threads, a,
              keys, bits);
    sort_by_key(device, stream, keys, bits, n_entries, bits + n_entries);
    WF_LAUNCH(device, stream, write_transpose, wf_div_up(n_entries + out.n_rows, block_threads),
              block_threads, keys, bits, n_entries, out);
}

} // namespace wf
