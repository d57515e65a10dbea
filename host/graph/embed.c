/* wf_graph_train: from a graph to keyed vectors and a report. */
#include "graph/embed.h"

#include "core/error.h"
#include "graph/options.h"
#include "train/report.h"
#include "vectors/vectors.h"

#include <stdlib.h>

#define PREDICATE_MARK "#predicate"

wf_status wf_embedding_open(wf_embedding *e, wf_context *ctx, const wf_graph *graph,
                            const wf_graph_options *opts, wf_error *err)
{
    *e = (wf_embedding){.ctx = ctx, .graph = graph};
    WF_TRY(wf_graph_options_read(opts, &e->opts, err));
    return wf_choose_sources(graph, &e->opts, &e->sources, err);
}

/* An ontology describes its predicates, and so makes nodes of them too. The node keeps the IRI. */
static wf_status add_predicate(wf_keys *keys, wf_span iri, wf_buffer *key, wf_error *err)
{
    uint32_t id;
    key->size = 0;
    WF_TRY(wf_buffer_append(key, iri.data, iri.size, err));
    while (wf_keys_find(keys, (wf_span){key->data, key->size}) != WF_NO_KEY)
        WF_TRY(wf_buffer_append(key, PREDICATE_MARK, strlen(PREDICATE_MARK), err));
    return wf_keys_add(keys, (wf_span){key->data, key->size}, &id, err);
}

wf_status wf_embedding_keys(const wf_embedding *e, const uint32_t *nodes, uint32_t n_nodes,
                            wf_keys *keys, wf_error *err)
{
    const wf_keys *all = &e->graph->nodes;
    if (n_nodes == all->count)
        WF_TRY(wf_keys_copy(keys, all, err));
    else
        for (uint32_t i = 0, id; i < n_nodes; i++)
            WF_TRY(wf_keys_add(keys, wf_keys_get(all, nodes[i]), &id, err));
    wf_buffer key = {0};
    wf_status st = WF_OK;
    for (uint32_t i = 0; st == WF_OK && e->opts.predicates && i < e->graph->predicates.count; i++)
        st = add_predicate(keys, wf_keys_get(&e->graph->predicates, i), &key, err);
    wf_buffer_free(&key);
    return st;
}

static void complete_report(const wf_embedding *e, wf_report *report)
{
    wf_figures_add(&report->seconds, "weigh", e->seconds.weigh);
    wf_figures_add(&report->seconds, "colour", e->seconds.colour);
    wf_figures_add(&report->figures, "nodes", e->graph->nodes.count);
    wf_figures_add(&report->figures, "predicates", e->graph->predicates.count);
    wf_figures_add(&report->figures, "edges", (double)wf_graph_edge_count(e->graph));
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
    if (st == WF_OK)
        st = (e.opts.solver == WF_GRAPH_SVD ? wf_embed_by_svd : wf_embed_by_glove)(&e, &values,
                                                                                   &made, err);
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
