#include "sparse/stored.h"

#include "core/error.h"
#include "core/pages.h"
#include "core/size.h"

#include <stdlib.h>

#define AHEAD_ROWS 2
#define LINE_ENTRIES 16 /* Columns in a cache line. */

wf_status wf_stored_append(wf_stored *matrix, const wf_host *host, wf_sparse rows, wf_error *err)
{
    const uint64_t n_before = wf_stored_n_entries(matrix), n = rows.starts[rows.n_rows];
    for (uint32_t i = matrix->starts.size > 0; i <= rows.n_rows; i++)
        WF_TRY(wf_buffer_append(&matrix->starts, &(uint64_t){n_before + rows.starts[i]},
                                sizeof(uint64_t), err));
    matrix->n_rows += rows.n_rows;

    /* A matrix and its transpose have four stores, which share the limit. */
    wf_host frugal = *host;
    frugal.memory_bytes /= 4;
    frugal.on_message = NULL;
    WF_TRY(wf_store_append(&matrix->columns, &frugal, rows.columns, n * sizeof *rows.columns, err));
    return wf_store_append(&matrix->values, &frugal, rows.values, n * sizeof *rows.values, err);
}

void wf_stored_free(wf_stored *matrix)
{
    wf_buffer_free(&matrix->starts);
    wf_store_free(&matrix->columns);
    wf_store_free(&matrix->values);
    matrix->n_rows = 0;
}

wf_sparse wf_stored_view(const wf_stored *matrix)
{
    return (wf_sparse){wf_stored_starts(matrix), wf_store_view(&matrix->columns),
                       wf_store_view(&matrix->values), matrix->n_rows};
}

wf_sparse wf_chunk_at(const void *block, size_t capacity, uint32_t n_rows)
{
    const uint64_t *starts = block;
    const uint32_t *columns = (const uint32_t *)(starts + capacity + 1);
    return (wf_sparse){starts, columns, (const float *)(columns + capacity), n_rows};
}

static size_t longest_row(const uint64_t *starts, uint32_t n_rows)
{
    size_t longest = 1;
    for (uint32_t row = 0; row < n_rows; row++)
        longest = WF_MAX(longest, starts[row + 1] - starts[row]);
    return longest;
}

size_t wf_stored_longest(const wf_stored *matrix)
{
    return longest_row(wf_stored_starts(matrix), matrix->n_rows);
}

/* Gives a block as many of the rows as fit, with their starts but not yet their entries. */
static wf_sparse open_chunk(const uint64_t *starts, uint32_t n_rows, void *block, size_t capacity)
{
    uint64_t *own = block;
    uint32_t n = 0;
    for (own[0] = 0; n < WF_MIN(n_rows, capacity) && starts[n + 1] - starts[0] <= capacity; n++)
        own[n + 1] = starts[n + 1] - starts[0];
    return wf_chunk_at(block, capacity, n);
}

wf_status wf_stored_read(const wf_stored *matrix, uint32_t first, void *block, size_t capacity,
                         wf_sparse *rows, wf_error *err)
{
    const uint64_t *starts = wf_stored_starts(matrix) + first;
    *rows = open_chunk(starts, matrix->n_rows - first, block, capacity);
    const size_t offset = starts[0] * sizeof(float),
                 n_bytes = rows->starts[rows->n_rows] * sizeof(float);
    WF_TRY(wf_store_read(&matrix->columns, offset, (void *)rows->columns, n_bytes, err));
    return wf_store_read(&matrix->values, offset, (void *)rows->values, n_bytes, err);
}

typedef struct transposer {
    const wf_host *host;
    const wf_stored *matrix;
    void *read_block; /* NULL if the matrix is in memory. */
    size_t read_capacity;

    uint64_t *starts; /* Of the new rows; for those of the slab, where the next entry goes. */
    wf_sparse slab;
    uint32_t first_column; /* Of the slab. */
    uint64_t first_entry;
} transposer;

typedef void rows_fn(transposer *t, wf_sparse rows, uint32_t first_row);

static wf_status visit_rows(transposer *t, rows_fn *visit, wf_error *err)
{
    wf_sparse rows = wf_stored_view(t->matrix);
    for (uint32_t first = 0; first < t->matrix->n_rows; first += rows.n_rows) {
        if (t->read_block)
            WF_TRY(wf_stored_read(t->matrix, first, t->read_block, t->read_capacity, &rows, err));
        visit(t, rows, first);
    }
    return WF_OK;
}

static void count_columns(transposer *t, wf_sparse rows, uint32_t first_row)
{
    for (uint64_t at = 0; at < rows.starts[rows.n_rows]; at++)
        t->starts[rows.columns[at] + 1]++;
}

/* The first of the slab's rows that starts at or after a share of its entries. */
static uint32_t cut_slab(wf_sparse slab, int part, int n_parts)
{
    uint32_t row = 0;
    while (row < slab.n_rows &&
           slab.starts[row] * (uint64_t)n_parts < slab.starts[slab.n_rows] * (uint64_t)part)
        row++;
    return row;
}

/* Where a row reaches a column, by bisection. */
static uint64_t first_from(wf_sparse rows, uint32_t row, uint32_t column)
{
    uint64_t at = rows.starts[row];
    for (uint64_t n = rows.starts[row + 1] - at; n > 0; n /= 2)
        at += (n - n / 2) * (rows.columns[at + n / 2] < column);
    return at;
}

/* Moves the entries whose columns are from low up to high. */
static void fill_columns(const transposer *t, wf_sparse rows, uint32_t first_row, uint32_t low,
                         uint32_t high)
{
    uint32_t *columns = (uint32_t *)t->slab.columns;
    float *values = (float *)t->slab.values;
    uint64_t *places = t->starts;
    const uint64_t first_entry = t->first_entry;
    for (uint32_t row = 0; row < rows.n_rows; row++) {
        /* Each step of a bisection would otherwise wait for memory. */
        const uint32_t soon = WF_MIN(row + AHEAD_ROWS, rows.n_rows - 1);
        for (uint64_t at = rows.starts[soon]; at < rows.starts[soon + 1]; at += LINE_ENTRIES)
            __builtin_prefetch(rows.columns + at);

        const uint64_t first = first_from(rows, row, low), end = first_from(rows, row, high);
        for (uint64_t at = first; at < end; at++) {
            const uint64_t place = places[rows.columns[at]] - first_entry;
            __builtin_prefetch(columns + place, 1);
            __builtin_prefetch(values + place, 1);
        }
        for (uint64_t at = first; at < end; at++) {
            const uint64_t place = places[rows.columns[at]]++ - first_entry;
            columns[place] = first_row + row;
            values[place] = rows.values[at];
        }
    }
}

/* A thread owns a range of columns. */
static void fill_slab(transposer *t, wf_sparse rows, uint32_t first_row)
{
    const int n_parts = t->host->n_threads;
#pragma omp parallel for num_threads(n_parts)
    for (int part = 0; part < n_parts; part++)
        fill_columns(t, rows, first_row, t->first_column + cut_slab(t->slab, part, n_parts),
                     t->first_column + cut_slab(t->slab, part + 1, n_parts));
}

/* The matrix is read once for each slab of the new rows. */
static wf_status fill_by_slabs(transposer *t, uint32_t n_columns, wf_stored *out, wf_error *err)
{
    const size_t wanted =
        WF_MIN(t->starts[n_columns], t->host->memory_bytes / 4 / wf_chunk_bytes(1));
    const size_t capacity = WF_MAX(wanted, longest_row(t->starts, n_columns));
    void *block = wf_pages_alloc(wf_chunk_bytes(capacity));
    wf_status st = block ? WF_OK : wf_fail_memory(err);
    for (; st == WF_OK && t->first_column < n_columns; t->first_column += t->slab.n_rows) {
        t->slab =
            open_chunk(t->starts + t->first_column, n_columns - t->first_column, block, capacity);
        t->first_entry = t->starts[t->first_column];
        st = visit_rows(t, fill_slab, err);
        if (st == WF_OK) st = wf_stored_append(out, t->host, t->slab, err);
    }
    free(block);
    return st;
}

static wf_status transpose(transposer *t, uint32_t n_columns, wf_stored *out, wf_error *err)
{
    WF_TRY(visit_rows(t, count_columns, err));
    for (uint32_t column = 0; column < n_columns; column++)
        t->starts[column + 1] += t->starts[column];
    return fill_by_slabs(t, n_columns, out, err);
}

wf_status wf_stored_transpose(const wf_stored *matrix, uint32_t n_columns, const wf_host *host,
                              wf_stored *out, wf_error *err)
{
    const bool has_spilled = !wf_stored_view(matrix).values;
    transposer t = {.host = host,
                    .matrix = matrix,
                    .read_capacity = WF_MAX(host->memory_bytes / 8 / wf_chunk_bytes(1),
                                            wf_stored_longest(matrix)),
                    .starts = calloc((size_t)n_columns + 1, sizeof *t.starts)};
    if (has_spilled) t.read_block = malloc(wf_chunk_bytes(t.read_capacity));
    const wf_status st = t.starts && (t.read_block || !has_spilled)
                             ? transpose(&t, n_columns, out, err)
                             : wf_fail_memory(err);
    free(t.read_block);
    free(t.starts);
    return st;
}
