/* A graph's edges as a set of pairs (core/sort.h), with neither direction nor predicate. */
#pragma once

#include "graph/graph.h"

typedef struct wf_links {
    uint64_t
        *items; /* Rising and distinct, each with its lower number first. There are no loops. */
    size_t count;
} wf_links;

/* Numbers the nodes as ids says, and leaves out those with WF_NO_KEY; with NULL they keep theirs.
 * Free out->items. */
wf_status wf_links_list(const wf_graph *graph, const uint32_t *ids, wf_links *out, wf_error *err);

static inline uint64_t wf_link_of(uint32_t a, uint32_t b)
{
    return a < b ? wf_pair(a, b) : wf_pair(b, a);
}

/* Its place, or links.count if it is not there. */
static inline size_t wf_links_find(wf_links links, uint32_t a, uint32_t b)
{
    const size_t at = wf_count_below(links.items, links.count, wf_link_of(a, b));
    return at < links.count && links.items[at] == wf_link_of(a, b) ? at : links.count;
}

static inline bool wf_links_have(wf_links links, uint32_t a, uint32_t b)
{
    return wf_links_find(links, a, b) < links.count;
}
