/* Every design on every backend, against the reference. */
#include "check.h"
#include "reference_regress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct shape {
    uint32_t n_rows, n_columns, degree, workers, samples, epochs;
} shape;

static void check_design(wf_context *ctx, wf_regress_design design, shape s)
{
    const size_t n = s.n_rows, n_terms = 1 + s.n_columns * s.degree;
    double *x = calloc(n * (s.n_columns + 3), sizeof *x), *y = x + n * s.n_columns;
    double *expected = y + n, *got = expected + n;
    uint64_t seed = n;
    for (size_t i = 0; i < n * s.n_columns; i++) {
        x[i] = 3 * next_uniform(&seed) - 1;
        y[i / s.n_columns] += (sin(2 * x[i]) + next_uniform(&seed)) / sqrt(s.n_columns);
    }
    /* The rates are low enough to stop short of the optimum, where any method would agree. */
    const bool is_alone = design != WF_REGRESS_BATCH && design != WF_REGRESS_BLOCK;
    const wf_regress_options opts = {
        sizeof opts, design,   s.degree,     s.workers,
        s.samples,   s.epochs, 0x500000007u, is_alone ? 0.2 / (double)n_terms : 0.1};
    reference_regress((reference_rows){x, y, s.n_rows, s.n_columns}, &opts, expected);

    wf_points *points;
    wf_regressor *model;
    wf_report *report;
    CHECK_OK(wf_points_create(x, y, n, s.n_columns, &points, &err));
    CHECK_OK(wf_regress_train(ctx, points, &opts, &model, &report, &err));
    CHECK_OK(wf_regressor_predict(model, x, n, s.n_columns, got, &err));

    /* The values are near 1, and all designs but batch round their points to floats. */
    char what[80];
    snprintf(what, sizeof what, "design %d, %zu terms, %u workers", design, n_terms, s.workers);
    double mse = 0;
    for (size_t i = 0; i < n; i++) {
        check_close(what, i, got[i], expected[i], design == WF_REGRESS_BATCH ? 1e-11 : 1e-6);
        mse += (got[i] - y[i]) * (got[i] - y[i]) / (double)n;
    }
    size_t n_epochs;
    const double *losses = wf_report_losses(report, &n_epochs);
    assert_int_equal(n_epochs, s.epochs);
    check_close(what, n, losses[n_epochs - 1], mse, 1e-11);
    wf_report_free(report);
    wf_regressor_free(model);
    wf_points_free(points);
    free(x);
}

static void check_designs(void **state, const shape *shapes, size_t n_shapes)
{
    wf_context *ctx = context_for(state, NULL);
    for (size_t i = 0; i < n_shapes; i++)
        for (wf_regress_design design = 0; design <= WF_REGRESS_PARTITION; design++)
            check_design(ctx, design, shapes[i]);
    wf_context_free(ctx);
}

/* A worker is one thread, then 4 lanes. The first runs long enough for its rate to fall. */
static void narrow_models_agree(void **state)
{
    const shape shapes[] = {{131, 1, 3, 3, 2, 2}, {40, 1, 1, 1, 1, 4}, {67, 4, 2, 5, 3, 2}};
    check_designs(state, shapes, WF_COUNT(shapes));
}

static void more_workers_than_a_block_holds_agree(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    for (wf_regress_design design = 0; design <= WF_REGRESS_PARTITION; design++)
        check_design(ctx, design,
                     (shape){design == WF_REGRESS_PARTITION ? 300 : 9, 1, 3, 130, 1, 1});
    wf_context_free(ctx);
}

/* A worker is a warp, whose lanes hold several quads. */
static void wide_models_agree(void **state)
{
    check_designs(state, &(shape){200, 130, 1, 2, 9, 1}, 1);
}

/* Several tiles, chunks and groups of rows, and blocks whose rate falls. */
static void long_runs_agree(void **state)
{
    check_designs(state, &(shape){40001, 1, 3, 3, 301, 2}, 1);
    check_designs(state, &(shape){3001, 2, 2, 2, 1, 3}, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_DEVICE(narrow_models_agree),
        ON_EVERY_DEVICE(more_workers_than_a_block_holds_agree),
        ON_EVERY_DEVICE(wide_models_agree),
        ON_EVERY_CPU(long_runs_agree),
    };
    return RUN_TESTS(tests);
}
