/* Mirrors cuda/svm_score_sparse.cu. A thread owns a document, and scatters the weights of each of
 * its features over the labels. */
#include "svm.h"

enum { ROWS_PER_TASK = 4, AHEAD = 2 };

static void score_row(const wf_svm_scoring *s, uint32_t row)
{
    const wf_sparse rows = s->rows, weights = s->sparse_weights;
    float *restrict products = memset(wf_row(s->products, row), 0, s->products.dim * sizeof(float));
    for (uint64_t at = rows.starts[row], end = rows.starts[row + 1]; at < end; at++) {
        if (at + AHEAD < end) {
            const uint64_t soon = weights.starts[rows.columns[at + AHEAD]];
            __builtin_prefetch(weights.columns + soon);
            __builtin_prefetch(weights.values + soon);
        }
        const float value = rows.values ? rows.values[at] : 1;
        const uint64_t *starts = weights.starts + rows.columns[at];
#pragma GCC unroll 4
        for (uint64_t i = starts[0]; i < starts[1]; i++)
            products[weights.columns[i]] += value * weights.values[i];
    }
    const uint32_t n_verdicts = s->verdicts ? wf_svm_n_verdicts(s->products.dim) : 0;
    for (uint32_t i = 0, first = 0; i < n_verdicts; i++, first += WF_VERDICT_LABELS)
        s->verdicts[(size_t)row * n_verdicts + i] =
            wf_svm_judge_products(s, first, products + first);
}

void WF_ISA(wf_cpu_svm_score_sparse)(wf_device *device, wf_stream stream,
                                     const wf_svm_scoring *scoring)
{
    const uint32_t n_rows = scoring->rows.n_rows;
#pragma omp parallel for schedule(dynamic, ROWS_PER_TASK)                                          \
    num_threads(device->n_threads) if (n_rows > ROWS_PER_TASK)
    for (uint32_t row = 0; row < n_rows; row++)
        score_row(scoring, row);
}
