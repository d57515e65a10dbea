/* What a training run says of itself. */
#pragma once

#include "error.h"

typedef struct wf_report wf_report;

typedef struct wf_figure {
    const char *name;
    double value;
} wf_figure;

/* The results stay valid until the report is freed. */
const char *wf_report_device(const wf_report *report);
const double *wf_report_losses(const wf_report *report, size_t *n_epochs);
const wf_figure *wf_report_seconds(const wf_report *report, size_t *n); /* "train", then stages. */
const wf_figure *wf_report_figures(const wf_report *report, size_t *n); /* Counts and means. */

/* Draws the loss against the epoch, as SVG. */
wf_status wf_report_plot(const wf_report *report, const char *title, const char *path,
                         wf_error *err);

void wf_report_free(wf_report *report);
