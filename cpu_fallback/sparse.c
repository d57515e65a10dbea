/* Mirrors cuda/sparse.cu. A thread owns some rows, and sums a tile of each in registers.
 * A dense matrix that outgrows the cache is taken in bands, each of which all the rows visit,
 * or if the bands would be too many, the rows are reordered. Neither changes a bit. */
#include "sparse.h"

#include "core/size.h"
#include "core/sort.h"
#include "cpu.h"
#include "transpose.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TILE_VECS = 14, AHEAD = 16, ROWS_PER_TASK = 32 };

/* Bands pay if a row has so many entries in each, and each of their rows is used so often. */
enum { MIN_PER_VISIT = 4, MIN_USES = 16, VISITS_PER_TASK = 256, VISITS_AHEAD = 4 };

/* Some entries of a row, and the tile of the dense matrix that they multiply. */
typedef struct run {
    const uint32_t *columns;
    const float *values;
    size_t n;
    size_t n_readable; /* Columns, the next rows' included. */
    const float *tile;
    size_t stride;
    wf_vec *sums;
    bool is_resumed; /* The sums are those of its earlier entries, and not of earlier runs. */
} run;

WF_INLINE void add_run(run r, size_t n_vecs, bool has_values)
{
    wf_vec sums[MAX_TILE_VECS] = {0};
    WF_UNROLL
    for (size_t i = 0; i < n_vecs; i++)
        if (r.is_resumed) sums[i] = r.sums[i];
    for (size_t at = 0; at < r.n; at++) {
        if (at + AHEAD < r.n_readable)
            wf_prefetch_to_read(r.tile + r.columns[at + AHEAD] * r.stride, n_vecs * WF_LANES);
        const wf_vec *row = (const wf_vec *)(r.tile + r.columns[at] * r.stride);
        WF_UNROLL
        for (size_t i = 0; i < n_vecs; i++)
            sums[i] += (has_values ? r.values[at] : 1) * row[i];
    }
    WF_UNROLL
    for (size_t i = 0; i < n_vecs; i++) {
        if (!r.is_resumed) sums[i] += r.sums[i];
        r.sums[i] = sums[i];
    }
}

/* Each width gets a loop of its own, so that its sums stay in registers. */
WF_INLINE void add_run_of_width(run r, size_t n_vecs)
{
#define WIDTH(n)                                                                                   \
    if (n_vecs == (n)) r.values ? add_run(r, n, true) : add_run(r, n, false)
    WIDTH(1);
    WIDTH(2);
    WIDTH(4);
    WIDTH(6);
    WIDTH(7);
    WIDTH(8);
    WIDTH(9);
    WIDTH(12);
    WIDTH(MAX_TILE_VECS);
}

/* The widest of those loops that fits, or half of what two would have to share. */
static size_t tile_width(size_t n_vecs)
{
    static const uint8_t widths[MAX_TILE_VECS + 1] = {0, 1, 2, 2, 4,  4,  6, 7,
                                                      8, 9, 9, 9, 12, 12, 14};
    return widths[n_vecs <= MAX_TILE_VECS ? n_vecs : WF_MIN((n_vecs + 1) / 2, MAX_TILE_VECS)];
}

/* r is for the first of n_floats. */
static void add_tiles(run r, size_t n_floats)
{
    for (size_t left = n_floats / WF_LANES, n_vecs; left > 0; left -= n_vecs) {
        n_vecs = tile_width(left);
        add_run_of_width(r, n_vecs);
        r.tile += n_vecs * WF_LANES;
        r.sums += n_vecs;
    }
}

/* As many of the entries from first up to end as a run takes. */
WF_INLINE run run_from(const wf_sparse *a, uint64_t first, uint64_t end, wf_matrix b,
                       float *product)
{
    return (run){.columns = a->columns + first,
                 .values = a->values ? a->values + first : NULL,
                 .n = WF_MIN(end - first, WF_SPARSE_RUN),
                 .n_readable = a->starts[a->n_rows] - first,
                 .tile = b.values,
                 .stride = b.stride,
                 .sums = (wf_vec *)product};
}

void wf_cpu_multiply_tile(const wf_sparse *a, uint32_t row, wf_matrix b, size_t left, size_t right,
                          float *product)
{
    memset(product, 0, (right - left) * sizeof *product);
    b.values += left;
    const uint64_t end = a->starts[row + 1];
    for (uint64_t first = a->starts[row]; first < end; first += WF_SPARSE_RUN)
        add_tiles(run_from(a, first, end, b, product), right - left);
}

/* Adds a row's entries from first on, until the band ends, and returns where that is. So that no
 * bit changes, a row of several runs is cut only between them. */
static uint64_t visit_band(const wf_sparse *a, uint32_t row, uint64_t first, size_t band_end,
                           wf_matrix b, float *product)
{
    const uint64_t end = a->starts[row + 1];
    while (first < end && a->columns[first] < band_end) {
        run r = run_from(a, first, end, b, product);
        if (end - a->starts[row] <= WF_SPARSE_RUN) {
            r.is_resumed = true;
            r.n_readable = 0;
            for (r.n = 1; first + r.n < end && r.columns[r.n] < band_end;)
                r.n++;
        }
        add_tiles(r, b.stride);
        first += r.n;
    }
    return first;
}

static void multiply_in_bands(const wf_device *device, wf_sparse a, wf_matrix b, size_t n_in_band,
                              uint64_t *places, wf_matrix product)
{
    memcpy(places, a.starts, a.n_rows * sizeof *places);
#pragma omp parallel num_threads(device->n_threads)
    for (size_t band = 0; band < b.n_rows; band += n_in_band) {
#pragma omp for schedule(dynamic, VISITS_PER_TASK)
        for (uint32_t row = 0; row < a.n_rows; row++) {
            const uint32_t task_last = WF_MIN(row | (VISITS_PER_TASK - 1), a.n_rows - 1);
            const uint32_t soon = WF_MIN(row + VISITS_AHEAD, task_last);
            wf_prefetch_to_read((const float *)a.columns + places[soon], 32);
            if (a.values) wf_prefetch_to_read(a.values + places[soon], 32);
            if (band == 0) memset(wf_row(product, row), 0, product.stride * sizeof(float));
            places[row] =
                visit_band(&a, row, places[row], band + n_in_band, b, wf_row(product, row));
        }
    }
}

/* The least hash of its columns. The more columns two rows share, the likelier it is the same. */
static uint32_t signature_of(const wf_sparse *a, uint32_t row)
{
    uint32_t least = UINT32_MAX;
    for (uint64_t at = a->starts[row]; at < a->starts[row + 1]; at++)
        least = WF_MIN(least, (a->columns[at] + 1) * 0x9E3779B9u);
    return least;
}

/* Rows that are alike come together, and find some of what they need in the cache. */
static void multiply_by_likeness(const wf_device *device, wf_sparse a, wf_matrix b, uint64_t *order,
                                 wf_matrix product)
{
#pragma omp parallel for schedule(dynamic, VISITS_PER_TASK) num_threads(device->n_threads)
    for (uint32_t row = 0; row < a.n_rows; row++)
        order[row] = wf_pair(signature_of(&a, row), row);
    wf_sort_keys(order, order + a.n_rows, a.n_rows, 4);
#pragma omp parallel for schedule(dynamic, VISITS_PER_TASK) num_threads(device->n_threads)
    for (uint32_t i = 0; i < a.n_rows; i++) {
        const uint32_t row = wf_low(order[i]), next = wf_low(order[WF_MIN(i + 1, a.n_rows - 1)]);
        __builtin_prefetch(a.starts + wf_low(order[WF_MIN(i + 2, a.n_rows - 1)]));
        wf_prefetch_to_read((const float *)a.columns + a.starts[next], 64);
        if (a.values) wf_prefetch_to_read(a.values + a.starts[next], 64);
        wf_prefetch_to_write(wf_row(product, next), product.stride);
        const wf_sparse own = {a.starts + row, a.columns, a.values, 1};
        wf_cpu_multiply_row(&own, 0, b, wf_row(product, row));
    }
}

static void multiply(wf_device *device, wf_stream stream, wf_sparse a, wf_matrix b,
                     wf_matrix product)
{
    const size_t n_entries = a.starts[a.n_rows] - a.starts[0];
    const size_t n_in_band = device->cache_bytes / (b.stride * sizeof(float)) + 1;
    const size_t n_bands = wf_div_up(b.n_rows, n_in_band);
    const bool misses_cache = a.is_sorted && n_bands > 2 && n_entries / MIN_USES >= b.n_rows;
    uint64_t *scratch = misses_cache ? malloc(2 * sizeof *scratch * a.n_rows) : NULL;
    if (!scratch) {
#pragma omp parallel for schedule(dynamic, ROWS_PER_TASK) num_threads(device->n_threads)
        for (uint32_t row = 0; row < a.n_rows; row++)
            wf_cpu_multiply_row(&a, row, b, wf_row(product, row));
    } else if (n_entries / MIN_PER_VISIT >= a.n_rows * n_bands) {
        multiply_in_bands(device, a, b, n_in_band, scratch, product);
    } else {
        multiply_by_likeness(device, a, b, scratch, product);
    }
    free(scratch);
}

const wf_sparse_kernels WF_ISA(wf_cpu_sparse) = {multiply, wf_cpu_transpose_bytes, wf_cpu_transpose,
                                                 wf_cpu_take_changes, wf_cpu_merge_changes};
