/* Whole runs through the shared loop. However the input reaches the device, the result is the
 * reference's. */
#include "word2vec_case.h"

#include "corpus/corpus.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N_TOKENS = 15000, N_WORDS = 24 };

static char memory_note[256];

static void keep_memory_note(void *user, wf_level level, const char *text)
{
    if (strncmp(text, "memory:", 7) == 0) snprintf(memory_note, sizeof memory_note, "%s", text);
}

static wf_context *context_with(void **state, wf_pipeline pipeline, size_t device_bytes,
                                size_t host_bytes)
{
    wf_context_options opts;
    wf_context_options_init(&opts, sizeof opts);
    opts.threads = 2;
    opts.pipeline = pipeline;
    opts.device_memory_bytes = device_bytes;
    opts.memory_bytes = host_bytes;
    opts.on_message = keep_memory_note;
    return context_for(state, &opts);
}

/* Few words are kept, so that a long corpus is little work. */
static wf_word2vec_options streaming_options(void)
{
    wf_word2vec_options opts = small_options(WF_WORD2VEC_COMBINED);
    opts.dim = 4;
    opts.window = opts.negative = opts.in_flight = opts.combine = 2;
    opts.segment = 100;
    opts.sample = 5e-5;
    opts.lr = 0.2;
    return opts;
}

static void check_run(wf_context *ctx, const word2vec_case *c, const ref_model *expected)
{
    wf_vectors *vectors;
    wf_report *report;
    CHECK_OK(wf_word2vec_train(ctx, c->corpus, &c->problem.opts, &vectors, &report, &err));
    for (size_t i = 0; i < (size_t)c->problem.n_words * c->problem.opts.dim; i++)
        check_close(c->name, i, wf_vectors_values(vectors)[i], expected->in[i] + expected->out[i],
                    1e-4);
    size_t n_epochs;
    const double *losses = wf_report_losses(report, &n_epochs);
    assert_int_equal(n_epochs, c->problem.opts.epochs);
    check_close("loss", 0, losses[n_epochs - 1], expected->loss / expected->n_pairs, 1e-5);
    wf_report_free(report);
    wf_vectors_free(vectors);
}

/* The corpus is three times the device's memory. Unless it spills, the CPU reads it in place. */
static void check_streaming(void **state, wf_pipeline pipeline, bool spills)
{
    const size_t corpus_bytes = N_TOKENS * sizeof(uint32_t);
    wf_context *ctx =
        context_with(state, pipeline, corpus_bytes / 3, spills ? corpus_bytes / 4 : 0);
    word2vec_case c;
    open_case(&c, ctx, streaming_options(), N_TOKENS, N_WORDS);
    assert_int_equal(c.corpus->tokens.is_spilled, spills);

    ref_model expected = ref_train(&c.problem);
    check_run(ctx, &c, &expected);
    check_contains(memory_note, "streams");
    ref_model_free(&expected);
    close_case(&c);
    wf_context_free(ctx);
}

static void split_streams_a_large_corpus(void **state)
{
    check_streaming(state, WF_PIPELINE_SPLIT, true);
}

static void ping_pong_streams_a_large_corpus(void **state)
{
    check_streaming(state, WF_PIPELINE_PING_PONG, true);
}

static void serial_streams_a_large_corpus(void **state)
{
    check_streaming(state, WF_PIPELINE_SERIAL, true);
}

static void a_corpus_in_ram_streams_if_the_device_is_small(void **state)
{
    check_streaming(state, WF_PIPELINE_SPLIT, false);
}

static void input_that_fits_stays_on_the_device(void **state)
{
    for (wf_pipeline pipeline = 0; pipeline <= WF_PIPELINE_SERIAL; pipeline++) {
        wf_context *ctx = context_with(state, pipeline, 0, 0);
        wf_word2vec_options opts = small_options((wf_word2vec_method)pipeline); /* Each in turn. */
        opts.window = 2;
        opts.segment =
            pipeline == WF_PIPELINE_SERIAL ? 1000 : 40; /* One batch an epoch, or many. */
        opts.in_flight = 16;
        word2vec_case c;
        open_case(&c, ctx, opts, 210, N_WORDS);
        ref_model expected = ref_train(&c.problem);
        check_run(ctx, &c, &expected);
        assert_null(strstr(memory_note, "streams"));
        ref_model_free(&expected);
        close_case(&c);
        wf_context_free(ctx);
    }
}

/* The least memory that the error states is enough, and one byte less is not. */
static void too_little_memory_says_what_is_needed(void **state)
{
    wf_context *ctx = context_with(state, WF_PIPELINE_SPLIT, 1000, 0);
    word2vec_case c;
    open_case(&c, ctx, streaming_options(), 1000, N_WORDS);
    const wf_word2vec_options *opts = &c.problem.opts;
    wf_vectors *vectors;
    wf_error first;
    assert_int_equal(wf_word2vec_train(ctx, c.corpus, opts, &vectors, NULL, &first), WF_ERR_MEMORY);
    assert_null(vectors);
    check_contains(first.message, "but 1000 bytes");
    check_contains(first.message, "two units");

    const size_t needed = strtoul(strstr(first.message, "at least ") + 9, NULL, 10);
    ctx->device_memory_bytes = needed - 1;
    CHECK_FAILS(wf_word2vec_train(ctx, c.corpus, opts, &vectors, NULL, &err), WF_ERR_MEMORY,
                "needs");
    ctx->device_memory_bytes = needed;
    CHECK_OK(wf_word2vec_train(ctx, c.corpus, opts, &vectors, NULL, &err));
    wf_vectors_free(vectors);
    close_case(&c);
    wf_context_free(ctx);
}

static bool stop_in_training(void *user, const wf_progress *progress)
{
    return progress->epoch == 0;
}

static void a_cancelled_run_leaves_the_context_usable(void **state)
{
    wf_context *ctx = context_with(state, WF_PIPELINE_SPLIT, 0, 100);
    word2vec_case c;
    open_case(&c, ctx, streaming_options(), 1000, N_WORDS);
    wf_vectors *vectors;
    ctx->host.on_progress = stop_in_training;
    CHECK_FAILS(wf_word2vec_train(ctx, c.corpus, &c.problem.opts, &vectors, NULL, &err),
                WF_ERR_CANCELLED, "cancelled");

    ctx->host.on_progress = NULL;
    ref_model expected = ref_train(&c.problem);
    check_run(ctx, &c, &expected);
    ref_model_free(&expected);
    close_case(&c);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(split_streams_a_large_corpus),
        ON_BOTH_BACKENDS(ping_pong_streams_a_large_corpus),
        ON_BOTH_BACKENDS(serial_streams_a_large_corpus),
        ON_DEVICE(a_corpus_in_ram_streams_if_the_device_is_small, on_cuda),
        ON_BOTH_BACKENDS(input_that_fits_stays_on_the_device),
        ON_BOTH_BACKENDS(too_little_memory_says_what_is_needed),
        ON_BOTH_BACKENDS(a_cancelled_run_leaves_the_context_usable),
    };
    return RUN_TESTS(tests);
}
