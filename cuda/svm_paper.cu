/* Baselines: the two kernels of Sasaki and Hasegawa, "Accelerating SVM Classifiers with GPGPUs".
 * Owns: in the first, a thread, one label for all documents. In the second, a block, one label and
 *   one document per grid stride; a thread, every 128th entry; a halving tree adds them up.
 * Traffic: every weight is a scattered read, and every label reads the document again. */
#include "svm.cuh"

namespace wf
{
namespace
{

constexpr unsigned block_threads = 128;

__global__ void __launch_bounds__(block_threads) score_labels(wf_svm_scoring s)
{
    for (uint32_t label = blockIdx.x * block_threads + threadIdx.x; label < s.weights.n_rows;
         label += gridDim.x * block_threads)
        for (uint32_t row = 0; row < s.rows.n_rows; row++)
            wf_row(s.products, row)[label] = wf_svm_gather(&s, row, label, 0, 1);
}

__global__ void __launch_bounds__(block_threads) score_pairs(wf_svm_scoring s)
{
    __shared__ float sums[block_threads];
    const uint32_t n_labels = s.weights.n_rows;
    for (size_t pair = blockIdx.x; pair < size_t{s.rows.n_rows} * n_labels; pair += gridDim.x) {
        const uint32_t row = pair / n_labels, label = pair % n_labels;
        float sum = wf_svm_gather(&s, row, label, threadIdx.x, block_threads);
        /* Each level has its own part of the array, so one barrier for each is enough. */
        for (unsigned half = block_threads / 2; half > 0; half /= 2) {
            if (threadIdx.x >= half && threadIdx.x < 2 * half) sums[threadIdx.x] = sum;
            __syncthreads();
            if (threadIdx.x < half) sum += sums[threadIdx.x + half];
        }
        if (threadIdx.x == 0) wf_row(s.products, row)[label] = sum;
    }
}

} // namespace

void svm_score_per_label(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring)
{
    WF_LAUNCH(device, stream, score_labels, wf_div_up(scoring->weights.n_rows, block_threads),
              block_threads, *scoring);
}

void svm_score_per_pair(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring)
{
    WF_LAUNCH(device, stream, score_pairs, size_t{scoring->rows.n_rows} * scoring->weights.n_rows,
              block_threads, *scoring);
}

} // namespace wf
