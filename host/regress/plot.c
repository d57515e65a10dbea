/* wf_regress_plot: error against time.
 *
 * The first panel has the error and its floor, and the second the excess over that floor. Where
 * several designs are compared, these show the run of each that ended lowest, and a design with
 * more runs gets a panel of its own. */
#include "plot/plot.h"
#include "regress/plan.h"
#include "train/report.h"

#include <math.h>
#include <stdlib.h>

static wf_series excess_of(const wf_trace *trace)
{
    return (wf_series){trace->name, trace->seconds, trace->excess, trace->count};
}

static wf_plot excess_panel(const char *title, const wf_series *series, size_t n_series)
{
    return (wf_plot){title,           "seconds", "mean squared error above the least",
                     series,          n_series,  .is_log_x = true,
                     .is_log_y = true};
}

static double last_of(const wf_series *series)
{
    return series->y[series->n_points - 1];
}

/* series has room for 2 n + 1, and errors for n traces. */
static wf_status draw(const wf_report *const *reports, size_t n, wf_series *series, double *errors,
                      const char *path, wf_error *err)
{
    wf_plot panels[2 + WF_N_DESIGNS];
    wf_series lowest[WF_N_DESIGNS], *next = series;
    size_t n_panels = 2, n_designs = 0;
    for (wf_regress_design design = 0; design < WF_N_DESIGNS; design++) {
        const wf_series *first = next;
        for (size_t i = 0; i < n; i++) {
            if (reports[i]->trace.family != wf_design_name(design)) continue;
            *next = excess_of(&reports[i]->trace);
            if (next == first || last_of(next) < last_of(&lowest[n_designs]))
                lowest[n_designs] = *next;
            next++;
        }
        n_designs += next > first;
        if (next > first + 1 && next < first + n)
            panels[n_panels++] =
                excess_panel(wf_design_name(design), first, (size_t)(next - first));
    }
    const wf_series *shown = n_designs > 1 ? lowest : series;
    const size_t n_shown = n_designs > 1 ? n_designs : n;

    const double floor[] = {reports[0]->trace.floor, reports[0]->trace.floor};
    double ends[] = {INFINITY, 0};
    for (size_t i = 0; i < n_shown; i++, errors += WF_TRACE_POINTS) {
        for (size_t at = 0; at < shown[i].n_points; at++)
            errors[at] = *floor + shown[i].y[at];
        next[i] = (wf_series){shown[i].name, shown[i].x, errors, shown[i].n_points};
        ends[0] = fmin(ends[0], shown[i].x[0] / 2);
        ends[1] = fmax(ends[1], shown[i].x[shown[i].n_points - 1] * 2);
    }
    next[n_shown] = (wf_series){"exact least squares", ends, floor, 2};
    panels[0] =
        (wf_plot){"Error", "seconds", "mean squared error", next, n_shown + 1, .is_log_x = true};
    panels[1] = excess_panel("Excess error", shown, n_shown);
    return wf_write_plots(path, panels, n_panels, err);
}

wf_status wf_regress_plot(const wf_report *const *reports, size_t n_reports, const char *path,
                          wf_error *err)
{
    if (n_reports == 0) return wf_fail(err, WF_ERR_ARGUMENT, "there are no reports to draw");
    for (size_t i = 0; i < n_reports; i++)
        if (reports[i]->trace.count == 0)
            return wf_fail(err, WF_ERR_ARGUMENT, "report %zu is not of a regression", i);

    wf_series *series = calloc(2 * n_reports + 1, sizeof *series);
    double *errors = calloc(n_reports, WF_TRACE_POINTS * sizeof *errors);
    const wf_status st = series && errors ? draw(reports, n_reports, series, errors, path, err)
                                          : wf_fail_memory(err);
    free(series);
    free(errors);
    return st;
}
