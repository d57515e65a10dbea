/* wf_bench: short runs of each trainer, whose reports give the kernels' own times. The bytes that
 * each must move are those of its rows, once in and once out; docs/verifying.md lists them. */
#include "verify/bench.h"

#include "core/size.h"
#include "train/report.h"
#include "verify/samples.h"

#define ROW_BYTES (WF_SAMPLE_DIM * sizeof(float))
#define GLOVE_DIM 50
#define SVD_COLUMNS 110
#define N_LABELS 63
#define DOCUMENT_LENGTH 100

typedef struct bench {
    wf_meter meter;
    wf_samples samples;
    wf_sample_sizes sizes;
    wf_report *report; /* The last run's. */
    const wf_host *host;
} bench;

static double figure(const bench *b, const char *name)
{
    return wf_figures_find(&b->report->figures, name);
}

static double seconds(const bench *b, const char *name)
{
    return wf_figures_find(&b->report->seconds, name);
}

static wf_report **next_report(bench *b)
{
    wf_report_free(b->report);
    b->report = NULL;
    return &b->report;
}

/* Those that a word reads and writes. */
static double count_rows(const wf_word2vec_options *opts, double windows_per_item)
{
    const double n_contexts = opts->window + 1, n_samples = opts->negative + 1;
    if (opts->method == WF_WORD2VEC_SUCCESSIVE) return 2 + opts->pool / windows_per_item;
    return n_contexts +
           n_samples * (opts->method == WF_WORD2VEC_ORIGINAL ? n_contexts : 1 / windows_per_item);
}

static wf_status time_word2vec(bench *b, wf_error *err)
{
    static const char *const names[] = {"word2vec.original", "word2vec.shared", "word2vec.combined",
                                        "word2vec.successive"};
    wf_word2vec_options opts;
    wf_word2vec_options_init(&opts, sizeof opts);
    opts.epochs = 1;
    opts.sample = 0;
    for (opts.method = 0; opts.method < WF_COUNT(names); opts.method++) {
        wf_vectors *vectors;
        WF_TRY(wf_word2vec_train(b->meter.ctx, b->samples.corpus, &opts, &vectors, next_report(b),
                                 err));
        wf_vectors_free(vectors);
        const double n_words = figure(b, "words"),
                     n_rows = count_rows(&opts, figure(b, "windows_per_group"));
        const double in_kernels = seconds(b, "gather_in") + seconds(b, "gather_out") +
                                  seconds(b, "products") + seconds(b, "update_in") +
                                  seconds(b, "update_out");
        wf_meter_tell(&b->meter, names[opts.method], n_words / in_kernels, "words/s",
                      2 * n_rows * ROW_BYTES);
        if (opts.method == WF_WORD2VEC_COMBINED)
            wf_meter_tell(&b->meter, "word2vec.plan", n_words / seconds(b, "index"), "words/s",
                          NAN);
    }
    return WF_OK;
}

static wf_status time_glove_run(bench *b, wf_context *ctx, wf_glove_schedule schedule,
                                const char *name, wf_error *err)
{
    wf_glove_options opts;
    wf_glove_options_init(&opts, sizeof opts);
    opts.optimizer = WF_GLOVE_ADAGRAD_TEXTBOOK;
    opts.schedule = schedule;
    opts.epochs = 1;
    wf_vectors *vectors;
    WF_TRY(wf_glove_train(ctx, b->samples.records, &opts, &vectors, next_report(b), err));
    wf_vectors_free(vectors);
    wf_meter_tell(&b->meter, name, figure(b, "records_per_second"), "records/s",
                  4 * (GLOVE_DIM + 1) * sizeof(float) + 8);
    return WF_OK;
}

static wf_status time_glove(bench *b, wf_error *err)
{
    static const char *const names[] = {NULL,           "glove.rounds",   "glove.plain",
                                        "glove.atomic", "glove.rotating", "glove.alternating"};
    for (wf_glove_schedule schedule = WF_GLOVE_ROUNDS; schedule < WF_COUNT(names); schedule++)
        WF_TRY(time_glove_run(b, b->meter.ctx, schedule, names[schedule], err));
    return WF_OK;
}

/* Records that have spilled must stream, even to the CPU. */
static wf_status time_pipelines(bench *b, wf_error *err)
{
    static const char *const names[] = {"pipeline.split", "pipeline.ping-pong", "pipeline.serial"};
    wf_context frugal = *b->meter.ctx;
    frugal.host.memory_bytes = 8 * wf_records_count(b->samples.records);
    for (frugal.pipeline = 0; frugal.pipeline < WF_COUNT(names); frugal.pipeline++)
        WF_TRY(time_glove_run(b, &frugal, WF_GLOVE_AUTO, names[frugal.pipeline], err));
    return WF_OK;
}

static wf_status time_graph(bench *b, wf_error *err)
{
    wf_graph_options opts;
    wf_graph_options_init(&opts, sizeof opts);
    opts.epochs = 2;
    wf_vectors *vectors;
    WF_TRY(wf_graph_train(b->meter.ctx, b->samples.graph, &opts, &vectors, next_report(b), err));
    wf_vectors_free(vectors);
    wf_meter_tell(&b->meter, "graph.colour", figure(b, "nodes") / seconds(b, "colour"), "nodes/s",
                  NAN);
    wf_meter_tell(&b->meter, "graph.svd",
                  2 * opts.epochs * figure(b, "entries") / seconds(b, "train"), "entries/s",
                  SVD_COLUMNS * sizeof(float) + 8);
    return WF_OK;
}

static wf_status time_regress(bench *b, wf_error *err)
{
    static const char *const names[] = {"regress.batch", "regress.samples", "regress.thread",
                                        "regress.epoch", "regress.block",   "regress.partition"};
    const wf_device *device = b->meter.arena->device;
    wf_regress_options opts;
    wf_regress_options_init(&opts, sizeof opts);
    opts.degree = 3;
    opts.epochs = 1;
    for (opts.design = 0; opts.design < WF_COUNT(names); opts.design++) {
        /* Enough to keep it busy, but for those whose every worker has an epoch, or a copy, of its
         * own. */
        const uint32_t n_wanted =
            device->n_planners * (device->needs_rounds && opts.design != WF_REGRESS_BLOCK ? 32 : 1);
        opts.workers =
            opts.design == WF_REGRESS_BATCH
                ? 0
                : WF_MIN(n_wanted, opts.design == WF_REGRESS_EPOCH ? 32 : b->sizes.n_points / 16);
        wf_regressor *model;
        WF_TRY(
            wf_regress_train(b->meter.ctx, b->samples.points, &opts, &model, next_report(b), err));
        wf_regressor_free(model);
        wf_meter_tell(&b->meter, names[opts.design], figure(b, "rows_per_second"), "rows/s", 16);
    }
    return WF_OK;
}

static bool ignore_tags(void *user, const char *id, const wf_svm_tag *tags, uint32_t n_tags)
{
    return true;
}

static wf_status time_svm(bench *b, wf_error *err)
{
    static const char *const names[] = {"svm.score", "svm.score_per_label", "svm.score_per_pair"};
    const double n_bytes = (double)b->sizes.n_labels * b->sizes.document_length * sizeof(float);
    wf_svm_options opts;
    wf_svm_options_init(&opts, sizeof opts);
    opts.epochs = 2; /* Before any row is passed over. */
    wf_svm *svm;
    WF_TRY(wf_svm_train(b->meter.ctx, b->samples.documents, &opts, &svm, next_report(b), err));
    wf_meter_tell(&b->meter, "svm.pass", opts.epochs * figure(b, "documents") / seconds(b, "train"),
                  "documents/s", n_bytes);

    wf_svm_predict_options how;
    wf_svm_predict_options_init(&how, sizeof how);
    wf_status st = WF_OK;
    for (how.kernel = 0; st == WF_OK && how.kernel < WF_COUNT(names); how.kernel++) {
        st = wf_svm_predict(b->meter.ctx, svm, b->samples.documents, &how, ignore_tags, NULL,
                            next_report(b), err);
        if (st == WF_OK)
            wf_meter_tell(&b->meter, names[how.kernel],
                          figure(b, "documents") / seconds(b, "score"), "documents/s", n_bytes);
    }
    wf_svm_free(svm);
    return st;
}

static wf_status time_search(bench *b, wf_error *err)
{
    enum { MAX_QUERIES = 1000, N_HITS = 10 };
    const uint32_t n = WF_MIN(b->sizes.n_vectors / 10, MAX_QUERIES);
    uint32_t rows[MAX_QUERIES];
    wf_hit hits[MAX_QUERIES * N_HITS];
    for (uint32_t i = 0; i < n; i++)
        rows[i] = i;
    const double began = wf_now();
    WF_TRY(wf_vectors_nearest(b->meter.ctx, b->samples.vectors, rows, n, N_HITS, hits, err));
    wf_meter_tell(&b->meter, "vectors.search", (double)n * b->sizes.n_vectors / (wf_now() - began),
                  "cosines/s", NAN);
    return WF_OK;
}

/* A family that the device lacks a library for is left out. */
static wf_status time_families(bench *b, wf_error *err)
{
    static wf_status (*const families[])(bench *, wf_error *) = {
        time_word2vec, time_glove, time_pipelines, time_graph, time_regress, time_svm, time_search};
    const double began = wf_now();
    wf_progress progress = {.stage = "bench", .unit = "families", .total = WF_COUNT(families)};
    while (progress.done < progress.total) {
        wf_error problem = {WF_OK};
        if (families[progress.done++](b, &problem) != WF_OK && !wf_is_missing_library(&problem))
            return wf_pass_on(&problem, err);
        if (wf_is_missing_library(&problem))
            wf_say(b->host, WF_WARNING, "skipped: %s", problem.message);
        WF_TRY(wf_tell_progress(b->host, progress, began, err));
    }
    return WF_OK;
}

static wf_status run(void *job, wf_arena *arena, wf_error *err)
{
    bench b = *(const bench *)job;
    wf_context inner = wf_inner_context(b.meter.ctx, arena->device);
    wf_meter *meter = &b.meter;
    inner.is_deterministic = false;
    meter->ctx = &inner;
    meter->arena = arena;
    b.sizes = (wf_sample_sizes){.n_tokens = wf_scaled(meter, 2e6, 200),
                                .n_words = WF_MIN(wf_scaled(meter, 1e5, 50), 1000000),
                                .window = 5,
                                .n_nodes = wf_scaled(meter, 3e4, 20),
                                .n_points = wf_scaled(meter, 2e6, 64),
                                .n_documents = wf_scaled(meter, 2e4, 8),
                                .n_vectors = wf_scaled(meter, 1e5, 20),
                                .n_labels = WF_MIN(wf_scaled(meter, 1e4, 4), N_LABELS),
                                .document_length = DOCUMENT_LENGTH};
    wf_status st = wf_measure_device(meter, err);
    if (st == WF_OK) st = wf_samples_complete(&b.samples, &inner, b.sizes, err);
    if (st == WF_OK) st = time_families(&b, err);
    wf_report_free(b.report);
    wf_samples_free(&b.samples);
    return st;
}

wf_status wf_bench(wf_context *ctx, double scale, wf_reading_fn *on_reading, void *user,
                   wf_error *err)
{
    WF_TRY(wf_check_range("scale", scale, 1e-6, 100, err));
    bench b = {.meter = {.ctx = ctx, .scale = scale, .on_reading = on_reading, .user = user},
               .host = &ctx->host};
    return wf_context_run(ctx, INFINITY, run, &b, err);
}
