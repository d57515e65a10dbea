/* Tables, labels and other tools' models are read, and CSV and SVG written, with dots in any
 * locale. The build makes de_DE, and LOCPATH names its folder. */
#include "check.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char in[] = "/tmp/warpfit-test-XXXXXX", out[] = "/tmp/warpfit-test-XXXXXX";

static const char *input_of(const char *text)
{
    FILE *file = fopen(in, "w");
    fputs(text, file);
    fclose(file);
    return in;
}

/* Numbers with a + are those that go to libc. */
static void plot_a_fit(wf_context *ctx)
{
    wf_points *points;
    wf_regressor *model;
    wf_report *report;
    CHECK_OK(
        wf_points_read(ctx, input_of("x,y\n1,+0.5\n2,1.25\n3,+1.5\n"), "x", "y", &points, &err));
    CHECK_OK(wf_regress_train(ctx, points, NULL, &model, &report, &err));
    CHECK_OK(wf_report_plot(report, "loss", out, &err));
    wf_report_free(report);
    wf_regressor_free(model);
    wf_points_free(points);
}

static void predict_labels(wf_context *ctx)
{
    wf_vectors *vectors;
    wf_labels *labels;
    wf_eval_options opts;
    wf_evaluation result;
    wf_eval_options_init(&opts, sizeof opts);
    opts.folds = 2;
    opts.predictions_path = out;
    CHECK_OK(wf_vectors_load(ctx, input_of("a +0.5 1\nb 1 2\nc 3 1\nd 2 2\n"), &vectors, &err));
    CHECK_OK(wf_labels_load(input_of("a +0.5\nb 1.5\nc 2.25\nd 4\n"), NULL, NULL, &labels, &err));
    CHECK_OK(wf_eval_regress(ctx, vectors, labels, NULL, &opts, &result, &err));
    wf_labels_free(labels);
    wf_vectors_free(vectors);
}

static void convert_a_model(wf_context *ctx)
{
    wf_svm *svm;
    input_of("solver_type L2R_LR\nnr_class 2\nlabel 1 2\nnr_feature 1\nbias +1.5\nw\n+0.25\n1\n");
    CHECK_OK(wf_svm_load(in, &svm, &err));
    CHECK_OK(wf_svm_save(svm, out, WF_SVM_LIBLINEAR, &err));
    wf_svm_free(svm);
}

/* Free the result. */
static char *output_of(void (*job)(wf_context *), wf_context *ctx, const char *locale)
{
    setlocale(LC_ALL, locale);
    job(ctx);
    assert_string_equal(setlocale(LC_ALL, NULL), locale);
    char *text = NULL;
    FILE *file = fopen(out, "r");
    assert_true(getdelim(&text, &(size_t){0}, '\0', file) > 0);
    fclose(file);
    return text;
}

static void files_are_the_same_in_any_locale(void **state)
{
    void (*const jobs[])(wf_context *) = {plot_a_fit, predict_labels, convert_a_model};
    if (!setlocale(LC_ALL, "de_DE.UTF-8")) skip();
    wf_context *ctx = context_for(state, NULL);
    close(mkstemp(in));
    close(mkstemp(out));
    for (size_t i = 0; i < WF_COUNT(jobs); i++) {
        char *german = output_of(jobs[i], ctx, "de_DE.UTF-8"),
             *plain = output_of(jobs[i], ctx, "C");
        assert_string_equal(german, plain);
        free(german);
        free(plain);
    }
    unlink(in);
    unlink(out);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(files_are_the_same_in_any_locale)};
    return RUN_TESTS(tests);
}
