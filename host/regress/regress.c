/* wf_regress_train: from points to a model and a report.
 *
 * Steps are taken in stretches. After each, the workers' mean is scored against the least error,
 * which costs no pass over the rows, is not timed, and is never fed back to them. */
#include "core/blas.h"
#include "core/options.h"
#include "core/size.h"
#include "regress/regressor.h"
#include "regress/workers.h"
#include "train/report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define FLOPS_PER_TERM 40    /* What a point's term costs a CPU, which mostly waits for it. */
#define LEAST_DRAWN 1e-5     /* Of the tolerance. Rounding errors would stretch a log axis. */
#define MIN_GPU_WORKERS 2048 /* Each is serial, and far slower than a CPU's thread. */
#define FIRST_STRETCH_POINTS 256
#define MAX_STRETCH_TERMS 0x1p28 /* So that a run can be cancelled. */

typedef struct task {
    const wf_points *points;
    wf_regress_options opts;
    wf_basis basis;
    float *expanded;
    wf_regress_plan plan;
    double began, basis_seconds;
} task;

typedef struct run {
    const task *task;
    const wf_host *host;
    wf_report *report;
    wf_workers workers;
    uint64_t n_steps, n_traced_steps;
    double excess;
    double began, seconds; /* Only the steps count. */
} run;

static double in_units(const wf_basis *basis, double error)
{
    return error / basis->target.inverse_scale / basis->target.inverse_scale;
}

/* Each stretch is a quarter of the run so far, which suits a log axis, and ends with its epoch. */
static uint64_t stretch_end(const wf_regress_plan *plan, uint64_t step)
{
    const double least = FIRST_STRETCH_POINTS / plan->step_points;
    const double most = MAX_STRETCH_TERMS / (plan->step_points * plan->descent.width);
    const uint64_t length = (uint64_t)ceil(fmin(fmax((double)step / 4, least), most));
    return WF_MIN(step + length, wf_round_up(step + 1, plan->epoch_steps));
}

static wf_status note_progress(run *r, bool is_last, wf_error *err)
{
    const wf_regress_plan *plan = &r->task->plan;
    const wf_basis *basis = &r->task->basis;
    const uint32_t epoch = (uint32_t)wf_div_up(r->n_steps, plan->epoch_steps);
    const double loss = r->report->losses[epoch - 1] =
        in_units(basis, basis->least_error + r->excess);

    wf_trace *trace = &r->report->trace;
    if (is_last || r->n_steps - r->n_traced_steps > r->n_traced_steps / 5) {
        trace->seconds[trace->count] = r->seconds;
        trace->excess[trace->count++] =
            in_units(basis, fmax(r->excess, LEAST_DRAWN * plan->tolerance));
        r->n_traced_steps = r->n_steps;
    }
    const bool knows_end = is_last || plan->aim < 0;
    const uint64_t n_total = is_last ? r->n_steps : plan->n_epochs * plan->epoch_steps;
    const wf_progress progress = {
        .stage = "train",
        .unit = "rows",
        .done = r->n_steps * (uint64_t)plan->step_points,
        .total = knows_end ? n_total * (uint64_t)plan->step_points : 0,
        .epoch = epoch,
        .epochs = is_last ? epoch : plan->n_epochs,
        .loss = loss,
        .epoch_done = is_last || r->n_steps % plan->epoch_steps == 0,
    };
    return wf_tell_progress(r->host, progress, r->began, err);
}

static wf_status descend(run *r, wf_error *err)
{
    const wf_regress_plan *plan = &r->task->plan;
    const wf_basis *basis = &r->task->basis;
    r->began = wf_now();
    for (bool is_last = false; !is_last;) {
        const uint64_t end = stretch_end(plan, r->n_steps);
        const double began = wf_now();
        WF_TRY(wf_workers_step(&r->workers, r->n_steps, end, err));
        r->seconds += wf_now() - began;
        r->n_steps = end;

        WF_TRY(wf_workers_average(&r->workers, err));
        r->excess = wf_basis_excess(basis, r->workers.weights);
        is_last = r->excess <= plan->aim || end == plan->n_epochs * plan->epoch_steps;
        if (!(r->excess <= basis->variance * (is_last ? 4 : 1e12)))
            return wf_fail(err, WF_ERR_DIVERGED,
                           "training diverged in epoch %zu; " WF_DIVERGED_ADVICE,
                           wf_div_up(end, plan->epoch_steps));
        WF_TRY(note_progress(r, is_last, err));
    }
    return WF_OK;
}

static void warn_if_unconverged(const run *r)
{
    const task *t = r->task;
    if (r->excess <= t->plan.tolerance) return;
    const bool has_parts = t->opts.design == WF_REGRESS_PARTITION && t->plan.descent.n_workers > 1;
    wf_say(r->host, WF_WARNING,
           "%s has not converged: its mean squared error is %.7g, and the least is %.7g; try %s",
           r->report->trace.name, r->report->losses[r->report->n_epochs - 1],
           r->report->trace.floor,
           t->opts.lr > 0   ? "the default learning rate (lr)"
           : t->opts.epochs ? "more epochs"
           : has_parts      ? "fewer workers"
                            : "the design batch");
}

static void describe(const run *r)
{
    const wf_regress_plan *plan = &r->task->plan;
    const wf_descent *d = &plan->descent;
    wf_report *report = r->report;
    wf_trace *trace = &report->trace;
    report->n_epochs = wf_div_up(r->n_steps, plan->epoch_steps);
    trace->floor = in_units(&r->task->basis, r->task->basis.least_error);
    trace->family = wf_design_name(d->design);
    char samples[16] = "";
    if (plan->n_samples) snprintf(samples, sizeof samples, " x %u", plan->n_samples);
    snprintf(trace->name, sizeof trace->name, "%s (%u worker%s%s)", trace->family, d->n_workers,
             d->n_workers == 1 ? "" : "s", samples);

    wf_figures_add(&report->figures, "mse", report->losses[report->n_epochs - 1]);
    wf_figures_add(&report->figures, "exact_mse", trace->floor);
    wf_figures_add(&report->figures, "r2",
                   wf_r_squared(r->task->basis.least_error + r->excess, r->task->basis.variance));
    wf_figures_add(&report->figures, "rows", d->n_points);
    wf_figures_add(&report->figures, "skipped_rows", (double)r->task->points->n_skipped);
    wf_figures_add(&report->figures, "workers", d->n_workers);
    wf_figures_add(&report->figures, "samples", plan->n_samples);
    wf_figures_add(&report->figures, "lr", d->rate);
    wf_figures_add(&report->figures, "steps", (double)r->n_steps);
    wf_figures_add(&report->figures, "epochs", (double)r->n_steps / (double)plan->epoch_steps);
    wf_figures_add(&report->figures, "rows_per_second",
                   (double)r->n_steps * plan->step_points / r->seconds);
}

static wf_status train(wf_context *ctx, const void *given, wf_arena *arena, wf_report *report,
                       void *out, wf_error *err)
{
    const task *t = given;
    run r = {t, &ctx->host, report};
    double meeting_seconds = 0;
    const double began = wf_now();
    WF_TRY(wf_workers_open(&r.workers, arena, t->points, t->expanded, &t->basis, &t->plan.descent,
                           err));
    const double copied = wf_now();
    WF_TRY(wf_workers_shuffle(&r.workers, err));
    wf_range_push("train");
    const wf_status st = descend(&r, err);
    wf_range_pop();
    WF_TRY(st);
    WF_TRY(wf_workers_time_meetings(&r.workers, r.n_steps, &meeting_seconds, err));

    wf_figures_add(&report->seconds, "train", wf_now() - t->began);
    wf_figures_add(&report->seconds, "basis", t->basis_seconds);
    wf_figures_add(&report->seconds, "copy", copied - began);
    wf_figures_add(&report->seconds, "shuffle",
                   t->opts.design == WF_REGRESS_EPOCH ? r.began - copied : 0);
    wf_figures_add(&report->seconds, "descent", r.seconds);
    wf_figures_add(&report->seconds, "communication", fmin(meeting_seconds, r.seconds));
    describe(&r);
    WF_TRY(wf_regressor_make(&ctx->host, t->points, t->opts.degree, &t->basis, r.workers.weights,
                             out, err));
    warn_if_unconverged(&r);
    return WF_OK;
}

static wf_status prepare(const wf_host *host, task *t, wf_error *err)
{
    double longest = 0;
    WF_TRY(wf_basis_find(host, t->points, t->opts.degree, &t->basis, err));
    if (!isfinite(in_units(&t->basis, t->basis.variance)))
        return wf_fail(err, WF_ERR_FORMAT, "the values of y are too large: their squares overflow");
    if (t->opts.design != WF_REGRESS_BATCH)
        WF_TRY(wf_basis_expand(host, t->points, &t->basis, &t->expanded, &longest, err));
    t->basis_seconds = wf_now() - t->began;
    return wf_regress_plan_make(&t->opts, &t->basis, t->points->n_rows, longest, &t->plan, err);
}

/* A run that stops by itself counts as none: it is short, and a GPU would wait for its rows. */
static double flops_for_gpu(const task *t)
{
    if (t->plan.descent.n_workers < MIN_GPU_WORKERS) return 0;
    const double n_points = (double)(t->opts.epochs * t->plan.epoch_steps) * t->plan.step_points;
    return n_points * t->basis.n_terms * FLOPS_PER_TERM;
}

wf_status wf_regress_train(wf_context *ctx, const wf_points *points,
                           const wf_regress_options *given, wf_regressor **out, wf_report **report,
                           wf_error *err)
{
    task t = {.points = points, .began = wf_now()};
    *out = NULL;
    if (report) *report = NULL;
    WF_TRY(wf_options_read(&wf_regress_table, given, &t.opts, err));
    WF_TRY(wf_reserve_blas(ctx->host.n_threads, err));
    wf_options_settle(&wf_regress_table, &t.opts, &ctx->host);

    wf_range_push("find basis");
    wf_status st = prepare(&ctx->host, &t, err);
    wf_range_pop();
    if (st == WF_OK)
        st = wf_run_training(ctx, flops_for_gpu(&t), t.plan.n_epochs, train, &t, out, report, err);
    free(t.expanded);
    wf_basis_free(&t.basis);
    return st;
}
