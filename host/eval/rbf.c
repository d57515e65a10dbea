/* SVMs with an RBF kernel, by libsvm. Where the distances are kept, the seven share one kernel
 * matrix, which is most of their cost. */
#include "eval/learners.h"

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

/* An example's values, or its place in the training set and then its kernel with each member. */
static void describe(const wf_split *split, uint32_t example, uint32_t place, double gamma,
                     struct svm_node *nodes)
{
    const wf_examples *e = split->examples;
    int n = 0;
    if (e->distances) {
        for (nodes[n++] = (struct svm_node){0, place + 1}; n <= (int)split->n_train; n++)
            nodes[n] = (struct svm_node){
                n, exp(-gamma * wf_examples_distance(e, example, split->train[n - 1]))};
    } else {
        for (; n < (int)e->dim; n++)
            nodes[n] = (struct svm_node){n + 1, wf_example(e, example)[n]};
    }
    nodes[n].index = -1;
}

static void predict(const wf_split *split, struct svm_problem problem, struct svm_node *nodes,
                    size_t width, double *predictions)
{
    const wf_examples *e = split->examples;
    struct svm_parameter settings = {.svm_type = C_SVC,
                                     .kernel_type = e->distances ? PRECOMPUTED : RBF,
                                     .gamma = choose_gamma(split),
                                     .cache_size = 200,
                                     .eps = 1e-3,
                                     .shrinking = 1};
    for (uint32_t i = 0; i < split->n_train; i++) {
        describe(split, split->train[i], i, settings.gamma, problem.x[i] = nodes + i * width);
        problem.y[i] = e->truths[split->train[i]];
    }
    nodes += split->n_train * width;
    for (uint32_t i = 0; i < split->n_test; i++)
        describe(split, split->test[i], 0, settings.gamma, nodes + i * width);

    for (int cost = 0; cost < WF_N_COSTS; cost++, predictions += e->count) {
        settings.C = pow(10, cost - 3);
        struct svm_model *model = svm_train(&problem, &settings);
        for (uint32_t i = 0; i < split->n_test; i++)
            predictions[split->test[i]] = svm_predict(model, nodes + i * width);
        svm_free_and_destroy_model(&model);
    }
}

bool wf_predict_by_svms(const wf_split *split, double *predictions)
{
    /* libsvm prints to standard output unless it is told otherwise, for the whole process. */
    svm_set_print_string_function(print_nothing);
    const size_t n = split->n_train,
                 width = (split->examples->distances ? n : split->examples->dim) + 2;
    const struct svm_problem problem = {(int)n, malloc(n * sizeof(double)),
                                        malloc(n * sizeof(struct svm_node *))};
    struct svm_node *nodes = malloc((n + split->n_test) * width * sizeof *nodes);
    const bool has_memory = problem.y && problem.x && nodes;
    if (has_memory) predict(split, problem, nodes, width, predictions);
    free(problem.y);
    free(problem.x);
    free(nodes);
    return has_memory;
}
