/* Links to predict, and the measures of how well some vectors do. */
#pragma once

#include "core/random.h"
#include "link/links.h"

/* Nodes are numbered as the rows of units. */
typedef struct wf_link_test {
    const wf_host *host;
    wf_link_options opts;
    float *units; /* Each has length 1, or is zero. */
    uint32_t n_nodes, dim;
    wf_links asked, known;
} wf_link_test;

static inline const float *wf_unit_of(const wf_link_test *t, uint32_t node)
{
    return t->units + (size_t)node * t->dim;
}

static inline bool wf_are_linked(const wf_link_test *t, uint32_t a, uint32_t b)
{
    return wf_links_have(t->asked, a, b) || wf_links_have(t->known, a, b);
}

/* The i-th of some links, in an order that the seed picks. */
static inline uint64_t wf_sampled_link(const wf_link_test *t, wf_links links, size_t i)
{
    return links.items[wf_permute(i, links.count, t->opts.seed)];
}

wf_status wf_measure_auc(const wf_link_test *t, double *by_cosine, double *learnt, wf_error *err);
wf_status wf_measure_hits(const wf_link_test *t, double *hits, wf_error *err);
