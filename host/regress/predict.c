/* Applying a model to arrays, tables and points. */
#include "backend/regress_rules.h"
#include "regress/columns.h"
#include "regress/regressor.h"
#include "train/context.h"

#include <math.h>

double wf_regressor_at(const wf_regressor *model, const double *row)
{
    double y = 0;
    for (uint32_t column = 0; column < model->x.count; column++) {
        const uint32_t n_categories = model->x.categories[column].count;
        if (n_categories ? !wf_is_category(row[column], n_categories) : isnan(row[column]))
            return NAN;
    }
    for (uint32_t i = 0; i < model->n_terms; i++)
        y += model->terms[i].weight * wf_term_value(model->terms[i].term, row);
    return y;
}

wf_status wf_regressor_predict(const wf_regressor *model, const double *x, size_t n_rows,
                               uint32_t n_columns, double *y, wf_error *err)
{
    WF_TRY(wf_check_x_count(&model->x, n_columns, err));
    for (size_t row = 0; row < n_rows; row++)
        y[row] = wf_regressor_at(model, x + row * n_columns);
    return WF_OK;
}

wf_status wf_regressor_predict_with_ids(wf_context *ctx, const wf_regressor *model,
                                        const char *path, const char *x, const char *id, double **y,
                                        char **ids, size_t *n_rows, wf_error *err)
{
    wf_regress_columns columns;
    *y = NULL;
    *ids = NULL;
    *n_rows = 0;
    wf_status st = wf_regress_columns_open(&columns, &ctx->host, path, x ? x : model->x.names.data,
                                           &model->x, true, err);
    if (st == WF_OK) st = wf_regress_columns_match(&columns, x, err);
    if (st == WF_OK && id) st = wf_regress_columns_add(&columns, id, err);
    columns.is_text[model->x.count] = id;
    if (st == WF_OK) st = wf_regress_columns_read(&columns, &ctx->host, err);
    if (st == WF_OK) {
        const size_t width = WF_N_ITEMS(size_t, columns.chosen);
        *y = WF_ITEMS(double, columns.numbers.rows);
        *ids = columns.ids.data;
        *n_rows = WF_N_ITEMS(double, columns.numbers.rows) / width;
        columns.numbers.rows = columns.ids = (wf_buffer){0};
        for (size_t row = 0; row < *n_rows; row++) /* Each y takes the place of a used x. */
            (*y)[row] = wf_regressor_at(model, *y + row * width);
    }
    wf_regress_columns_close(&columns);
    return st;
}

wf_status wf_regressor_predict_table(wf_context *ctx, const wf_regressor *model, const char *path,
                                     const char *x, double **y, size_t *n_rows, wf_error *err)
{
    return wf_regressor_predict_with_ids(ctx, model, path, x, NULL, y, &(char *){NULL}, n_rows,
                                         err);
}

static wf_status check_points(const wf_regressor *model, const wf_points *points, wf_error *err)
{
    WF_TRY(wf_check_x_count(&model->x, points->x.count, err));
    for (uint32_t column = 0; column < model->x.count; column++) {
        const wf_buffer a = model->x.categories[column].text, b = points->x.categories[column].text;
        if (a.size != b.size || (a.size && memcmp(a.data, b.data, a.size) != 0))
            return wf_fail(err, WF_ERR_ARGUMENT, "column %u lacks the model's categories",
                           column + 1);
    }
    return WF_OK;
}

wf_status wf_regressor_test(const wf_regressor *model, const wf_points *points,
                            wf_regress_score *score, wf_error *err)
{
    WF_TRY(check_points(model, points, err));
    const size_t n_rows = points->n_rows;
    double mean = 0, spread = 0, misses = 0;
    for (size_t row = 0; row < n_rows; row++) { /* The spread is summed as by Welford. */
        const double *point = wf_point_at(points, row), y = point[model->x.count];
        const double miss = wf_regressor_at(model, point) - y, offset = y - mean;
        misses += miss * miss;
        mean += offset / ((double)row + 1);
        spread += offset * (y - mean);
    }
    *score = (wf_regress_score){n_rows, misses / (double)n_rows, wf_r_squared(misses, spread)};
    return WF_OK;
}
