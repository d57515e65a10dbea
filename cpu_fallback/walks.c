/* Mirrors cuda/walks.cu. A thread owns a party of walks, which make their tries together, each at
 * its own step. So Philox runs in vectors, and while one's arc is on its way from memory, the
 * others propose theirs. */
#include "walks.h"

#include "draws.h"

enum { PARTY = 128 };

typedef struct party {
    uint32_t n_members;
    wf_walker walkers[PARTY];
    uint32_t steps[PARTY], n_tries[PARTY];

    wf_bits bits[PARTY]; /* Of the try at hand, as are the arcs. */
    uint64_t arcs[PARTY];
} party;

/* For an arc to a node, among some that are sorted. */
typedef struct search {
    const uint64_t *arcs;
    uint32_t n_arcs, to, member;
} search;

/* Readies a member for a step. If its walk is over, the last member takes its place. */
static void begin_step(const wf_walks *w, party *p, uint32_t i, uint32_t step)
{
    const wf_walker *walker = &p->walkers[i];
    p->steps[i] = step;
    p->n_tries[i] = 0;
    if (step < w->length && wf_n_ways(w, walker->node)) return;
    w->sizes[wf_low(walker->number) - w->first] = walker->size;
    const uint32_t last = --p->n_members;
    p->walkers[i] = p->walkers[last];
    p->steps[i] = p->steps[last];
    p->n_tries[i] = p->n_tries[last];
}

static void propose(const wf_walks *w, party *p)
{
    const wf_walks own = *w; /* A copy, which no store can change. */
    const size_t n_members = p->n_members;
    for (size_t i = 0; i < n_members; i++)
        p->bits[i] = wf_draw_counter(wf_step_draws(&own, p->steps[i]), p->walkers[i].number,
                                     p->n_tries[i]++);
    wf_philox_many(p->bits, n_members, own.seed);
    for (size_t i = 0; i < n_members; i++) {
        p->arcs[i] = wf_propose(&own, p->walkers[i].node, p->bits[i]);
        __builtin_prefetch(own.arcs + p->arcs[i]);
    }
}

WF_INLINE uint32_t next_of(const wf_walks *w, const party *p, uint32_t i)
{
    return wf_high(w->arcs[p->arcs[i]]);
}

/* Here and below, lists grow without a branch, which would often be guessed wrong. */
static uint32_t list_searches(const wf_walks *w, const party *p, search *searches)
{
    uint32_t n = 0;
    for (uint32_t i = 0; i < p->n_members; i++) {
        const uint32_t before = p->walkers[i].before, next = next_of(w, p, i);
        searches[n] = (search){w->arcs + w->starts[next], wf_n_ways(w, next), before, i};
        n += wf_needs_search(w, before, next, wf_hurdle(p->bits[i])) & (searches[n].n_arcs > 0);
    }
    return n;
}

/* wf_has_arc for all at once, so that the misses of their bisections overlap. */
static void find_near(search *searches, uint32_t n, bool *is_near)
{
    uint32_t most = 0;
    for (uint32_t k = 0; k < n; k++)
        most = WF_MAX(most, searches[k].n_arcs);
    for (; most > 1; most -= most / 2) {
        for (search *s = searches; s < searches + n; s++) {
            const uint32_t half = s->n_arcs / 2;
            s->arcs += half & -(uint32_t)(wf_high(s->arcs[half]) <= s->to);
            s->n_arcs -= half;
        }
    }
    for (const search *s = searches; s < searches + n; s++)
        is_near[s->member] = wf_high(*s->arcs) == s->to;
}

/* Lists the members whose try ends their step. */
static uint32_t judge(const wf_walks *w, const party *p, uint32_t *done)
{
    search searches[PARTY];
    bool is_near[PARTY] = {0};
    if (w->near != w->far) find_near(searches, list_searches(w, p, searches), is_near);
    uint32_t n = 0;
    for (uint32_t i = 0; i < p->n_members; i++) {
        const uint32_t next = next_of(w, p, i);
        __builtin_prefetch(w->starts + next);
        done[n] = i;
        n += wf_accepts(w, p->walkers[i].before, next, wf_hurdle(p->bits[i]), is_near[i]) |
             (p->n_tries[i] > WF_MAX_TRIES);
    }
    return n;
}

static void walk_party(const wf_walks *w, uint32_t first, uint32_t n_walks)
{
    party p = {0};
    for (uint32_t index = first; index < first + n_walks; index++) {
        p.walkers[p.n_members++] = wf_start_walk(w, index);
        begin_step(w, &p, p.n_members - 1, 1);
    }
    while (p.n_members > 0) {
        uint32_t done[PARTY];
        propose(w, &p);
        /* From the last, so that none that is still listed moves. */
        for (uint32_t n = judge(w, &p, done); n-- > 0;) {
            const uint32_t i = done[n];
            if (p.n_tries[i] > WF_MAX_TRIES)
                p.arcs[i] = wf_choose_among_all(w, p.walkers[i], p.bits[i]);
            wf_take_arc(w, &p.walkers[i], p.arcs[i]);
            begin_step(w, &p, i, p.steps[i] + 1);
        }
    }
}

void wf_cpu_walk(wf_device *device, wf_stream stream, const wf_walks *walks)
{
#pragma omp parallel for schedule(dynamic) num_threads(device->n_threads)
    for (uint32_t first = 0; first < walks->count; first += PARTY)
        walk_party(walks, first, WF_MIN(walks->count - first, PARTY));
}
