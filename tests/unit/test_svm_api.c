/* The SVM through warpfit.h, with documents in memory. */
#include "check.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Three rows, with indices out of order, and none, one and two labels. */
static const uint64_t starts[] = {0, 2, 3, 5}, label_starts[] = {0, 0, 1, 3};
static const uint32_t indices[] = {4, 1, 2, 3, 4000000000};
static const float values[] = {0.5f, 1, 2, 1.5f, 1};
static const char *const labels[] = {"10", "9", "10"};

static wf_documents matrix(void)
{
    wf_documents documents;
    wf_documents_init(&documents, sizeof documents);
    documents.n_rows = 3;
    documents.starts = starts;
    documents.indices = indices;
    documents.values = values;
    documents.label_starts = label_starts;
    documents.labels = labels;
    return documents;
}

static wf_svm *train_on_file(wf_context *ctx, const char *content)
{
    char path[] = "/tmp/warpfit-XXXXXX";
    const int fd = mkstemp(path);
    assert_true(dprintf(fd, "%s", content) > 0 && close(fd) == 0);
    wf_documents documents;
    wf_documents_init(&documents, sizeof documents);
    documents.paths = (const char *[]){path};
    documents.n_paths = 1;
    wf_svm *svm;
    CHECK_OK(wf_svm_train(ctx, &documents, NULL, &svm, NULL, &err));
    unlink(path);
    return svm;
}

static void check_file_against_matrix(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    const wf_documents documents = matrix();
    wf_svm *svm, *from_file = train_on_file(ctx, " 1:1 4:5e-1\n10 2:2\n9,10 3:1.5 4000000000:1\n");
    CHECK_OK(wf_svm_train(ctx, &documents, NULL, &svm, NULL, &err));
    assert_int_equal(wf_svm_label_count(svm), 2);
    assert_string_equal(wf_svm_label(svm, 0), "9");
    for (size_t i = 0; i < WF_COUNT(indices); i++) {
        assert_true(wf_svm_index_weight(svm, 0, indices[i]) != 0);
        check_close("weight", i, wf_svm_index_weight(svm, 0, indices[i]),
                    wf_svm_index_weight(from_file, 0, indices[i]), 0);
    }
    assert_true(wf_svm_index_weight(svm, 0, 7) == 0);

    wf_svm_score scores[2];
    CHECK_OK(wf_svm_test(ctx, svm, &documents, NULL, scores, NULL, &err));
    assert_true(scores[1].f1 == 1 && scores[1].n_true == 2);
    wf_svm_free(svm);
    wf_svm_free(from_file);
    wf_context_free(ctx);
}

static void a_matrix_trains_as_its_file_does(void **state)
{
    check_file_against_matrix(state);
}

static void the_locale_changes_nothing(void **state)
{
    if (!setlocale(LC_ALL, "de_DE.UTF-8")) skip();
    check_file_against_matrix(state);
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_ALL, "C");
}

static bool stop(void *user, const char *id, const wf_svm_tag *tags, uint32_t n_tags)
{
    assert_null(id);
    *(wf_svm_tag *)user = tags[0];
    return false;
}

/* Each document is a unit vector. By symmetry the bias is 0, so w = 2C / (1 + 2C). */
static void texts_give_the_weights_worked_by_hand(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    wf_documents documents;
    wf_documents_init(&documents, sizeof documents);
    documents.n_rows = 2;
    documents.texts = (const char *[]){"Bad!", "GOOD,\ngood"};
    documents.labels = (const char *[]){"no", "yes"};
    wf_svm *svm;
    CHECK_OK(wf_svm_train(ctx, &documents, NULL, &svm, NULL, &err));
    check_close("good", 1, wf_svm_word_weight(svm, 1, "good"), 2 / 3.0, 0.01);
    check_close("bad", 1, wf_svm_word_weight(svm, 1, "bad"), -2 / 3.0, 0.01);
    check_close("bias", 1, wf_svm_bias(svm, 1), 0, 0.01);

    wf_svm_predict_options opts;
    wf_svm_predict_options_init(&opts, sizeof opts);
    opts.scores = 1;
    wf_svm_tag first = {1};
    CHECK_FAILS(wf_svm_predict(ctx, svm, &documents, &opts, stop, &first, NULL, &err),
                WF_ERR_CANCELLED, "cancelled");
    assert_int_equal(first.label, 0);
    check_close("score", 0, first.score, 2 / 3.0, 0.01);
    wf_svm_free(svm);
    wf_context_free(ctx);
}

static bool cancel_training(void *user, const wf_progress *progress)
{
    return progress->epoch == 0;
}

static void wrong_documents_are_refused_and_training_cancels(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    wf_svm *svm;
    wf_documents documents = matrix();
    CHECK_FAILS(wf_svm_train(ctx, NULL, NULL, &svm, NULL, &err), WF_ERR_ARGUMENT, "need one of");
    documents.values = (const float[]){1, 1, NAN, 1, 1};
    CHECK_FAILS(wf_svm_train(ctx, &documents, NULL, &svm, NULL, &err), WF_ERR_FORMAT,
                ":2: feature 2");
    documents.labels = NULL;
    CHECK_FAILS(wf_svm_train(ctx, &documents, NULL, &svm, NULL, &err), WF_ERR_ARGUMENT,
                "no labels");
    documents = matrix();
    ctx->host.on_progress = cancel_training;
    CHECK_FAILS(wf_svm_train(ctx, &documents, NULL, &svm, NULL, &err), WF_ERR_CANCELLED,
                "cancelled");
    assert_null(svm);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_matrix_trains_as_its_file_does),
        cmocka_unit_test(the_locale_changes_nothing),
        cmocka_unit_test(texts_give_the_weights_worked_by_hand),
        cmocka_unit_test(wrong_documents_are_refused_and_training_cancels),
    };
    return RUN_TESTS(tests);
}
