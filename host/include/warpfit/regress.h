/* Least-squares regression. */
#pragma once

#include "context.h"
#include "report.h"

/* Rows of one or more x and a y. Any number of models can be fitted to them. */
typedef struct wf_points wf_points;

/* Reads a table such as CSV. x lists columns, by name or by number from 1: "age,height" or "2-5".
 * A column of words is one of categories. Rows that lack a number are skipped, with a warning. */
wf_status wf_points_read(wf_context *ctx, const char *path, const char *x, const char *y,
                         wf_points **out, wf_error *err);

/* The same, with a list of those columns of x that are categories whatever they hold. */
wf_status wf_points_read_categories(wf_context *ctx, const char *path, const char *x, const char *y,
                                    const char *categories, wf_points **out, wf_error *err);

/* Reads a table to test on, with the columns and categories of other points. */
wf_status wf_points_read_like(wf_context *ctx, const char *path, const wf_points *like,
                              wf_points **out, wf_error *err);

/* Copies n_rows x n_columns finite values, row by row, and n_rows more. */
wf_status wf_points_create(const double *x, const double *y, size_t n_rows, uint32_t n_columns,
                           wf_points **out, wf_error *err);

/* Names the columns of x, which otherwise go by their numbers. A model then finds them by name. */
wf_status wf_points_name_columns(wf_points *points, const char *const *names, wf_error *err);

/* Makes a column of x one of categories. Its values must be places in this list, from 0. */
wf_status wf_points_name_categories(wf_points *points, uint32_t column, const char *const *names,
                                    uint32_t n_names, wf_error *err);
void wf_points_free(wf_points *points);

typedef enum wf_regress_design {
    WF_REGRESS_BATCH = 0,   /* Workers sum the gradient over all the rows, for one step. */
    WF_REGRESS_SAMPLES = 1, /* Workers each draw a few rows, for one step. */
    WF_REGRESS_THREAD = 2,  /* Each worker descends alone, drawing rows; then they are averaged. */
    WF_REGRESS_EPOCH = 3,   /* The same, but each sweeps a shuffled copy of its own. */
    WF_REGRESS_BLOCK = 4,   /* The same, but each is a block of 128 that step together. */
    WF_REGRESS_PARTITION = 5, /* The same, but each sweeps its own part of the rows. */
} wf_regress_design;

typedef struct wf_regress_options {
    uint32_t size;
    wf_regress_design design;
    uint32_t degree, workers, samples, epochs;
    uint64_t seed;
    double lr;
} wf_regress_options;

extern const wf_option_table wf_regress_table;
void wf_regress_options_init(wf_regress_options *opts, size_t size);

/* Refuses what wf_regress_train would refuse for any points, before they are read. */
wf_status wf_regress_options_check(const wf_regress_options *opts, wf_error *err);

/* y as a constant plus a polynomial in each x, or a value for each of its categories. */
typedef struct wf_regressor wf_regressor;

/* Minimises the mean squared error. report may be NULL. Its figures include "mse", "r2", and
 * "exact_mse", which is the least possible. */
wf_status wf_regress_train(wf_context *ctx, const wf_points *points, const wf_regress_options *opts,
                           wf_regressor **out, wf_report **report, wf_error *err);

/* Draws error against time for some reports of wf_regress_train on the same points, as SVG. */
wf_status wf_regress_plot(const wf_report *const *reports, size_t n_reports, const char *path,
                          wf_error *err);

typedef struct wf_regress_score {
    uint64_t n_rows;
    double mse, r2;
} wf_regress_score;

wf_status wf_regressor_test(const wf_regressor *model, const wf_points *points,
                            wf_regress_score *score, wf_error *err);

/* Draws the fit against some points, and its residuals, as SVG. */
wf_status wf_regressor_plot(const wf_regressor *model, const wf_points *points, const char *path,
                            wf_error *err);

/* The constant, then the first power of each x, then the second, and so on. Categories stand with
 * the first powers, all but each column's first. Names are as in "age^2" and "town=Leeds".
 * Orthonormal ones instead multiply those terms made orthogonal in that order, and of length 1 over
 * the rows, as by R's poly; the first is then the mean of the fitted values. */
const wf_figure *wf_regressor_coefficients(const wf_regressor *model, bool orthonormal, size_t *n);

/* The name of a column of x, or its number from 1 if it had none. NULL past the last. */
const char *wf_regressor_column(const wf_regressor *model, uint32_t column);

/* The category that a value of that column stands for. NULL past the last. */
const char *wf_regressor_category(const wf_regressor *model, uint32_t column, uint32_t category);

/* Writes a y for each row of x; NaN if the row holds one, or a category that the model lacks. */
wf_status wf_regressor_predict(const wf_regressor *model, const double *x, size_t n_rows,
                               uint32_t n_columns, double *y, wf_error *err);

/* The same for a table. x lists its columns, or is NULL for those that the model was fitted to.
 * Release *y with free. */
wf_status wf_regressor_predict_table(wf_context *ctx, const wf_regressor *model, const char *path,
                                     const char *x, double **y, size_t *n_rows, wf_error *err);

/* Also gives the cells of the column id, unless that is NULL, one after another and each ending in
 * NUL. Release *ids with free. */
wf_status wf_regressor_predict_with_ids(wf_context *ctx, const wf_regressor *model,
                                        const char *path, const char *x, const char *id, double **y,
                                        char **ids, size_t *n_rows, wf_error *err);

/* A failure leaves an old file whole. */
wf_status wf_regressor_save(const wf_regressor *model, const char *path, wf_error *err);
wf_status wf_regressor_load(const char *path, wf_regressor **out, wf_error *err);
void wf_regressor_free(wf_regressor *model);
