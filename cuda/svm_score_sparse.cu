/* Scores documents with sparse weights.
 * Owns: a block, one document per grid stride; a thread, every 128th weight of the feature at hand.
 *   A feature has one weight for a label, so a barrier between features takes the place of atomics,
 *   and every sum has a fixed order.
 * Traffic: for each weight, 8 B coalesced, and a scattered sum that stays in L2. */
#include "svm.cuh"

namespace wf
{
namespace
{

constexpr unsigned block_threads = 128;

__global__ void __launch_bounds__(block_threads, 8) score_sparse(wf_svm_scoring s)
{
    const wf_sparse rows = s.rows, weights = s.sparse_weights;
    const uint32_t n_verdicts = s.verdicts ? wf_svm_n_verdicts(s.products.dim) : 0;
    for (uint32_t row = blockIdx.x; row < rows.n_rows; row += gridDim.x) {
        float *products = wf_row(s.products, row);
        for (uint32_t label = threadIdx.x; label < s.products.dim; label += block_threads)
            products[label] = 0;

        /* The last turn only waits. A feature's extent is fetched before the wait. */
        for (uint64_t at = rows.starts[row], end = rows.starts[row + 1]; at <= end; at++) {
            const uint64_t *starts = weights.starts + (at < end ? rows.columns[at] : 0);
            const uint64_t first = starts[0], last = starts[at < end];
            const float value = at < end && rows.values ? rows.values[at] : 1;
            __syncthreads();
            for (uint64_t i = first + threadIdx.x; i < last; i += block_threads)
                products[weights.columns[i]] += value * weights.values[i];
        }
        for (uint32_t i = threadIdx.x; i < n_verdicts; i += block_threads)
            s.verdicts[size_t{row} * n_verdicts + i] =
                wf_svm_judge_products(&s, i * WF_VERDICT_LABELS, products + i * WF_VERDICT_LABELS);
    }
}

} // namespace

void svm_score_sparse(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring)
{
    WF_LAUNCH(device, stream, score_sparse, scoring->rows.n_rows, block_threads, *scoring);
}

} // namespace wf
