/* What a training run has to say for itself. */
#pragma once

#include "train/context.h"

#define WF_MAX_FIGURES 20

typedef struct wf_figures {
    wf_figure items[WF_MAX_FIGURES];
    size_t count;
} wf_figures;

/* Enough for any run, if each point is a fifth further into it than the last. */
#define WF_TRACE_POINTS 256

/* The loss against time, for a trainer that knows the least possible. Otherwise it is empty. */
typedef struct wf_trace {
    const char *family; /* A literal, which runs of one method share. */
    char name[64];
    double floor;
    double seconds[WF_TRACE_POINTS];
    double excess[WF_TRACE_POINTS]; /* Over the floor. */
    size_t count;
} wf_trace;

struct wf_report {
    wf_device_info device;
    wf_figures seconds;
    wf_figures figures;
    wf_trace trace;
    size_t n_epochs;
    double losses[];
};

/* Trains on arena->device, and fills in the report and the result that out points to. */
typedef wf_status wf_training_fn(wf_context *ctx, const void *task, wf_arena *arena,
                                 wf_report *report, void *out, wf_error *err);

/* Runs that on the context's choice of device. report may be NULL. */
wf_status wf_run_training(wf_context *ctx, double n_flops, uint32_t n_epochs, wf_training_fn *train,
                          const void *task, void *out, wf_report **report, wf_error *err);

/* Adds the figures of a team, if there is one. */
void wf_report_merging(wf_report *report, const wf_team *team, double n_bytes, double seconds);

/* The name must be a literal. */
void wf_figures_add(wf_figures *figures, const char *name, double value);

/* NaN if there is none. */
double wf_figures_find(const wf_figures *figures, const char *name);
