/* The joined solver. The SVD's vectors tell a node's kind better, and those of walks its links. */
#include "core/error.h"
#include "core/unit.h"
#include "graph/embed.h"
#include "graph/join.h"
#include "train/report.h"

#include <malloc.h>
#include <stdlib.h>

#define WEIGHT_OF_WALKS 0.55f

/* Skip-gram's vectors all lean one way, which would take up the first axis. */
static wf_status centre(float *rows, size_t n_rows, size_t dim, wf_error *err)
{
    double *sum = calloc(dim, sizeof *sum);
    if (!sum) return wf_fail_memory(err);
    for (float *row = rows; row < rows + n_rows * dim; row += dim) {
        wf_make_unit(row, row, dim);
        for (size_t i = 0; i < dim; i++)
            sum[i] += row[i];
    }
    for (float *row = rows; row < rows + n_rows * dim; row += dim) {
        bool is_trained = false;
        for (size_t i = 0; i < dim; i++)
            is_trained |= row[i] != 0;
        for (size_t i = 0; is_trained && i < dim; i++)
            row[i] -= (float)(sum[i] / (double)n_rows);
        wf_make_unit(row, row, dim);
        for (size_t i = 0; i < dim; i++)
            row[i] *= WEIGHT_OF_WALKS;
    }
    free(sum);
    return WF_OK;
}

static wf_status add_walks(wf_embedding *e, float *values, wf_report *report, wf_error *err)
{
    const uint32_t dim = e->opts.dim;
    const uint32_t n_rows =
        e->sources.count + (e->opts.predicates ? e->graph->predicates.count : 0);
    wf_embedding walker = *e;
    walker.opts.epochs = 1;
    float *more = NULL;
    const double began = wf_now();
    const bool was_deterministic = e->ctx->is_deterministic;
    e->ctx->is_deterministic = true; /* As the SVD always is. */
    wf_status st = wf_embed_by_walks(&walker, &more, NULL, err);
    e->ctx->is_deterministic = was_deterministic;
    e->walk_seconds = walker.walk_seconds;

    const double trained = wf_now();
    for (size_t row = 0; row < n_rows; row++)
        wf_make_unit(values + row * dim, values + row * dim, dim);
    if (st == WF_OK) st = centre(more, n_rows, dim, err);
    if (st == WF_OK) st = wf_join_rows(e->ctx, values, more, n_rows, dim, err);
    free(more);
    wf_figures_add(&report->seconds, "train_on_walks", trained - began - e->walk_seconds);
    wf_figures_add(&report->seconds, "join", wf_now() - trained);
    return st;
}

wf_status wf_embed_by_both(wf_embedding *e, float **values, wf_report **report, wf_error *err)
{
    WF_TRY(wf_embed_by_svd(e, values, report, err));
    malloc_trim(0); /* Or what that freed would count against the limit, beside the walks. */
    return add_walks(e, *values, *report, err);
}
