#include "reference_glove.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_VALUES = 1024 };

/* One row, with its optimiser's state. */
typedef struct row {
    double x[MAX_VALUES];
    double sum[MAX_VALUES]; /* AdaGrad's, less its start of 1; or Adam's second moment. */
    double mean[MAX_VALUES];
    int n_steps;
} row;

typedef struct gradients {
    double of_word[MAX_VALUES], of_context[MAX_VALUES];
    double weight, loss;
} gradients;

/* seen is the word as its context sees it. */
static gradients differentiate(const ref_glove *glove, const row *word, const row *seen,
                               const row *context, double count)
{
    const int dim = (int)glove->opts.dim;
    double d = word->x[dim] + context->x[dim] - log(count);
    for (int i = 0; i < dim; i++)
        d += word->x[i] * context->x[i];
    gradients g = {.weight = fmin(1, pow(count / glove->opts.x_max, 0.75))};
    g.loss = g.weight * d * d / 2;
    for (int i = 0; i <= dim; i++) {
        g.of_word[i] = g.weight * d * (i < dim ? context->x[i] : 1);
        g.of_context[i] = g.weight * d * (i < dim ? seen->x[i] : 1);
    }
    return g;
}

static void step(const ref_glove *glove, row *r, const double *gradient)
{
    const int dim = (int)glove->opts.dim, t = ++r->n_steps;
    const double eta = glove->opts.lr;
    for (int i = 0; i <= dim; i++) {
        const double g = gradient[i], scaled = i < dim ? eta * g : g;
        if (glove->opts.optimizer == WF_GLOVE_ADAGRAD) {
            r->x[i] -= scaled / sqrt(1 + r->sum[i]);
            r->sum[i] += scaled * scaled;
        } else if (glove->opts.optimizer == WF_GLOVE_ADAGRAD_TEXTBOOK) {
            r->x[i] -= eta * g / sqrt(1 + r->sum[i]);
            r->sum[i] += g * g;
        } else {
            r->mean[i] = 0.9 * r->mean[i] + 0.1 * g;
            r->sum[i] = 0.999 * r->sum[i] + 0.001 * g * g;
            r->x[i] -= eta * (r->mean[i] / (1 - pow(0.9, t))) /
                       (sqrt(r->sum[i] / (1 - pow(0.999, t))) + 1e-8);
        }
    }
}

static void train_record(ref_glove *glove, row *rows, ref_record record, bool moves_word,
                         bool moves_context)
{
    row *word = &rows[record.word], *context = &rows[glove->n_words + record.context];
    const gradients g = differentiate(glove, word, word, context, record.count);
    if (moves_word) step(glove, word, g.of_word);
    if (moves_context) step(glove, context, g.of_context);
    glove->loss += moves_word ? g.loss : 0;
}

/* In a round: what has been gathered for a row. With Adam, change.x is the summed gradient. */
typedef struct gathered {
    row change;
    double load;
} gathered;

/* Moves the copy, if there is one, and gathers what that does to it. */
static void gather(const ref_glove *glove, row *copy, const double *gradient, gathered *into)
{
    const row before = *copy;
    const bool is_adam = glove->opts.optimizer == WF_GLOVE_ADAM;
    if (!is_adam) step(glove, copy, gradient);
    for (int i = 0; i <= (int)glove->opts.dim; i++) {
        into->change.x[i] += is_adam ? gradient[i] : copy->x[i] - before.x[i];
        into->change.sum[i] += copy->sum[i] - before.sum[i];
    }
}

static void train_round(ref_glove *glove, row *rows, const ref_record *records, int n)
{
    gathered *all = calloc(2 * (size_t)glove->n_words, sizeof *all);
    for (int at = 0; at < n;) {
        const ref_record first = records[at];
        row word = rows[first.word];
        double load = 0;
        for (; at < n && records[at].item == first.item; at++) {
            const int index = glove->n_words + records[at].context;
            row context = rows[index];
            const gradients g =
                differentiate(glove, &word, &rows[first.word], &context, records[at].count);
            gather(glove, &word, g.of_word, &all[first.word]);
            gather(glove, &context, g.of_context, &all[index]);
            all[index].load += g.weight;
            load += g.weight;
            glove->loss += g.loss;
        }
        all[first.word].load += fmin(load, 2);
    }
    for (int index = 0; index < 2 * glove->n_words; index++) {
        if (all[index].load == 0) continue;
        glove->n_damped += all[index].load > 2;
        if (glove->opts.optimizer == WF_GLOVE_ADAM) step(glove, &rows[index], all[index].change.x);
        for (int i = 0; glove->opts.optimizer != WF_GLOVE_ADAM && i <= (int)glove->opts.dim; i++) {
            rows[index].x[i] += fmin(1, 2 / all[index].load) * all[index].change.x[i];
            rows[index].sum[i] += all[index].change.sum[i];
        }
    }
    free(all);
}

/* The workers of a phase share no row that moves, so their order cannot matter. */
static void train_unit(ref_glove *glove, row *rows, const ref_record *records, int n)
{
    const wf_glove_schedule schedule = glove->opts.schedule;
    const int n_workers = (int)glove->opts.in_flight;
    if (schedule == WF_GLOVE_ROUNDS) train_round(glove, rows, records, n);
    for (int i = 0; (schedule == WF_GLOVE_PLAIN || schedule == WF_GLOVE_ATOMIC) && i < n; i++)
        train_record(glove, rows, records[i], true, true);
    for (int phase = 0; schedule == WF_GLOVE_ALTERNATING && phase < 2; phase++)
        for (int i = 0; i < n; i++)
            train_record(glove, rows, records[i], phase == 0, phase == 1);
    for (int phase = 0; schedule == WF_GLOVE_ROTATING && phase < n_workers; phase++)
        for (int i = 0; i < n; i++)
            if ((records[i].word + phase) % n_workers == records[i].context % n_workers)
                train_record(glove, rows, records[i], true, true);
}

void ref_glove_train(ref_glove *glove)
{
    const size_t n_rows = 2 * (size_t)glove->n_words, n_values = glove->opts.dim + 1;
    const int unit =
        glove->opts.schedule == WF_GLOVE_ROUNDS ? (int)glove->opts.in_flight : glove->unit_items;
    row *rows = calloc(n_rows, sizeof *rows);
    for (size_t i = 0; i < n_rows; i++)
        memcpy(rows[i].x, glove->values + i * n_values, n_values * sizeof(double));

    for (uint32_t epoch = 0; epoch < glove->opts.epochs; epoch++) {
        glove->loss = 0;
        for (int first = 0, end = 0; first < glove->n_records; first = end) {
            while (end < glove->n_records &&
                   glove->records[end].item / unit == glove->records[first].item / unit)
                end++;
            train_unit(glove, rows, glove->records + first, end - first);
        }
        glove->loss /= glove->n_records;
    }
    for (size_t i = 0; i < n_rows; i++)
        memcpy(glove->values + i * n_values, rows[i].x, n_values * sizeof(double));
    free(rows);
}
