/* A decision tree. It is never stored: the test examples go down it as it grows. The training
 * examples are sorted once by each dimension, and every cut keeps those orders. */
#include "core/random.h"
#include "core/sort.h"
#include "eval/learners.h"

#include <stdlib.h>

typedef struct node {
    uint64_t *train; /* Its part of the first dimension's order. */
    uint32_t *test;
    uint32_t n_train, n_test;
} node;

typedef struct cut {
    double purity; /* Rises as the Gini impurity of the two sides falls; 0 if there is no cut. */
    uint32_t dimension;
    double threshold;
} cut;

typedef struct grower {
    const wf_examples *examples;
    size_t order_length; /* An order lists pairs of a value's bits and an example. */
    uint64_t *scratch;
    uint32_t *counts, *left_counts; /* For each class. */
} grower;

/* Bits that sort as any floats do, and back. */
static uint32_t ordered_bits(float value)
{
    const uint32_t bits = wf_bits_of_float(value + 0.0f); /* Adding makes -0 into 0. */
    return bits >> 31 ? ~bits : bits | 1u << 31;
}

static double value_of(uint64_t key)
{
    return wf_float_of_bits(wf_high(key) >> 31 ? wf_high(key) ^ 1u << 31 : ~wf_high(key));
}

static uint32_t class_of(const wf_examples *e, uint64_t key)
{
    return (uint32_t)e->truths[wf_low(key)];
}

static void sort_orders(const grower *g, const uint32_t *train, uint64_t *orders)
{
    for (uint32_t dimension = 0; dimension < g->examples->dim; dimension++) {
        uint64_t *keys = orders + dimension * g->order_length;
        for (size_t i = 0; i < g->order_length; i++)
            keys[i] = wf_pair(ordered_bits(wf_example(g->examples, train[i])[dimension]), train[i]);
        wf_sort_keys(keys, g->scratch, g->order_length, 4);
    }
}

static void try_dimension(const grower *g, node at, uint32_t dimension, cut *best)
{
    const wf_examples *e = g->examples;
    const uint64_t *keys = at.train + dimension * g->order_length;
    double left = 0, right = 0; /* Sums of the squares of the classes' counts. */
    for (uint32_t class = 0; class < e->n_classes; class ++) {
        g->left_counts[class] = 0;
        right += (double)g->counts[class] * g->counts[class];
    }
    for (uint32_t n = 1; n < at.n_train; n++) {
        const uint32_t class = class_of(e, keys[n - 1]), n_before = g->left_counts[class]++;
        left += 2.0 * n_before + 1;
        right -= 2.0 * (g->counts[class] - n_before) - 1;
        const double purity = left / n + right / (at.n_train - n);
        if (purity > best->purity && wf_high(keys[n - 1]) != wf_high(keys[n]))
            *best = (cut){purity, dimension, (value_of(keys[n - 1]) + value_of(keys[n])) / 2};
    }
}

/* Also counts the classes, and returns the commonest. */
static uint32_t find_cut(const grower *g, node at, uint64_t key, cut *best)
{
    const wf_examples *e = g->examples;
    uint32_t commonest = 0;
    memset(g->counts, 0, e->n_classes * sizeof *g->counts);
    for (uint32_t i = 0; i < at.n_train; i++)
        g->counts[class_of(e, at.train[i])]++;
    for (uint32_t class = 1; class < e->n_classes; class ++)
        if (g->counts[class] > g->counts[commonest]) commonest = class;

    /* In random order, or ties would favour the first dimensions. */
    for (uint32_t i = 0; g->counts[commonest] < at.n_train && i < e->dim; i++)
        try_dimension(g, at, (uint32_t)wf_permute(i, e->dim, key), best);
    return commonest;
}

static bool is_below(const wf_examples *e, uint32_t example, cut by)
{
    return wf_example(e, example)[by.dimension] <= by.threshold;
}

/* These two move the examples below the cut to the front, and return their number. */
static uint32_t divide_train(const grower *g, node at, cut by)
{
    uint32_t n_below = 0;
    for (uint32_t dimension = 0; dimension < g->examples->dim; dimension++) {
        uint64_t *keys = at.train + dimension * g->order_length;
        n_below = 0;
        for (uint32_t i = 0; i < at.n_train; i++) {
            const uint64_t key = keys[i];
            keys[n_below] = g->scratch[i - n_below] = key;
            n_below += is_below(g->examples, wf_low(key), by);
        }
        memcpy(keys + n_below, g->scratch, (at.n_train - n_below) * sizeof *keys);
    }
    return n_below;
}

static uint32_t divide_test(const grower *g, node at, cut by)
{
    uint32_t n_below = 0;
    for (uint32_t i = 0; i < at.n_test; i++) {
        const uint32_t example = at.test[i];
        if (!is_below(g->examples, example, by)) continue;
        at.test[i] = at.test[n_below];
        at.test[n_below++] = example;
    }
    return n_below;
}

/* waiting holds the root. Only nodes that a test example reaches are grown. */
static void grow(const grower *g, node *waiting, uint64_t seed, double *predictions)
{
    for (size_t n_waiting = 1; n_waiting > 0;) {
        const node at = waiting[--n_waiting];
        cut best = {0};
        const uint32_t class = find_cut(g, at, seed++, &best);
        for (uint32_t i = 0; i < at.n_test; i++)
            predictions[at.test[i]] = class;
        if (best.purity == 0) continue;

        const node low = {at.train, at.test, divide_train(g, at, best), divide_test(g, at, best)};
        const node high = {at.train + low.n_train, at.test + low.n_test, at.n_train - low.n_train,
                           at.n_test - low.n_test};
        if (low.n_test) waiting[n_waiting++] = low;
        if (high.n_test) waiting[n_waiting++] = high;
    }
}

bool wf_predict_by_tree(const wf_split *split, double *predictions)
{
    const size_t n_train = split->n_train, n_test = split->n_test,
                 n_classes = split->examples->n_classes;
    uint64_t *keys = malloc((split->examples->dim + 1) * n_train * sizeof *keys);
    uint32_t *lists = malloc((n_test + 2 * n_classes) * sizeof *lists);
    node *waiting = malloc(n_test * sizeof *waiting);
    const bool has_memory = keys && lists && waiting;
    if (has_memory) {
        uint32_t *counts = lists + n_test;
        const grower g = {split->examples, n_train, keys, counts, counts + n_classes};
        *waiting = (node){keys + n_train, memcpy(lists, split->test, n_test * sizeof *lists),
                          split->n_train, split->n_test};
        sort_orders(&g, split->train, waiting->train);
        grow(&g, waiting, split->seed, predictions);
    }
    free(keys);
    free(lists);
    free(waiting);
    return has_memory;
}
