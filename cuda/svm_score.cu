/* Scores documents, and judges them against the thresholds before anything is written.
 * Owns: a warp, one document's tile of 128 labels per grid stride; a lane, four of those labels;
 *   eight lanes, one verdict. Warps work on one tile together, which keeps its weights in L2.
 * Traffic: for each entry, 4 or 8 B and a tile of weights, coalesced; memory bound. */
#include "sparse.cuh"
#include "svm.cuh"

namespace wf
{
namespace
{

constexpr unsigned block_threads = 128;
constexpr unsigned block_warps = block_threads / warp_lanes;
constexpr unsigned verdict_lanes = WF_VERDICT_LABELS / 4;

__host__ __device__ size_t n_tasks_of(const wf_svm_scoring &s)
{
    return s.rows.n_rows * wf_div_up(row_quads(s.weights), warp_lanes);
}

/* All eight lanes get their verdict. */
__device__ wf_svm_verdict judge_quads(const wf_svm_scoring &s, uint32_t quad, float4 products)
{
    wf_svm_verdict verdict = wf_svm_judge(wf_svm_no_verdict(), &s, 4 * quad, products.x);
    verdict = wf_svm_judge(verdict, &s, 4 * quad + 1, products.y);
    verdict = wf_svm_judge(verdict, &s, 4 * quad + 2, products.z);
    verdict = wf_svm_judge(verdict, &s, 4 * quad + 3, products.w);
    for (unsigned distance = verdict_lanes / 2; distance > 0; distance /= 2) {
        verdict.passed |= __shfl_xor_sync(all_lanes, verdict.passed, distance);
        const wf_svm_tag other = {__shfl_xor_sync(all_lanes, verdict.best.label, distance),
                                  __shfl_xor_sync(all_lanes, verdict.best.score, distance)};
        if (wf_svm_is_better(other, verdict.best)) verdict.best = other;
    }
    return verdict;
}

__global__ void __launch_bounds__(block_threads, 6) score_tiles(wf_svm_scoring s)
{
    const uint32_t n_quads = row_quads(s.weights), n_verdicts = wf_svm_n_verdicts(s.weights.dim);
    for (size_t task = size_t{blockIdx.x} * block_warps + warp_index(); task < n_tasks_of(s);
         task += size_t{gridDim.x} * block_warps) {
        const uint32_t row = task % s.rows.n_rows;
        const uint32_t quad = task / s.rows.n_rows * warp_lanes + lane_index();
        const float4 products = row_times_quad(s.rows, row, s.weights, WF_MIN(quad, n_quads - 1));
        if (!s.verdicts) {
            if (quad < n_quads) quads_of(s.products, row)[quad] = products;
            continue;
        }
        const wf_svm_verdict verdict = judge_quads(s, quad, products);
        if (quad < n_quads && quad % verdict_lanes == 0)
            s.verdicts[size_t{row} * n_verdicts + quad / verdict_lanes] = verdict;
    }
}

} // namespace

void svm_score(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring)
{
    WF_LAUNCH(device, stream, score_tiles, wf_div_up(n_tasks_of(*scoring), block_warps),
              block_threads, *scoring);
}

} // namespace wf
