/* Making points: from a table, from arrays, or from random numbers. */
#include "regress/points.h"

#include "io/unicode.h"
#include "regress/columns.h"
#include "train/context.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void wf_points_free(wf_points *points)
{
    if (!points) return;
    WF_FREE_BUFFERS(&points->rows, &points->names);
    free(points);
}

/* Hands over new points, or frees them if their making failed. */
static wf_status deliver(wf_status st, wf_points *points, wf_points **out)
{
    if (st != WF_OK) wf_points_free(points);
    *out = st == WF_OK ? points : NULL;
    return st;
}

/* A column with no name goes by its number. */
static wf_status add_name(wf_points *points, const char *name, size_t column, wf_error *err)
{
    char number[24];
    snprintf(number, sizeof number, "%zu", column + 1);
    if (!*name) name = number;
    points->n_columns++;
    return wf_buffer_append(&points->names, name, strlen(name) + 1, err);
}

/* ---- From a table ---------------------------------------------------------------------------- */

static wf_status choose_columns(wf_points *points, wf_regress_columns *columns, const char *x,
                                const char *y, wf_error *err)
{
    const wf_table *table = columns->table;
    wf_buffer *chosen = &columns->chosen;
    size_t found;
    WF_TRY(wf_table_find_list(table, x, chosen, err));
    const size_t n_columns = WF_N_ITEMS(size_t, *chosen);
    WF_TRY(wf_check_range("the number of x columns", (double)n_columns, 1, WF_MAX_X_COLUMNS, err));
    for (size_t i = 0; i < n_columns; i++) {
        const size_t column = WF_ITEMS(size_t, *chosen)[i];
        const char *name = wf_table_name(table, column);
        const bool is_unique = wf_table_find(table, name, &found, NULL) == WF_OK;
        WF_TRY(add_name(points, is_unique ? name : "", column, err));
    }
    WF_TRY(wf_table_find(table, y, &found, err));
    return wf_buffer_append(chosen, &found, sizeof found, err);
}

static wf_status read_rows(wf_points *points, wf_regress_columns *columns, const wf_host *host,
                           wf_error *err)
{
    WF_TRY(wf_regress_columns_read(columns, host, err));
    points->rows = columns->numbers.rows;
    points->n_skipped = columns->numbers.n_missing;
    columns->numbers.rows = (wf_buffer){0};

    const size_t n_rows = WF_N_ITEMS(double, points->rows) / (points->n_columns + 1);
    points->n_rows = (uint32_t)n_rows;
    if (n_rows > 0)
        return wf_check_range("the number of rows", (double)n_rows, 1, WF_MAX_POINTS, err);
    return wf_fail(err, WF_ERR_FORMAT, "%s: %s", wf_input_name(columns->in),
                   points->n_skipped ? "every row lacks a value of x or y"
                                     : "there are no rows under the header");
}

wf_status wf_points_read(wf_context *ctx, const char *path, const char *x, const char *y,
                         wf_points **out, wf_error *err)
{
    wf_regress_columns columns = {0};
    wf_points *points = calloc(1, sizeof *points);
    wf_status st = points ? wf_regress_columns_open(&columns, &ctx->host, path, y, false, err)
                          : wf_fail_memory(err);
    if (st == WF_OK) st = choose_columns(points, &columns, x, y, err);
    if (st == WF_OK) st = read_rows(points, &columns, &ctx->host, err);
    wf_regress_columns_close(&columns);
    return deliver(st, points, out);
}

/* ---- From memory ----------------------------------------------------------------------------- */

static wf_status make_room(wf_points *points, size_t n_rows, uint32_t n_columns, const char *name,
                           wf_error *err)
{
    if (!points) return wf_fail_memory(err);
    WF_TRY(wf_check_range("the number of rows", (double)n_rows, 1, WF_MAX_POINTS, err));
    WF_TRY(wf_check_range("the number of x columns", n_columns, 1, WF_MAX_X_COLUMNS, err));
    const size_t n_bytes = n_rows * (n_columns + 1) * sizeof(double);
    if (n_bytes > wf_ram_bytes())
        return wf_fail(err, WF_ERR_MEMORY, "%zu rows need %s, which is more than the RAM", n_rows,
                       wf_phrase_bytes(n_bytes).text);
    for (uint32_t column = 0; column < n_columns; column++)
        WF_TRY(add_name(points, name, column, err));
    WF_TRY(wf_buffer_reserve(&points->rows, n_bytes, err));
    points->rows.size = n_bytes;
    points->n_rows = (uint32_t)n_rows;
    return WF_OK;
}

static wf_status copy_rows(wf_points *points, const double *x, const double *y, wf_error *err)
{
    double *to = WF_ITEMS(double, points->rows);
    for (size_t row = 0; row < points->n_rows; row++) {
        for (size_t column = 0; column <= points->n_columns; column++) {
            *to = column < points->n_columns ? *x++ : y[row];
            if (!isfinite(*to++))
                return wf_fail(err, WF_ERR_FORMAT, "row %zu of %s is not finite", row,
                               column < points->n_columns ? "x" : "y");
        }
    }
    return WF_OK;
}

wf_status wf_points_create(const double *x, const double *y, size_t n_rows, uint32_t n_columns,
                           wf_points **out, wf_error *err)
{
    wf_points *points = calloc(1, sizeof *points);
    wf_status st = make_room(points, n_rows, n_columns, "", err);
    if (st == WF_OK) st = copy_rows(points, x, y, err);
    return deliver(st, points, out);
}

wf_status wf_points_name_columns(wf_points *points, const char *const *names, wf_error *err)
{
    const uint32_t n_columns = points->n_columns;
    for (uint32_t column = 0; column < n_columns; column++)
        if (!wf_utf8_is_valid(wf_span_of(names[column])))
            return wf_fail(err, WF_ERR_ARGUMENT, "the name of column %u is not UTF-8", column + 1);
    points->names.size = points->n_columns = 0;
    for (uint32_t column = 0; column < n_columns; column++)
        WF_TRY(add_name(points, names[column], column, err));
    return WF_OK;
}

/* x is uniform in [0, 10). The noise is a sum of three uniform draws, with variance 1. */
wf_status wf_points_generate(wf_context *ctx, size_t n_rows, uint64_t seed, wf_points **out,
                             wf_error *err)
{
    const wf_draws draws = {seed, 0, WF_DRAW_GENERATED};
    wf_points *points = calloc(1, sizeof *points);
    const wf_status st = make_room(points, n_rows, 1, "x", err);
    if (st != WF_OK) return deliver(st, points, out);

    double *rows = WF_ITEMS(double, points->rows);
#pragma omp parallel for schedule(static) num_threads(ctx->host.n_threads)
    for (size_t row = 0; row < n_rows; row++) {
        const wf_bits bits = wf_philox(wf_draw_counter(draws, row, 0), seed);
        const double x = 10 * 0x1p-32 * bits.word[0];
        const double noise = 0x1p-31 * ((double)bits.word[1] + bits.word[2] + bits.word[3]) - 3;
        rows[2 * row] = x;
        rows[2 * row + 1] = 3 + x * (2 + x * (-0.5 + x * 0.04)) + noise;
    }
    return deliver(WF_OK, points, out);
}
