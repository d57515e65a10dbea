/* What lists say of a graph's nodes: which are entities, and their PageRank. */
#include "core/error.h"
#include "graph/graph.h"
#include "table/label_file.h"

#include <stdlib.h>

#define UNLISTED_PAGERANK 0.2

typedef wf_status listed_fn(wf_graph *graph, uint32_t node, const wf_labels *list, uint32_t name,
                            wf_error *err);

static wf_status mark_entity(wf_graph *graph, uint32_t node, const wf_labels *list, uint32_t name,
                             wf_error *err)
{
    graph->n_entities += !graph->is_entity[node];
    graph->is_entity[node] = true;
    return WF_OK;
}

static wf_status set_pagerank(wf_graph *graph, uint32_t node, const wf_labels *list, uint32_t name,
                              wf_error *err)
{
    const wf_label *label = wf_label_of(list, name);
    WF_TRY(wf_label_check_number(list, name, err));
    graph->pagerank[node] = label->number;
    if (label->number >= 1e-30 && label->number <= 1e30) return WF_OK;
    return wf_fail_at(err, list->file, label->line, "a PageRank must be from 1e-30 to 1e30");
}

static wf_status visit_listed(wf_graph *graph, const wf_host *host, const wf_labels *list,
                              listed_fn *visit, wf_error *err)
{
    const uint32_t first = wf_first_label(list, &graph->nodes), n_names = list->names.count - first;
    if (first) {
        const wf_span header = wf_keys_get(&list->names, 0);
        wf_say(host, WF_NOTE, "%s: took %s for a header", list->file, wf_quoted(header));
    }
    uint32_t n_known = 0;
    for (uint32_t name = first; name < list->names.count; name++) {
        const uint32_t node = wf_find_label(list, name, &graph->nodes);
        n_known += node != WF_NO_KEY;
        if (node != WF_NO_KEY) WF_TRY(visit(graph, node, list, name, err));
    }
    if (n_known == 0)
        return wf_fail(err, WF_ERR_FORMAT, "%s: names no node of the graph", list->file);
    if (n_known < n_names)
        wf_say(host, WF_WARNING, "%s: %u of its %u names are not nodes of the graph", list->file,
               n_names - n_known, n_names);
    return WF_OK;
}

static wf_status find_entities(wf_graph *graph, const wf_host *host, const wf_labels *list,
                               const wf_keys *things, wf_error *err)
{
    graph->is_entity = calloc((size_t)graph->nodes.count + 1, sizeof *graph->is_entity);
    if (!graph->is_entity) return wf_fail_memory(err);
    if (list) return visit_listed(graph, host, list, mark_entity, err);
    for (uint32_t thing = 0; thing < things->count; thing++) {
        const uint32_t node = wf_keys_find(&graph->nodes, wf_keys_get(things, thing));
        if (node != WF_NO_KEY) mark_entity(graph, node, NULL, 0, err);
    }
    return WF_OK;
}

static wf_status take_pagerank(wf_graph *graph, const wf_host *host, const wf_labels *list,
                               wf_error *err)
{
    graph->pagerank = malloc(((size_t)graph->nodes.count + 1) * sizeof *graph->pagerank);
    if (!graph->pagerank) return wf_fail_memory(err);
    for (uint32_t node = 0; node < graph->nodes.count; node++)
        graph->pagerank[node] = UNLISTED_PAGERANK;
    return visit_listed(graph, host, list, set_pagerank, err);
}

wf_status wf_graph_annotate(wf_graph *graph, const wf_host *host, const wf_graph_read_options *opts,
                            const wf_keys *things, wf_error *err)
{
    wf_labels *names = NULL, *scores = NULL; /* From files. */
    wf_status st = WF_OK;
    if (!opts->entities && opts->entities_path)
        st = wf_names_load(opts->entities_path, &names, err);
    if (st == WF_OK) st = find_entities(graph, host, names ? names : opts->entities, things, err);
    if (st == WF_OK && !opts->pagerank && opts->pagerank_path)
        st = wf_labels_load(opts->pagerank_path, NULL, NULL, &scores, err);
    if (st == WF_OK && (scores || opts->pagerank))
        st = take_pagerank(graph, host, scores ? scores : opts->pagerank, err);
    wf_labels_free(names);
    wf_labels_free(scores);
    return st;
}
