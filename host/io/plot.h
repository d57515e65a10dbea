/* A line plot, as SVG. */
#pragma once

#include "warpfit.h"

typedef struct wf_plot {
    const char *title; /* Any text; it is escaped. */
    const char *x_label;
    const char *y_label;
    const double *y; /* At x = 1, 2, 3 and on. */
    size_t n_points;
} wf_plot;

wf_status wf_write_plot(const char *path, const wf_plot *plot, wf_error *err);
