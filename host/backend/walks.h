/* Random walks, as DeepWalk, node2vec and RDF2Vec take them. docs/graph.md states the method.
 *
 * A step proposes an arc by its weight alone, and accepts it by node2vec's bias, so no table is
 * kept for a pair of nodes. A draw is keyed by the walk, the step and the try, and every backend
 * makes the same walks. */
#pragma once

#include "backend/token.h"
#include "core/alias.h"
#include "core/random.h"
#include "core/sort.h"

WF_BEGIN_C

#define WF_NO_NODE UINT32_MAX

/* Then the step weighs all its arcs, so that no bias makes it endless. At a hub that is slow. */
#define WF_MAX_TRIES 256u

typedef struct wf_walks {
    const uint64_t *starts; /* Of each node's arcs, and one more. */
    const uint64_t *arcs; /* Pairs of a node and a predicate or UINT32_MAX, sorted for each node. */
    const float *weights; /* Of each arc. NULL if they are all 1, and so are the aliases. */
    const wf_alias *aliases; /* A table for each node, laid out as the arcs. */

    /* For a step to the node before, to one with an arc to it, and to any other. The largest is 1.
     */
    float back, near, far;
    uint32_t length;          /* In nodes. */
    uint32_t first_predicate; /* The token of predicate 0, or 0 if predicates are left out. */
    uint64_t seed;

    /* Each round starts a walk at every source, in an order of its own. */
    const uint32_t *sources;
    uint32_t n_sources;
    uint32_t round, first, count; /* The walks at hand. */

    uint32_t *tokens; /* A line of up to wf_walk_stride for each walk. */
    uint32_t *sizes;  /* Of each line. */
} wf_walks;

/* ---- Rules ----------------------------------------------------------------------------------- */

typedef struct wf_walker {
    uint64_t number;
    uint32_t node, before;
    uint32_t *line;
    uint32_t size;
} wf_walker;

static inline WF_HD size_t wf_walk_stride(const wf_walks *w)
{
    return w->first_predicate ? 2 * (size_t)w->length - 1 : w->length;
}

static inline WF_HD wf_walker wf_start_walk(const wf_walks *w, uint32_t index)
{
    const uint32_t place = w->first + index;
    const uint64_t key = w->seed ^ wf_pair(w->round, 0);
    const wf_walker walker = {wf_pair(w->round, place),
                              w->sources[wf_permute(place, w->n_sources, key)], WF_NO_NODE,
                              w->tokens + index * wf_walk_stride(w), 1};
    *walker.line = walker.node | WF_TOKEN_STARTS_LINE;
    return walker;
}

static inline WF_HD wf_draws wf_step_draws(const wf_walks *w, uint32_t step)
{
    const wf_draws draws = {w->seed, step, WF_DRAW_STEP};
    return draws;
}

static inline WF_HD uint32_t wf_n_ways(const wf_walks *w, uint32_t node)
{
    return (uint32_t)(w->starts[node + 1] - w->starts[node]);
}

/* The place of one of the node's arcs. It must have some. */
static inline WF_HD uint64_t wf_propose(const wf_walks *w, uint32_t node, wf_bits bits)
{
    const uint64_t first = w->starts[node];
    return first + (w->aliases ? wf_alias_draw(w->aliases + first, wf_n_ways(w, node), bits.word[0])
                               : wf_below(bits.word[0], wf_n_ways(w, node)));
}

static inline WF_HD bool wf_has_arc(const wf_walks *w, uint32_t from, uint32_t to)
{
    const uint64_t *arcs = w->arcs + w->starts[from];
    const size_t at = wf_count_below(arcs, wf_n_ways(w, from), wf_pair(to, 0));
    return at < wf_n_ways(w, from) && wf_high(arcs[at]) == to;
}

/* next is near if it has an arc to the node before. */
static inline WF_HD float wf_bias(const wf_walks *w, uint32_t before, uint32_t next, bool is_near)
{
    return next == before ? w->back : is_near ? w->near : w->far;
}

/* A try is accepted if its bias is over this. */
static inline WF_HD float wf_hurdle(wf_bits bits)
{
    return (float)(bits.word[1] >> 8) * 0x1p-24f;
}

/* Most hurdles are under both near and far, or over both, and need no search. */
static inline WF_HD bool wf_needs_search(const wf_walks *w, uint32_t before, uint32_t next,
                                         float hurdle)
{
    return ((hurdle < w->near) != (hurdle < w->far)) & (next != before) & (before != WF_NO_NODE);
}

/* is_near counts only if the try needed a search. */
static inline WF_HD bool wf_accepts(const wf_walks *w, uint32_t before, uint32_t next, float hurdle,
                                    bool is_near)
{
    return (before == WF_NO_NODE) | (hurdle < wf_bias(w, before, next, is_near));
}

/* A product of two floats is exact as a double, so sums of these are the same when fused. */
static inline WF_HD double wf_odds(const wf_walks *w, uint32_t before, uint64_t at)
{
    const uint32_t next = wf_high(w->arcs[at]);
    return (double)(w->weights ? w->weights[at] : 1) *
           wf_bias(w, before, next, wf_has_arc(w, next, before));
}

/* The same distribution as the tries have, in time that grows with the node's arcs. */
static inline WF_HD uint64_t wf_choose_among_all(const wf_walks *w, wf_walker walker, wf_bits bits)
{
    const uint64_t first = w->starts[walker.node], last = w->starts[walker.node + 1] - 1;
    double total = 0, sum = 0;
    for (uint64_t at = first; at <= last; at++)
        total += wf_odds(w, walker.before, at);
    const double goal = total * (bits.word[2] * 0x1p-32);
    for (uint64_t at = first; at < last; at++)
        if ((sum += wf_odds(w, walker.before, at)) > goal) return at;
    return last;
}

static inline WF_HD void wf_take_arc(const wf_walks *w, wf_walker *walker, uint64_t at)
{
    const uint64_t arc = w->arcs[at];
    if (w->first_predicate && wf_low(arc) != UINT32_MAX)
        walker->line[walker->size++] = w->first_predicate + wf_low(arc);
    walker->before = walker->node;
    walker->line[walker->size++] = walker->node = wf_high(arc);
}

WF_END_C
