/* Mirrors cuda/transpose.cu, by a counting sort. A thread owns some rows, and has its own place in
 * each column. */
#include "transpose.h"

#include "core/tally.h"

#define AHEAD 16 /* Entries. Their places are fetched twice as early. */

/* The places take no more than a quarter of the matrix's memory. */
static wf_tally plan(const wf_device *device, uint64_t n_entries, uint32_t n_columns)
{
    return wf_tally_plan(n_columns, (int)device->n_threads, 2 * n_entries);
}

size_t wf_cpu_transpose_bytes(const wf_device *device, uint64_t n_entries, uint32_t n_columns)
{
    return wf_tally_bytes(plan(device, n_entries, n_columns));
}

static void count_rows(wf_sparse a, wf_tally_run rows, uint64_t *counts)
{
    for (uint64_t at = a.starts[rows.first], end = a.starts[rows.end]; at < end; at++)
        counts[a.columns[at]]++;
}

static void move_rows(wf_sparse a, wf_tally_run rows, wf_sparse_room out, uint64_t *places)
{
    const uint64_t end = a.starts[rows.end];
    for (uint32_t row = (uint32_t)rows.first; row < rows.end; row++) {
        for (uint64_t at = a.starts[row], row_end = a.starts[row + 1]; at < row_end; at++) {
            if (at + 2 * AHEAD < end) {
                const uint64_t soon = places[a.columns[at + AHEAD]];
                __builtin_prefetch(places + a.columns[at + 2 * AHEAD], 1);
                __builtin_prefetch(out.columns + soon, 1);
                __builtin_prefetch(out.values + soon, 1);
            }
            const uint64_t place = places[a.columns[at]]++;
            out.columns[place] = row;
            out.values[place] = a.values[at];
        }
    }
}

void wf_cpu_transpose(wf_device *device, wf_stream stream, wf_sparse a, uint64_t n_entries,
                      wf_sparse_room out, void *scratch)
{
    wf_tally tally = plan(device, n_entries, out.n_rows);
    tally.rows = scratch;
#pragma omp parallel for num_threads(tally.n_parts)
    for (int part = 0; part < tally.n_parts; part++)
        count_rows(a, wf_tally_cut_rows(tally, a.starts, a.n_rows, part),
                   wf_tally_begin(tally, part));
    wf_tally_sum(tally, out.starts);
#pragma omp parallel for num_threads(tally.n_parts)
    for (int part = 0; part < tally.n_parts; part++)
        move_rows(a, wf_tally_cut_rows(tally, a.starts, a.n_rows, part), out,
                  wf_tally_row(tally, part));
}
