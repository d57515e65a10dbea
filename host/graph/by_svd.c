/* The SVD solver: the matrix, with ln(1 + x / (10 epsilon)) in place of each x, is factorised. */
#include "core/error.h"
#include "graph/embed.h"
#include "graph/svd.h"
#include "train/context.h"

#include <math.h>

#define FAINT_SHARE 0.01f /* Of a row's largest value. Half of all entries may be under it. */

typedef struct collector {
    const wf_host *host;
    float gain;
    float faint_share; /* 0 to keep every entry. */
    wf_stored matrix;
    double square_sum;
} collector;

/* Takes a row's logarithms, and leaves 0 for those that are faint. Returns their square sum. */
static double transform_row(const collector *c, float *values, size_t n)
{
    float largest = 0;
    for (size_t i = 0; i < n; i++)
        largest = values[i] > largest ? values[i] : largest;
    const float least = expm1f(c->faint_share * log1pf(c->gain * largest)) / c->gain;
    double sum = 0;
    for (size_t i = 0; i < n; i++) {
        values[i] = values[i] < least ? 0 : logf(1 + c->gain * values[i]);
        sum += (double)values[i] * values[i];
    }
    return sum;
}

static void drop_zeros(wf_rows rows)
{
    for (uint64_t row = 0, at = 0, n_kept = 0; row < rows.count; rows.starts[++row] = n_kept) {
        for (const uint64_t end = rows.starts[row + 1]; at < end; at++) {
            const float value = rows.values[at];
            rows.columns[n_kept] = rows.columns[at];
            rows.values[n_kept] = value;
            n_kept += value != 0;
        }
    }
}

static wf_status collect(void *user, wf_rows rows, wf_error *err)
{
    collector *c = user;
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(c->host->n_threads)
    for (uint32_t i = 0; i < rows.count; i++)
        sum += transform_row(c, rows.values + rows.starts[i], rows.starts[i + 1] - rows.starts[i]);
    drop_zeros(rows);
    c->square_sum += sum;
    return wf_stored_append(&c->matrix, c->host,
                            (wf_sparse){rows.starts, rows.columns, rows.values, rows.count}, err);
}

wf_status wf_factorise(wf_embedding *e, const wf_graph_options *paint, float **values,
                       wf_report **report, wf_error *err)
{
    const wf_graph_options *opts = &e->opts;
    collector c = {.host = &e->ctx->host,
                   .gain = (float)(0.1 / opts->epsilon),
                   .faint_share = opts->max_per_row ? FAINT_SHARE : 0};
    wf_status st = wf_colour(e->ctx, e->graph, paint, e->sources, collect, &c, &e->seconds, err);
    e->n_entries = wf_stored_n_entries(&c.matrix);
    if (st == WF_OK && e->n_entries == 0)
        st = wf_fail(err, WF_ERR_FORMAT, WF_EMPTY_MATRIX, e->graph->name);

    const wf_svd svd = {&c.matrix,    wf_n_columns(e->graph, opts), c.square_sum, opts->dim,
                        opts->epochs, e->graph->nodes.count,        opts->seed};
    if (st == WF_OK) st = wf_svd_solve(e->ctx, &svd, values, report, err);
    wf_stored_free(&c.matrix);
    return st;
}

wf_status wf_embed_by_svd(wf_embedding *e, float **values, wf_report **report, wf_error *err)
{
    return wf_factorise(e, &e->opts, values, report, err);
}
