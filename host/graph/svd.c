/* Two tall matrices take turns: one is an orthonormal basis, and the other its product with X or
 * X^T. A product is made orthonormal through the eigenvectors of its Gram matrix. That takes two
 * dense products on the device, and unlike Cholesky's method it needs no full rank. */
#include "graph/svd.h"

#include "core/blas.h"
#include "core/error.h"
#include "core/pages.h"
#include "core/size.h"
#include "graph/axes.h"
#include "sparse/operator.h"
#include "train/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define EXTRA_COLUMNS 10
#define FLOPS_PER_VALUE 5 /* Bound by memory, a sparse product costs a CPU about this many. */

typedef struct solver {
    const wf_svd *svd;
    wf_device *device;
    wf_operator op;
    wf_matrix basis, product; /* Each has room for a row for every column of X. */
    wf_axes axes;
} solver;

static void reserve(void *self, wf_arena *arena, size_t unused)
{
    solver *s = self;
    const uint32_t n_columns = s->svd->n_columns;
    const uint32_t width = WF_MIN(s->svd->dim, n_columns) + EXTRA_COLUMNS;
    s->basis = wf_arena_take_matrix(arena, n_columns, width);
    s->product = wf_arena_take_matrix(arena, n_columns, width);
    s->axes = wf_axes_reserve(arena, s->basis);
}

/* Of the product's first rows. */
static wf_status decompose(const solver *s, uint32_t n_rows, wf_error *err)
{
    wf_axes_start(&s->axes);
    wf_axes_add(&s->axes, wf_rows_of(s->product, 0, n_rows));
    return wf_axes_find(&s->axes, err);
}

/* Leaves Q in the basis, X^T Q in the product, and S^2 in the eigenvalues. */
static wf_status iterate(solver *s, const wf_host *host, double *losses, wf_error *err)
{
    const wf_svd *svd = s->svd;
    const uint32_t n_rows = svd->matrix->n_rows;
    const uint64_t n_entries = wf_stored_n_entries(svd->matrix);
    const double began = wf_now();
    s->device->matrix->init(s->device, WF_STREAM_0, s->basis, svd->seed, 1);
    for (uint32_t pass = 0; pass < svd->n_passes; pass++) {
        if (pass) wf_axes_project(&s->axes, s->product, -0.5, s->basis.values);
        WF_TRY(wf_operator_multiply(&s->op, false, s->basis, s->product, err));
        WF_TRY(decompose(s, n_rows, err));
        wf_axes_project(&s->axes, wf_rows_of(s->product, 0, n_rows), -0.5, s->basis.values);
        WF_TRY(wf_operator_multiply(&s->op, true, s->basis, s->product, err));
        WF_TRY(decompose(s, s->product.n_rows, err));

        double found = 0;
        for (uint32_t i = 1; i <= WF_MIN(svd->dim, s->basis.dim); i++)
            found += s->axes.eigenvalues[s->basis.dim - i];
        losses[pass] = fmax(1 - found / svd->square_sum, 0);
        const wf_progress progress = {.stage = "train",
                                      .unit = "entries",
                                      .done = (pass + 1) * n_entries,
                                      .total = svd->n_passes * n_entries,
                                      .epoch = pass + 1,
                                      .epochs = svd->n_passes,
                                      .loss = losses[pass],
                                      .epoch_done = true};
        WF_TRY(wf_tell_progress(host, progress, began, err));
    }
    return WF_OK;
}

/* With W the eigenvectors, U = Q W and V = X^T Q W / S. */
static wf_status deliver(solver *s, float **out, wf_error *err)
{
    const uint32_t n_rows = s->svd->matrix->n_rows, first = s->svd->first_column;
    const wf_matrix wanted = wf_rows_of(s->product, first, s->product.n_rows - first);
    const wf_matrix parts[] = {wf_rows_of(s->product, 0, n_rows),
                               wf_rows_of(s->basis, first, wanted.n_rows)};
    wf_axes_project(&s->axes, wanted, -0.25, parts[1].values);
    WF_TRY(wf_device_drain(s->device, err));
    wf_axes_project(&s->axes, wf_rows_of(s->basis, 0, n_rows), 0.25, parts[0].values);

    const size_t dim = s->svd->dim, width = WF_MIN(dim, s->basis.dim),
                 n_all = (size_t)n_rows + wanted.n_rows;
    float *values = wf_pages_alloc(n_all * dim * sizeof *values);
    if (!values) return wf_fail_memory(err);
    for (size_t i = 0; i < WF_COUNT(parts) && parts[i].n_rows; i++)
        s->device->runtime->download_rows(s->device, WF_STREAM_0, values + i * n_rows * width,
                                          parts[i].values, parts[i].n_rows, width * sizeof(float),
                                          parts[i].stride * sizeof(float));
    const wf_status st = wf_device_drain(s->device, err);
    for (size_t row = n_all; st == WF_OK && width < dim && row--;) {
        memmove(values + row * dim, values + row * width, width * sizeof *values);
        memset(values + row * dim + width, 0, (dim - width) * sizeof *values);
    }
    *out = st == WF_OK ? values : NULL;
    if (st != WF_OK) free(values);
    return st;
}

static wf_status solve(wf_context *ctx, const void *task, wf_arena *arena, wf_report *report,
                       void *out, wf_error *err)
{
    const wf_svd *svd = task;
    solver s = {.svd = svd, .device = arena->device, .op = {svd->matrix, svd->n_columns}};
    const wf_arena measured = wf_measure(arena, reserve, &s, 1);

    const double opened = wf_now();
    wf_range_push("transpose");
    wf_status st = wf_operator_open(&s.op, &ctx->host, arena, wf_arena_total(&measured), err);
    wf_range_pop();

    const double began = wf_now();
    wf_range_push("train");
    if (st == WF_OK) reserve(&s, arena, 1);
    if (st == WF_OK) st = wf_device_status(s.device, err);
    if (st == WF_OK) st = iterate(&s, &ctx->host, report->losses, err);
    if (st == WF_OK) st = deliver(&s, out, err);
    wf_operator_close(&s.op);
    wf_range_pop();
    wf_figures_add(&report->seconds, "train", wf_now() - began);
    wf_figures_add(&report->seconds, "transpose", began - opened);
    return st;
}

double wf_svd_flops(double n_entries, double n_columns, uint32_t dim, uint32_t n_passes)
{
    const double width = dim + EXTRA_COLUMNS;
    return 2.0 * n_passes * width * (FLOPS_PER_VALUE * n_entries + 4 * width * n_columns);
}

wf_status wf_svd_solve(wf_context *ctx, const wf_svd *svd, float **values, wf_report **report,
                       wf_error *err)
{
    WF_TRY(wf_reserve_blas(ctx->host.n_threads, err));
    const double n_flops = wf_svd_flops((double)wf_stored_n_entries(svd->matrix), svd->n_columns,
                                        svd->dim, svd->n_passes);
    return wf_run_training(ctx, n_flops, svd->n_passes, solve, svd, values, report, err);
}
