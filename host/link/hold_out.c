/* wf_graph_hold_out. A random spanning forest is always kept, so that no node is cut off. */
#include "core/error.h"
#include "core/options.h"
#include "core/random.h"
#include "link/links.h"
#include "train/context.h"

#include <math.h>
#include <stdlib.h>

typedef struct splitter {
    const wf_host *host;
    const wf_graph *graph;
    wf_link_options opts;
    wf_links links;
    uint32_t *parents; /* Of each node, in the forest so far. */
    bool *is_held;     /* For each link, and then for loops. */
} splitter;

static uint32_t root_of(uint32_t *parents, uint32_t node)
{
    while (parents[node] != node) {
        parents[node] = parents[parents[node]];
        node = parents[node];
    }
    return node;
}

/* Marks up to n_wanted links, and returns how many. Those outside the forest are drawn in a second
 * order, since the first finds those of dense parts soonest. */
static size_t choose(const splitter *s, size_t n_wanted)
{
    const size_t n = s->links.count;
    for (uint32_t node = 0; node < s->graph->nodes.count; node++)
        s->parents[node] = node;
    for (size_t i = 0; i < n; i++) {
        const size_t at = wf_permute(i, n, s->opts.seed);
        const uint32_t a = root_of(s->parents, wf_high(s->links.items[at])),
                       b = root_of(s->parents, wf_low(s->links.items[at]));
        s->is_held[at] = a == b;
        s->parents[a] = b;
    }
    size_t n_held = 0;
    for (size_t i = 0; i < n; i++) {
        bool *own = &s->is_held[wf_permute(i, n, ~s->opts.seed)];
        *own = *own && n_held < n_wanted;
        n_held += *own;
    }
    return n_held;
}

/* The graph's nodes, with the edges that are held or else with all the others. */
static wf_status copy_part(const splitter *s, bool wants_held, wf_graph **out, wf_error *err)
{
    const wf_graph *graph = s->graph;
    const wf_edges arcs = graph->out;
    wf_buffer triples = {0};
    wf_status st = WF_OK;
    for (uint32_t node = 0; node < graph->nodes.count; node++) {
        for (uint64_t at = arcs.starts[node]; st == WF_OK && at < arcs.starts[node + 1]; at++) {
            const uint64_t arc = arcs.edges[at];
            const wf_id_triple triple = {node, wf_low(arc), wf_high(arc),
                                         arcs.weights ? arcs.weights[at] : 1};
            if (!wf_is_mirror(graph, node, arc) &&
                s->is_held[wf_links_find(s->links, node, triple.object)] == wants_held)
                st = wf_buffer_append(&triples, &triple, sizeof triple, err);
        }
    }
    if (st == WF_OK) st = wf_graph_copy_nodes(graph, out, err);
    if (st == WF_OK) st = wf_graph_link(*out, s->host, &triples, err);
    wf_buffer_free(&triples);
    return st;
}

static wf_status split(const splitter *s, wf_graph **kept, wf_graph **held, wf_error *err)
{
    const size_t n_wanted = (size_t)ceil(s->opts.hold_out * (double)s->links.count);
    const size_t n_held = choose(s, n_wanted);
    if (n_held == 0)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s: no edge can be held out, as each is the only way between its ends",
                       s->graph->name);
    wf_say(s->host, n_held < n_wanted ? WF_WARNING : WF_NOTE,
           "held out %zu of %zu pairs of linked nodes%s", n_held, s->links.count,
           n_held < n_wanted ? "; more would cut the graph apart" : "");
    WF_TRY(copy_part(s, false, kept, err));
    return copy_part(s, true, held, err);
}

wf_status wf_graph_hold_out(wf_context *ctx, const wf_graph *graph, const wf_link_options *opts,
                            wf_graph **kept, wf_graph **held, wf_error *err)
{
    splitter s = {&ctx->host, graph};
    *kept = *held = NULL;
    WF_TRY(wf_options_read(&wf_link_table, opts, &s.opts, err));
    WF_TRY(wf_graph_check_edges(graph, err));
    WF_TRY(wf_links_list(graph, NULL, &s.links, err));
    s.parents = calloc(graph->nodes.count, sizeof *s.parents);
    s.is_held = calloc(s.links.count + 1, sizeof *s.is_held);
    const wf_status st = s.parents && s.is_held ? split(&s, kept, held, err) : wf_fail_memory(err);
    free(s.links.items);
    free(s.parents);
    free(s.is_held);
    if (st == WF_OK) return st;
    wf_graph_free(*kept);
    wf_graph_free(*held);
    *kept = *held = NULL;
    return st;
}
