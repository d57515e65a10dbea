/* The sparse product, against sums in double precision. */
#include "check.h"

#include "backend/sparse.h"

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

static void hubs_match_the_reference(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    check_product(device_of(ctx), hub_starts, WF_COUNT(hub_starts), 129, true);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_EVERY_DEVICE(products_match_the_reference),
                                       ON_EVERY_DEVICE(hubs_match_the_reference)};
    return RUN_TESTS(tests);
}
