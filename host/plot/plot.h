/* Plots, as SVG. All text may be any text; it is escaped. */
#pragma once

#include "warpfit.h"

/* Points that are not finite, or not above 0 on a log axis, are left out. */
typedef struct wf_series {
    const char *name; /* For the legend; may be NULL. */
    const double *x;  /* NULL for 1, 2, 3 and on. */
    const double *y;
    size_t n_points;
    bool is_line; /* Even among points. */
} wf_series;

/* Spans join each two points of a series, which have one whole y, by a band. */
typedef enum wf_plot_style {
    WF_PLOT_LINES,
    WF_PLOT_POINTS,
    WF_PLOT_BARS,
    WF_PLOT_SPANS
} wf_plot_style;

typedef struct wf_plot {
    const char *title;
    const char *x_label;
    const char *y_label;
    const wf_series *series;
    size_t n_series;
    wf_plot_style style;
    bool is_log_x, is_log_y;
    const char *const *x_names; /* If any, they stand in place of x = 1, 2, 3 and on. */
    size_t n_x_names;
} wf_plot;

/* One file, with the plots as its panels, two to a row. */
wf_status wf_write_plots(const char *path, const wf_plot *plots, size_t n_plots, wf_error *err);
