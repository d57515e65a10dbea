/* Mirrors cuda/overlap.cu. A thread owns some rows. */
#include "core/bounds.h"
#include "sparse.h"

enum { ROWS_PER_TASK = 256 };

void wf_cpu_take_changes(wf_device *device, wf_stream stream, wf_matrix now, wf_matrix before,
                         float *squares)
{
#pragma omp parallel for schedule(static) num_threads(device->n_threads)
    for (uint32_t row = 0; row < now.n_rows; row++) {
        const wf_vec *from = (const wf_vec *)wf_row(now, row);
        wf_vec *to = (wf_vec *)wf_row(before, row), square = {0};
        for (size_t v = 0; v < now.stride / WF_LANES; v++) {
            to[v] = from[v] - to[v];
            square += to[v] * to[v];
        }
        squares[row] = wf_sum(square);
    }
}

static void merge_row(const wf_sparse *a, uint32_t row, wf_matrix changes, const float *squares,
                      wf_vec *room, wf_vec *to)
{
    const uint64_t first = a->starts[row], end = a->starts[row + 1];
    const size_t n_vecs = changes.stride / WF_LANES;
    float sum = 0, scale = 1;
    for (uint64_t at = first; at < end; at++)
        sum += squares[a->columns[at]];
    if (sum == 0) return;

    const wf_vec *change = (const wf_vec *)wf_row(changes, a->columns[first]);
    if (end - first > 1) { /* Most rows have one writer. */
        wf_vec square = {0};
        wf_cpu_multiply_row(a, row, changes, (float *)room);
        for (size_t v = 0; v < n_vecs; v++)
            square += room[v] * room[v];
        change = room;
        scale = wf_overlap_scale(sum, wf_sum(square));
    }
    for (size_t v = 0; v < n_vecs; v++)
        to[v] += scale * change[v];
}

void wf_cpu_merge_changes(wf_device *device, wf_stream stream, wf_sparse a, wf_matrix changes,
                          const float *squares, wf_matrix rows)
{
#pragma omp parallel num_threads(device->n_threads)
    {
        _Alignas(64) float room[WF_MAX_DIM];
#pragma omp for schedule(dynamic, ROWS_PER_TASK)
        for (uint32_t row = 0; row < a.n_rows; row++)
            merge_row(&a, row, changes, squares, (wf_vec *)room, (wf_vec *)wf_row(rows, row));
    }
}
