/* The chance that a test edge outscores a pair of nodes that has none. */
#include "core/error.h"
#include "core/size.h"
#include "eval/logistic.h"
#include "eval/ranks.h"
#include "link/measures.h"

#include <math.h>
#include <stdlib.h>

#define MAX_TESTED 1000000 /* Edges. More would change only the fourth decimal. */
#define MAX_LEARNT 50000

enum { TO_TEST, TO_LEARN };

/* There must be one. */
static uint64_t draw_non_edge(const wf_link_test *t, uint32_t use, uint64_t *n_draws)
{
    for (const wf_draws draws = {t->opts.seed, use, WF_DRAW_NON_EDGE};;) {
        const wf_bits bits = wf_philox(wf_draw_counter(draws, (*n_draws)++, 0), draws.seed);
        const uint32_t a = wf_below(bits.word[0], t->n_nodes),
                       b = wf_below(bits.word[1], t->n_nodes);
        if (a != b && !wf_are_linked(t, a, b)) return wf_pair(a, b);
    }
}

static void multiply(const wf_link_test *t, uint64_t pair, float *features)
{
    for (uint32_t i = 0; i < t->dim; i++)
        features[i] = wf_unit_of(t, wf_high(pair))[i] * wf_unit_of(t, wf_low(pair))[i];
}

/* From known edges, and as many pairs that have none. */
static wf_status learn(const wf_link_test *t, float *weights, wf_error *err)
{
    const uint32_t n = 2 * (uint32_t)WF_MIN(t->known.count, MAX_LEARNT);
    float *values = calloc((size_t)n * t->dim, sizeof *values);
    uint32_t *rows = calloc(n, sizeof *rows);
    bool *marks = calloc(n, sizeof *marks), has_memory = values && rows && marks;
    uint64_t n_draws = 0;
    for (uint32_t i = 0; has_memory && i < n; i++) {
        rows[i] = i;
        marks[i] = i < n / 2;
        multiply(t,
                 marks[i] ? wf_sampled_link(t, t->known, i) : draw_non_edge(t, TO_LEARN, &n_draws),
                 values + (size_t)i * t->dim);
    }
    has_memory =
        has_memory && wf_logistic_fit(&(wf_logistic){values, rows, n, t->dim, marks, 1}, weights);
    free(values);
    free(rows);
    free(marks);
    return has_memory ? WF_OK : wf_fail_memory(err);
}

/* By Mann and Whitney's count. A pair's score is a weighted sum of the products of its values. */
static wf_status auc_of(const wf_link_test *t, const float *weights, float *features, double *auc,
                        wf_error *err)
{
    const size_t n = WF_MIN(t->asked.count, MAX_TESTED);
    double *scores = calloc(2 * n, sizeof *scores), sum = 0;
    if (!scores) return wf_fail_memory(err);
    uint64_t n_draws = 0;
    for (size_t i = 0; i < 2 * n; i++) {
        multiply(t, i < n ? wf_sampled_link(t, t->asked, i) : draw_non_edge(t, TO_TEST, &n_draws),
                 features);
        scores[i] = wf_log_odds(weights, features, t->dim);
    }
    const wf_status st = wf_rank_values(scores, 2 * n, 1, err);
    for (size_t i = 0; i < n; i++)
        sum += scores[i] - (double)(i + 1);
    *auc = sum / (double)n / (double)n;
    free(scores);
    return st;
}

wf_status wf_measure_auc(const wf_link_test *t, double *by_cosine, double *learnt, wf_error *err)
{
    float *weights = calloc(2 * t->dim + 1, sizeof *weights);
    if (!weights) return wf_fail_memory(err);
    float *features = weights + t->dim + 1;
    for (uint32_t i = 0; i < t->dim; i++)
        weights[i] = 1;
    *learnt = NAN;
    wf_status st = auc_of(t, weights, features, by_cosine, err);
    if (st == WF_OK && t->known.count) st = learn(t, weights, err);
    if (st == WF_OK && t->known.count) st = auc_of(t, weights, features, learnt, err);
    free(weights);
    return st;
}
