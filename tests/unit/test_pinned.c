/* What jobs pin on a GPU's host keeps within the user's memory, and the limit changes no result. */
#include "word2vec_case.h"

#include "backend/svm.h"
#include "reference_svm.h"
#include "svm/model.h"

#include <stdio.h>
#include <stdlib.h>

/* The device's own tables, and what is seen through those that stand in for them. */
static const wf_runtime *real_runtime;
static const wf_svm_kernels *real_svm;
static size_t pinned_bytes;
static uint32_t width;

static void *allocate(wf_device *device, wf_memory kind, size_t n_bytes)
{
    if (kind == WF_PINNED_MEMORY) pinned_bytes += n_bytes;
    return real_runtime->allocate(device, kind, n_bytes);
}

/* As if the GPU had one multiprocessor and no shared memory, so that few labels get wide tiles. */
static uint32_t tile_width(const wf_device *device, wf_svm_demand demand)
{
    const uint32_t n = device->n_planners;
    return width = real_svm->tile_width(
               device, (wf_svm_demand){demand.n_labels * n, demand.n_fitting * n, UINT32_MAX});
}

static wf_context *watched_context(void **state)
{
    static wf_runtime runtime;
    static wf_svm_kernels svm;
    wf_context *ctx = context_for(state, NULL);
    wf_device *gpu = device_of(ctx);
    runtime = *(real_runtime = gpu->runtime);
    svm = *(real_svm = gpu->svm);
    runtime.allocate = allocate;
    svm.tile_width = tile_width;
    gpu->runtime = &runtime;
    gpu->svm = &svm;
    ctx->is_deterministic = true;
    return ctx;
}

/* From now on, a job may pin this much. */
static void allow(wf_context *ctx, size_t n_bytes)
{
    ctx->host.memory_bytes = 4 * n_bytes;
    pinned_bytes = 0;
}

static void streamed_batches_shrink(void **state)
{
    enum { SEGMENT = 100, N_TOKENS = 16 * SEGMENT, N_WORDS = 24 };
    wf_context *ctx = watched_context(state);
    wf_word2vec_options opts = small_options(WF_WORD2VEC_ORIGINAL);
    opts.segment = SEGMENT;
    opts.epochs = 1;
    opts.sample = 5e-5;
    word2vec_case c;
    allow(ctx, 1); /* The corpus spills, so it must stream. */
    open_case(&c, ctx, opts, N_TOKENS, N_WORDS);

    const size_t unit_bytes = 2 * SEGMENT * sizeof(uint32_t); /* In both slots. */
    const size_t limits[] = {WF_MIB, 2 * unit_bytes - 1, 1};
    const size_t at_least[] = {2 * unit_bytes, unit_bytes, 0};
    wf_vectors *vectors[WF_COUNT(limits)];
    for (size_t i = 0; i < WF_COUNT(limits); i++) {
        allow(ctx, limits[i]);
        CHECK_OK(wf_word2vec_train(ctx, c.corpus, &c.problem.opts, &vectors[i], NULL, &err));
        assert_in_range(pinned_bytes, at_least[i], limits[i]);
        assert_memory_equal(wf_vectors_values(vectors[i]), wf_vectors_values(vectors[0]),
                            sizeof(float) * opts.dim * wf_vectors_count(vectors[0]));
    }
    for (size_t i = 0; i < WF_COUNT(limits); i++)
        wf_vectors_free(vectors[i]);
    close_case(&c);
    wf_context_free(ctx);
}

enum { N_LABELS = 18, N_ROWS = N_LABELS, N_FEATURES = 200, N_HITS = 2 };

typedef struct collection {
    wf_sparse rows;
    char names[N_LABELS][4];
    const char *labels[N_ROWS];
    wf_documents documents;
} collection;

static void make_collection(collection *c)
{
    uint64_t seed = 1;
    c->rows = make_rows(N_ROWS, N_FEATURES, (uint32_t[]){40}, 1, true, &seed);
    for (uint32_t row = 0; row < N_ROWS; row++) {
        snprintf(c->names[row], sizeof c->names[row], "%u", row);
        c->labels[row] = c->names[row];
    }
    wf_documents_init(&c->documents, sizeof c->documents);
    c->documents.n_rows = N_ROWS;
    c->documents.starts = c->rows.starts;
    c->documents.indices = c->rows.columns;
    c->documents.values = c->rows.values;
    c->documents.labels = c->labels;
}

static wf_svm *train(wf_context *ctx, const collection *c)
{
    wf_svm_options opts;
    wf_svm_options_init(&opts, sizeof opts);
    opts.epochs = 2;
    wf_svm *svm;
    CHECK_OK(wf_svm_train(ctx, &c->documents, &opts, &svm, NULL, &err));
    return svm;
}

/* With less and less: one wave, fetched at once; fetched tile by tile; two waves; narrow tiles. */
static void waves_shrink(void **state)
{
    static const struct {
        size_t n_bytes;
        uint32_t width;
    } limits[] = {{WF_MIB, 8}, {10 * WF_KIB, 8}, {2500, 8}, {1500, 1}, {1, 1}};
    wf_context *ctx = watched_context(state);
    collection c;
    make_collection(&c);
    wf_svm *svms[WF_COUNT(limits)];
    for (size_t i = 0; i < WF_COUNT(limits); i++) {
        allow(ctx, limits[i].n_bytes);
        svms[i] = train(ctx, &c);
        assert_int_equal(width, limits[i].width);
        assert_in_range(pinned_bytes, limits[i].n_bytes > 1, limits[i].n_bytes);
        const wf_matrix weights = svms[0]->weights;
        assert_memory_equal(svms[i]->weights.values, weights.values,
                            sizeof(float) * (weights.n_rows + 1) * weights.stride);
    }
    for (size_t i = 0; i < WF_COUNT(limits); i++)
        wf_svm_free(svms[i]);
    free_rows(c.rows);
    wf_context_free(ctx);
}

static bool keep_tags(void *user, const char *id, const wf_svm_tag *tags, uint32_t n_tags)
{
    return wf_buffer_append(user, tags, n_tags * sizeof *tags, NULL) == WF_OK;
}

static void scored_batches_shrink(void **state)
{
    static const size_t limits[] = {1024 * WF_MIB, 20 * WF_KIB, 1};
    wf_context *ctx = watched_context(state);
    collection c;
    make_collection(&c);
    wf_svm *svm = train(ctx, &c);
    wf_svm_predict_options opts;
    wf_svm_predict_options_init(&opts, sizeof opts);
    opts.top = N_HITS;
    opts.scores = 1;

    wf_buffer tags[WF_COUNT(limits)] = {0};
    for (size_t i = 0; i < WF_COUNT(limits); i++) {
        allow(ctx, limits[i]);
        CHECK_OK(wf_svm_predict(ctx, svm, &c.documents, &opts, keep_tags, &tags[i], NULL, &err));
        assert_in_range(pinned_bytes, WF_MIN(limits[i], WF_MIB) / 2, limits[i]);
        assert_int_equal(tags[i].size, sizeof(wf_svm_tag) * N_ROWS * N_HITS);
        assert_memory_equal(tags[i].data, tags[0].data, tags[0].size);
    }
    for (size_t i = 0; i < WF_COUNT(limits); i++)
        wf_buffer_free(&tags[i]);
    wf_svm_free(svm);
    free_rows(c.rows);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_DEVICE(streamed_batches_shrink, on_cuda),
        ON_DEVICE(waves_shrink, on_cuda),
        ON_DEVICE(scored_batches_shrink, on_cuda),
    };
    return RUN_TESTS(tests);
}
