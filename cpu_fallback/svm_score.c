/* Mirrors cuda/svm_score.cu. A thread owns some documents' tile of 64 labels. Tiles go in turn, so
 * that the weights of one stay in cache for all the documents. */
#include "core/size.h"
#include "sparse.h"
#include "svm.h"

enum { TILE_LABELS = 64, NARROW = 4, ROWS_PER_TASK = 16 };

/* For weights that are narrower than a cache line. */
static void multiply_narrow(const wf_sparse *rows, uint32_t row, wf_matrix weights, float *products)
{
    double sums[NARROW] = {0};
    for (uint64_t at = rows->starts[row]; at < rows->starts[row + 1]; at++)
        for (size_t i = 0; i < NARROW; i++)
            sums[i] +=
                (rows->values ? rows->values[at] : 1) * wf_row(weights, rows->columns[at])[i];
    for (size_t i = 0; i < NARROW; i++)
        products[i] = (float)sums[i];
}

static void score_tile(const wf_svm_scoring *s, uint32_t row, uint32_t first)
{
    const uint32_t n_labels = s->weights.dim, end = WF_MIN(first + TILE_LABELS, s->weights.stride);
    _Alignas(64) float own[TILE_LABELS];
    float *products = s->verdicts ? own : wf_row(s->products, row) + first;
    if (end == NARROW)
        multiply_narrow(&s->rows, row, s->weights, products);
    else
        wf_cpu_multiply_tile(&s->rows, row, s->weights, first, end, products);
    for (uint32_t from = first; s->verdicts && from < WF_MIN(end, n_labels);
         from += WF_VERDICT_LABELS)
        s->verdicts[(size_t)row * wf_svm_n_verdicts(n_labels) + from / WF_VERDICT_LABELS] =
            wf_svm_judge_products(s, from, products + from - first);
}

void WF_ISA(wf_cpu_svm_score)(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring)
{
    const uint32_t stride = scoring->weights.stride, n_rows = scoring->rows.n_rows;
#pragma omp parallel for collapse(2) schedule(dynamic, ROWS_PER_TASK)                              \
    num_threads(device->n_threads) if (n_rows > 1)
    for (uint32_t first = 0; first < stride; first += TILE_LABELS)
        for (uint32_t row = 0; row < n_rows; row++)
            score_tile(scoring, row, first);
}
