#include "reference_regress.h"

#include "core/random.h"

#include <math.h>
#include <stdlib.h>

typedef struct problem {
    const wf_regress_options *opts;
    size_t n, n_terms;
    double *z; /* Term by term; each has a mean square of 1. */
    double *y; /* Less its mean. */
    double n_steady_steps;
} problem;

static double mean_product(const double *a, const double *b, size_t n)
{
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum / (double)n;
}

/* Gram and Schmidt's method, on 1, each x, each x^2, and so on. */
static void find_basis(problem *p, reference_rows rows)
{
    for (size_t j = 0; j < p->n_terms; j++) {
        double *term = p->z + j * p->n;
        const size_t power = (j + rows.n_columns - 1) / rows.n_columns;
        for (size_t i = 0; i < p->n; i++)
            term[i] =
                j ? pow(rows.x[i * rows.n_columns + (j - 1) % rows.n_columns], (double)power) : 1;
        for (const double *earlier = p->z; earlier < term; earlier += p->n) {
            const double share = mean_product(term, earlier, p->n);
            for (size_t i = 0; i < p->n; i++)
                term[i] -= share * earlier[i];
        }
        const double size = sqrt(mean_product(term, term, p->n));
        for (size_t i = 0; i < p->n; i++)
            term[i] /= size;
    }
}

static void find_schedule(problem *p)
{
    const double variance = mean_product(p->y, p->y, p->n);
    double least = variance;
    for (size_t j = 0; j < p->n_terms; j++)
        least -= pow(mean_product(p->y, p->z + j * p->n, p->n), 2);
    p->n_steady_steps = log(variance / (1e-4 * (least + 1e-8 * variance))) / (4 * p->opts->lr);
}

static double predict(const problem *p, const double *w, size_t row)
{
    double sum = 0;
    for (size_t j = 0; j < p->n_terms; j++)
        sum += w[j] * p->z[j * p->n + row];
    return sum;
}

/* One step on the mean gradient of some rows. */
static void take_step(const problem *p, double *w, size_t step, const size_t *rows, size_t n_rows)
{
    const double n_late =
        p->opts->design == WF_REGRESS_BATCH ? 0 : (double)step - p->n_steady_steps;
    const double rate = 1 / (1 / p->opts->lr + fmax(n_late, 0));
    double *gradient = calloc(p->n_terms, sizeof *gradient);
    for (size_t i = 0; i < n_rows; i++) {
        const double miss = predict(p, w, rows[i]) - p->y[rows[i]];
        for (size_t j = 0; j < p->n_terms; j++)
            gradient[j] += 2 * miss * p->z[j * p->n + rows[i]];
    }
    for (size_t j = 0; j < p->n_terms; j++)
        w[j] -= rate * gradient[j] / (double)n_rows;
    free(gradient);
}

static size_t draw(const problem *p, size_t worker, size_t number)
{
    const wf_draws draws = {p->opts->seed, (uint32_t)worker, WF_DRAW_POINT};
    const wf_bits bits = wf_philox(wf_draw_counter(draws, number / 4, 0), draws.seed);
    return bits.word[number % 4] * p->n >> 32;
}

static size_t shuffled(const problem *p, size_t worker, size_t shuffle, size_t place, size_t n)
{
    return wf_permute(place, n, p->opts->seed * 0x9E3779B97F4A7C15u + (shuffle << 32) + worker);
}

/* The workers from first on draw k rows each, for every step. */
static void draw_and_step(const problem *p, double *w, size_t first, size_t n_workers, size_t k)
{
    const size_t n_rows = n_workers * k, n_steps = p->opts->epochs * ((p->n + n_rows - 1) / n_rows);
    size_t *rows = calloc(n_rows, sizeof *rows);
    for (size_t step = 0; step < n_steps; step++) {
        for (size_t i = 0; i < n_rows; i++)
            rows[i] = draw(p, first + i / k, step * k + i % k);
        take_step(p, w, step, rows, n_rows);
    }
    free(rows);
}

static void step_on_all(const problem *p, double *w)
{
    size_t *rows = calloc(p->n, sizeof *rows);
    for (size_t i = 0; i < p->n; i++)
        rows[i] = i;
    for (size_t epoch = 0; epoch < p->opts->epochs; epoch++)
        take_step(p, w, epoch, rows, p->n);
    free(rows);
}

static void sweep_copy(const problem *p, double *w, size_t worker)
{
    for (size_t step = 0; step < p->opts->epochs * p->n; step++)
        take_step(p, w, step, (size_t[]){shuffled(p, worker, 0, step % p->n, p->n)}, 1);
}

static void sweep_part(const problem *p, double *w, size_t worker)
{
    const size_t t = p->opts->workers, start = p->n * worker / t;
    const size_t size = p->n * (worker + 1) / t - start, largest = (p->n + t - 1) / t;
    for (size_t epoch = 0; epoch < p->opts->epochs; epoch++) {
        for (size_t i = 0; i < size; i++) {
            const size_t place = start + shuffled(p, worker, epoch + 1, i, size);
            take_step(p, w, epoch * largest + i, (size_t[]){shuffled(p, 0, 0, place, p->n)}, 1);
        }
    }
}

void reference_regress(reference_rows rows, const wf_regress_options *opts, double *predictions)
{
    const wf_regress_design design = opts->design;
    problem p = {opts, rows.n_rows, 1 + rows.n_columns * opts->degree};
    p.z = calloc(p.n * p.n_terms, sizeof *p.z);
    p.y = calloc(p.n, sizeof *p.y);
    find_basis(&p, rows);
    const double mean = mean_product(rows.y, p.z, p.n);
    for (size_t i = 0; i < p.n; i++) {
        p.y[i] = rows.y[i] - mean;
        predictions[i] = mean;
    }
    find_schedule(&p);

    const size_t n_models = design <= WF_REGRESS_SAMPLES ? 1 : opts->workers;
    for (size_t worker = 0; worker < n_models; worker++) {
        double *w = calloc(p.n_terms, sizeof *w);
        if (design == WF_REGRESS_BATCH) step_on_all(&p, w);
        if (design == WF_REGRESS_SAMPLES) draw_and_step(&p, w, 0, opts->workers, opts->samples);
        if (design == WF_REGRESS_THREAD) draw_and_step(&p, w, worker, 1, 1);
        if (design == WF_REGRESS_EPOCH) sweep_copy(&p, w, worker);
        if (design == WF_REGRESS_BLOCK) draw_and_step(&p, w, worker, 1, 128 * opts->samples);
        if (design == WF_REGRESS_PARTITION) sweep_part(&p, w, worker);
        for (size_t i = 0; i < p.n; i++)
            predictions[i] += predict(&p, w, i) / (double)n_models;
        free(w);
    }
    free(p.z);
    free(p.y);
}
