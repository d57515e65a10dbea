/* The scoring kernels against the reference, and the batches that feed them. */
#include "check.h"
#include "reference_svm.h"
#include "svm/scorer.h"

#include <stdio.h>
#include <stdlib.h>

/* The longest document repeats its columns. No kernel minds, and the race check tracks less. */
enum { N_COLUMNS = 211, N_DOCUMENTS = 4 };
static const uint32_t lengths[N_DOCUMENTS] = {0, 1, 128, 20000};

typedef struct scoring_case {
    wf_arena arena;
    wf_sparse rows;
    wf_matrix weights;
    wf_matrix transposed;
    float *biases;
    float *thresholds;
    double *expected; /* Products, document by document. */
    wf_svm_scoring scoring;
    char what[64];
} scoring_case;

static wf_matrix view_matrix(wf_arena *arena, wf_matrix m)
{
    m.values =
        (float *)wf_arena_view(arena, WF_FOR_MODEL, m.values, sizeof(float) * m.n_rows * m.stride);
    return m;
}

static wf_matrix zero_matrix(uint32_t n_rows, uint32_t dim, uint32_t stride)
{
    const size_t n_bytes = wf_round_up(sizeof(float) * n_rows * stride, 64);
    return (wf_matrix){memset(aligned_alloc(64, n_bytes), 0, n_bytes), n_rows, dim, stride};
}

static void set_up(scoring_case *c, wf_device *device, uint32_t n_labels, bool has_values)
{
    uint64_t seed = n_labels;
    *c = (scoring_case){
        .arena = {device},
        .rows = make_rows(N_DOCUMENTS, N_COLUMNS, lengths, N_DOCUMENTS, has_values, &seed),
        .weights = zero_matrix(N_COLUMNS, n_labels, wf_svm_stride(n_labels)),
        .transposed = zero_matrix(n_labels, N_COLUMNS, N_COLUMNS),
        .biases = calloc(n_labels, sizeof(float)),
        .thresholds = calloc(n_labels, sizeof(float)),
        .expected = calloc((size_t)N_DOCUMENTS * n_labels, sizeof(double))};
    snprintf(c->what, sizeof c->what, "%u labels, %s values", n_labels, has_values ? "with" : "no");
    for (uint32_t label = 0; label < n_labels; label++) {
        double weights[N_COLUMNS]; /* In 64ths, so that sums of them alone are exact. */
        for (uint32_t i = 0; i < N_COLUMNS; i++) {
            weights[i] = floor(128 * next_uniform(&seed) - 64) / 64;
            if (i % 7 == 0 || (i % 7 > 1 && wf_wang_hash(i + label) % 4)) weights[i] = 0;
            wf_row(c->weights, i)[label] = wf_row(c->transposed, label)[i] = (float)weights[i];
        }
        c->biases[label] = (float)floor(4 * next_uniform(&seed)) - 2; /* Many tie. */
        c->thresholds[label] = (float)(label % 3) - 1;
        for (uint32_t row = 0; row < N_DOCUMENTS; row++)
            c->expected[row * n_labels + label] = reference_dot(c->rows, row, weights);
    }
    c->scoring = (wf_svm_scoring){
        .rows = view_rows(&c->arena, c->rows),
        .n_entries = c->rows.starts[N_DOCUMENTS],
        .weights = view_matrix(&c->arena, c->weights),
        .biases = wf_arena_view(&c->arena, WF_FOR_MODEL, c->biases, n_labels * sizeof(float)),
        .thresholds =
            wf_arena_view(&c->arena, WF_FOR_MODEL, c->thresholds, n_labels * sizeof(float))};
}

static void tear_down(scoring_case *c)
{
    wf_arena_free(&c->arena);
    free_rows(c->rows);
    free(c->weights.values);
    free(c->transposed.values);
    free(c->biases);
    free(c->thresholds);
    free(c->expected);
}

static const wf_svm_scoring *with_products(scoring_case *c)
{
    const wf_matrix w = c->weights;
    float *values = wf_arena_take_filled(&c->arena, WF_FOR_WORKSPACE, N_DOCUMENTS,
                                         w.stride * sizeof(float), 0xff);
    c->scoring.products = (wf_matrix){values, N_DOCUMENTS, w.dim, w.stride};
    return &c->scoring;
}

static void check_products(const scoring_case *c)
{
    wf_matrix got = c->scoring.products;
    got.values = fetch(c->arena.device, got.values, sizeof(float) * got.n_rows * got.stride);
    for (uint32_t i = 0; i < N_DOCUMENTS * got.dim; i++)
        check_close(c->what, i, wf_row(got, i / got.dim)[i % got.dim], c->expected[i],
                    c->rows.values ? 1e-4 : 0);
    free(got.values);
}

typedef void kernel_fn(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring);

static void check_verdicts(scoring_case *c, kernel_fn *kernel)
{
    wf_device *device = c->arena.device;
    const uint32_t n_labels = c->weights.dim, n_verdicts = wf_svm_n_verdicts(n_labels);
    const size_t n_bytes = sizeof(wf_svm_verdict) * N_DOCUMENTS * n_verdicts;
    c->scoring.verdicts = wf_arena_take(&c->arena, WF_FOR_WORKSPACE, n_bytes, 1);
    kernel(device, WF_STREAM_0, &c->scoring);
    wf_svm_verdict *got = fetch(device, c->scoring.verdicts, n_bytes);

    for (uint32_t i = 0; i < N_DOCUMENTS * n_verdicts; i++) {
        const uint32_t row = i / n_verdicts, first = i % n_verdicts * 32;
        uint32_t passed = 0, best = 0;
        double best_score = -INFINITY;
        for (uint32_t label = first; label < WF_MIN(first + 32, n_labels); label++) {
            const double score = c->expected[row * n_labels + label] + c->biases[label];
            passed |= (uint32_t)(score > c->thresholds[label]) << (label - first);
            if (score > best_score) best = label;
            best_score = fmax(best_score, score);
        }
        assert_int_equal(got[i].passed, passed);
        assert_int_equal(got[i].best.label, best);
        check_close(c->what, i, got[i].best.score, best_score, 0);
    }
    free(got);
}

static void scores_match_the_reference(void **state)
{
    static const uint32_t label_counts[] = {1, 63, 64, 1000};
    wf_context *ctx = context_for(state, NULL);
    wf_device *device = device_of(ctx);
    for (size_t i = 0; i < WF_COUNT(label_counts); i++) {
        scoring_case c;
        set_up(&c, device, label_counts[i], false);
        check_verdicts(&c, device->svm->score);
        tear_down(&c);
        set_up(&c, device, WF_MIN(label_counts[i], 130), true); /* That is two tiles already. */
        device->svm->score(device, WF_STREAM_0, with_products(&c));
        check_products(&c);
        tear_down(&c);
    }
    wf_context_free(ctx);
}

/* Its features have no weights, one for nearly every label, or a few. */
static wf_sparse without_zeros(wf_matrix m)
{
    const wf_sparse_room s = {calloc(m.n_rows + 1, sizeof(uint64_t)),
                              calloc(m.n_rows, m.dim * sizeof(uint32_t)),
                              calloc(m.n_rows, m.dim * sizeof(float))};
    for (uint32_t row = 0, n = 0; row < m.n_rows; s.starts[++row] = n) {
        for (uint32_t label = 0; label < m.dim; label++) {
            if (wf_row(m, row)[label] == 0) continue;
            s.columns[n] = label;
            s.values[n++] = wf_row(m, row)[label];
        }
    }
    return (wf_sparse){s.starts, s.columns, s.values, m.n_rows};
}

static void sparse_scores_match_the_reference(void **state)
{
    static const uint32_t label_counts[] = {1, 63, 200};
    wf_context *ctx = context_for(state, NULL);
    wf_device *device = device_of(ctx);
    for (size_t i = 0; i < WF_COUNT(label_counts); i++) {
        scoring_case c;
        set_up(&c, device, label_counts[i], i == 1);
        const wf_sparse weights = without_zeros(c.weights);
        c.scoring.weights.values = NULL;
        c.scoring.sparse_weights = view_rows(&c.arena, weights);
        const wf_svm_scoring *scoring = with_products(&c);
        if (c.rows.values)
            device->svm->score_sparse(device, WF_STREAM_0, scoring);
        else
            check_verdicts(&c, device->svm->score_sparse);
        check_products(&c);
        tear_down(&c);
        free_rows(weights);
    }
    wf_context_free(ctx);
}

static void the_papers_kernels_match_the_reference(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    wf_device *device = device_of(ctx);
    for (int has_values = 0; has_values < 2; has_values++) {
        scoring_case c;
        set_up(&c, device, has_values ? 1 : 17, has_values);
        c.scoring.weights = view_matrix(&c.arena, c.transposed);
        device->svm->score_per_pair(device, WF_STREAM_0, with_products(&c));
        check_products(&c);
        device->svm->score_per_label(device, WF_STREAM_0, with_products(&c));
        check_products(&c);
        tear_down(&c);
    }
    wf_context_free(ctx);
}

static bool expect_next_label(void *user, const char *id, const wf_svm_tag *tags, uint32_t n_tags)
{
    uint32_t *row = user;
    assert_int_equal(n_tags, 1);
    assert_int_equal(tags[0].label, wf_wang_hash((*row)++) % 3);
    return true;
}

static void batches_come_back_in_order(void **state)
{
    static const char *const words[] = {"a", "b", "c"};
    const char *texts[100];
    for (uint32_t row = 0; row < WF_COUNT(texts); row++)
        texts[row] = words[wf_wang_hash(row) % 3];
    wf_documents documents;
    wf_documents_init(&documents, sizeof documents);
    documents.texts = documents.labels = words;
    documents.n_rows = WF_COUNT(words);
    wf_context *ctx = context_for(state, NULL);
    wf_svm *svm;
    CHECK_OK(wf_svm_train(ctx, &documents, NULL, &svm, NULL, &err));

    documents.texts = texts;
    documents.labels = NULL;
    documents.n_rows = WF_COUNT(texts);
    ctx->device_memory_bytes = 40 * WF_KIB; /* Room for about 8 documents on each stream. */
    for (wf_pipeline kind = 0; kind <= WF_PIPELINE_SERIAL; kind++) {
        uint32_t row = 0;
        ctx->pipeline = kind;
        CHECK_OK(wf_svm_predict(ctx, svm, &documents, NULL, expect_next_label, &row, NULL, &err));
        assert_int_equal(row, WF_COUNT(texts));
    }
    ctx->device_memory_bytes = WF_KIB;
    CHECK_FAILS(wf_svm_predict(ctx, svm, &documents, NULL, expect_next_label, NULL, NULL, &err),
                WF_ERR_MEMORY, "but 1024 bytes");
    wf_svm_free(svm);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_DEVICE(the_papers_kernels_match_the_reference),
        ON_EVERY_DEVICE(scores_match_the_reference),
        ON_EVERY_DEVICE(sparse_scores_match_the_reference),
        ON_BOTH_BACKENDS(batches_come_back_in_order),
    };
    return RUN_TESTS(tests);
}
