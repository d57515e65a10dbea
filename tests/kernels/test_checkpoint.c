/* Runs that are stopped and resumed, which must end with the bytes of one that was not. */
#include "check.h"

#include "verify/samples.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef wf_status train_fn(wf_context *ctx, const wf_samples *samples, int variant,
                           wf_vectors **out, wf_report **report, wf_error *err);

static wf_status train_word2vec(wf_context *ctx, const wf_samples *samples, int variant,
                                wf_vectors **out, wf_report **report, wf_error *err)
{
    wf_word2vec_options opts;
    wf_word2vec_options_init(&opts, sizeof opts);
    opts.method = (wf_word2vec_method)variant;
    opts.dim = 5;
    opts.epochs = opts.window = opts.negative = 2;
    opts.segment = 25;
    opts.in_flight = 8;
    opts.sample = 0;
    return wf_word2vec_train(ctx, samples->corpus, &opts, out, report, err);
}

static wf_status train_glove(wf_context *ctx, const wf_samples *samples, int variant,
                             wf_vectors **out, wf_report **report, wf_error *err)
{
    wf_glove_options opts;
    wf_glove_options_init(&opts, sizeof opts);
    opts.optimizer = (wf_glove_optimizer)variant;
    opts.dim = 5;
    opts.epochs = 2;
    opts.in_flight = 3;
    return wf_glove_train(ctx, samples->records, &opts, out, report, err);
}

static bool stop_now(void *user, const wf_progress *progress)
{
    return progress->epoch == 0;
}

/* It is stopped at every batch, and each time resumed with another pipeline and memory limit. */
static void check_stops(void **state, train_fn *train, int variant)
{
    char path[] = "/tmp/warpfit-checkpoint-XXXXXX";
    wf_context *ctx = context_for(state, NULL);
    close(mkstemp(path));
    ctx->is_deterministic = true;
    device_of(ctx)->n_planners = 2; /* Otherwise a large GPU takes an epoch in one batch. */
    wf_samples samples = {0};
    CHECK_OK(
        wf_samples_complete(&samples, ctx, (wf_sample_sizes){160, 30, 2, 1, 1, 1, 1, 1, 1}, &err));
    wf_vectors *expected, *vectors;
    wf_report *whole, *report;
    CHECK_OK(train(ctx, &samples, variant, &expected, &whole, &err));

    ctx->checkpoint_path = strdup(path);
    ctx->host.on_progress = stop_now;
    unsigned n_stops = 0;
    for (wf_status st; (st = train(ctx, &samples, variant, &vectors, &report, NULL)) != WF_OK;
         n_stops++) {
        assert_int_equal(st, WF_ERR_CANCELLED);
        assert_true(n_stops < 100);
        ctx->may_resume = true;
        ctx->pipeline = n_stops % 3;
        ctx->host.memory_bytes = n_stops % 2 ? WF_MIB : WF_KIB;
    }
    assert_true(n_stops > 2);
    assert_memory_equal(wf_vectors_values(vectors), wf_vectors_values(expected),
                        sizeof(float) * 5 * wf_vectors_count(vectors));
    for (size_t epoch = 0, n; epoch < 2; epoch++)
        check_close("the loss", epoch, wf_report_losses(report, &n)[epoch],
                    wf_report_losses(whole, &n)[epoch], 1e-6);

    unlink(path);
    wf_report_free(report);
    wf_report_free(whole);
    wf_vectors_free(vectors);
    wf_vectors_free(expected);
    wf_samples_free(&samples);
    wf_context_free(ctx);
}

static void word2vec_resumes(void **state)
{
    check_stops(state, train_word2vec, WF_WORD2VEC_ORIGINAL);
    check_stops(state, train_word2vec, WF_WORD2VEC_COMBINED);
    check_stops(state, train_word2vec, WF_WORD2VEC_SUCCESSIVE);
}

static void glove_resumes(void **state)
{
    check_stops(state, train_glove, WF_GLOVE_ADAGRAD);
    check_stops(state, train_glove, WF_GLOVE_ADAM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(word2vec_resumes),
                                       ON_BOTH_BACKENDS(glove_resumes)};
    return RUN_TESTS(tests);
}
