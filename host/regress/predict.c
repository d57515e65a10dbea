/* Applying a model to arrays and tables. */
#include "backend/regress_rules.h"
#include "regress/columns.h"
#include "regress/regressor.h"
#include "train/context.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static double predict(const wf_regressor *model, const double *row)
{
    double y = 0;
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

typedef struct predicting {
    const wf_regressor *model;
    wf_columns columns;
    wf_buffer y;
    uint64_t n_missing, first_missing; /* The latter is a line. */
} predicting;

static wf_status take_row(void *user, const double *values, uint64_t line, wf_error *err)
{
    predicting *p = user;
    const double y = predict(p->model, values);
    if (isnan(y) && p->n_missing++ == 0) p->first_missing = line;
    return wf_buffer_append(&p->y, &y, sizeof y, err);
}

static wf_status choose_columns(predicting *p, const char *x, wf_error *err)
{
    wf_columns *columns = &p->columns;
    const char *name = p->model->names.data;
    if (x) WF_TRY(wf_table_find_list(columns->table, x, &columns->chosen, err));
    for (size_t i = 0, column; !x && i < p->model->n_columns; i++, name += strlen(name) + 1) {
        WF_TRY(wf_table_find(columns->table, name, &column, err));
        WF_TRY(wf_buffer_append(&columns->chosen, &column, sizeof column, err));
    }
    return check_columns(p->model, WF_N_ITEMS(size_t, columns->chosen), err);
}

wf_status wf_regressor_predict_table(wf_context *ctx, const wf_regressor *model, const char *path,
                                     const char *x, double **y, size_t *n_rows, wf_error *err)
{
    predicting p = {model};
    wf_status st = wf_columns_open(&p.columns, path, x ? x : model->names.data, err);
    if (st == WF_OK) st = choose_columns(&p, x, err);
    if (st == WF_OK) st = wf_columns_read(&p.columns, &ctx->host, take_row, &p, err);
    if (st == WF_OK && p.n_missing)
        wf_say(&ctx->host, WF_WARNING,
               "%s: no prediction for %" PRIu64 " of %zu rows, for a missing value, the first on "
               "line %" PRIu64,
               wf_input_name(p.columns.in), p.n_missing, WF_N_ITEMS(double, p.y), p.first_missing);
    if (st != WF_OK) wf_buffer_free(&p.y);
    wf_columns_close(&p.columns);
    *y = WF_ITEMS(double, p.y);
    *n_rows = WF_N_ITEMS(double, p.y);
    return st;
}
