/* What test_emulator.py cannot ask of the command.
 *
 *   rig JOB DEVICE     runs a tiny job, which "auto" takes for a large one, and prints its result
 *   rig touch MEMORY   gives a kernel that kind of memory */
#include "core/size.h"
#include "train/context.h"
#include "verify/samples.h"

#include <stdio.h>
#include <stdlib.h>

enum { N_LABELS = 40, N_VECTORS = 20, N_HITS = 2, N_TOUCHED = 8 };

static void print_message(void *user, wf_level level, const char *text)
{
    fprintf(stderr, "%s: %s\n", level == WF_WARNING ? "warning" : "note", text);
}

static wf_status print_vectors(wf_status st, wf_vectors *vectors)
{
    for (uint32_t i = 0; vectors && i < wf_vectors_count(vectors) * wf_vectors_dim(vectors); i++)
        printf("%.9g\n", wf_vectors_values(vectors)[i]);
    wf_vectors_free(vectors);
    return st;
}

static wf_status run_word2vec(wf_context *ctx, const wf_samples *samples, wf_error *err)
{
    wf_word2vec_options opts;
    wf_word2vec_options_init(&opts, sizeof opts);
    opts.dim = opts.epochs = opts.window = opts.negative = 2;
    opts.in_flight = 4;
    opts.sample = 0;
    wf_vectors *vectors;
    const wf_status st = wf_word2vec_train(ctx, samples->corpus, &opts, &vectors, NULL, err);
    return print_vectors(st, vectors);
}

static wf_status run_glove(wf_context *ctx, const wf_samples *samples, wf_error *err)
{
    wf_glove_options opts;
    wf_glove_options_init(&opts, sizeof opts);
    opts.dim = opts.epochs = 2;
    opts.in_flight = 4;
    wf_records *records;
    wf_vectors *vectors;
    WF_TRY(wf_records_from_corpus(ctx, samples->corpus, NULL, &records, err));
    const wf_status st = wf_glove_train(ctx, records, &opts, &vectors, NULL, err);
    wf_records_free(records);
    return print_vectors(st, vectors);
}

static wf_status run_graph(wf_context *ctx, const wf_samples *samples, wf_error *err)
{
    wf_graph_options opts;
    wf_graph_options_init(&opts, sizeof opts);
    opts.dim = 2;
    opts.epochs = 1;
    opts.epsilon = 0.02;
    wf_vectors *vectors;
    const wf_status st = wf_graph_train(ctx, samples->graph, &opts, &vectors, NULL, err);
    return print_vectors(st, vectors);
}

static wf_status run_search(wf_context *ctx, const wf_samples *samples, wf_error *err)
{
    const uint32_t rows[] = {3, 7};
    wf_hit hits[WF_COUNT(rows) * N_HITS];
    WF_TRY(wf_vectors_nearest(ctx, samples->vectors, rows, WF_COUNT(rows), N_HITS, hits, err));
    for (size_t i = 0; i < WF_COUNT(hits); i++)
        printf("%u %.9g\n", hits[i].row, hits[i].cosine);
    return WF_OK;
}

static wf_status run_regress(wf_context *ctx, const wf_samples *samples, wf_error *err)
{
    const wf_regress_options opts = {sizeof opts, WF_REGRESS_THREAD, 1, 2048, .epochs = 2};
    wf_regressor *model;
    WF_TRY(wf_regress_train(ctx, samples->points, &opts, &model, NULL, err));
    size_t n;
    const wf_figure *coefficients = wf_regressor_coefficients(model, false, &n);
    for (size_t i = 0; i < n; i++)
        printf("%.9g\n", coefficients[i].value);
    wf_regressor_free(model);
    return WF_OK;
}

static wf_status run_svm(wf_context *ctx, const wf_samples *samples, wf_error *err)
{
    const wf_svm_options opts = {sizeof opts, .ngrams = 1, .epochs = 2, .cost = 1};
    wf_svm *svm;
    WF_TRY(wf_svm_train(ctx, samples->documents, &opts, &svm, NULL, err));
    for (uint32_t label = 0; label < wf_svm_label_count(svm); label++)
        printf("%.9g\n", wf_svm_bias(svm, label));
    wf_svm_free(svm);
    return WF_OK;
}

static wf_status run_job(wf_context *ctx, const wf_samples *samples, const char *name,
                         wf_error *err)
{
    static const struct {
        const char *name;
        wf_status (*run)(wf_context *ctx, const wf_samples *samples, wf_error *err);
    } jobs[] = {{"word2vec", run_word2vec}, {"glove", run_glove},     {"graph", run_graph},
                {"search", run_search},     {"regress", run_regress}, {"svm", run_svm}};
    for (size_t i = 0; i < WF_COUNT(jobs); i++)
        if (strcmp(name, jobs[i].name) == 0) return jobs[i].run(ctx, samples, err);
    return wf_fail(err, WF_ERR_ARGUMENT, "there is no job %s", name);
}

static wf_status touch(wf_device *gpu, const char *kind, wf_error *err)
{
    static _Alignas(16) float in_image[N_TOUCHED];
    _Alignas(16) float on_stack[N_TOUCHED];
    const wf_memory memory = strcmp(kind, "heap") == 0     ? WF_PAGEABLE_MEMORY
                             : strcmp(kind, "pinned") == 0 ? WF_PINNED_MEMORY
                                                           : WF_DEVICE_MEMORY;
    float *allocated = gpu->runtime->allocate(gpu, memory, sizeof on_stack);
    float *values = strcmp(kind, "static") == 0  ? in_image
                    : strcmp(kind, "stack") == 0 ? on_stack
                                                 : allocated;
    gpu->matrix->init(gpu, WF_STREAM_0, (wf_matrix){values, 1, N_TOUCHED, N_TOUCHED}, 1, 1);
    const wf_status st = wf_device_drain(gpu, err);
    gpu->runtime->release(gpu, memory, allocated);
    return st;
}

static wf_status open_context(const char *device, wf_context **ctx, wf_error *err)
{
    const wf_context_options opts = {sizeof opts, 1, device, .deterministic = 1};
    return wf_context_create(&opts, ctx, err);
}

int main(int argc, char **argv)
{
    if (argc != 3) return 2;
    const bool touches = strcmp(argv[1], "touch") == 0;
    const wf_sample_sizes sizes = {100, 20, 2, 12, 50, N_LABELS, N_LABELS, 2, N_VECTORS};
    wf_context *cpu = NULL, *ctx = NULL;
    wf_samples samples = {0};
    wf_error err;
    wf_status st = open_context("cpu", &cpu, &err);
    if (st == WF_OK) st = wf_samples_complete(&samples, cpu, sizes, &err);
    if (st == WF_OK) st = open_context(touches ? "cuda" : argv[2], &ctx, &err);
    if (st == WF_OK) {
        ctx->thread_flops = 1;
        ctx->host.on_message = print_message;
        st = touches ? touch(ctx->gpu, argv[2], &err) : run_job(ctx, &samples, argv[1], &err);
    }
    if (st != WF_OK) fprintf(stderr, "error: %s\n", err.message);
    wf_samples_free(&samples);
    wf_context_free(ctx);
    wf_context_free(cpu);
    return st != WF_OK;
}
