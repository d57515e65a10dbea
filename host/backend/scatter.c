#include "backend/scatter.h"

#include "core/size.h"
#include "core/sort.h"

#define AHEAD_ROWS 2
#define LINE_ENTRIES 16 /* Columns in a cache line. */

/* Where a row reaches a column, by bisection. */
static uint64_t first_from(wf_sparse rows, uint32_t row, uint32_t column)
{
    uint64_t at = rows.starts[row];
    for (uint64_t n = rows.starts[row + 1] - at; n > 0; n /= 2)
        at += (n - n / 2) * (rows.columns[at + n / 2] < column);
    return at;
}

/* Moves the entries whose columns are from low up to high. */
static void scatter_columns(wf_scatter to, wf_sparse rows, uint32_t first_row, uint32_t low,
                            uint32_t high)
{
    for (uint32_t row = 0; row < rows.n_rows; row++) {
        /* Each step of a bisection would otherwise wait for memory. */
        const uint32_t soon = WF_MIN(row + AHEAD_ROWS, rows.n_rows - 1);
        for (uint64_t at = rows.starts[soon]; at < rows.starts[soon + 1]; at += LINE_ENTRIES)
            __builtin_prefetch(rows.columns + at);

        const uint64_t first = first_from(rows, row, low), end = first_from(rows, row, high);
        for (uint64_t at = first; at < end; at++) {
            const uint64_t place = to.places[rows.columns[at] - to.first_column];
            __builtin_prefetch(to.slab.columns + place, 1);
            __builtin_prefetch(to.slab.values + place, 1);
        }
        for (uint64_t at = first; at < end; at++) {
            const uint64_t place = to.places[rows.columns[at] - to.first_column]++;
            to.slab.columns[place] = first_row + row;
            to.slab.values[place] = rows.values[at];
        }
    }
}

/* The first column that starts at or after a share of the slab's entries. */
static uint32_t cut(const wf_scatter *to, uint32_t part, uint32_t n_parts)
{
    const uint64_t *starts = to->slab.starts;
    const uint64_t bound = starts[to->slab.n_rows] * part / n_parts;
    return to->first_column + (uint32_t)wf_count_below(starts, to->slab.n_rows, bound);
}

/* A thread owns a range of columns. */
void wf_scatter_rows(const wf_scatter *to, wf_sparse rows, uint32_t first_row, uint32_t n_threads)
{
#pragma omp parallel for num_threads(n_threads)
    for (uint32_t part = 0; part < n_threads; part++)
        scatter_columns(*to, rows, first_row, cut(to, part, n_threads),
                        cut(to, part + 1, n_threads));
}
