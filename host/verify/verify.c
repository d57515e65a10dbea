/* wf_verify: the checks, their tolerances, and which devices are compared. */
#include "core/error.h"
#include "core/options.h"
#include "core/size.h"
#include "corpus/corpus.h"
#include "verify/trials.h"

#include <math.h>
#include <string.h>

#define USED_TOKENS 100000 /* Of the caller's corpus, at a scale of 1. */

/* A float is exact to 6e-8 of itself. docs/verifying.md says more of each. */
#define EXACT 0
#define DOUBLES 1e-12 /* Sums of hundreds of doubles, in another order. */
#define PRODUCTS 1e-5 /* Sums of up to thousands of floats. */
#define TRAINING 1e-3 /* Thousands of steps, each of which starts from the last one's rounding. */
#define ROUNDED 3e-3  /* The same, with tensor cores that round each operand by up to 5e-4. */
#define ROOTS 5e-3    /* The CPU's inverse roots are off by up to 4e-4 in every step. */
#define BFLOAT16 1e-2 /* Some CPUs round the operands of a tile by up to 4e-3. */
#define STOPPING 1e-2 /* Each run stops within this of the optimum. */

#define GLOVE(schedule, optimizer)                                                                 \
    wf_try_glove, WF_GLOVE_VARIANT(WF_GLOVE_##schedule, WF_GLOVE_##optimizer)

static const struct check {
    const char *name;
    double tolerance;
    wf_trial_fn *run;
    int variant;
} checks[] = {
    {"init.matrix", EXACT, wf_try_init},
    {"word2vec.subsample", EXACT, wf_try_plan, WF_WORD2VEC_ORIGINAL},
    {"word2vec.group", EXACT, wf_try_plan, WF_WORD2VEC_COMBINED},
    {"word2vec.train_pairs", TRAINING, wf_try_batch, WF_WORD2VEC_ORIGINAL},
    {"word2vec.train_groups", TRAINING, wf_try_batch, WF_WORD2VEC_SHARED},
    {"word2vec.warp_mma", EXACT, wf_try_fragments},
    {"word2vec.train_tiles", TRAINING, wf_try_batch, WF_WORD2VEC_SUCCESSIVE},
    {"word2vec.train_tiles_fast", ROUNDED, wf_try_batch, WF_WORD2VEC_SUCCESSIVE | WF_FAST_VARIANT},
    {"word2vec.train_tiles_large_pool", ROUNDED, wf_try_batch,
     WF_WORD2VEC_SUCCESSIVE | WF_FAST_VARIANT | WF_LARGE_POOL_VARIANT},
    {"word2vec.train_tiles_unstaged", TRAINING, wf_try_batch,
     WF_WORD2VEC_SUCCESSIVE | WF_LONG_TILE_VARIANT},
    {"word2vec.train_tiles_one_by_one", BFLOAT16, wf_try_bfloat16,
     WF_WORD2VEC_SUCCESSIVE | WF_FAST_VARIANT | WF_ONE_BY_ONE_VARIANT},
    {"word2vec.train_bags", TRAINING, wf_try_batch, WF_WORD2VEC_SUCCESSIVE | WF_CBOW_VARIANT},
    {"word2vec.take_changes", PRODUCTS, wf_try_changes},
    {"word2vec.merge_changes", PRODUCTS, wf_try_merge},
    {"word2vec.run", TRAINING, wf_try_word2vec, WF_WORD2VEC_COMBINED},
    {"word2vec.run_deterministic", TRAINING, wf_try_word2vec,
     WF_WORD2VEC_COMBINED | WF_DETERMINISTIC_VARIANT},
    {"word2vec.run_successive", TRAINING, wf_try_word2vec,
     WF_WORD2VEC_SUCCESSIVE | WF_DETERMINISTIC_VARIANT},
    {"word2vec.run_subwords", TRAINING, wf_try_word2vec,
     WF_WORD2VEC_SUCCESSIVE | WF_CBOW_VARIANT | WF_SUBWORD_VARIANT | WF_DETERMINISTIC_VARIANT},
    {"glove.count", EXACT, wf_try_counting},
    {"glove.rounds", ROOTS, GLOVE(ROUNDS, ADAGRAD)},
    {"glove.rounds_deterministic", ROOTS, GLOVE(ROUNDS, ADAGRAD) | WF_DETERMINISTIC_VARIANT},
    {"glove.rounds_adam", ROOTS, GLOVE(ROUNDS, ADAM)},
    {"glove.plain", ROOTS, GLOVE(PLAIN, ADAGRAD_TEXTBOOK)},
    {"glove.thread_per_record", ROOTS, GLOVE(PLAIN, ADAGRAD) | WF_THREAD_PER_RECORD_VARIANT},
    {"glove.atomic", ROOTS, GLOVE(ATOMIC, ADAGRAD)},
    {"glove.rotating", ROOTS, GLOVE(ROTATING, ADAGRAD)},
    {"glove.alternating", ROOTS, GLOVE(ALTERNATING, ADAGRAD_TEXTBOOK)},
    {"graph.colour", EXACT, wf_try_colouring},
    {"graph.walk", EXACT, wf_try_walks},
    {"graph.transpose", EXACT, wf_try_transpose},
    {"graph.sparse_product", PRODUCTS, wf_try_sparse, 3},
    {"graph.hub_product", PRODUCTS, wf_try_sparse, 20}, /* A GPU gives such a row a block. */
    {"graph.gram", DOUBLES, wf_try_gram},
    {"graph.transform", PRODUCTS, wf_try_transform},
    {"graph.run", TRAINING, wf_try_graph},
    {"regress.batch", PRODUCTS, wf_try_regress, WF_REGRESS_BATCH},
    {"regress.samples", PRODUCTS, wf_try_regress, WF_REGRESS_SAMPLES},
    {"regress.thread", PRODUCTS, wf_try_regress, WF_REGRESS_THREAD},
    {"regress.epoch", PRODUCTS, wf_try_regress, WF_REGRESS_EPOCH},
    {"regress.block", PRODUCTS, wf_try_regress, WF_REGRESS_BLOCK},
    {"regress.partition", PRODUCTS, wf_try_regress, WF_REGRESS_PARTITION},
    {"svm.passes_squared_hinge", TRAINING, wf_try_svm_passes, WF_SVM_SQUARED_HINGE},
    {"svm.passes_hinge", TRAINING, wf_try_svm_passes, WF_SVM_HINGE},
    {"svm.passes_logistic", TRAINING, wf_try_svm_passes, WF_SVM_LOGISTIC},
    {"svm.wave", TRAINING, wf_try_svm_wave, WF_NARROW_TILES},
    {"svm.wave_of_wide_tiles", TRAINING, wf_try_svm_wave, WF_WIDE_TILES},
    {"svm.sweep", TRAINING, wf_try_svm_wave, WF_SWEPT_TILES},
    {"svm.run", STOPPING, wf_try_svm_run},
    {"svm.tags", EXACT, wf_try_svm_tags},
    {"svm.score", PRODUCTS, wf_try_svm_scores, WF_SVM_TILES},
    {"svm.score_sparse", PRODUCTS, wf_try_svm_sparse},
    {"svm.score_per_label", PRODUCTS, wf_try_svm_scores, WF_SVM_PER_LABEL},
    {"svm.score_per_pair", PRODUCTS, wf_try_svm_scores, WF_SVM_PER_PAIR},
    {"vectors.search", PRODUCTS, wf_try_search},
};

#define FIELD(name) WF_FIELD(wf_verify_options, name)

static const wf_option options[] = {
    {"only", FIELD(only), "run the checks whose names start so, such as glove", .is_common = true,
     .value = "START"},
    {"scale", FIELD(scale), "how much data to make up", .initial = 1, .min = 1, .max = 1000,
     .is_common = true},
    {0},
};

const wf_option_table wf_verify_table = {sizeof(wf_verify_options), options};

typedef struct verifier {
    const wf_context *ctx;
    wf_device *tested, *reference;
    wf_samples samples;
    wf_svm *svm;
} verifier;

void wf_verify_options_init(wf_verify_options *opts, size_t size)
{
    wf_options_init(&wf_verify_table, opts, size);
}

static bool is_wanted(const wf_verify_options *opts, const char *name)
{
    return !opts->only || strncmp(name, opts->only, strlen(opts->only)) == 0;
}

static wf_status run_trial(const verifier *v, const struct check *check, wf_device *device,
                           wf_buffer *results, bool *is_absent, wf_error *err)
{
    wf_context inner = wf_inner_context(v->ctx, device);
    inner.is_deterministic = device->is_deterministic = false;
    device->failure.status = WF_OK;
    wf_arena arena = {.device = device, .budget_bytes = device->runtime->activate(device)};
    wf_trial trial = {&inner, &arena, &v->samples, v->svm, check->variant};
    wf_range_push(check->name);
    const wf_status st = check->run(&trial, err);
    wf_range_pop();
    wf_arena_free(&arena);
    *results = trial.results;
    *is_absent = trial.is_absent || wf_is_missing_library(err);
    return st;
}

static double max_error(wf_buffer got, wf_buffer expected)
{
    double error = 0, largest = 0;
    for (size_t i = 0; got.size == expected.size && i < WF_N_ITEMS(double, got); i++) {
        const double value = WF_ITEMS(double, expected)[i],
                     miss = fabs(WF_ITEMS(double, got)[i] - value);
        if (!isfinite(miss)) return INFINITY;
        error = fmax(error, miss);
        largest = fmax(largest, fabs(value));
    }
    return got.size != expected.size || got.size == 0 ? INFINITY : error > 0 ? error / largest : 0;
}

/* The tested device's failure fails the check, unless it only lacks a library or a unit. If the
 * reference cannot learn from the data, there is nothing to compare. */
static wf_status run_check(const verifier *v, const struct check *check, wf_check result,
                           wf_check_fn *on_check, void *user, wf_error *err)
{
    wf_buffer expected = {0}, got = {0};
    wf_error problem = {WF_OK};
    bool is_absent;
    wf_status st = run_trial(v, check, v->reference, &expected, &is_absent, &problem);
    const bool has_run =
        st == WF_OK && run_trial(v, check, v->tested, &got, &is_absent, &problem) == WF_OK;
    const bool is_skipped = st == WF_ERR_DIVERGED || st == WF_ERR_FORMAT || is_absent;
    st = st == WF_OK || is_skipped ? WF_OK : wf_pass_on(&problem, err);
    if (st == WF_OK && !has_run)
        wf_say(&v->ctx->host, WF_WARNING, "%s %s: %s", check->name,
               is_skipped ? "was skipped" : "did not finish", problem.message);
    result.name = check->name;
    result.tolerance = check->tolerance;
    result.max_error = has_run ? max_error(got, expected) : INFINITY;
    result.passed = result.max_error <= result.tolerance;
    if (st == WF_OK && !is_skipped) on_check(user, &result);
    WF_FREE_BUFFERS(&expected, &got);
    return st;
}

wf_status wf_verify_device(wf_context *ctx, const wf_verify_options *opts, wf_device *tested,
                           wf_device *reference, wf_check names, wf_check_fn *on_check, void *user,
                           wf_error *err)
{
    const uint32_t scale = opts->scale;
    const wf_sample_sizes sizes = {.n_tokens = 800 * scale,
                                   .n_words = 150 * scale,
                                   .window = 2,
                                   .n_nodes = 60 * scale,
                                   .n_points = 300 * scale,
                                   .n_documents = 40 * scale,
                                   .n_labels = 5 + WF_MIN(scale, 60),
                                   .document_length = 20,
                                   .n_vectors = 600 * scale};
    wf_corpus start = opts->corpus ? *opts->corpus : (wf_corpus){0};
    start.tokens.size = WF_MIN(start.tokens.size, sizeof(uint32_t) * USED_TOKENS * scale);
    verifier v = {
        ctx,
        tested,
        reference,
        {opts->corpus ? &start : NULL, opts->graph, opts->points, opts->documents, opts->vectors}};
    wf_context plain = wf_inner_context(ctx, reference);
    wf_status st = wf_samples_complete(&v.samples, &plain, sizes, err);
    if (st == WF_OK) st = wf_svm_train(&plain, v.samples.documents, NULL, &v.svm, NULL, err);

    const double began = wf_now();
    wf_progress progress = {.stage = "verify", .unit = "checks", .total = WF_COUNT(checks)};
    while (st == WF_OK && progress.done < progress.total) {
        const struct check *check = &checks[progress.done++];
        if (is_wanted(opts, check->name)) st = run_check(&v, check, names, on_check, user, err);
        if (st == WF_OK) st = wf_tell_progress(&ctx->host, progress, began, err);
    }
    wf_svm_free(v.svm);
    wf_samples_free(&v.samples);
    return st;
}

static wf_status read_options(const wf_verify_options *given, wf_verify_options *opts,
                              wf_error *err)
{
    WF_TRY(wf_options_read(&wf_verify_table, given, opts, err));
    for (size_t i = 0; i < WF_COUNT(checks); i++)
        if (is_wanted(opts, checks[i].name)) return WF_OK;
    return wf_fail(err, WF_ERR_ARGUMENT, "no check's name starts with %s",
                   wf_quoted(wf_span_of(opts->only)));
}

wf_status wf_verify(wf_context *ctx, const wf_verify_options *given, wf_check_fn *on_check,
                    void *user, wf_error *err)
{
    static const char *const names[] = {"cpu:baseline", "cpu:avx2", "cpu:avx512"};
    wf_verify_options opts;
    wf_error why = {.message = "the device cpu was asked for"};
    WF_TRY(read_options(given, &opts, err));
    if (ctx->is_auto && !ctx->gpu) wf_cuda_open(0, &ctx->gpu, &why);
    if (!ctx->gpu)
        wf_say(&ctx->host, WF_WARNING, "no GPU was checked, only the CPU's instruction sets: %s",
               why.message);

    /* A CPU that has only the baseline is checked on all its threads against one. */
    const wf_isa best = wf_cpu_best_isa(), plainest = ctx->gpu ? best : WF_ISA_BASELINE;
    wf_device *reference, *cpu;
    WF_TRY(wf_cpu_open(plainest, ctx->gpu ? ctx->host.n_threads : 1, &reference, err));
    wf_status st = WF_OK;
    if (ctx->gpu)
        st = wf_verify_device(ctx, &opts, ctx->gpu, reference,
                              (wf_check){.device = ctx->gpu->info.id, .reference = names[best]},
                              on_check, user, err);
    for (wf_isa isa = WF_MIN(best, WF_ISA_AVX2); st == WF_OK && !ctx->gpu && isa <= best; isa++) {
        st = wf_cpu_open(isa, ctx->host.n_threads, &cpu, err);
        if (st != WF_OK) break;
        st = wf_verify_device(ctx, &opts, cpu, reference,
                              (wf_check){.device = names[isa], .reference = names[plainest]},
                              on_check, user, err);
        cpu->runtime->close(cpu);
    }
    reference->runtime->close(reference);
    return st;
}
