/* wf_regressor_plot: a fit against its data, and what it misses. */
#include "core/random.h"
#include "plot/plot.h"
#include "regress/regressor.h"

#include <math.h>
#include <stdio.h>

enum { MAX_DRAWN = 2000, CURVE_POINTS = 200 };

wf_status wf_regressor_plot(const wf_regressor *model, const wf_points *points, const char *path,
                            wf_error *err)
{
    wf_regress_score score;
    WF_TRY(wf_regressor_test(model, points, &score, err));
    const bool has_curve = model->x.count == 1 && model->x.categories[0].count == 0;
    const uint32_t n = WF_MIN(points->n_rows, MAX_DRAWN);
    double across[MAX_DRAWN], actual[MAX_DRAWN], misses[MAX_DRAWN], ends[] = {INFINITY, -INFINITY};
    for (uint32_t i = 0; i < n; i++) {
        const double *point = wf_point_at(points, wf_permute(i, points->n_rows, 1));
        const double fitted = wf_regressor_at(model, point);
        across[i] = has_curve ? point[0] : fitted;
        actual[i] = point[model->x.count];
        misses[i] = actual[i] - fitted;
        ends[0] = fmin(ends[0], across[i]);
        ends[1] = fmax(ends[1], across[i]);
    }
    double curve_x[CURVE_POINTS], curve_y[CURVE_POINTS];
    for (int i = 0; i < CURVE_POINTS; i++) {
        curve_x[i] = ends[0] + (ends[1] - ends[0]) * i / (CURVE_POINTS - 1);
        curve_y[i] = has_curve ? wf_regressor_at(model, &curve_x[i]) : curve_x[i];
    }

    char title[64], rows[64];
    snprintf(title, sizeof title, "The fit, with R\u00b2 = %.4f", score.r2);
    snprintf(rows, sizeof rows, n < points->n_rows ? "%u of the rows" : "%u rows", n);
    const wf_series fit[] = {{rows, across, actual, n},
                             {"fit", curve_x, curve_y, CURVE_POINTS, .is_line = true}};
    const wf_series rest[] = {{NULL, across, misses, n},
                              {NULL, ends, (double[]){0, 0}, 2, .is_line = true}};
    const char *x_label = has_curve ? model->x.names.data : "prediction";
    const wf_plot panels[] = {
        {title, x_label, points->y_name.data, fit, 2, WF_PLOT_POINTS},
        {"Residuals", x_label, "actual less predicted", rest, 2, WF_PLOT_POINTS}};
    return wf_write_plots(path, panels, WF_COUNT(panels), err);
}
