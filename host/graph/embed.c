#include "graph/embed.h"

#include "core/error.h"
#include "core/options.h"
#include "glove/options.h"
#include "graph/options.h"
#include "train/checkpoint.h"

#define PREDICATE_MARK "#predicate"

wf_status wf_embedding_open(wf_embedding *e, wf_context *ctx, const wf_graph *graph,
                            const wf_graph_options *opts, wf_error *err)
{
    *e = (wf_embedding){.ctx = ctx, .graph = graph};
    wf_graph_options given;
    WF_TRY(wf_options_read(&wf_graph_table, opts, &given, err));
    if (given.solver == WF_GRAPH_AUTO && graph->predicates.count == 0)
        given.solver = WF_GRAPH_JOINED;
    if (given.solver == WF_GRAPH_GLOVE)
        WF_TRY(wf_inherit_resumed(ctx, WF_GLOVE_RUN, &wf_graph_table, &given, err));
    WF_TRY(wf_graph_options_read(&given, &e->opts, err));
    wf_options_settle(&wf_graph_table, &e->opts, &ctx->host);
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
