/* wf_graph_train: from a graph to keyed vectors and a report. */
#include "core/error.h"
#include "graph/embed.h"
#include "train/report.h"
#include "vectors/vectors.h"

#include <stdlib.h>

static wf_solver_fn *const solvers[] = {[WF_GRAPH_SVD] = wf_embed_by_svd,
                                        [WF_GRAPH_GLOVE] = wf_embed_by_glove,
                                        [WF_GRAPH_WALKS] = wf_embed_by_walks,
                                        [WF_GRAPH_JOINED] = wf_embed_by_joining};

static void complete_report(const wf_embedding *e, wf_report *report)
{
    wf_figures_add(&report->figures, "nodes", e->graph->nodes.count);
    wf_figures_add(&report->figures, "predicates", e->graph->predicates.count);
    wf_figures_add(&report->figures, "edges", (double)e->graph->n_edges);
    if (e->opts.solver == WF_GRAPH_WALKS || e->opts.solver == WF_GRAPH_JOINED)
        wf_figures_add(&report->seconds, "walk", e->walk_seconds);
    if (e->opts.solver == WF_GRAPH_WALKS) return;
    wf_figures_add(&report->seconds, "weigh", e->seconds.weigh);
    wf_figures_add(&report->seconds, "colour", e->seconds.colour);
    wf_figures_add(&report->figures, "entries", (double)e->n_entries);
}

wf_status wf_graph_train(wf_context *ctx, const wf_graph *graph, const wf_graph_options *opts,
                         wf_vectors **out, wf_report **report, wf_error *err)
{
    wf_embedding e;
    wf_keys keys = {0};
    wf_report *made = NULL;
    float *values = NULL;
    *out = NULL;
    wf_status st = wf_embedding_open(&e, ctx, graph, opts, err);
    if (st == WF_OK) st = solvers[e.opts.solver](&e, &values, &made, err);
    if (st == WF_OK) st = wf_embedding_keys(&e, e.sources.nodes, e.sources.count, &keys, err);
    if (st == WF_OK) {
        complete_report(&e, made);
        st = wf_vectors_adopt(&keys, values, e.opts.dim, out, err);
    } else {
        free(values);
    }
    if (report) *report = st == WF_OK ? made : NULL;
    if (!report || st != WF_OK) wf_report_free(made);
    wf_keys_free(&keys);
    free(e.sources.nodes);
    return st;
}
