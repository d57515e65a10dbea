/* The learners that need no search: neighbours, naive Bayes and least squares. */
#include "eval/learners.h"

#include "core/size.h"

#include <lapack.h>
#include <math.h>
#include <stdlib.h>

#define N_NEIGHBOURS 3
#define VARIANCE_FLOOR 1e-9 /* As a share of the widest dimension's. */
#define RANK_CUTOFF 1e-6    /* A singular value under this share of the largest is rounding. */

static double vote(const wf_split *split, const double *of_each)
{
    const wf_examples *e = split->examples;
    const uint32_t k = WF_MIN(split->n_train, N_NEIGHBOURS);
    double distances[N_NEIGHBOURS + 1], truths[N_NEIGHBOURS + 1] = {0};
    for (uint32_t i = 0; i < split->n_train; i++) {
        uint32_t at = WF_MIN(i, k);
        for (; at > 0 && of_each[i] < distances[at - 1]; at--) {
            distances[at] = distances[at - 1];
            truths[at] = truths[at - 1];
        }
        distances[at] = of_each[i];
        truths[at] = e->truths[split->train[i]];
    }
    const double a = truths[0], b = k > 1 ? truths[1] : a, c = k > 2 ? truths[2] : INFINITY;
    if (e->n_classes == 0) return k > 2 ? (a + b + c) / 3 : (a + b) / 2;
    return a == b || a == c ? a
           : b == c         ? b
                            : fmin(a, fmin(b, c)); /* Without a majority, the first class. */
}

bool wf_predict_by_neighbours(const wf_split *split, double *predictions)
{
    const size_t n_train = split->n_train;
    double *distances = malloc(WF_MIN(split->n_test, WF_TEST_BLOCK) * n_train * sizeof *distances);
    bool has_memory = distances != NULL;
    for (uint32_t first = 0; has_memory && first < split->n_test; first += WF_TEST_BLOCK) {
        const uint32_t *asked = split->test + first,
                       n = WF_MIN(split->n_test - first, WF_TEST_BLOCK);
        has_memory = wf_examples_distances(split->examples, asked, n, split->train, split->n_train,
                                           distances);
        for (uint32_t i = 0; has_memory && i < n; i++)
            predictions[asked[i]] = vote(split, distances + i * n_train);
    }
    free(distances);
    return has_memory;
}

/* Of some examples, for each dimension. Both start at zero. */
static void find_moments(const wf_examples *e, const uint32_t *members, uint32_t n, double *means,
                         double *variances)
{
    for (uint32_t i = 0; i < n; i++)
        for (uint32_t j = 0; j < e->dim; j++)
            means[j] += (double)wf_example(e, members[i])[j] / n;
    for (uint32_t i = 0; variances && i < n; i++)
        for (uint32_t j = 0; j < e->dim; j++)
            variances[j] += pow(wf_example(e, members[i])[j] - means[j], 2) / n;
}

bool wf_predict_by_bayes(const wf_split *split, double *predictions)
{
    const wf_examples *e = split->examples;
    double *means = calloc(2 * (size_t)e->dim + split->n_test, sizeof *means);
    if (!means) return false;
    double *variances = means + e->dim, *best = variances + e->dim, least = 1e-300;
    find_moments(e, split->train, split->n_train, means, variances);
    for (uint32_t j = 0; j < e->dim; j++)
        least = fmax(least, VARIANCE_FLOOR * variances[j]);

    for (uint32_t first = 0, end = 0; first < split->n_train; first = end) {
        const double class = e->truths[split->train[first]];
        while (end < split->n_train && e->truths[split->train[end]] == class)
            end++;
        memset(means, 0, 2 * sizeof *means * e->dim);
        find_moments(e, split->train + first, end - first, means, variances);
        double common = log(end - first);
        for (uint32_t j = 0; j < e->dim; j++)
            common -= log(variances[j] += least) / 2;
        for (uint32_t i = 0; i < split->n_test; i++) {
            double likelihood = common;
            for (uint32_t j = 0; j < e->dim; j++)
                likelihood -=
                    pow(wf_example(e, split->test[i])[j] - means[j], 2) / variances[j] / 2;
            if (first > 0 && likelihood <= best[i]) continue;
            best[i] = likelihood;
            predictions[split->test[i]] = class;
        }
    }
    free(means);
    return true;
}

bool wf_predict_by_plane(const wf_split *split, double *predictions)
{
    const wf_examples *e = split->examples;
    const size_t n = split->n_train, dim = e->dim, longer = WF_MAX(n, dim), n_work = 66 * longer;
    double *x = calloc(n * dim + longer + 2 * dim + n_work, sizeof *x);
    if (!x) return false;
    double *y = x + n * dim, *means = y + longer, *singular = means + dim, *work = singular + dim,
           mean = 0;
    find_moments(e, split->train, split->n_train, means, NULL);
    for (size_t i = 0; i < n; i++)
        mean += e->truths[split->train[i]] / (double)n;
    for (size_t i = 0; i < n; i++) {
        y[i] = e->truths[split->train[i]] - mean;
        for (size_t j = 0; j < dim; j++)
            x[j * n + i] = wf_example(e, split->train[i])[j] - means[j];
    }
    int rank, problem;
    LAPACK_dgelss(&(int){(int)n}, &(int){(int)dim}, &(int){1}, x, &(int){(int)n}, y,
                  &(int){(int)longer}, singular, &(double){RANK_CUTOFF}, &rank, work,
                  &(int){(int)n_work}, &problem);
    for (const uint32_t *asked = split->test; asked < split->test + split->n_test; asked++) {
        predictions[*asked] = problem ? NAN : mean;
        for (size_t j = 0; j < dim; j++)
            predictions[*asked] += y[j] * (wf_example(e, *asked)[j] - means[j]);
    }
    free(x);
    return true;
}
