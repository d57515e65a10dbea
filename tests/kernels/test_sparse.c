/* The sparse product, against sums in double precision, and the transpose, against a dense one. */
#include "check.h"

#include "backend/sparse.h"
#include "core/random.h"

#include <math.h>
#include <stdlib.h>

enum { N_COLUMNS = 50 };

/* These straddle a warp's entries and a run. The first row is left out of the product. */
static const uint64_t usual_starts[] = {0, 3, 3, 4, 35, 67, 100, 100 + WF_SPARSE_RUN + 9};

/* A GPU gives a row of over 8 runs to a block, which takes 16 at a time. */
static const uint64_t hub_starts[] = {0,
                                      3,
                                      3 + 8 * WF_SPARSE_RUN,
                                      4 + 16 * WF_SPARSE_RUN,
                                      9 + 16 * WF_SPARSE_RUN,
                                      40 + 33 * WF_SPARSE_RUN};

static void check_product(wf_device *device, const uint64_t *starts, uint32_t n_starts,
                          uint32_t dim, bool has_values)
{
    const uint32_t n_rows = n_starts - 2;
    const size_t n_entries = starts[n_starts - 1];
    uint64_t random = dim;
    uint32_t *columns = malloc(n_entries * sizeof *columns);
    float *values = malloc(n_entries * sizeof *values);
    for (size_t i = 0; i < n_entries; i++) {
        columns[i] = (uint32_t)(next_uniform(&random) * N_COLUMNS);
        values[i] = has_values ? (float)next_uniform(&random) - 0.5f : 1;
    }
    wf_arena arena = {.device = device};
    const wf_sparse a = {
        wf_arena_view(&arena, WF_FOR_INPUT, starts + 1, (n_rows + 1) * sizeof *starts),
        wf_arena_view(&arena, WF_FOR_INPUT, columns, n_entries * sizeof *columns),
        has_values ? wf_arena_view(&arena, WF_FOR_INPUT, values, n_entries * sizeof *values) : NULL,
        n_rows};
    const wf_matrix b = wf_arena_take_matrix(&arena, N_COLUMNS, dim);
    wf_matrix product = wf_arena_take_matrix(&arena, n_rows, dim);
    device->matrix->init(device, WF_STREAM_0, b, 1, 1);
    device->sparse->multiply(device, WF_STREAM_0, a, b, product);
    product.values = fetch(device, product.values, sizeof(float) * n_rows * product.stride);

    for (uint32_t row = 0; row < n_rows; row++) {
        const uint64_t first = starts[row + 1], end = starts[row + 2];
        for (uint32_t i = 0; i < product.stride; i++) {
            double sum = 0, rounding = 0; /* Of each product, and of each partial sum. */
            for (uint64_t at = first; at < end; at++) {
                sum += (double)values[at] * wf_initial_value(b, columns[at], i, 1, 1);
                rounding += 0x1p-24 * (1 + fabs(sum));
            }
            check_close("a product", i, wf_row(product, row)[i], sum, rounding);
        }
    }
    free(product.values);
    wf_arena_free(&arena);
    free(columns);
    free(values);
}

static void products_match_the_reference(void **state)
{
    static const uint32_t dims[] = {1, 40, 64, 90, 110, 129, 210};
    wf_context *ctx = context_for(state, NULL);
    for (size_t i = 0; i < 2 * WF_COUNT(dims); i++)
        check_product(device_of(ctx), usual_starts, WF_COUNT(usual_starts), dims[i / 2], i % 2);
    wf_context_free(ctx);
}

/* Rows are empty, short, and of several runs, and a band has 9 of the 3,000 columns. Without any
 * cache, they are reordered instead. */
static void the_cache_changes_no_bit(void **state)
{
    enum { N_ROWS = 600, N_WIDE = 3000, DIM = 129 };
    wf_context *ctx = context_for(state, NULL);
    wf_arena arena = {.device = device_of(ctx)};
    uint64_t starts[N_ROWS + 1] = {0}, random = 1;
    uint32_t *columns = calloc(N_ROWS, N_WIDE * sizeof *columns);
    float *values = calloc(N_ROWS, N_WIDE * sizeof *values);
    for (uint32_t row = 0; row < N_ROWS; row++) {
        uint64_t at = starts[row];
        for (uint32_t column = 0; column < N_WIDE; column++) {
            columns[at] = column;
            values[at] = (float)next_uniform(&random);
            at += next_uniform(&random) < row % 5 / 4.0;
        }
        starts[row + 1] = at;
    }
    const wf_matrix b = wf_arena_take_matrix(&arena, N_WIDE, DIM);
    arena.device->matrix->init(arena.device, WF_STREAM_0, b, 1, 1);
    const size_t row_bytes = b.stride * sizeof(float), n_cached[] = {N_WIDE, 8, 0};
    wf_matrix products[WF_COUNT(n_cached)];
    for (size_t i = 0; i < WF_COUNT(n_cached); i++) {
        arena.device->cache_bytes = n_cached[i] * row_bytes;
        products[i] = wf_arena_take_matrix(&arena, N_ROWS - 1, DIM);
        arena.device->matrix->init(arena.device, WF_STREAM_0, products[i], 2, 1);
        const wf_sparse a = {starts + 1, columns, values, N_ROWS - 1, .is_sorted = true};
        arena.device->sparse->multiply(arena.device, WF_STREAM_0, a, b, products[i]);
        assert_memory_equal(products[i].values, products[0].values, (N_ROWS - 1) * row_bytes);
    }
    free(columns);
    free(values);
    wf_arena_free(&arena);
    wf_context_free(ctx);
}

static void hubs_match_the_reference(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    check_product(device_of(ctx), hub_starts, WF_COUNT(hub_starts), 129, true);
    wf_context_free(ctx);
}

/* A cell's value is its own number, so that the transpose can be checked in place. */
static bool has_cell(uint32_t row, uint32_t column, uint32_t one_in)
{
    return row % 7 != 3 && column % 5 != 4 && wf_wang_hash(row * 1000 + column) % one_in == 0;
}

static void check_transpose(wf_device *device, uint32_t n_rows, uint32_t n_columns, uint32_t one_in)
{
    const size_t room = (size_t)n_rows * n_columns;
    uint64_t *starts = calloc(n_rows + 1, sizeof *starts), n = 0;
    uint32_t *columns = calloc(room, sizeof *columns);
    float *values = calloc(room, sizeof *values);
    for (uint32_t row = 0; row < n_rows; starts[++row] = n) {
        for (uint32_t column = 0; column < n_columns; column++) {
            if (!has_cell(row, column, one_in)) continue;
            columns[n] = column;
            values[n++] = -(float)(row * n_columns + column);
        }
    }
    wf_arena arena = {.device = device};
    const wf_sparse a = {wf_arena_view(&arena, WF_FOR_INPUT, starts, (n_rows + 1) * sizeof *starts),
                         wf_arena_view(&arena, WF_FOR_INPUT, columns, n * sizeof *columns),
                         wf_arena_view(&arena, WF_FOR_INPUT, values, n * sizeof *values), n_rows};
    wf_sparse_room out = {wf_arena_take(&arena, WF_FOR_INPUT, n_columns + 1, sizeof *starts),
                          wf_arena_take(&arena, WF_FOR_INPUT, n, sizeof *columns),
                          wf_arena_take(&arena, WF_FOR_INPUT, n, sizeof *values), n_columns};
    const size_t scratch_bytes = device->sparse->transpose_bytes(device, n, n_columns);
    device->sparse->transpose(device, WF_STREAM_0, a, n, out,
                              wf_arena_take(&arena, WF_FOR_WORKSPACE, scratch_bytes, 1));
    out = (wf_sparse_room){fetch(device, out.starts, (n_columns + 1) * sizeof *starts),
                           fetch(device, out.columns, n * sizeof *columns),
                           fetch(device, out.values, n * sizeof *values)};

    uint64_t at = 0;
    for (uint32_t column = 0; column < n_columns; column++) {
        assert_int_equal(out.starts[column], at);
        for (uint32_t row = 0; row < n_rows; row++) {
            if (!has_cell(row, column, one_in)) continue;
            assert_int_equal(out.columns[at], row);
            check_close("a value", at, out.values[at], -(double)(row * n_columns + column), 0);
            at++;
        }
    }
    assert_int_equal(out.starts[n_columns], n);
    wf_arena_free(&arena);
    void *arrays[] = {starts, columns, values, out.starts, out.columns, out.values};
    for (size_t i = 0; i < WF_COUNT(arrays); i++)
        free(arrays[i]);
}

static void transposes_match_the_reference(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    check_transpose(device_of(ctx), 1, 1, 1);
    check_transpose(device_of(ctx), 70, 100, 2);
    check_transpose(device_of(ctx), 5, 900, 40); /* It has more columns than entries. */
    check_transpose(device_of(ctx), 300, 2, 1);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_EVERY_DEVICE(products_match_the_reference),
                                       ON_EVERY_CPU(the_cache_changes_no_bit),
                                       ON_EVERY_DEVICE(hubs_match_the_reference),
                                       ON_BOTH_BACKENDS(transposes_match_the_reference)};
    return RUN_TESTS(tests);
}
