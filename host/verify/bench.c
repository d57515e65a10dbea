/* wf_bench: short runs of each trainer, timed on the device, without their allocations and first
 * uploads. The bytes that each must move are those of its rows, once in and once out;
 * docs/verifying.md lists them. */
#include "verify/bench.h"

#include "train/report.h"
#include "verify/samples.h"
#include "verify/stopwatch.h"

#define ROW_BYTES (WF_SAMPLE_DIM * sizeof(float))
#define TILE_WORDS 12 /* And as many in a pool. */
#define GLOVE_DIM 50
#define SVD_COLUMNS 110
#define FEW_LABELS 63
#define MANY_LABELS 2048
#define DOCUMENT_LENGTH 100
#define MAX_QUERIES 1000
#define N_HITS 10

typedef struct bench {
    wf_meter meter;
    wf_device *device;
    wf_samples samples;
    wf_stopwatch watch;
    wf_report *report; /* The last run's. */
    wf_svm *svm;       /* The last one trained. */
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

typedef wf_status run_fn(bench *b, const void *opts, wf_error *err);

/* A GPU's first run loads its kernels and libraries, and so does not count. */
static wf_status run_warm(bench *b, run_fn *run, const void *opts, wf_error *err)
{
    if (!b->device->is_synchronous) WF_TRY(run(b, opts, err));
    wf_stopwatch_reset(&b->watch);
    return run(b, opts, err);
}

static wf_status make_samples(bench *b, wf_sample_sizes sizes, wf_error *err)
{
    return wf_samples_complete(&b->samples, b->meter.ctx, sizes, err);
}

static uint32_t count_words(const bench *b)
{
    return WF_MIN(wf_scaled(&b->meter, 1e5, 50), 1000000);
}

/* With a window, its records too. */
static wf_status make_corpus(bench *b, uint32_t window, wf_error *err)
{
    const wf_sample_sizes sizes = {
        .n_tokens = wf_scaled(&b->meter, 2e6, 200), .n_words = count_words(b), .window = window};
    return make_samples(b, sizes, err);
}

/* Only a GPU's kernels have variants. */
static bool wants_variant(const bench *b, const char *name)
{
    return b->device->needs_rounds && wf_meter_wants(&b->meter, name);
}

/* Those that a word reads and writes. */
static double count_rows(const wf_word2vec_options *opts, double windows_per_item)
{
    const double n_contexts = opts->window + 1, n_samples = opts->negative + 1;
    if (opts->method == WF_WORD2VEC_SUCCESSIVE) return 2 + opts->pool / windows_per_item;
    return n_contexts +
           n_samples * (opts->method == WF_WORD2VEC_ORIGINAL ? n_contexts : 1 / windows_per_item);
}

static wf_status train_word2vec(bench *b, const void *opts, wf_error *err)
{
    wf_vectors *vectors;
    WF_TRY(wf_word2vec_train(b->meter.ctx, b->samples.corpus, opts, &vectors, next_report(b), err));
    wf_vectors_free(vectors);
    return WF_OK;
}

/* The report's stages share out the time between the pipeline's events. */
static wf_status time_method(bench *b, wf_word2vec_method method, const char *name, wf_error *err)
{
    wf_word2vec_options opts;
    wf_word2vec_options_init(&opts, sizeof opts);
    opts.method = method;
    opts.tile = opts.pool = TILE_WORDS;
    opts.epochs = 1;
    opts.sample = 0;
    WF_TRY(run_warm(b, train_word2vec, &opts, err));
    const double in_kernels = seconds(b, "gather_in") + seconds(b, "gather_out") +
                              seconds(b, "products") + seconds(b, "update_in") +
                              seconds(b, "update_out");
    wf_meter_tell(&b->meter, name, figure(b, "words") / in_kernels, "words/s",
                  2 * count_rows(&opts, figure(b, "windows_per_group")) * ROW_BYTES);
    if (method == WF_WORD2VEC_COMBINED)
        wf_meter_tell(&b->meter, "word2vec.plan", figure(b, "words") / seconds(b, "index"),
                      "words/s", NAN);
    return WF_OK;
}

static wf_status time_word2vec(bench *b, wf_error *err)
{
    static const char *const names[] = {"word2vec.original", "word2vec.shared", "word2vec.combined",
                                        "word2vec.successive"};
    static const struct {
        const char *name;
        wf_variants variants;
    } others[] = {
        {"word2vec.successive_wide_blocks", {.has_wide_tile_blocks = true}},
        {"word2vec.successive_unstaged", {.has_unstaged_tiles = true}},
        {"word2vec.successive_serial_launches", {.has_serial_launches = true}},
    };
    WF_TRY(make_corpus(b, 0, err));
    for (wf_word2vec_method method = 0; method < WF_COUNT(names); method++)
        if (wf_meter_wants(&b->meter, names[method]) ||
            (method == WF_WORD2VEC_COMBINED && wf_meter_wants(&b->meter, "word2vec.plan")))
            WF_TRY(time_method(b, method, names[method], err));
    for (size_t i = 0; i < WF_COUNT(others); i++) {
        if (!wants_variant(b, others[i].name)) continue;
        b->device->variants = others[i].variants;
        WF_TRY(time_method(b, WF_WORD2VEC_SUCCESSIVE, others[i].name, err));
    }
    return WF_OK;
}

static wf_status train_glove(bench *b, const void *opts, wf_error *err)
{
    wf_vectors *vectors;
    WF_TRY(wf_glove_train(b->meter.ctx, b->samples.records, opts, &vectors, next_report(b), err));
    wf_vectors_free(vectors);
    return WF_OK;
}

static wf_status time_schedule(bench *b, wf_glove_schedule schedule, const char *name,
                               wf_error *err)
{
    if (!wf_meter_wants(&b->meter, name)) return WF_OK;
    wf_glove_options opts;
    wf_glove_options_init(&opts, sizeof opts);
    opts.optimizer = WF_GLOVE_ADAGRAD_TEXTBOOK;
    opts.schedule = schedule;
    opts.epochs = 1;
    WF_TRY(run_warm(b, train_glove, &opts, err));
    wf_meter_tell(&b->meter, name,
                  figure(b, "records") / wf_stopwatch_read(&b->watch, WF_WATCH_GLOVE), "records/s",
                  4 * (GLOVE_DIM + 1) * sizeof(float) + 8);
    return WF_OK;
}

static wf_status time_glove(bench *b, wf_error *err)
{
    static const char *const names[] = {NULL,           "glove.rounds",   "glove.plain",
                                        "glove.atomic", "glove.rotating", "glove.alternating"};
    WF_TRY(make_corpus(b, 5, err));
    for (wf_glove_schedule schedule = WF_GLOVE_ROUNDS; schedule < WF_COUNT(names); schedule++)
        WF_TRY(time_schedule(b, schedule, names[schedule], err));
    return WF_OK;
}

/* Records that have spilled must stream, even to the CPU. */
static wf_status time_pipelines(bench *b, wf_error *err)
{
    static const char *const names[] = {"pipeline.split", "pipeline.ping-pong", "pipeline.serial"};
    wf_context *ctx = b->meter.ctx;
    WF_TRY(make_corpus(b, 5, err));
    ctx->host.memory_bytes = 8 * wf_records_count(b->samples.records);
    for (ctx->pipeline = 0; ctx->pipeline < WF_COUNT(names); ctx->pipeline++)
        WF_TRY(time_schedule(b, WF_GLOVE_AUTO, names[ctx->pipeline], err));
    return WF_OK;
}

static wf_status train_graph(bench *b, const void *opts, wf_error *err)
{
    wf_vectors *vectors;
    WF_TRY(wf_graph_train(b->meter.ctx, b->samples.graph, opts, &vectors, next_report(b), err));
    wf_vectors_free(vectors);
    return WF_OK;
}

static wf_status time_graph(bench *b, wf_error *err)
{
    wf_graph_options opts;
    wf_graph_options_init(&opts, sizeof opts);
    opts.solver = WF_GRAPH_SVD;
    opts.epochs = 2;
    WF_TRY(make_samples(b, (wf_sample_sizes){.n_nodes = wf_scaled(&b->meter, 3e4, 20)}, err));
    WF_TRY(run_warm(b, train_graph, &opts, err));
    wf_meter_tell(&b->meter, "graph.colour",
                  figure(b, "nodes") / wf_stopwatch_read(&b->watch, WF_WATCH_COLOURING), "nodes/s",
                  NAN);
    wf_meter_tell(&b->meter, "graph.svd",
                  2 * opts.epochs * figure(b, "entries") /
                      wf_stopwatch_read(&b->watch, WF_WATCH_SPARSE_PRODUCTS),
                  "entries/s", SVD_COLUMNS * sizeof(float) + 8);
    return WF_OK;
}

static wf_status train_regress(bench *b, const void *opts, wf_error *err)
{
    wf_regressor *model;
    WF_TRY(wf_regress_train(b->meter.ctx, b->samples.points, opts, &model, next_report(b), err));
    wf_regressor_free(model);
    return WF_OK;
}

/* The report counts only the steps, by the host's clock, because batch's need the host. */
static wf_status time_regress(bench *b, wf_error *err)
{
    static const char *const names[] = {"regress.batch", "regress.samples", "regress.thread",
                                        "regress.epoch", "regress.block",   "regress.partition"};
    const wf_device *device = b->device;
    const uint32_t n_points = wf_scaled(&b->meter, 2e6, 64);
    wf_regress_options opts;
    wf_regress_options_init(&opts, sizeof opts);
    opts.degree = 3;
    opts.epochs = 1;
    WF_TRY(make_samples(b, (wf_sample_sizes){.n_points = n_points}, err));
    for (opts.design = 0; opts.design < WF_COUNT(names); opts.design++) {
        if (!wf_meter_wants(&b->meter, names[opts.design])) continue;
        /* Enough to keep it busy, but for those whose every worker has an epoch, or a copy, of its
         * own. */
        const uint32_t n_wanted =
            device->n_planners * (device->needs_rounds && opts.design != WF_REGRESS_BLOCK ? 32 : 1);
        opts.workers = opts.design == WF_REGRESS_BATCH
                           ? 0
                           : WF_MIN(n_wanted, opts.design == WF_REGRESS_EPOCH ? 32 : n_points / 16);
        WF_TRY(run_warm(b, train_regress, &opts, err));
        wf_meter_tell(&b->meter, names[opts.design], figure(b, "rows_per_second"), "rows/s", 16);
    }
    return WF_OK;
}

/* Two passes, because later ones pass over some rows. */
static wf_status train_svm(bench *b, const void *documents, wf_error *err)
{
    wf_svm_options opts;
    wf_svm_options_init(&opts, sizeof opts);
    opts.epochs = 2;
    wf_svm_free(b->svm);
    return wf_svm_train(b->meter.ctx, documents, &opts, &b->svm, next_report(b), err);
}

static double document_bytes(const bench *b)
{
    return (double)wf_svm_label_count(b->svm) * DOCUMENT_LENGTH * sizeof(float);
}

static wf_status time_passes(bench *b, const wf_documents *documents, const char *name,
                             wf_error *err)
{
    WF_TRY(run_warm(b, train_svm, documents, err));
    wf_meter_tell(&b->meter, name,
                  figure(b, "epochs") * figure(b, "documents") /
                      wf_stopwatch_read(&b->watch, WF_WATCH_SVM_PASSES),
                  "documents/s", document_bytes(b));
    return WF_OK;
}

static bool ignore_tags(void *user, const char *id, const wf_svm_tag *tags, uint32_t n_tags)
{
    return true;
}

static wf_status predict(bench *b, const void *opts, wf_error *err)
{
    return wf_svm_predict(b->meter.ctx, b->svm, b->samples.documents, opts, ignore_tags, NULL,
                          next_report(b), err);
}

static wf_status time_svm(bench *b, wf_error *err)
{
    static const char *const names[] = {"svm.score", "svm.score_per_label", "svm.score_per_pair"};
    const wf_sample_sizes sizes = {.n_words = count_words(b),
                                   .n_documents = wf_scaled(&b->meter, 2e4, 8),
                                   .n_labels = WF_MIN(wf_scaled(&b->meter, 1e4, 4), FEW_LABELS),
                                   .document_length = DOCUMENT_LENGTH};
    WF_TRY(make_samples(b, sizes, err));
    WF_TRY(time_passes(b, b->samples.documents, "svm.pass", err));

    wf_svm_predict_options opts;
    wf_svm_predict_options_init(&opts, sizeof opts);
    for (opts.kernel = 0; opts.kernel < WF_COUNT(names); opts.kernel++) {
        if (!wf_meter_wants(&b->meter, names[opts.kernel])) continue;
        WF_TRY(run_warm(b, predict, &opts, err));
        wf_meter_tell(&b->meter, names[opts.kernel], figure(b, "documents") / seconds(b, "score"),
                      "documents/s", document_bytes(b));
    }
    return WF_OK;
}

/* With some 30,000 features, so that the weights are far from fitting in shared memory. */
static wf_status time_many_labels(bench *b, wf_error *err)
{
    if (!wants_variant(b, "svm.many_labels")) return WF_OK;
    const wf_sample_sizes sizes = {.n_words = WF_MIN(count_words(b), 20000),
                                   .n_documents = wf_scaled(&b->meter, 4e3, 8),
                                   .n_labels =
                                       WF_MIN(wf_scaled(&b->meter, MANY_LABELS, 8), MANY_LABELS),
                                   .document_length = DOCUMENT_LENGTH};
    wf_samples own = {0};
    wf_status st = wf_samples_complete(&own, b->meter.ctx, sizes, err);
    if (st == WF_OK) st = time_passes(b, own.documents, "svm.many_labels", err);
    b->device->variants.has_narrow_svm_tiles = true;
    if (st == WF_OK) st = time_passes(b, own.documents, "svm.many_labels_narrow_tiles", err);
    wf_samples_free(&own);
    return st;
}

static wf_status search(bench *b, const void *n_queries, wf_error *err)
{
    uint32_t rows[MAX_QUERIES];
    wf_hit hits[MAX_QUERIES * N_HITS];
    for (uint32_t i = 0; i < MAX_QUERIES; i++)
        rows[i] = i;
    return wf_vectors_nearest(b->meter.ctx, b->samples.vectors, rows, *(const uint32_t *)n_queries,
                              N_HITS, hits, err);
}

static wf_status time_search(bench *b, wf_error *err)
{
    const uint32_t n_vectors = wf_scaled(&b->meter, 1e5, 20);
    const uint32_t n_queries = WF_MIN(n_vectors / 10, MAX_QUERIES);
    WF_TRY(make_samples(b, (wf_sample_sizes){.n_vectors = n_vectors}, err));
    WF_TRY(run_warm(b, search, &n_queries, err));
    wf_meter_tell(&b->meter, "vectors.search",
                  (double)n_queries * n_vectors / wf_stopwatch_read(&b->watch, WF_WATCH_SEARCH),
                  "cosines/s", NAN);
    return WF_OK;
}

static const struct family {
    const char *start; /* Of its readings' names. */
    wf_status (*time)(bench *b, wf_error *err);
} families[] = {
    {"word2vec.", time_word2vec}, {"glove.", time_glove},     {"pipeline.", time_pipelines},
    {"graph.", time_graph},       {"regress.", time_regress}, {"svm.", time_svm},
    {"svm.", time_many_labels},   {"vectors.", time_search},
};

/* A family may change the context and the device's variants. */
static wf_status time_family(bench *b, const struct family *family, wf_error *err)
{
    if (!wf_meter_wants(&b->meter, family->start)) return WF_OK;
    const wf_context usual = *b->meter.ctx;
    const wf_status st = family->time(b, err);
    *b->meter.ctx = usual;
    b->device->variants = (wf_variants){0};
    return st == WF_OK ? wf_device_status(b->device, err) : st;
}

/* A family that the device lacks a library for is left out. */
static wf_status time_families(bench *b, wf_error *err)
{
    const double began = wf_now();
    bool has_skipped = false;
    wf_progress progress = {.stage = "bench", .unit = "families", .total = WF_COUNT(families)};
    while (progress.done < progress.total) {
        wf_error problem = {WF_OK};
        if (time_family(b, &families[progress.done++], &problem) != WF_OK) {
            if (!wf_is_missing_library(&problem)) return wf_pass_on(&problem, err);
            wf_say(b->host, WF_WARNING, "skipped: %s", problem.message);
            b->device->failure.status = WF_OK;
            has_skipped = true;
        }
        WF_TRY(wf_tell_progress(b->host, progress, began, err));
    }
    if (b->meter.n_told > 0 || has_skipped) return WF_OK;
    return wf_fail(err, WF_ERR_ARGUMENT, "%s has no reading whose name starts with %s",
                   b->device->info.id, wf_quoted(wf_span_of(b->meter.only)));
}

static wf_status run(void *job, wf_arena *arena, wf_error *err)
{
    bench b = *(const bench *)job;
    wf_context inner = wf_inner_context(b.meter.ctx, arena->device);
    inner.is_deterministic = false;
    b.meter.ctx = &inner;
    b.meter.arena = arena;
    b.device = arena->device;
    wf_stopwatch_attach(&b.watch, b.device);
    wf_status st = wf_measure_device(&b.meter, err);
    if (st == WF_OK) st = time_families(&b, err);
    wf_stopwatch_detach(&b.watch);
    wf_svm_free(b.svm);
    wf_report_free(b.report);
    wf_samples_free(&b.samples);
    return st;
}

wf_status wf_bench_only(wf_context *ctx, const char *start, double scale, wf_reading_fn *on_reading,
                        void *user, wf_error *err)
{
    WF_TRY(wf_check_range("scale", scale, 1e-6, 100, err));
    bench b = {.meter = {.ctx = ctx,
                         .only = start ? start : "",
                         .scale = scale,
                         .on_reading = on_reading,
                         .user = user},
               .host = &ctx->host};
    return wf_context_run(ctx, INFINITY, run, &b, err);
}

wf_status wf_bench(wf_context *ctx, double scale, wf_reading_fn *on_reading, void *user,
                   wf_error *err)
{
    return wf_bench_only(ctx, NULL, scale, on_reading, user, err);
}
