/* What a training run has to say for itself. */
#pragma once

#include "warpfit.h"

#define WF_MAX_FIGURES 16

typedef struct wf_figures {
    wf_figure items[WF_MAX_FIGURES];
    size_t count;
} wf_figures;

struct wf_report {
    wf_device_info device;
    wf_figures seconds;
    wf_figures figures;
    size_t n_epochs;
    double losses[];
};

/* NULL if there is no memory. */
wf_report *wf_report_create(const wf_device_info *device, size_t n_epochs);

/* The name must be a literal. */
void wf_figures_add(wf_figures *figures, const char *name, double value);
