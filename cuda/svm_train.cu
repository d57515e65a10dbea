/* A pass of dual coordinate descent over each label.
 * Owns: a block, which is one warp, one label per grid stride; a lane, every 32nd entry of the row
 *   at hand. Each visit needs the last one's weights, so more warps would only add barriers. Every
 *   sum has a fixed order.
 * Traffic: 8 B and a scattered weight for each entry; latency bound. So the lanes fetch what is
 *   known of 32 rows at once, a row's first entries are fetched while the row before it is visited,
 *   and the weights stay in shared memory where they fit. */
#include "svm.cuh"
#include "warp.cuh"

namespace wf
{
namespace
{

constexpr unsigned lane_entries = 4, piece_entries = lane_entries * warp_lanes;

/* Some of a row's entries. */
struct extent {
    uint64_t start;
    uint64_t end;
};

/* This lane's entries among the first piece_entries of an extent. All are in flight at once. */
struct piece {
    extent whole;
    uint32_t columns[lane_entries];
    float values[lane_entries];

    __device__ piece(wf_sparse rows, extent from) : whole(from)
    {
#pragma unroll
        for (unsigned i = 0; i < lane_entries; i++) {
            columns[i] = has(i) ? rows.columns[place(i)] : 0;
            values[i] = has(i) && rows.values ? rows.values[place(i)] : 1;
        }
    }

    __device__ uint64_t place(unsigned i) const
    {
        return whole.start + lane_index() + size_t{i} * warp_lanes;
    }

    __device__ bool has(unsigned i) const
    {
        return place(i) < whole.end;
    }

    __device__ void gather(const float *weights, float (&own)[lane_entries]) const
    {
#pragma unroll
        for (unsigned i = 0; i < lane_entries; i++)
            own[i] = has(i) ? weights[columns[i]] : 0;
    }

    __device__ piece next(wf_sparse rows) const
    {
        return {rows, {whole.start + piece_entries, whole.end}};
    }
};

__device__ float dot(wf_sparse rows, piece p, const float *weights)
{
    float sum = 0;
    for (; p.has(0); p = p.next(rows)) {
        float own[lane_entries];
        p.gather(weights, own);
#pragma unroll
        for (unsigned i = 0; i < lane_entries; i++)
            sum += p.values[i] * own[i];
    }
    return warp_sum(sum);
}

/* A row's columns are distinct, so a piece's weights can all be read before any is written. */
__device__ void add_row(wf_sparse rows, piece p, float change, float *weights)
{
    __syncwarp(); /* Earlier rows may have been read by other lanes than now write. */
    for (; p.has(0); p = p.next(rows)) {
        float own[lane_entries];
        p.gather(weights, own);
#pragma unroll
        for (unsigned i = 0; i < lane_entries; i++)
            if (p.has(i)) weights[p.columns[i]] = own[i] + p.values[i] * change;
    }
    __syncwarp();
}

/* The row that the first of some lanes holds; an empty one if there are no lanes. */
__device__ extent first_row_of(unsigned lanes, extent own)
{
    if (!lanes) return {};
    const unsigned lane = __ffs(static_cast<int>(lanes)) - 1;
    return {__shfl_sync(all_lanes, own.start, lane), __shfl_sync(all_lanes, own.end, lane)};
}

/* Visits the 32 rows from a place in the order. Every lane keeps the same copy of the problem. */
__device__ void visit_some(const wf_svm_pass &pass, size_t label, uint32_t first,
                           wf_svm_problem *problem, float *weights)
{
    const bool has_row = lane_index() < pass.n_visits - first;
    const uint32_t index = pass.order[has_row ? first + lane_index() : first];
    const size_t cell = label * pass.rows.n_rows + index;
    const wf_svm_marks marks = has_row ? pass.marks[cell] : wf_svm_marks{};
    const bool visits = has_row && (problem->is_checking || !marks.parked);
    const extent own = {pass.rows.starts[index], pass.rows.starts[index + 1]};
    const float norm = pass.norms[index], alpha = visits ? pass.alphas[cell] : 0;

    const unsigned positive = __ballot_sync(all_lanes, marks.positive);
    unsigned left = __ballot_sync(all_lanes, visits);
    for (piece coming(pass.rows, first_row_of(left, own)); left;) {
        const unsigned lane = __ffs(left) - 1;
        const piece row = coming;
        left &= left - 1;
        coming = {pass.rows, first_row_of(left, own)};
        const wf_svm_step step =
            wf_svm_visit(problem, positive >> lane & 1, dot(pass.rows, row, weights),
                         __shfl_sync(all_lanes, alpha, lane), __shfl_sync(all_lanes, norm, lane));
        if (step.change != 0) add_row(pass.rows, row, step.change, weights);
        if (lane != lane_index()) continue;
        pass.alphas[cell] = step.alpha;
        pass.marks[cell].parked = step.parks;
    }
}

/* With a count that is known beforehand, the unrolled loads are all in flight at once. */
__device__ void copy_weights(float *to, const float *from, uint32_t n)
{
    const uint32_t n_own = n / warp_lanes + (lane_index() < n % warp_lanes);
#pragma unroll 16
    for (size_t i = 0; i < n_own; i++)
        to[i * warp_lanes + lane_index()] = from[i * warp_lanes + lane_index()];
}

template <bool is_staged>
__global__ void __launch_bounds__(warp_lanes, 16) train_labels(wf_svm_pass pass)
{
    for (size_t label = blockIdx.x; label < pass.n_tiles; label += gridDim.x) {
        wf_svm_problem problem = pass.problems[label];
        if (problem.is_solved) continue;
        float *home = pass.weights + label * pass.n_columns;
        float *weights = is_staged ? dynamic_shared<float>() : home;
        if (is_staged) copy_weights(weights, home, pass.n_columns);
        __syncwarp();

        wf_svm_begin_pass(&problem);
        for (uint32_t first = 0; first < pass.n_visits; first += warp_lanes)
            visit_some(pass, label, first, &problem, weights);
        wf_svm_end_pass(&problem);

        __syncwarp(); /* Before the next label's weights replace these. */
        if (is_staged) copy_weights(home, weights, pass.n_columns);
        if (lane_index() == 0) pass.problems[label] = problem;
    }
}

} // namespace

void svm_pass(wf_device *device, wf_stream stream, const wf_svm_pass *pass)
{
    const cuda_device *gpu = as_cuda(device);
    int most_bytes = 0;
    WF_CUDA(device, cudaDeviceGetAttribute(&most_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                           gpu->ordinal));

    /* Shared memory is worth having only while every label can have some at once. */
    const size_t n_bytes = pass->n_columns * sizeof(float);
    if (pass->n_tiles > most_bytes / n_bytes * gpu->n_multiprocessors) {
        WF_LAUNCH(device, stream, train_labels<false>, pass->n_tiles, warp_lanes, *pass);
        return;
    }
    WF_CUDA(device, cudaFuncSetAttribute(reinterpret_cast<const void *>(train_labels<true>),
                                         cudaFuncAttributeMaxDynamicSharedMemorySize, most_bytes));
    WF_LAUNCH(device, stream, train_labels<true>, pass->n_tiles, block_shape(warp_lanes, n_bytes),
              *pass);
}

} // namespace wf
