/* The device that "auto" gives each job, and when it starts the GPU. */
#include "check.h"

#include "verify/samples.h"

#include <stdio.h>
#include <stdlib.h>

typedef enum gpu_state { COLD, STARTED } gpu_state;

/* Takes the first device that is announced. */
static void hear(void *user, wf_level level, const char *text)
{
    char *device = user;
    if (!*device) sscanf(text, "device %7s", device);
}

/* Sixteen threads, and too little device memory for a job to get past its choice. */
static wf_context *auto_context(char *device, gpu_state state)
{
    if (wf_cuda_count(NULL) == 0) skip();
    const wf_context_options opts = {
        sizeof opts, 16, "auto", .device_memory_bytes = 1, .on_message = hear, .user = device};
    wf_context *ctx;
    CHECK_OK(wf_context_create(&opts, &ctx, &err));
    if (state == STARTED) CHECK_OK(wf_cuda_open(0, &ctx->gpu, &err));
    return ctx;
}

/* The call may name ctx. */
#define CHECK_CHOICE(state, expected, call)                                                        \
    do {                                                                                           \
        char device[8] = "";                                                                       \
        wf_context *ctx = auto_context(device, state);                                             \
        (void)(call);                                                                              \
        assert_string_equal(device, expected);                                                     \
        assert_int_equal(ctx->gpu != NULL, (state) == STARTED || strcmp(expected, "cpu") != 0);    \
        wf_context_free(ctx);                                                                      \
    } while (0)

/* The first is too small to fill a GPU, and the second is worth starting one for. */
#define CHECK_SIZES(small, large)                                                                  \
    do {                                                                                           \
        CHECK_CHOICE(COLD, "cpu", small);                                                          \
        CHECK_CHOICE(STARTED, "cpu", small);                                                       \
        CHECK_CHOICE(COLD, "cuda:0", large);                                                       \
    } while (0)

static wf_samples samples;

static int make_samples(void **state)
{
    const wf_context_options opts = {sizeof opts, 1, "cpu"};
    const wf_sample_sizes sizes = {20000, 1000, 5, 100, 10000, 8000, 90, 50, 20000};
    wf_context *ctx;
    CHECK_OK(wf_context_create(&opts, &ctx, &err));
    CHECK_OK(wf_samples_complete(&samples, ctx, sizes, &err));
    wf_context_free(ctx);
    return 0;
}

static int free_samples(void **state)
{
    wf_samples_free(&samples);
    return 0;
}

static wf_status do_nothing(void *job, wf_arena *arena, wf_error *err)
{
    return WF_OK;
}

static wf_status take_seconds(wf_context *ctx, double seconds, bool is_deterministic)
{
    ctx->is_deterministic = is_deterministic;
    return wf_context_run(ctx, seconds / wf_cpu_seconds(ctx, 1), do_nothing, NULL, NULL);
}

static void a_started_gpu_takes_smaller_jobs(void **state)
{
    CHECK_SIZES(take_seconds(ctx, 0.04, false), take_seconds(ctx, 0.6, false));
    CHECK_CHOICE(COLD, "cpu", take_seconds(ctx, 0.4, false));
    CHECK_CHOICE(STARTED, "cuda:0", take_seconds(ctx, 0.06, false));
}

static void a_deterministic_choice_ignores_earlier_jobs(void **state)
{
    CHECK_SIZES(take_seconds(ctx, 0.4, true), take_seconds(ctx, 0.6, true));
    CHECK_CHOICE(STARTED, "cuda:0", take_seconds(ctx, 0.6, true));
}

static wf_status word2vec(wf_context *ctx, uint32_t dim, uint32_t epochs)
{
    wf_word2vec_options opts;
    wf_word2vec_options_init(&opts, sizeof opts);
    opts.dim = dim;
    opts.epochs = epochs;
    return wf_word2vec_train(ctx, samples.corpus, &opts, &(wf_vectors *){0}, NULL, NULL);
}

static wf_status glove(wf_context *ctx, uint32_t dim, uint32_t epochs)
{
    wf_glove_options opts;
    wf_glove_options_init(&opts, sizeof opts);
    opts.dim = dim;
    opts.epochs = epochs;
    return wf_glove_train(ctx, samples.records, &opts, &(wf_vectors *){0}, NULL, NULL);
}

static void embeddings_go_by_their_size(void **state)
{
    CHECK_SIZES(word2vec(ctx, 100, 5), word2vec(ctx, 1000, 1000));
    CHECK_SIZES(glove(ctx, 100, 15), glove(ctx, 1000, 1000));
}

/* The CPU is made slower, in place of a graph that would take long to make. */
static wf_status graph(wf_context *ctx, double times_larger)
{
    ctx->thread_flops /= times_larger;
    return wf_graph_train(ctx, samples.graph, NULL, &(wf_vectors *){0}, NULL, NULL);
}

static void a_graph_goes_by_its_size(void **state)
{
    CHECK_SIZES(graph(ctx, 1), graph(ctx, 1e5));
}

static wf_status search(wf_context *ctx, size_t n_queries)
{
    uint32_t *rows = calloc(n_queries, sizeof *rows);
    wf_hit *hits = calloc(n_queries, sizeof *hits);
    const wf_status st = wf_vectors_nearest(ctx, samples.vectors, rows, n_queries, 1, hits, NULL);
    free(rows);
    free(hits);
    return st;
}

static void a_search_goes_by_its_size(void **state)
{
    CHECK_SIZES(search(ctx, 100), search(ctx, 60000));
}

static wf_status regress(wf_context *ctx, uint32_t workers, uint32_t epochs)
{
    const wf_regress_options opts = {sizeof opts, WF_REGRESS_THREAD, 1, workers, .epochs = epochs};
    return wf_regress_train(ctx, samples.points, &opts, &(wf_regressor *){0}, NULL, NULL);
}

static void regress_needs_epochs_and_thousands_of_workers(void **state)
{
    CHECK_SIZES(regress(ctx, 1000, 10000), regress(ctx, 4096, 100));
    CHECK_CHOICE(STARTED, "cpu", regress(ctx, 4096, 0));
}

static wf_status train_svm(wf_context *ctx, const wf_documents *documents)
{
    return wf_svm_train(ctx, documents, NULL, &(wf_svm *){0}, NULL, NULL);
}

/* The samples have Reuters-21578's 90 labels, and about its entries. */
static void an_svm_needs_many_labels(void **state)
{
    wf_samples many = {samples.corpus, samples.graph, samples.points, .vectors = samples.vectors};
    wf_context *cpu = context_for(state, NULL);
    CHECK_OK(
        wf_samples_complete(&many, cpu, (wf_sample_sizes){1, 1000, 1, 1, 1, 8000, 4000, 50}, &err));
    CHECK_SIZES(train_svm(ctx, samples.documents), train_svm(ctx, many.documents));
    wf_samples_free(&many);
    wf_context_free(cpu);
}

static wf_status predict(wf_context *ctx, const wf_svm *svm)
{
    return wf_svm_predict_all(ctx, svm, samples.documents, NULL, &(uint64_t *){0},
                              &(wf_svm_tag *){0}, &(size_t){0}, NULL);
}

static void prediction_with_few_labels_stays_on_the_cpu(void **state)
{
    const wf_svm_options opts = {sizeof opts, .ngrams = 1, .epochs = 1, .cost = 1};
    wf_documents few = *samples.documents;
    few.n_rows = 90;
    wf_context *cpu = context_for(state, NULL);
    wf_svm *svm;
    CHECK_OK(wf_svm_train(cpu, &few, &opts, &svm, NULL, &err));
    CHECK_CHOICE(STARTED, "cpu", predict(ctx, svm));
    wf_svm_free(svm);
    wf_context_free(cpu);
}

static bool reading_starts_the_gpu(double thread_flops, const char *text, wf_status expected)
{
    char device[8] = "";
    wf_context *ctx = auto_context(device, COLD);
    ctx->thread_flops = thread_flops;
    wf_corpus_options opts;
    wf_corpus_options_init(&opts, sizeof opts);
    opts.min_count = 2;
    wf_corpus *corpus;
    assert_int_equal(wf_corpus_from_text(ctx, text, strlen(text), &opts, &corpus, NULL), expected);
    const bool has_started = ctx->gpu;
    wf_corpus_free(corpus);
    wf_context_free(ctx);
    return has_started;
}

static void only_a_large_input_starts_the_gpu(void **state)
{
    assert_false(reading_starts_the_gpu(25e9, "a b a b", WF_OK));
    assert_true(reading_starts_the_gpu(1, "a b a b", WF_OK));
    assert_true(reading_starts_the_gpu(1, "no word comes twice", WF_ERR_FORMAT));
}

static wf_status note_binding(void *binding, wf_arena *arena, wf_error *err)
{
    *(void **)binding = wf_cuda_binding();
    return WF_OK;
}

static void the_caller_gets_its_binding_back(void **state)
{
    void *before = wf_cuda_binding(), *during = before;
    wf_context *ctx = context_for(&(void *){&on_cuda}, NULL);
    assert_ptr_equal(wf_cuda_binding(), before);
    CHECK_OK(wf_context_run(ctx, 0, note_binding, &during, &err));
    assert_ptr_not_equal(during, before);
    assert_ptr_equal(wf_cuda_binding(), before);
    wf_context_free(ctx);
    assert_ptr_equal(wf_cuda_binding(), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_caller_gets_its_binding_back),
        cmocka_unit_test(a_started_gpu_takes_smaller_jobs),
        cmocka_unit_test(a_deterministic_choice_ignores_earlier_jobs),
        cmocka_unit_test(embeddings_go_by_their_size),
        cmocka_unit_test(a_graph_goes_by_its_size),
        cmocka_unit_test(a_search_goes_by_its_size),
        cmocka_unit_test(regress_needs_epochs_and_thousands_of_workers),
        cmocka_unit_test(an_svm_needs_many_labels),
        cmocka_unit_test(prediction_with_few_labels_stays_on_the_cpu),
        cmocka_unit_test(only_a_large_input_starts_the_gpu),
    };
    select_tests();
    return cmocka_run_group_tests(tests, make_samples, free_samples);
}
