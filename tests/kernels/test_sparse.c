/* The sparse product, against sums in double precision. */
#include "check.h"

#include "backend/sparse.h"

#include <math.h>
#include <stdlib.h>

enum { N_COLUMNS = 50 };

/* These straddle a warp's entries and a run. The first row is left out of the product. */
static const uint64_t starts[] = {0, 3, 3, 4, 35, 67, 100, 100 + WF_SPARSE_RUN + 9};
#define N_ROWS (WF_COUNT(starts) - 2)
#define N_ENTRIES (100 + WF_SPARSE_RUN + 9)

static void check_product(wf_device *device, uint32_t dim, bool has_values)
{
    uint64_t random = dim;
    uint32_t columns[N_ENTRIES];
    float values[N_ENTRIES];
    for (size_t i = 0; i < N_ENTRIES; i++) {
        columns[i] = (uint32_t)(next_uniform(&random) * N_COLUMNS);
        values[i] = has_values ? (float)next_uniform(&random) - 0.5f : 1;
    }
    wf_arena arena = {.device = device};
    const wf_sparse a = {
        wf_arena_view(&arena, WF_FOR_INPUT, starts + 1, sizeof starts - sizeof *starts),
        wf_arena_view(&arena, WF_FOR_INPUT, columns, sizeof columns),
        has_values ? wf_arena_view(&arena, WF_FOR_INPUT, values, sizeof values) : NULL, N_ROWS};
    const wf_matrix b = wf_arena_take_matrix(&arena, N_COLUMNS, dim);
    wf_matrix product = wf_arena_take_matrix(&arena, N_ROWS, dim);
    device->matrix->init(device, WF_STREAM_0, b, 1, 1);
    device->sparse->multiply(device, WF_STREAM_0, a, b, product);
    product.values = fetch(device, product.values, N_ROWS * product.stride * sizeof(float));

    for (uint32_t row = 0; row < N_ROWS; row++) {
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
}

static void products_match_the_reference(void **state)
{
    static const uint32_t dims[] = {1, 40, 64, 90, 110, 129, 210};
    wf_context *ctx = context_for(state, NULL);
    for (size_t i = 0; i < 2 * WF_COUNT(dims); i++)
        check_product(device_of(ctx), dims[i / 2], i % 2);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_EVERY_DEVICE(products_match_the_reference)};
    return RUN_TESTS(tests);
}
