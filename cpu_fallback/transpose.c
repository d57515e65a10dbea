/* Mirrors cuda/transpose.cu, by a counting sort. A thread counts the columns of some entries in an
 * array of its own, and then moves the entries of some columns. */
#include "transpose.h"

#include "backend/scatter.h"
#include "core/size.h"

#include <string.h>

/* Counts take no more than a quarter of the matrix's memory. */
static size_t count_parts(const wf_device *device, uint64_t n_entries, uint32_t n_columns)
{
    return WF_MAX(WF_MIN(device->n_threads, n_entries / 2 / n_columns), 1);
}

/* The scratch holds the counts, and later the places. */
size_t wf_cpu_transpose_bytes(const wf_device *device, uint64_t n_entries, uint32_t n_columns)
{
    const size_t count_bytes = count_parts(device, n_entries, n_columns) * sizeof(uint32_t);
    return n_columns * WF_MAX(count_bytes, sizeof(uint64_t));
}

static void find_starts(const wf_device *device, wf_sparse a, uint64_t n_entries,
                        wf_sparse_room out, uint32_t *counts)
{
    const size_t n_parts = count_parts(device, n_entries, out.n_rows);
#pragma omp parallel num_threads(device->n_threads)
    {
#pragma omp for
        for (size_t part = 0; part < n_parts; part++) {
            uint32_t *own = memset(counts + part * out.n_rows, 0, out.n_rows * sizeof *counts);
            const uint64_t end = n_entries * (part + 1) / n_parts;
            for (uint64_t at = n_entries * part / n_parts; at < end; at++)
                own[a.columns[at]]++;
        }
#pragma omp for
        for (size_t column = 0; column < out.n_rows; column++)
            for (size_t part = 1; part < n_parts; part++)
                counts[column] += counts[part * out.n_rows + column];
    }
    out.starts[0] = 0;
    for (size_t column = 0; column < out.n_rows; column++)
        out.starts[column + 1] = out.starts[column] + counts[column];
}

void wf_cpu_transpose(wf_device *device, wf_stream stream, wf_sparse a, uint64_t n_entries,
                      wf_sparse_room out, void *scratch)
{
    find_starts(device, a, n_entries, out, scratch);
    const wf_scatter to = {out, 0, memcpy(scratch, out.starts, out.n_rows * sizeof *out.starts)};
    wf_scatter_rows(&to, a, 0, device->n_threads);
}
