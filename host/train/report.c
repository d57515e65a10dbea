#include "train/report.h"

#include "core/error.h"
#include "plot/plot.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

typedef struct training {
    wf_context *ctx;
    wf_training_fn *train;
    const void *task;
    wf_report *report;
    void *out;
} training;

static wf_status run(void *job, wf_arena *arena, wf_error *err)
{
    const training *t = job;
    *t->report = (wf_report){.device = arena->device->info, .n_epochs = t->report->n_epochs};
    return t->train(t->ctx, t->task, arena, t->report, t->out, err);
}

wf_status wf_run_training(wf_context *ctx, double n_flops, uint32_t n_epochs, wf_training_fn *train,
                          const void *task, void *out, wf_report **report, wf_error *err)
{
    training t = {ctx, train, task, calloc(1, sizeof(wf_report) + n_epochs * sizeof(double)), out};
    if (!t.report) return wf_fail_memory(err);
    t.report->n_epochs = n_epochs;
    const wf_status st = wf_context_run(ctx, n_flops, run, &t, err);
    if (st == WF_OK && report)
        *report = t.report;
    else
        wf_report_free(t.report);
    return st;
}

void wf_report_merging(wf_report *report, const wf_team *team, double n_bytes, double seconds)
{
    if (!team) return;
    wf_figures_add(&report->figures, "ranks", wf_team_size(team));
    wf_figures_add(&report->figures, "merged_bytes", n_bytes);
    wf_figures_add(&report->seconds, "merge", seconds);
}

void wf_figures_add(wf_figures *figures, const char *name, double value)
{
    assert(figures->count < WF_MAX_FIGURES);
    figures->items[figures->count++] = (wf_figure){name, value};
}

double wf_figures_find(const wf_figures *figures, const char *name)
{
    for (size_t i = 0; i < figures->count; i++)
        if (strcmp(figures->items[i].name, name) == 0) return figures->items[i].value;
    return NAN;
}

const char *wf_report_device(const wf_report *report)
{
    return report->device.id;
}

const double *wf_report_losses(const wf_report *report, size_t *n_epochs)
{
    *n_epochs = report->n_epochs;
    return report->losses;
}

const wf_figure *wf_report_seconds(const wf_report *report, size_t *n)
{
    *n = report->seconds.count;
    return report->seconds.items;
}

const wf_figure *wf_report_figures(const wf_report *report, size_t *n)
{
    *n = report->figures.count;
    return report->figures.items;
}

wf_status wf_report_plot(const wf_report *report, const char *title, const char *path,
                         wf_error *err)
{
    const wf_series losses = {.y = report->losses, .n_points = report->n_epochs};
    return wf_write_plots(path, &(wf_plot){title ? title : "", "epoch", "loss", &losses, 1}, 1,
                          err);
}

void wf_report_free(wf_report *report)
{
    free(report);
}
