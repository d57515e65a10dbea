/* Taking and merging changes, against the overlap rule in double precision. */
#include "check.h"

#include "backend/sparse.h"

#include <math.h>
#include <stdlib.h>

enum { N_WRITERS = 40, N_ENTRIES = 1200, STILL = 7 };

/* No writer; one that did not move; one; the same one twice; two; a warp's and more; over a run. */
static const uint64_t starts[] = {0, 0, 1, 2, 4, 6, 50, N_ENTRIES};
static const uint32_t first_writers[] = {STILL, 1, 2, 2, 3, 4};

static double change_of(wf_matrix m, uint32_t writer, uint32_t i)
{
    return writer == STILL ? 0
                           : (double)wf_initial_value(m, writer, i, 1, 1) -
                                 wf_initial_value(m, writer, i, 2, 1);
}

/* Returns the scale. */
static double check_row(wf_matrix merged, uint32_t row, const uint32_t *writers)
{
    double *sum = calloc(merged.stride, sizeof *sum), sum_of_squares = 0, square_of_sum = 0;
    for (uint32_t i = 0; i < merged.stride; i++) {
        for (uint64_t at = starts[row]; at < starts[row + 1]; at++) {
            sum[i] += change_of(merged, writers[at], i);
            sum_of_squares += pow(change_of(merged, writers[at], i), 2);
        }
        square_of_sum += sum[i] * sum[i];
    }
    const double scale = square_of_sum > 0 ? fmin(1, sum_of_squares / square_of_sum) : 1;
    for (uint32_t i = 0; i < merged.stride; i++)
        check_close("a merged row", i, wf_row(merged, row)[i],
                    wf_initial_value(merged, row, i, 3, 1) + scale * sum[i],
                    i < merged.dim ? 1e-4 : 0);
    free(sum);
    return scale;
}

static void check_merge(wf_device *device, uint32_t dim)
{
    uint32_t writers[N_ENTRIES];
    uint64_t random = dim;
    for (size_t i = 0; i < N_ENTRIES; i++)
        writers[i] = i < WF_COUNT(first_writers) ? first_writers[i]
                                                 : (uint32_t)(next_uniform(&random) * N_WRITERS);
    wf_arena arena = {.device = device};
    const wf_sparse a = {wf_arena_view(&arena, WF_FOR_INPUT, starts, sizeof starts),
                         wf_arena_view(&arena, WF_FOR_INPUT, writers, sizeof writers), NULL,
                         WF_COUNT(starts) - 1};
    const wf_matrix now = wf_arena_take_matrix(&arena, N_WRITERS, dim);
    const wf_matrix before = wf_arena_take_matrix(&arena, N_WRITERS, dim);
    wf_matrix rows = wf_arena_take_matrix(&arena, a.n_rows, dim);
    float *squares = wf_arena_take(&arena, WF_FOR_WORKSPACE, N_WRITERS, sizeof *squares);
    device->matrix->init(device, WF_STREAM_0, now, 1, 1);
    device->matrix->init(device, WF_STREAM_0, before, 2, 1);
    device->matrix->init(device, WF_STREAM_0, rows, 3, 1);
    wf_clear_matrix(device, WF_STREAM_0, wf_rows_of(now, STILL, 1));
    wf_clear_matrix(device, WF_STREAM_0, wf_rows_of(before, STILL, 1));

    device->sparse->take_changes(device, WF_STREAM_0, now, before, squares);
    device->sparse->merge_changes(device, WF_STREAM_0, a, before, squares, rows);
    rows.values = fetch(device, rows.values, sizeof(float) * rows.n_rows * rows.stride);
    for (uint32_t row = 0; row < rows.n_rows; row++) {
        const double scale = check_row(rows, row, writers);
        if (row == 3) check_close("the scale of two equal changes", 0, scale, 0.5, 1e-12);
    }
    free(rows.values);
    wf_arena_free(&arena);
}

static void merged_rows_match_the_reference(void **state)
{
    static const uint32_t dims[] = {1, 100, 128, 300};
    wf_context *ctx = context_for(state, NULL);
    for (size_t i = 0; i < WF_COUNT(dims); i++)
        check_merge(device_of(ctx), dims[i]);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_EVERY_DEVICE(merged_rows_match_the_reference)};
    return RUN_TESTS(tests);
}
