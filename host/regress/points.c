/* Making points: from arrays, or from random numbers. */
#include "regress/points.h"

#include "io/unicode.h"
#include "train/context.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void wf_points_free(wf_points *points)
{
    if (!points) return;
    wf_predictors_free(&points->x);
    WF_FREE_BUFFERS(&points->rows, &points->y_name);
    free(points);
}

wf_status wf_points_deliver(wf_status st, wf_points *points, wf_points **out)
{
    if (st != WF_OK) wf_points_free(points);
    *out = st == WF_OK ? points : NULL;
    return st;
}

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
        WF_TRY(wf_predictors_add(&points->x, name, column, err));
    WF_TRY(wf_buffer_append(&points->y_name, "y", 2, err));
    WF_TRY(wf_buffer_reserve(&points->rows, n_bytes, err));
    points->rows.size = n_bytes;
    points->n_rows = (uint32_t)n_rows;
    return WF_OK;
}

static wf_status copy_rows(wf_points *points, const double *x, const double *y, wf_error *err)
{
    double *to = WF_ITEMS(double, points->rows);
    for (size_t row = 0; row < points->n_rows; row++) {
        for (size_t column = 0; column <= points->x.count; column++) {
            *to = column < points->x.count ? *x++ : y[row];
            if (!isfinite(*to++))
                return wf_fail(err, WF_ERR_FORMAT, "row %zu of %s is not finite", row,
                               column < points->x.count ? "x" : "y");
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
    return wf_points_deliver(st, points, out);
}

wf_status wf_points_name_columns(wf_points *points, const char *const *names, wf_error *err)
{
    const uint32_t n_columns = points->x.count;
    for (uint32_t column = 0; column < n_columns; column++)
        if (!wf_utf8_is_valid(wf_span_of(names[column])))
            return wf_fail(err, WF_ERR_ARGUMENT, "the name of column %u is not UTF-8", column + 1);
    points->x.names.size = points->x.count = 0;
    for (uint32_t column = 0; column < n_columns; column++)
        WF_TRY(wf_predictors_add(&points->x, names[column], column, err));
    return WF_OK;
}

static wf_status add_categories(const char *const *names, uint32_t n_names, wf_keys *categories,
                                wf_error *err)
{
    for (uint32_t i = 0, id = 0; i < n_names; i++) {
        const wf_span name = wf_span_of(*names[i] ? names[i] : WF_BLANK_CATEGORY);
        WF_TRY(wf_keys_add(categories, name, &id, err));
        if (id != i || !wf_utf8_is_valid(name))
            return wf_fail(err, WF_ERR_ARGUMENT, "the category %s is repeated, or not UTF-8",
                           wf_quoted(name));
    }
    return WF_OK;
}

wf_status wf_points_name_categories(wf_points *points, uint32_t column, const char *const *names,
                                    uint32_t n_names, wf_error *err)
{
    WF_TRY(wf_check_range("the column", column, 0, points->x.count - 1, err));
    for (size_t row = 0; row < points->n_rows; row++) {
        const double value = wf_point_at(points, row)[column];
        if (!wf_is_category(value, n_names))
            return wf_fail(err, WF_ERR_ARGUMENT, "row %zu of x has %g, which numbers no category",
                           row, value);
    }
    wf_keys made = {0}, *own = &points->x.categories[column];
    const wf_status st = add_categories(names, n_names, &made, err);
    wf_keys_free(st == WF_OK ? own : &made);
    if (st == WF_OK) *own = made;
    return st;
}

/* x is uniform in [0, 10). The noise is a sum of three uniform draws, with variance 1. */
wf_status wf_points_generate(wf_context *ctx, size_t n_rows, uint64_t seed, wf_points **out,
                             wf_error *err)
{
    const wf_draws draws = {seed, 0, WF_DRAW_GENERATED};
    wf_points *points = calloc(1, sizeof *points);
    const wf_status st = make_room(points, n_rows, 1, "x", err);
    if (st != WF_OK) return wf_points_deliver(st, points, out);

    double *rows = WF_ITEMS(double, points->rows);
#pragma omp parallel for schedule(static) num_threads(ctx->host.n_threads)
    for (size_t row = 0; row < n_rows; row++) {
        const wf_bits bits = wf_philox(wf_draw_counter(draws, row, 0), seed);
        const double x = 10 * 0x1p-32 * bits.word[0];
        const double noise = 0x1p-31 * ((double)bits.word[1] + bits.word[2] + bits.word[3]) - 3;
        rows[2 * row] = x;
        rows[2 * row + 1] = 3 + x * (2 + x * (-0.5 + x * 0.04)) + noise;
    }
    return wf_points_deliver(WF_OK, points, out);
}
