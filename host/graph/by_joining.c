/* The joined solver makes one set of vectors from three views of the graph. A node's own neighbours
 * tell its role, its wider surroundings its community, and walks its links. */
#include "core/error.h"
#include "core/unit.h"
#include "graph/embed.h"
#include "graph/join.h"
#include "graph/smooth.h"
#include "train/report.h"

#include <malloc.h>
#include <stdlib.h>

enum { WIDE, NEAR, WALKS, N_VIEWS };

#define NEAR_EPSILON 0.1 /* Paint then takes a second step only from a node with few edges. */
#define WALKS_LENGTH 0.55f

/* A few neighbours say little. With this many, a node's near view has half of its full length. */
#define NEAR_DEGREE 16
#define NEAR_LENGTH 2.4f

static void set_length(float *row, size_t dim, float length)
{
    wf_make_unit(row, row, dim);
    for (size_t i = 0; i < dim; i++)
        row[i] *= length;
}

/* The near view has the forward weigher, which by default lets hubs take much of the paint. */
static wf_status view_widely(wf_embedding *e, float **rows, wf_report **report, wf_error *err)
{
    wf_graph_options paint = e->opts;
    paint.forward = paint.reverse;
    WF_TRY(wf_factorise(e, &paint, rows, report, err));
    for (size_t at = 0; at < (size_t)wf_n_vectors(e) * paint.dim; at += paint.dim)
        wf_make_unit(*rows + at, *rows + at, paint.dim);
    return wf_smooth_rows(e, rows, err);
}

static wf_status view_nearby(const wf_embedding *e, float **rows, wf_error *err)
{
    const wf_graph *graph = e->graph;
    wf_embedding own = *e;
    wf_graph_options paint = e->opts;
    paint.epsilon = fmax(paint.epsilon, NEAR_EPSILON);
    WF_TRY(wf_factorise(&own, &paint, rows, NULL, err));
    for (size_t row = 0; row < wf_n_vectors(e); row++) {
        float share = 1; /* A predicate's. */
        if (row < e->sources.count) {
            const uint32_t node = e->sources.nodes[row];
            const size_t degree = wf_degree(graph->out, node) +
                                  (wf_is_undirected(graph) ? 0 : wf_degree(graph->in, node));
            share = (float)degree / (float)(degree + NEAR_DEGREE);
        }
        set_length(*rows + row * paint.dim, paint.dim, NEAR_LENGTH * share);
    }
    return WF_OK;
}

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
    }
    free(sum);
    return WF_OK;
}

static wf_status view_by_walks(wf_embedding *e, float **rows, wf_error *err)
{
    const uint32_t dim = e->opts.dim;
    wf_embedding walker = *e;
    walker.opts.epochs = 1;
    const bool was_deterministic = e->ctx->is_deterministic;
    e->ctx->is_deterministic = true; /* As the SVD always is. */
    const wf_status st = wf_embed_by_walks(&walker, rows, NULL, err);
    e->ctx->is_deterministic = was_deterministic;
    e->walk_seconds = walker.walk_seconds;
    WF_TRY(st);
    WF_TRY(centre(*rows, wf_n_vectors(e), dim, err));
    WF_TRY(wf_smooth_rows(e, rows, err));
    for (size_t i = 0; i < (size_t)wf_n_vectors(e) * dim; i++)
        (*rows)[i] *= WALKS_LENGTH;
    return WF_OK;
}

static wf_status join_views(wf_embedding *e, float **views, wf_report **report, wf_error *err)
{
    WF_TRY(view_widely(e, &views[WIDE], report, err));
    wf_figures *seconds = &(*report)->seconds;
    double began = wf_now();
    WF_TRY(view_nearby(e, &views[NEAR], err));
    wf_figures_add(seconds, "near_view", wf_now() - began);
    malloc_trim(0); /* Or what those freed would count against the limit, beside the walks. */

    began = wf_now();
    WF_TRY(view_by_walks(e, &views[WALKS], err));
    wf_figures_add(seconds, "train_on_walks", wf_now() - began - e->walk_seconds);

    began = wf_now();
    WF_TRY(wf_join_rows(e->ctx, views, N_VIEWS, wf_n_vectors(e), e->opts.dim, err));
    wf_figures_add(seconds, "join", wf_now() - began);
    return WF_OK;
}

wf_status wf_embed_by_joining(wf_embedding *e, float **values, wf_report **report, wf_error *err)
{
    float *views[N_VIEWS] = {0};
    const wf_status st = join_views(e, views, report, err);
    *values = views[0];
    for (int i = 1; i < N_VIEWS; i++)
        free(views[i]);
    return st;
}
