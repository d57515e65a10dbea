/* Bookmark colouring.
 * Owns: a block of one warp, a source per grid stride and a hash table of its paint. The lanes
 *   share out the steps of 32 wet nodes at a time, whatever their degrees, and count in registers.
 * Traffic: for each step, 12 B read in order, and two atomics on one sector at random; bound by
 *   latency, which thousands of resident sources hide.
 * Most sources touch few columns, so the first launch has many small tables. Each later one has
 * fewer and larger, and takes the sources that overflowed. The last has a slot for every column. */
#include "backend/graph.h"
#include "device.cuh"
#include "walks.cuh"
#include "warp.cuh"

namespace wf
{
namespace
{

constexpr uint32_t first_slots = 4096, growth = 8;
constexpr uint32_t warps_per_multiprocessor = 32;
constexpr uint32_t overflowed = UINT32_MAX; /* As a row's length. */

using paint_t = unsigned long long; /* The 64-bit type that atomicAdd takes. */

/* Zero when free. It fills a sector, and has no padding, so that it moves 16 bytes at a time. */
struct alignas(32) cell {
    paint_t wet;
    paint_t dry;  /* All that has arrived. */
    uint32_t key; /* Its column, plus 1. */
    uint32_t unused[3];
};

/* A slot has a cell, a spread or a rank, and a place in each of the two lists. */
constexpr size_t slot_bytes = sizeof(cell) + sizeof(wf_spread) + 2 * sizeof(uint32_t);

/* All lanes hold the same counts. */
struct canvas {
    cell *cells;
    wf_spread *spreads;
    uint32_t *used_slots, *wet_slots;
    uint32_t n_slots; /* A power of two, unless there is one for every column. */
    bool is_dense;
    uint32_t n_used, n_wet;
    paint_t skipped; /* This lane's part. */

    __device__ bool is_full() const
    {
        return !is_dense && n_used > n_slots / 2;
    }
};

/* Cells stay zero between launches of different sizes, because all of them come first. */
__device__ canvas canvas_of(const wf_colouring &c, uint32_t n_slots)
{
    const size_t n_all = c.workspace_bytes / slot_bytes, first = size_t{blockIdx.x} * n_slots;
    auto *cells = reinterpret_cast<cell *>(c.workspace);
    auto *spreads = reinterpret_cast<wf_spread *>(cells + n_all);
    auto *lists = reinterpret_cast<uint32_t *>(spreads + n_all);
    return {cells + first,         spreads + first, lists + first,
            lists + n_all + first, n_slots,         n_slots >= c.n_columns};
}

/* The lanes that want to add an item do so, in their order. */
template <typename T> __device__ void append(T *list, uint32_t &length, bool wants, T item)
{
    const unsigned adding = __ballot_sync(all_lanes, wants);
    if (wants) list[length + rank_in(adding)] = item;
    length += __popc(adding);
}

/* A lane with nothing to add passes no paint. */
__device__ void add_paint(canvas &own, uint32_t column, paint_t paint)
{
    uint32_t slot = own.is_dense ? column : wf_below(column * 0x9E3779B9u, own.n_slots);
    uint32_t key = column + 1;
    while (paint && (key = atomicCAS(&own.cells[slot].key, 0u, column + 1)) && key != column + 1)
        slot = (slot + 1) & (own.n_slots - 1);
    const bool was_dry = paint && atomicAdd(&own.cells[slot].wet, paint) == 0;
    append(own.used_slots, own.n_used, key == 0, slot);
    append(own.wet_slots, own.n_wet, was_dry, slot);
}

/* Takes the paint off the wet cells, and returns how many of them pass some on. */
__device__ uint32_t dry_all(const wf_colouring &c, wf_flow flow, canvas &own)
{
    uint32_t n_spreads = 0;
    for (uint32_t first = 0; first < own.n_wet; first += warp_lanes) {
        wf_spread spread = {};
        if (first + lane_index() < own.n_wet) {
            cell &at = own.cells[own.wet_slots[first + lane_index()]];
            const cell was = at;
            at.wet = 0;
            at.dry = was.dry + was.wet;
            if (was.wet >= c.epsilon) spread = wf_spread_of(&c, flow, was.key - 1, was.wet);
        }
        own.skipped += spread.skipped;
        append(own.spreads, n_spreads, spread.n_steps > 0, spread);
    }
    own.n_wet = 0;
    return n_spreads;
}

/* Each lane brings a spread. Their steps are numbered through, and dealt to the lanes. */
__device__ void deal_steps(wf_flow flow, wf_spread spread, canvas &own)
{
    const uint32_t end = warp_prefix_sum(spread.n_steps);
    const uint32_t n_steps = __shfl_sync(all_lanes, end, warp_lanes - 1);
    const uint64_t base = spread.first - (end - spread.n_steps);
    for (uint32_t first = 0; first < n_steps && !own.is_full(); first += warp_lanes) {
        const uint32_t number = first + lane_index();
        unsigned owner = 0;
        for (unsigned half = warp_lanes / 2; half > 0; half /= 2)
            if (__shfl_sync(all_lanes, end, owner + half - 1) <= number) owner += half;
        const uint64_t at = __shfl_sync(all_lanes, base, owner) + number;
        const float passed = __shfl_sync(all_lanes, spread.passed, owner);
        const wf_step step = number < n_steps ? flow.steps[at] : wf_step{};
        add_paint(own, step.target, wf_share(passed, step.weight));
    }
}

__device__ void walk_from(const wf_colouring &c, wf_flow flow, uint32_t source, canvas &own)
{
    add_paint(own, source, lane_index() == 0 ? WF_ALL_PAINT : 0);
    for (;;) {
        __syncwarp();
        if (own.n_wet == 0 || own.is_full()) return;
        const uint32_t n_spreads = dry_all(c, flow, own);
        __syncwarp();
        for (uint32_t first = 0; first < n_spreads; first += warp_lanes) {
            const uint32_t i = first + lane_index();
            deal_steps(flow, i < n_spreads ? own.spreads[i] : wf_spread{}, own);
        }
    }
}

/* The lowest rank to keep, found a bit at a time. A lane reads only the ranks that it wrote. */
__device__ uint64_t find_cut(const uint64_t *ranks, uint32_t n_ranks, uint32_t n_wanted)
{
    uint64_t cut = 1;
    uint32_t n_kept = n_ranks;
    for (uint64_t bit = uint64_t{1} << 62, found = 0; bit && n_kept != n_wanted; bit /= 2) {
        uint32_t n_above = 0;
        for (uint32_t i = lane_index(); i < n_ranks; i += warp_lanes)
            n_above += ranks[i] >= (found | bit);
        n_above = warp_sum(n_above);
        if (n_above < n_wanted) continue;
        cut = found |= bit;
        n_kept = n_above;
    }
    return cut;
}

/* Also frees the cells. */
__device__ wf_row_place emit_row(const wf_colouring &c, uint32_t source, const canvas &own)
{
    auto *ranks = reinterpret_cast<uint64_t *>(own.spreads);
    paint_t elsewhere = own.skipped;
    for (uint32_t i = lane_index(); i < own.n_used; i += warp_lanes) {
        cell &at = own.cells[own.used_slots[i]];
        const cell was = at;
        at = {};
        const bool is_source = was.key == source + 1;
        elsewhere += is_source ? 0 : was.dry;
        ranks[i] = is_source && c.normalize ? 0 : wf_entry_rank(was.key - 1, was.dry);
    }
    if (own.is_full()) return {0, overflowed};

    const uint32_t length = WF_MIN(own.n_used - c.normalize, c.max_per_row);
    const uint64_t cut = length == c.max_per_row ? find_cut(ranks, own.n_used, length) : 1;
    const float scale = wf_row_scale(&c, warp_sum(elsewhere));
    paint_t first = 0;
    if (lane_index() == 0)
        first = atomicAdd(reinterpret_cast<paint_t *>(c.n_entries), paint_t{length});
    first = __shfl_sync(all_lanes, first, 0);

    for (uint32_t done = 0, n_written = 0; first + length <= c.capacity && done < own.n_used;
         done += warp_lanes) {
        const uint64_t rank = done + lane_index() < own.n_used ? ranks[done + lane_index()] : 0;
        append(c.pool + first, n_written, rank >= cut, wf_ranked_entry(rank, scale));
    }
    return {static_cast<uint32_t>(first), length};
}

__global__ void __launch_bounds__(warp_lanes, 16) colour_sources(wf_colouring c, uint32_t n_slots)
{
    for (uint32_t i = blockIdx.x; i < c.n_sources; i += gridDim.x) {
        if (c.places[i].length != overflowed) continue;
        canvas own = canvas_of(c, n_slots);
        walk_from(c, c.forward, c.sources[i], own);
        walk_from(c, c.reverse, c.sources[i], own);
        const wf_row_place place = emit_row(c, c.sources[i], own);
        __syncwarp();
        if (lane_index() == 0) c.places[i] = place;
    }
}

/* Enough for every resident warp to have a table of the second size. */
size_t workspace_bytes(const wf_device *device, const wf_colouring *c, size_t spare_bytes)
{
    const size_t n_warps = WF_MIN(device->n_planners * warps_per_multiprocessor, c->n_sources);
    const size_t n_useful = n_warps * WF_MIN(c->n_columns, first_slots * growth);
    return slot_bytes * WF_MAX(WF_MIN(n_useful, spare_bytes / slot_bytes), c->n_columns);
}

void colour(wf_device *device, wf_stream stream, const wf_colouring *c)
{
    device->runtime->fill(device, stream, c->places, 0xff, c->n_sources * sizeof *c->places);
    for (size_t wanted = first_slots, n_slots = 0; n_slots < c->n_columns; wanted *= growth) {
        n_slots = WF_MIN(wanted, c->n_columns);
        const size_t n_tables = c->workspace_bytes / slot_bytes / n_slots;
        WF_LAUNCH(device, stream, colour_sources, WF_MIN(n_tables, c->n_sources), warp_lanes, *c,
                  static_cast<uint32_t>(n_slots));
    }
}

} // namespace

const wf_graph_kernels cuda_graph = {workspace_bytes, colour, walk};

} // namespace wf
