/* verify must notice a device that is wrong. */
#include "check.h"
#include "faults.h"

#include "verify/trials.h"

#include <math.h>
#include <string.h>

enum { MAX_CHECKS = 100 };

/* The kernel of each check, by the first start of its name that fits. */
static const struct {
    const char *start, *kernel;
} kernels[] = {
    {"init.", "matrix.init"},
    {"word2vec.subsample", "word2vec.subsample"},
    {"word2vec.group", "word2vec.group"},
    {"word2vec.warp_mma", "dense.multiply_fragments"},
    {"word2vec.train", "word2vec.train"},
    {"word2vec.take_changes", "sparse.take_changes"},
    {"word2vec.merge_changes", "sparse.merge_changes"},
    {"word2vec.run", "word2vec.train"},
    {"glove.count", "glove.count_rows"},
    {"glove.rounds", "glove.train_round"},
    {"glove.plain", "glove.train_freely"},
    {"glove.thread_per_record", "glove.train_freely"},
    {"glove.atomic", "glove.train_freely"},
    {"glove.rotating", "glove.train_lists"},
    {"glove.alternating", "glove.train_lists"},
    {"graph.colour", "graph.colour"},
    {"graph.walk", "graph.walk"},
    {"graph.transpose", "sparse.transpose"},
    {"graph.sparse_product", "sparse.multiply"},
    {"graph.hub_product", "sparse.multiply_hub"},
    {"graph.gram", "dense.add_gram"},
    {"graph.transform", "dense.transform"},
    {"graph.run", "dense.transform"},
    {"regress.batch", "regress.sum_slices"},
    {"regress.", "regress.descend"},
    {"svm.passes", "svm.pass"},
    {"svm.wave", "svm.pass"},
    {"svm.sweep", "svm.sweep"},
    {"svm.run", "svm.pass"},
    {"svm.score_sparse", "svm.score_sparse"},
    {"svm.score_per_label", "svm.score_per_label"},
    {"svm.score_per_pair", "svm.score_per_pair"},
    {"svm.score", "svm.score"},
    {"svm.tags", "svm.score"},
    {"vectors.search", "search.search"},
};

typedef struct results {
    wf_check checks[MAX_CHECKS];
    size_t count;
} results;

static void keep_check(void *user, const wf_check *check)
{
    results *all = user;
    assert_true(all->count < MAX_CHECKS);
    all->checks[all->count++] = *check;
}

static results verify_with(wf_context *ctx, const char *only, const char *kernel, float error)
{
    wf_device faulty = with_fault(ctx->cpu, kernel, error);
    results all = {0};
    CHECK_OK(wf_verify_device(ctx, &(wf_verify_options){.scale = 1, .only = only}, &faulty,
                              ctx->cpu, (wf_check){0}, keep_check, &all, &err));
    return all;
}

static wf_check check_with_fault(wf_context *ctx, const char *name, float error)
{
    size_t row = 0;
    while (strncmp(name, kernels[row].start, strlen(kernels[row].start)) != 0)
        if (++row == WF_COUNT(kernels)) fail_msg("%s has no fault to catch", name);
    const wf_check check = verify_with(ctx, name, kernels[row].kernel, error).checks[0];
    assert_string_equal(check.name, name);
    return check;
}

static void every_check_catches_a_fault_in_its_kernel(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    const results sound = verify_with(ctx, NULL, "", 0);
    assert_true(sound.count >= WF_COUNT(kernels));
    for (const wf_check *check = sound.checks; check < sound.checks + sound.count; check++) {
        assert_true(check->passed);
        const wf_check wrong = check_with_fault(ctx, check->name, 0.1f);
        if (wrong.passed || !isfinite(wrong.max_error))
            fail_msg("%s has the error %g", wrong.name, wrong.max_error);
    }
    wf_context_free(ctx);
}

static void a_small_error_or_a_nan_fails(void **state)
{
    static const char *const names[] = {"graph.sparse_product", "glove.rounds_adam"};
    wf_context *ctx = context_for(state, NULL);
    for (size_t i = 0; i < WF_COUNT(names); i++) {
        const wf_check wrong = check_with_fault(ctx, names[i], 1e-3f),
                       nan = check_with_fault(ctx, names[i], NAN);
        assert_true(!wrong.passed && isfinite(wrong.max_error));
        assert_true(!nan.passed && isinf(nan.max_error));
    }
    assert_false(check_with_fault(ctx, "graph.hub_product", 1e-2f).passed);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_check_catches_a_fault_in_its_kernel),
                                       cmocka_unit_test(a_small_error_or_a_nan_fails)};
    return RUN_TESTS(tests);
}
