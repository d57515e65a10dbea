/* Regression through the public API, from arrays. */
#include "check.h"

#include <math.h>

static void a_worked_example_has_both_kinds_of_coefficient(void **state)
{
    const double x[] = {1, 2, 3}, y[] = {1, 2, 6}, unseen[] = {10, NAN};
    wf_context *ctx = context_for(state, NULL);
    wf_points *points;
    wf_regressor *model;
    size_t n;
    CHECK_OK(wf_points_create(x, y, 3, 1, &points, &err));
    CHECK_OK(wf_regress_train(ctx, points, NULL, &model, NULL, &err));

    /* The orthonormal term is (-1, 0, 1) / sqrt(2). */
    const double expected[2][2] = {{-2, 2.5}, {3, 5 / sqrt(2)}};
    for (size_t i = 0; i < 4; i++) {
        const wf_figure *coefficients = wf_regressor_coefficients(model, i / 2, &n);
        assert_int_equal(n, 2);
        assert_string_equal(coefficients[i % 2].name, i % 2 ? "x1" : "intercept");
        check_close("coefficient", i, coefficients[i % 2].value, expected[i / 2][i % 2], 1e-13);
    }
    double predicted[2];
    CHECK_OK(wf_regressor_predict(model, unseen, 2, 1, predicted, &err));
    check_close("prediction", 0, predicted[0], 23, 1e-12);
    assert_true(isnan(predicted[1]));
    CHECK_FAILS(wf_regressor_predict(model, unseen, 1, 2, predicted, &err), WF_ERR_ARGUMENT,
                "x has 2 columns, but the model was fitted to 1");
    wf_regressor_free(model);
    wf_points_free(points);
    wf_context_free(ctx);
}

static void bad_arrays_are_refused(void **state)
{
    const double good[] = {1, 2}, bad[] = {1, INFINITY};
    wf_points *points;
    CHECK_FAILS(wf_points_create(bad, good, 2, 1, &points, &err), WF_ERR_FORMAT, "row 1 of x");
    CHECK_FAILS(wf_points_create(good, bad, 2, 1, &points, &err), WF_ERR_FORMAT, "row 1 of y");
    CHECK_FAILS(wf_points_create(good, good, 0, 1, &points, &err), WF_ERR_ARGUMENT, "rows is 0");
    CHECK_FAILS(wf_points_create(good, good, 1, 2000, &points, &err), WF_ERR_ARGUMENT, "to 1023");
    assert_null(points);
}

static bool stop_in_second_epoch(void *user, const wf_progress *progress)
{
    return progress->epoch < 2;
}

static void every_design_can_be_cancelled(void **state)
{
    wf_context_options context_opts;
    wf_context_options_init(&context_opts, sizeof context_opts);
    context_opts.on_progress = stop_in_second_epoch;
    wf_context *ctx = context_for(state, &context_opts);
    wf_points *points;
    CHECK_OK(wf_points_generate(ctx, 100, 1, &points, &err));

    wf_regress_options opts;
    wf_regress_options_init(&opts, sizeof opts);
    for (opts.epochs = 3; opts.design <= WF_REGRESS_PARTITION; opts.design++) {
        wf_regressor *model;
        wf_report *report;
        CHECK_FAILS(wf_regress_train(ctx, points, &opts, &model, &report, &err), WF_ERR_CANCELLED,
                    "cancelled");
        assert_true(!model && !report);
    }
    wf_points_free(points);
    wf_context_free(ctx);
}

static bool stop_at_once(void *user, const wf_progress *progress)
{
    ++*(int *)user;
    return false;
}

static void finding_the_basis_can_be_cancelled(void **state)
{
    int n_calls = 0;
    const wf_context_options opts = {sizeof opts, 2, .on_progress = stop_at_once, .user = &n_calls};
    wf_context *ctx = context_for(state, &opts);
    wf_points *points;
    wf_regressor *model;
    CHECK_OK(wf_points_generate(ctx, 200000, 1, &points, &err));
    CHECK_FAILS(wf_regress_train(ctx, points, NULL, &model, NULL, &err), WF_ERR_CANCELLED,
                "cancel");
    assert_int_equal(n_calls, 1);
    wf_points_free(points);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worked_example_has_both_kinds_of_coefficient),
        cmocka_unit_test(bad_arrays_are_refused),
        cmocka_unit_test(every_design_can_be_cancelled),
        cmocka_unit_test(finding_the_basis_can_be_cancelled),
    };
    return RUN_TESTS(tests);
}
