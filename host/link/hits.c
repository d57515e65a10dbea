/* How often one end of a test edge is among the other's k nearest. Each end is compared with every
 * node, so that any number of known neighbours can be passed over. */
#include "core/error.h"
#include "core/size.h"
#include "link/measures.h"

#include <cblas.h>
#include <omp.h>
#include <stdlib.h>

#define MAX_TESTED 10000 /* Edges. The standard error is then at most 0.005. */
#define QUESTIONS 128u   /* At once, */
#define NODES 1024u      /* against so many. */
#define TIE 1e-6f

typedef struct question {
    uint32_t node, answer;
    float cosine;
    double n_ahead; /* One that ties counts as a half. */
} question;

static question question_at(const wf_link_test *t, size_t index, float *row)
{
    const uint64_t link = wf_sampled_link(t, t->asked, index / 2);
    question q = {index % 2 ? wf_high(link) : wf_low(link),
                  index % 2 ? wf_low(link) : wf_high(link)};
    memcpy(row, wf_unit_of(t, q.node), t->dim * sizeof *row);
    q.cosine = cblas_sdot((int)t->dim, row, 1, wf_unit_of(t, q.answer), 1);
    return q;
}

static void count_ahead(const wf_link_test *t, question *q, const float *cosines, uint32_t first,
                        uint32_t n)
{
    for (uint32_t node = first; node < first + n && q->n_ahead < t->opts.k; node++) {
        const float lead = cosines[node - first] - q->cosine;
        if (lead < -TIE || node == q->node || node == q->answer) continue;
        if (t->known.count == 0 || !wf_are_linked(t, q->node, node))
            q->n_ahead += lead > TIE ? 1 : 0.5;
    }
}

/* room is for the questions' rows, and then for their cosines. */
static uint32_t count_hits(const wf_link_test *t, size_t first_question, uint32_t n_questions,
                           float *room)
{
    question questions[QUESTIONS];
    float *cosines = room + (size_t)QUESTIONS * t->dim;
    for (uint32_t i = 0; i < n_questions; i++)
        questions[i] = question_at(t, first_question + i, room + (size_t)i * t->dim);
    for (uint32_t first = 0; first < t->n_nodes; first += NODES) {
        const uint32_t n = WF_MIN(t->n_nodes - first, NODES);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)n_questions, (int)n, (int)t->dim,
                    1, room, (int)t->dim, wf_unit_of(t, first), (int)t->dim, 0, cosines, NODES);
        for (uint32_t i = 0; i < n_questions; i++)
            count_ahead(t, &questions[i], cosines + (size_t)i * NODES, first, n);
    }
    uint32_t n_hits = 0;
    for (uint32_t i = 0; i < n_questions; i++)
        n_hits += questions[i].n_ahead < t->opts.k;
    return n_hits;
}

wf_status wf_measure_hits(const wf_link_test *t, double *hits, wf_error *err)
{
    const size_t n = 2 * WF_MIN(t->asked.count, MAX_TESTED), n_threads = (size_t)t->host->n_threads;
    const size_t n_each = (size_t)QUESTIONS * (t->dim + NODES);
    float *rooms = malloc(n_threads * n_each * sizeof *rooms);
    wf_status st = rooms ? WF_OK : wf_fail_memory(err);
    uint32_t n_hits = 0;
    const double began = wf_now();
    for (size_t done = 0; st == WF_OK && done < n;) {
        const size_t end = WF_MIN(done + n_threads * QUESTIONS, n);
#pragma omp parallel for reduction(+ : n_hits) num_threads(t->host->n_threads)
        for (size_t first = done; first < end; first += QUESTIONS) {
            omp_set_num_threads(1); /* For OpenBLAS, and only within this region. */
            n_hits += count_hits(t, first, (uint32_t)WF_MIN(end - first, QUESTIONS),
                                 rooms + (first - done) / QUESTIONS * n_each);
        }
        done = end;
        const wf_progress progress = {.stage = "rank", .unit = "ends", .done = done, .total = n};
        st = wf_tell_progress(t->host, progress, began, err);
    }
    *hits = n_hits / (double)n;
    free(rooms);
    return st;
}
