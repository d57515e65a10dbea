/* Applying a model to arrays and tables. */
#include "backend/regress_rules.h"
#include "regress/columns.h"
#include "regress/regressor.h"
#include "train/context.h"

#include <math.h>
#include <string.h>

static double predict(const wf_regressor *model, const double *row)
{
    double y = 0;
    for (uint32_t column = 0; column < model->n_columns; column++)
        if (isnan(row[column])) return NAN;
    for (uint32_t i = 0; i < model->n_terms; i++)
        y += model->terms[i].weight * wf_term_value(model->terms[i].term, row);
    return y;
}

static wf_status check_columns(const wf_regressor *model, size_t n_columns, wf_error *err)
{
    if (n_columns == model->n_columns) return WF_OK;
    return wf_fail(err, WF_ERR_ARGUMENT, "x has %zu columns, but the model was fitted to %u",
                   n_columns, model->n_columns);
}

wf_status wf_regressor_predict(const wf_regressor *model, const double *x, size_t n_rows,
                               uint32_t n_columns, double *y, wf_error *err)
{
    WF_TRY(check_columns(model, n_columns, err));
    for (size_t row = 0; row < n_rows; row++)
        y[row] = predict(model, x + row * n_columns);
    return WF_OK;
}

static wf_status choose_columns(const wf_regressor *model, wf_regress_columns *columns,
                                const char *x, wf_error *err)
{
    const char *name = model->names.data;
    if (x) WF_TRY(wf_table_find_list(columns->table, x, &columns->chosen, err));
    for (size_t i = 0, column; !x && i < model->n_columns; i++, name += strlen(name) + 1) {
        WF_TRY(wf_table_find(columns->table, name, &column, err));
        WF_TRY(wf_buffer_append(&columns->chosen, &column, sizeof column, err));
    }
    return check_columns(model, WF_N_ITEMS(size_t, columns->chosen), err);
}

wf_status wf_regressor_predict_table(wf_context *ctx, const wf_regressor *model, const char *path,
                                     const char *x, double **y, size_t *n_rows, wf_error *err)
{
    wf_regress_columns columns;
    *y = NULL;
    *n_rows = 0;
    wf_status st =
        wf_regress_columns_open(&columns, &ctx->host, path, x ? x : model->names.data, true, err);
    if (st == WF_OK) st = choose_columns(model, &columns, x, err);
    if (st == WF_OK) st = wf_regress_columns_read(&columns, &ctx->host, err);
    if (st == WF_OK) { /* Each y takes the place of an x that has been used. */
        *y = WF_ITEMS(double, columns.numbers.rows);
        *n_rows = WF_N_ITEMS(double, columns.numbers.rows) / model->n_columns;
        columns.numbers.rows = (wf_buffer){0};
        st = wf_regressor_predict(model, *y, *n_rows, model->n_columns, *y, err);
    }
    wf_regress_columns_close(&columns);
    return st;
}
