/* Mirrors cuda/walks.cu. A thread owns a party of walks, which step together: while the arc of one
 * is on its way from memory, the others draw theirs. */
#include "walks.h"

#include "core/size.h"

enum { PARTY = 64 };

typedef struct member {
    wf_walker walker;
    wf_bits bits;
    uint64_t at;
} member;

static wf_bits draw(const wf_walks *w, const member *m, uint32_t step, uint32_t n_tries)
{
    return wf_philox(wf_draw_counter(wf_step_draws(w, step), m->walker.number, n_tries), w->seed);
}

/* Each of n members takes a step. Those that wait are listed again after each try. */
static void take_step(const wf_walks *w, member **waiting, uint32_t n, uint32_t step)
{
    for (uint32_t n_tries = 0; n > 0 && n_tries < WF_MAX_TRIES; n_tries++) {
        for (uint32_t i = 0; i < n; i++) {
            member *m = waiting[i];
            m->bits = draw(w, m, step, n_tries);
            m->at = wf_propose(w, m->walker.node, m->bits);
            __builtin_prefetch(w->arcs + m->at);
        }
        uint32_t n_left = 0;
        for (uint32_t i = 0; i < n; i++) {
            member *m = waiting[i];
            if (wf_accepts(w, m->walker.before, m->at, m->bits)) {
                wf_take_arc(w, &m->walker, m->at);
                __builtin_prefetch(w->starts + m->walker.node);
            } else {
                waiting[n_left++] = m;
            }
        }
        n = n_left;
    }
    for (uint32_t i = 0; i < n; i++) {
        member *m = waiting[i];
        wf_take_arc(w, &m->walker,
                    wf_choose_among_all(w, m->walker, draw(w, m, step, WF_MAX_TRIES)));
    }
}

static void walk_party(const wf_walks *w, uint32_t first, uint32_t n)
{
    member party[PARTY], *going[PARTY];
    for (uint32_t i = 0; i < n; i++)
        party[i].walker = wf_start_walk(w, first + i);
    for (uint32_t step = 1, n_going = n; step < w->length && n_going > 0; step++) {
        n_going = 0;
        for (uint32_t i = 0; i < n; i++)
            if (wf_n_ways(w, party[i].walker.node)) going[n_going++] = &party[i];
        take_step(w, going, n_going, step);
    }
    for (uint32_t i = 0; i < n; i++)
        w->sizes[first + i] = party[i].walker.size;
}

void wf_cpu_walk(wf_device *device, wf_stream stream, const wf_walks *walks)
{
#pragma omp parallel for schedule(dynamic) num_threads(device->n_threads)
    for (uint32_t first = 0; first < walks->count; first += PARTY)
        walk_party(walks, first, WF_MIN(walks->count - first, PARTY));
}
