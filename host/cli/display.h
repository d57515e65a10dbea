/* What goes to standard error: notes, warnings, progress and reports. */
#pragma once

#include "warpfit.h"

typedef struct cli_display {
    bool is_quiet;
    bool is_terminal;
    bool has_bar;    /* A bar is on the terminal's last line. */
    double shown_at; /* The stage's seconds when progress was last shown; 0 if it has not been. */
} cli_display;

void cli_show_message(cli_display *display, wf_level level, const char *text);
void cli_show_progress(cli_display *display, const wf_progress *progress);
void cli_clear_bar(cli_display *display);

void cli_show_figures(const char *title, const wf_figure *figures, size_t n);

/* A training report's figures and times, and then those of the command's own stages. */
void cli_show_report(const wf_report *report, const wf_figure *stages, size_t n_stages);

/* Brings the amount under 1,000, and returns its prefix: k, M, G, T, or a space. */
char cli_scale(double *amount);
