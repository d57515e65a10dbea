/* SVMs with an RBF kernel, by libsvm. The seven share one kernel matrix, which is most of their
 * cost. It grows with the square of the examples, so past a limit they learn from a sample. */
#include "eval/learners.h"

#include "core/size.h"

#include <libsvm/svm.h>
#include <math.h>
#include <stdlib.h>

static void print_nothing(const char *text)
{
}

/* 1 / (dim x the variance of all the training values), as scikit-learn's "scale" is. */
static double choose_gamma(const wf_split *split)
{
    const wf_examples *e = split->examples;
    const double n = (double)split->n_train * e->dim, origin = *wf_example(e, *split->train);
    double sum = 0, square_sum = 0;
    for (uint32_t i = 0; i < split->n_train; i++) {
        for (uint32_t j = 0; j < e->dim; j++) {
            const double value = wf_example(e, split->train[i])[j] - origin;
            sum += value;
            square_sum += value * value;
        }
    }
    const double variance = square_sum / n - pow(sum / n, 2);
    return variance > 0 ? 1 / (e->dim * variance) : 1;
}

typedef struct machines {
    wf_split split; /* Its training list is the sample. */
    double gamma;
    struct svm_problem problem;
    struct svm_node
        *nodes;        /* A row for each of the sample, and then for a block of the test list. */
    double *distances; /* Of a block. */
    struct svm_model *models[WF_N_COSTS];
} machines;

static struct svm_node *row_of(const machines *m, size_t row)
{
    return m->nodes + row * (m->split.n_train + 2);
}

/* Fills rows from the first on. Each has its place from 1, and then its kernel with the sample. */
static bool describe(const machines *m, const uint32_t *examples, uint32_t n, uint32_t first)
{
    const uint32_t n_train = m->split.n_train;
    if (!wf_examples_distances(m->split.examples, examples, n, m->split.train, n_train,
                               m->distances))
        return false;
    for (size_t i = 0; i < n; i++) {
        struct svm_node *nodes = row_of(m, first + i);
        *nodes++ = (struct svm_node){0, (double)(first + i + 1)};
        for (uint32_t j = 0; j < n_train; j++)
            *nodes++ = (struct svm_node){(int)j + 1,
                                         expf((float)(-m->gamma * m->distances[i * n_train + j]))};
        nodes->index = -1;
    }
    return true;
}

static bool train(machines *m)
{
    const wf_split *split = &m->split;
    for (uint32_t first = 0; first < split->n_train; first += WF_TEST_BLOCK)
        if (!describe(m, split->train + first, WF_MIN(split->n_train - first, WF_TEST_BLOCK),
                      first))
            return false;
    for (uint32_t i = 0; i < split->n_train; i++) {
        m->problem.x[i] = row_of(m, i);
        m->problem.y[i] = split->examples->truths[split->train[i]];
    }
    struct svm_parameter settings = {.svm_type = C_SVC,
                                     .kernel_type = PRECOMPUTED,
                                     .cache_size = 200,
                                     .eps = 1e-3,
                                     .shrinking = 1};
    for (int cost = 0; cost < WF_N_COSTS; cost++) {
        settings.C = pow(10, cost - 3);
        m->models[cost] = svm_train(&m->problem, &settings);
    }
    return true;
}

static bool predict(const machines *m, double *predictions)
{
    const wf_split *split = &m->split;
    for (uint32_t first = 0; first < split->n_test; first += WF_TEST_BLOCK) {
        const uint32_t n = WF_MIN(split->n_test - first, WF_TEST_BLOCK);
        if (!describe(m, split->test + first, n, split->n_train)) return false;
        for (uint32_t i = 0; i < n; i++)
            for (size_t cost = 0; cost < WF_N_COSTS; cost++)
                predictions[cost * split->examples->count + split->test[first + i]] =
                    svm_predict(m->models[cost], row_of(m, split->n_train + i));
    }
    return true;
}

bool wf_predict_by_svms(const wf_split *split, double *predictions)
{
    /* libsvm prints to standard output unless it is told otherwise, for the whole process. */
    svm_set_print_string_function(print_nothing);
    const size_t n = WF_MIN(split->n_train, split->svm_examples);
    uint32_t *sample = malloc(n * sizeof *sample);
    machines m = {
        .split = *split,
        .gamma = choose_gamma(split),
        .problem = {(int)n, malloc(n * sizeof(double)), malloc(n * sizeof(struct svm_node *))},
        .nodes = malloc((n + WF_TEST_BLOCK) * (n + 2) * sizeof *m.nodes),
        .distances = malloc(WF_TEST_BLOCK * n * sizeof *m.distances)};
    bool has_memory = sample && m.problem.y && m.problem.x && m.nodes && m.distances;

    /* The list is sorted by class, so even steps through it keep the classes' proportions. */
    const size_t offset = n < split->n_train ? split->seed % WF_MAX(split->n_train, 1) : 0;
    for (size_t i = 0; has_memory && i < n; i++)
        sample[i] = split->train[(i * split->n_train + offset) / n];
    m.split.train = sample;
    m.split.n_train = (uint32_t)n;
    has_memory = has_memory && train(&m) && predict(&m, predictions);
    for (int cost = 0; cost < WF_N_COSTS; cost++)
        svm_free_and_destroy_model(&m.models[cost]);
    free(sample);
    free(m.problem.y);
    free(m.problem.x);
    free(m.nodes);
    free(m.distances);
    return has_memory;
}
