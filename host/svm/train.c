/* wf_svm_train: its options, and the waves, folds and passes of a run. */
#include "core/options.h"
#include "core/size.h"
#include "svm/keeper.h"
#include "svm/label_map.h"
#include "svm/thresholds.h"
#include "train/report.h"

#include <stdlib.h>

/* For each label, an entry takes a CPU about as long as this many operations at its peak would. */
#define FLOPS_PER_ENTRY 200
#define MIN_GPU_LABELS 32 /* One label is a serial job, at which a GPU is slower than any CPU. */

typedef struct task {
    wf_svm_options opts;
    wf_svm_dataset data;
    double read_seconds;
} task;

typedef struct outcome {
    double objective;
    uint32_t n_epochs;
    uint32_t n_unsolved, first_unsolved;
} outcome;

typedef struct run {
    const wf_host *host;
    const task *task;
    wf_svm *svm;
    wf_svm_solver solver;
    wf_svm_keeper keeper;
    double cost;
    double validation_f1; /* At that cost, if there are folds. */
    size_t n_weights;

    double began;
    uint64_t n_done; /* Problems, those of folds included. */
    double *losses;
    outcome outcome;
    double merge_seconds;
} run;

/* The wave's losses, each a mean over the rows, and how many of its problems are solved. */
static double sum_losses(const wf_svm_solver *solver, uint32_t *n_solved)
{
    const wf_svm_problem *problems = solver->problems.host;
    double sum = 0;
    *n_solved = 0;
    for (uint32_t i = 0; i < solver->n_labels; i++) {
        sum += problems[i].active_loss + problems[i].parked_loss;
        *n_solved += problems[i].is_solved;
    }
    return sum / WF_MAX(solver->pass.n_visits, 1);
}

static uint32_t runs_per_label(const wf_svm_options *opts)
{
    return 1 + (wf_svm_has_folds(opts) ? WF_SVM_FOLDS * (uint32_t)opts->n_costs : 0);
}

static wf_status solve(run *r, uint32_t first_place, uint32_t fold, double cost, wf_error *err)
{
    const wf_svm_options *opts = &r->task->opts;
    const bool is_final = fold == WF_SVM_NO_FOLD;
    wf_svm_solver *solver = &r->solver;
    wf_svm_solver_start(solver, first_place, fold, cost);
    const uint32_t n_labels = solver->n_labels;
    for (uint32_t epoch = 0, n_solved = 0; n_solved < n_labels; epoch++) {
        WF_TRY(wf_svm_solver_pass(solver, err));
        const double loss = sum_losses(solver, &n_solved);
        if (epoch + 1 == opts->epochs) n_solved = n_labels;

        /* A wave that ends keeps its loss through the epochs that others go on for. */
        for (uint32_t i = epoch; is_final && i < (n_solved < n_labels ? epoch + 1 : opts->epochs);
             i++)
            r->losses[i] += loss / solver->n_trained;
        const wf_progress progress = {.stage = "train",
                                      .unit = "models",
                                      .done = r->n_done + n_solved,
                                      .total = (uint64_t)solver->n_own * runs_per_label(opts),
                                      .epoch = epoch + 1,
                                      .epochs = opts->epochs,
                                      .loss = loss / n_labels,
                                      .epoch_done = is_final};
        WF_TRY(wf_tell_progress(r->host, progress, r->began, err));
    }
    r->n_done += n_labels;
    return WF_OK;
}

static wf_status try_cost(run *r, wf_svm_tuner *tuner, double cost, wf_error *err)
{
    wf_svm_solver *solver = &r->solver;
    wf_svm_tuner_clear(tuner);
    for (uint32_t first = 0; first < solver->n_own; first += solver->wave_labels) {
        for (uint32_t fold = 0; fold < WF_SVM_FOLDS; fold++) {
            WF_TRY(solve(r, first, fold, cost, err));
            WF_TRY(wf_svm_tuner_add_fold(tuner, solver, fold, r->host->n_threads, err));
        }
    }
    return wf_svm_tuner_pool(tuner, err);
}

/* Leaves the best cost in the run, and any thresholds for it in the model. The least wins a tie. */
static wf_status cross_validate(run *r, wf_arena *arena, wf_error *err)
{
    const wf_svm_options *opts = &r->task->opts;
    const size_t n_bytes = opts->tune_thresholds * r->svm->labels.count * sizeof(float);
    float *thresholds = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, n_bytes, 1);
    wf_svm_tuner tuner = wf_svm_tuner_for(&r->solver, arena);
    WF_TRY(wf_device_status(arena->device, err));
    r->validation_f1 = -1;
    for (const double *cost = opts->costs; cost < opts->costs + opts->n_costs; cost++) {
        WF_TRY(try_cost(r, &tuner, *cost, err));
        const double f1 = wf_svm_tuner_finish(&tuner, r->svm->min_labels, thresholds);
        if (opts->n_costs > 1)
            wf_say(r->host, WF_NOTE, "cost %g: micro-F1 %.4f in cross-validation", *cost, f1);
        if (f1 < r->validation_f1 || (f1 == r->validation_f1 && *cost > r->cost)) continue;
        r->validation_f1 = f1;
        r->cost = *cost;
        if (thresholds) memcpy(r->svm->thresholds, thresholds, n_bytes);
    }
    return WF_OK;
}

static wf_status train_wave(run *r, uint32_t first_place, wf_error *err)
{
    wf_svm_solver *solver = &r->solver;
    WF_TRY(solve(r, first_place, WF_SVM_NO_FOLD, r->cost, err));
    const wf_svm_problem *problems = solver->problems.host;
    r->outcome.n_epochs = WF_MAX(r->outcome.n_epochs, solver->n_passes);
    for (uint32_t i = 0; i < solver->n_labels; i++) {
        r->outcome.objective += problems[i].dual + problems[i].gap;
        if (!problems[i].is_solved && r->outcome.n_unsolved++ == 0)
            r->outcome.first_unsolved = solver->labels[first_place + i];
    }
    return wf_svm_solver_fetch(solver, wf_svm_keep_tile, &r->keeper, r->host->n_threads, err);
}

static wf_status add_outcome(void *user, uint32_t rank, wf_span part, wf_error *err)
{
    outcome *all = user;
    const outcome *own = WF_ITEMS(const outcome, part);
    *all = (outcome){all->objective + own->objective, WF_MAX(all->n_epochs, own->n_epochs),
                     all->n_unsolved + own->n_unsolved,
                     all->n_unsolved ? all->first_unsolved : own->first_unsolved};
    return WF_OK;
}

/* Gives each rank what all have learnt. */
static wf_status pool(run *r, wf_error *err)
{
    wf_team *team = r->solver.team;
    const double began = wf_now();
    const outcome own = r->outcome;
    r->outcome = (outcome){0};
    WF_TRY(wf_team_each(team, (wf_span){(const char *)&own, sizeof own}, add_outcome, &r->outcome,
                        err));
    WF_TRY(wf_team_sum(team, r->losses, r->task->opts.epochs, WF_DOUBLES, err));
    WF_TRY(wf_svm_keeper_pool(&r->keeper, team, err));
    r->merge_seconds = wf_now() - began;
    return WF_OK;
}

static wf_status train_waves(run *r, wf_arena *arena, wf_error *err)
{
    const task *t = r->task;
    if (wf_svm_has_folds(&t->opts)) WF_TRY(cross_validate(r, arena, err));
    WF_TRY(wf_svm_keeper_init(&r->keeper, r->svm, &t->data, t->opts.prune, err));
    for (uint32_t first = 0; first < r->solver.n_own; first += r->solver.wave_labels)
        WF_TRY(train_wave(r, first, err));
    wf_arena_free(arena); /* To make room for the model. */
    if (r->solver.team) WF_TRY(pool(r, err));
    return wf_svm_keeper_finish(&r->keeper, t->data.is_two_class, &r->n_weights, err);
}

static void fill_report(const run *r, wf_report *report)
{
    const wf_svm_dataset *data = &r->task->data;
    report->n_epochs = r->outcome.n_epochs;
    wf_figures_add(&report->seconds, "train", wf_now() - r->began);
    wf_figures_add(&report->seconds, "read", r->task->read_seconds);
    wf_figures_add(&report->figures, "documents", data->n_rows);
    wf_figures_add(&report->figures, "features", r->svm->vocabulary.count);
    wf_figures_add(&report->figures, "labels", r->svm->labels.count);
    wf_figures_add(&report->figures, "weights", (double)r->n_weights);
    wf_figures_add(&report->figures, "cost", r->cost);
    if (wf_svm_has_folds(&r->task->opts))
        wf_figures_add(&report->figures, "validation_f1", r->validation_f1);
    wf_figures_add(&report->figures, "epochs", r->outcome.n_epochs);
    wf_figures_add(&report->figures, "unconverged", r->outcome.n_unsolved);
    wf_figures_add(&report->figures, "objective", r->outcome.objective);
    if (r->outcome.n_unsolved == 0) return;
    const wf_span name = wf_keys_get(&r->svm->labels, r->outcome.first_unsolved);
    wf_say(
        r->host, WF_WARNING,
        "%u of %u models, such as that of %s, did not converge in %u epochs, and may be far from "
        "the optimum; scale the features, lower the cost (c), or allow more epochs",
        r->outcome.n_unsolved, r->solver.n_trained, wf_quoted(name), r->outcome.n_epochs);
}

static wf_status train_on_device(wf_context *ctx, const void *given, wf_arena *arena,
                                 wf_report *report, void *out, wf_error *err)
{
    run r = {&ctx->host, given, out, .began = wf_now(), .losses = report->losses};
    const wf_svm_dataset *data = &r.task->data;
    memset(r.losses, 0, report->n_epochs * sizeof *r.losses);
    r.cost = *r.task->opts.costs;
    wf_arena_limit_host(arena, ctx->host.memory_bytes);
    WF_TRY(wf_svm_solver_init(&r.solver, arena, data, data->is_two_class ? 1 : r.svm->labels.count,
                              &r.task->opts, ctx->team, err));
    const double n_bytes_before = wf_team_traffic(ctx->team).n_bytes;
    wf_range_push("train");
    const wf_status st = train_waves(&r, arena, err);
    wf_range_pop();
    wf_svm_keeper_free(&r.keeper);
    WF_TRY(st);
    fill_report(&r, report);
    wf_report_merging(report, ctx->team, wf_team_traffic(ctx->team).n_bytes - n_bytes_before,
                      r.merge_seconds);
    return WF_OK;
}

static wf_status read_and_train(wf_context *ctx, const wf_documents *documents, task *t,
                                wf_svm *svm, wf_report **report, wf_error *err)
{
    const double began = wf_now();
    wf_svm_request request;
    WF_TRY(wf_svm_make_request(documents, wf_svm_columns(svm), true, &request, err));
    const wf_documents *d = &request.documents;
    if (d->label_map && !d->label_separators)
        request.columns.label_separators = ";|"; /* MeSH's names hold commas. */
    WF_TRY(wf_svm_keep_columns(svm, request.columns, err));
    if (d->label_map) WF_TRY(wf_label_map_read(&ctx->host, d->label_map, &svm->label_map, err));
    svm->label_depth = d->label_depth;
    svm->vocabulary.weighting = t->opts.features;
    svm->vocabulary.ngrams = t->opts.ngrams;
    svm->vocabulary.char_ngrams = t->opts.char_ngrams;
    svm->loss = t->opts.loss;
    WF_TRY(wf_svm_dataset_read(&ctx->host, request, svm, &t->data, err));
    WF_TRY(wf_svm_weigh_labels(&t->data, svm, &t->opts, err));
    WF_TRY(wf_team_compare(ctx->team, t->data.starts.data, t->data.starts.size, "documents", err));
    t->read_seconds = wf_now() - began;

    const double n_labels = svm->labels.count < MIN_GPU_LABELS ? 0 : svm->labels.count;
    const size_t n_entries = WF_N_ITEMS(uint32_t, t->data.columns);
    const double n_flops =
        FLOPS_PER_ENTRY * n_labels * (double)n_entries * runs_per_label(&t->opts);
    return wf_run_training(ctx, n_flops, t->opts.epochs, train_on_device, t, svm, report, err);
}

static wf_status read_options(const wf_svm_options *given, wf_svm_options *opts, wf_error *err)
{
    WF_TRY(wf_options_read(&wf_svm_table, given, opts, err));
    if (opts->n_costs == 0) {
        opts->costs = &opts->cost;
        opts->n_costs = 1;
    }
    for (size_t i = 0; i < opts->n_costs; i++) /* The first row is the cost's. */
        WF_TRY(wf_option_check(wf_svm_table.options, opts->costs[i], err));
    return WF_OK;
}

wf_status wf_svm_train(wf_context *ctx, const wf_documents *documents, const wf_svm_options *opts,
                       wf_svm **out, wf_report **report, wf_error *err)
{
    task t = {0};
    wf_report *made = NULL;
    wf_svm *svm = calloc(1, sizeof *svm);
    wf_status st = svm ? read_options(opts, &t.opts, err) : wf_fail_memory(err);
    if (st == WF_OK) st = read_and_train(ctx, documents, &t, svm, &made, err);
    wf_svm_dataset_free(&t.data);
    st = wf_team_agree(ctx->team, st, err);
    *out = st == WF_OK ? svm : NULL;
    if (report) *report = st == WF_OK ? made : NULL;
    if (st != WF_OK) wf_svm_free(svm);
    if (st != WF_OK || !report) wf_report_free(made);
    return st;
}
