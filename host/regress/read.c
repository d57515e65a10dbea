/* Making points from a table. */
#include "io/decimal.h"
#include "io/names.h"
#include "regress/columns.h"
#include "regress/points.h"
#include "train/context.h"

#include <stdlib.h>

enum { MIN_ROWS_TO_DOUBT = 20 };

typedef struct reader {
    const wf_host *host;
    wf_points *points;
    wf_regress_columns columns;
    bool is_named[WF_MAX_X_COLUMNS]; /* As a column of categories, by the user. */
    bool has_numbers[WF_MAX_X_COLUMNS];
} reader;

/* Its name if that finds it, and otherwise "". */
static const char *unique_name(const wf_table *table, size_t column)
{
    const char *name = wf_table_name(table, column);
    return wf_table_find(table, name, &column, NULL) == WF_OK ? name : "";
}

/* "Q1" is a word. "4 kg" and "$5" are not, and are refused later, as bad numbers. */
static bool is_word(wf_span cell)
{
    for (size_t i = 0; i < cell.size; i++)
        if (wf_is_digit(cell.data[i]))
            return (*cell.data | ' ') >= 'a' && (*cell.data | ' ') <= 'z';
    return true;
}

static void look_at_row(void *user, const wf_table_row *row)
{
    reader *r = user;
    for (size_t i = 0; i < r->points->x.count; i++) {
        const size_t column = WF_ITEMS(size_t, r->columns.chosen)[i];
        if (column >= row->n_cells) continue;
        const wf_span cell = row->cells[column];
        if (wf_cell_is_missing(cell) || wf_cell_is_one_of(cell, "true false")) continue;
        (is_word(cell) ? r->columns.is_text : r->has_numbers)[i] = true;
    }
}

static wf_status mark_named(reader *r, const wf_buffer *named, wf_error *err)
{
    const size_t *chosen = WF_ITEMS(size_t, r->columns.chosen);
    for (size_t i = 0; i < WF_N_ITEMS(size_t, *named); i++) {
        const size_t column = WF_ITEMS(size_t, *named)[i];
        size_t place = 0;
        while (place < r->points->x.count && chosen[place] != column)
            place++;
        if (place == r->points->x.count)
            return wf_fail(err, WF_ERR_ARGUMENT, "column %zu %s is in categories, but not in x",
                           column + 1,
                           wf_quoted(wf_span_of(wf_table_name(r->columns.table, column))));
        r->is_named[place] = true;
    }
    return WF_OK;
}

static wf_status find_categories(reader *r, const char *list, wf_error *err)
{
    wf_buffer named = {0};
    wf_status st = list ? wf_table_find_list(r->columns.table, list, &named, err) : WF_OK;
    if (st == WF_OK) st = mark_named(r, &named, err);
    if (st == WF_OK) st = wf_table_preview(r->columns.table, look_at_row, r, err);
    for (size_t i = 0; i < r->points->x.count; i++)
        r->columns.is_text[i] = r->is_named[i] || (r->columns.is_text[i] && !r->has_numbers[i]);
    r->columns.growing = r->points->x.categories;
    wf_buffer_free(&named);
    return st;
}

static wf_status choose_columns(reader *r, const char *x, const char *y, wf_error *err)
{
    const wf_table *table = r->columns.table;
    WF_TRY(wf_table_find_list(table, x, &r->columns.chosen, err));
    const size_t n_columns = WF_N_ITEMS(size_t, r->columns.chosen);
    WF_TRY(wf_check_range("the number of x columns", (double)n_columns, 1, WF_MAX_X_COLUMNS, err));
    WF_TRY(wf_regress_columns_add(&r->columns, y, err));
    const size_t *chosen = WF_ITEMS(size_t, r->columns.chosen);
    for (size_t i = 0; i < n_columns; i++)
        WF_TRY(wf_predictors_add(&r->points->x, unique_name(table, chosen[i]), chosen[i], err));
    const char *name = unique_name(table, chosen[n_columns]);
    return wf_buffer_append(&r->points->y_name, *name ? name : y, strlen(*name ? name : y) + 1,
                            err);
}

static wf_status read_rows(reader *r, wf_error *err)
{
    wf_points *points = r->points;
    WF_TRY(wf_regress_columns_read(&r->columns, r->host, err));
    points->rows = r->columns.numbers.rows;
    points->n_skipped = r->columns.numbers.n_missing;
    r->columns.numbers.rows = (wf_buffer){0};

    const size_t n_rows = WF_N_ITEMS(double, points->rows) / (points->x.count + 1);
    points->n_rows = (uint32_t)n_rows;
    if (n_rows > 0)
        return wf_check_range("the number of rows", (double)n_rows, 1, WF_MAX_POINTS, err);
    return wf_fail(err, WF_ERR_FORMAT, "%s: %s", wf_input_name(r->columns.in),
                   points->n_skipped ? "every row lacks a value of x or y"
                                     : "there are no rows under the header");
}

/* Puts a column's categories in order, less those that only skipped rows had. */
static wf_status sort_categories(wf_points *points, uint32_t column, wf_error *err)
{
    wf_keys *all = &points->x.categories[column], used = {0};
    uint32_t places[WF_REGRESS_MAX_TERMS], ranks[WF_REGRESS_MAX_TERMS];
    memset(places, 0xff, sizeof places);
    wf_status st = WF_OK;
    for (size_t row = 0; st == WF_OK && row < points->n_rows; row++) {
        const uint32_t id = (uint32_t)wf_point_at(points, row)[column];
        if (places[id] == WF_NO_KEY)
            st = wf_keys_add(&used, wf_keys_get(all, id), &places[id], err);
    }
    wf_keys_free(all);
    if (st == WF_OK) st = wf_sort_names(&used, all, ranks, err);
    for (size_t row = 0; st == WF_OK && row < points->n_rows; row++) {
        double *value = wf_point_at(points, row) + column;
        *value = ranks[places[(uint32_t)*value]];
    }
    wf_keys_free(&used);
    return st;
}

static wf_status settle_categories(reader *r, uint32_t column, wf_error *err)
{
    const wf_keys *own = &r->points->x.categories[column];
    const wf_span name = wf_span_of(wf_predictor_name(&r->points->x, column));
    const char *file = wf_input_name(r->columns.in);
    const uint32_t n_rows = r->points->n_rows;
    WF_TRY(sort_categories(r->points, column, err));
    if (!r->is_named[column] && n_rows >= MIN_ROWS_TO_DOUBT && own->count > n_rows / 2)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s: the column %s has %u different texts in %u rows, such as %s; if they "
                       "are categories, name it in the option categories",
                       file, wf_quoted(name), own->count, n_rows, wf_quoted(wf_keys_get(own, 0)));
    wf_say(r->host, WF_NOTE, "%s: %s has %u categories, which are compared with %s", file,
           wf_quoted(name), own->count, wf_quoted(wf_keys_get(own, 0)));
    return wf_warn_of_cases(own, "categories", r->host, file, err);
}

wf_status wf_points_read_categories(wf_context *ctx, const char *path, const char *x, const char *y,
                                    const char *categories, wf_points **out, wf_error *err)
{
    reader r = {&ctx->host, calloc(1, sizeof *r.points)};
    wf_status st =
        r.points ? wf_regress_columns_open(&r.columns, r.host, path, y, &r.points->x, false, err)
                 : wf_fail_memory(err);
    if (st == WF_OK) st = choose_columns(&r, x, y, err);
    if (st == WF_OK) st = find_categories(&r, categories, err);
    if (st == WF_OK) st = read_rows(&r, err);
    for (uint32_t column = 0; st == WF_OK && column < r.points->x.count; column++)
        if (r.columns.is_text[column]) st = settle_categories(&r, column, err);
    wf_regress_columns_close(&r.columns);
    return wf_points_deliver(st, r.points, out);
}

wf_status wf_points_read(wf_context *ctx, const char *path, const char *x, const char *y,
                         wf_points **out, wf_error *err)
{
    return wf_points_read_categories(ctx, path, x, y, NULL, out, err);
}

static wf_status read_like(reader *r, const char *path, const wf_points *like, wf_error *err)
{
    const char *y = like->y_name.data;
    WF_TRY(wf_predictors_copy(&r->points->x, &like->x, err));
    WF_TRY(wf_buffer_append(&r->points->y_name, y, like->y_name.size, err));
    WF_TRY(wf_regress_columns_open(&r->columns, r->host, path, y, &like->x, false, err));
    WF_TRY(wf_regress_columns_match(&r->columns, NULL, err));
    WF_TRY(wf_regress_columns_add(&r->columns, y, err));
    return read_rows(r, err);
}

wf_status wf_points_read_like(wf_context *ctx, const char *path, const wf_points *like,
                              wf_points **out, wf_error *err)
{
    reader r = {&ctx->host, calloc(1, sizeof *r.points)};
    const wf_status st = r.points ? read_like(&r, path, like, err) : wf_fail_memory(err);
    wf_regress_columns_close(&r.columns);
    return wf_points_deliver(st, r.points, out);
}
