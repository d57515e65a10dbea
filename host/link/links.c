#include "link/links.h"

#include "core/error.h"

#include <stdlib.h>

wf_status wf_links_list(const wf_graph *graph, const uint32_t *ids, wf_links *out, wf_error *err)
{
    uint64_t *items = malloc((2 * wf_n_arcs(graph) + 1) * sizeof *items);
    *out = (wf_links){items};
    if (!items) return wf_fail_memory(err);
    size_t n = 0;
    for (uint32_t node = 0; node < graph->nodes.count; node++) {
        for (uint64_t at = graph->out.starts[node]; at < graph->out.starts[node + 1]; at++) {
            const uint32_t other = wf_high(graph->out.edges[at]);
            const uint32_t a = ids ? ids[node] : node, b = ids ? ids[other] : other;
            if (a != b && a != WF_NO_KEY && b != WF_NO_KEY) items[n++] = wf_link_of(a, b);
        }
    }
    wf_sort_keys(items, items + n, n, 0);
    for (size_t i = 0; i < n; i++)
        if (i == 0 || items[i] != items[out->count - 1]) items[out->count++] = items[i];
    return WF_OK;
}
