/* A pass of dual coordinate descent over each label.
 * Owns: a block, which is one warp, one label per grid stride; a lane, every 32nd entry of the row
 *   at hand. Each visit needs the last one's weights, so more warps would only add barriers. Every
 *   sum has a fixed order.
 * Traffic: 8 B and a scattered weight for each entry; latency bound. So the lanes fetch what is
 *   known of 32 rows at once, and the weights stay in shared memory where they fit. */
#include "svm.cuh"
#include "warp.cuh"

namespace wf
{
namespace
{

/* A row's entries. */
struct extent {
    uint64_t start;
    uint64_t end;
};

__device__ float dot(wf_sparse rows, extent row, const float *weights)
{
    float sum = 0;
#pragma unroll 4
    for (uint64_t at = row.start + lane_index(); at < row.end; at += warp_lanes)
        sum += (rows.values ? rows.values[at] : 1) * weights[rows.columns[at]];
    return warp_sum(sum);
}

__device__ void add_row(wf_sparse rows, extent row, float change, float *weights)
{
    __syncwarp(); /* Earlier rows may have been read by other lanes than now write. */
    for (uint64_t at = row.start + lane_index(); at < row.end; at += warp_lanes)
        weights[rows.columns[at]] += (rows.values ? rows.values[at] : 1) * change;
    __syncwarp();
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
    for (unsigned left = __ballot_sync(all_lanes, visits); left; left &= left - 1) {
        const unsigned lane = __ffs(left) - 1;
        const extent row = {__shfl_sync(all_lanes, own.start, lane),
                            __shfl_sync(all_lanes, own.end, lane)};
        const wf_svm_step step =
            wf_svm_visit(problem, positive >> lane & 1, dot(pass.rows, row, weights),
                         __shfl_sync(all_lanes, alpha, lane), __shfl_sync(all_lanes, norm, lane));
        if (step.change != 0) add_row(pass.rows, row, step.change, weights);
        if (lane != lane_index()) continue;
        pass.alphas[cell] = step.alpha;
        pass.marks[cell].parked = step.parks;
    }
}

__device__ void copy_weights(float *to, const float *from, uint32_t n)
{
    for (uint32_t i = lane_index(); i < n; i += warp_lanes)
        to[i] = from[i];
}

template <bool is_staged>
__global__ void __launch_bounds__(warp_lanes) train_labels(wf_svm_pass pass)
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
