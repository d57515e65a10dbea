/* The SVD solver: the matrix, with ln(1 + x / (10 epsilon)) in place of each x, is factorised. */
#include "core/error.h"
#include "graph/embed.h"
#include "graph/svd.h"
#include "train/context.h"

#include <math.h>

typedef struct collector {
    const wf_host *host;
    float gain;
    wf_stored matrix;
    double square_sum;
} collector;

static wf_status collect(void *user, wf_rows rows, wf_error *err)
{
    collector *c = user;
    const uint64_t n = rows.starts[rows.count];
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(c->host->n_threads)
    for (uint64_t i = 0; i < n; i++) {
        rows.values[i] = logf(1 + c->gain * rows.values[i]);
        sum += (double)rows.values[i] * rows.values[i];
    }
    c->square_sum += sum;
    return wf_stored_append(&c->matrix, c->host,
                            (wf_sparse){rows.starts, rows.columns, rows.values, rows.count}, err);
}

wf_status wf_factorise(wf_embedding *e, const wf_graph_options *paint, float **values,
                       wf_report **report, wf_error *err)
{
    const wf_graph_options *opts = &e->opts;
    collector c = {.host = &e->ctx->host, .gain = (float)(0.1 / opts->epsilon)};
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
