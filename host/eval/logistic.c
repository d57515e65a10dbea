/* Conjugate gradients, for all the labels in step, so that an iteration is two matrix products.
 * Rows are centred, and the intercept is the weight of one more column, which is constant. */
#include "eval/logistic.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>

#define MAX_ITERATIONS 1000
#define TOLERANCE 1e-4 /* Of a gradient's length, as a share of the first one's. */

typedef struct fit {
    const wf_logistic *problem;
    size_t n, width;
    float *x, *means;
    float constant;

    /* For each label: a value for each column, or for each row. */
    float *weights, *gradients, *last_gradients, *directions;
    float *odds, *residuals, *moves;
    float *first_squares;
} fit;

static float dot(const float *a, const float *b, size_t n)
{
    return cblas_sdot((int)n, a, 1, b, 1);
}

/* The constant makes the intercept about as stiff as a weight. */
static void centre(fit *f)
{
    const wf_logistic *p = f->problem;
    double square_sum = 0;
    for (size_t i = 0; i < f->n; i++)
        for (size_t j = 0; j < p->dim; j++)
            f->means[j] += p->values[(size_t)p->rows[i] * p->dim + j] / (float)f->n;
    for (size_t i = 0; i < f->n; i++) {
        float *row = f->x + i * f->width;
        for (size_t j = 0; j < p->dim; j++)
            row[j] = p->values[(size_t)p->rows[i] * p->dim + j] - f->means[j];
        square_sum += dot(row, row, p->dim);
    }
    f->constant = (float)sqrt((square_sum / p->dim + 4) / (double)f->n);
    for (size_t i = 0; i < f->n; i++)
        f->x[i * f->width + p->dim] = f->constant;
}

/* From the label's share of the rows. One that all or none have is left at nearly that. */
static void start(const fit *f, size_t label)
{
    const bool *marks = f->problem->marks + label * f->n;
    double n_marked = 0;
    for (size_t i = 0; i < f->n; i++)
        n_marked += marks[i];
    const double share = fmin(fmax(n_marked / (double)f->n, 1e-9), 1 - 1e-9);
    const float odds = (float)log(share / (1 - share));
    f->weights[(label + 1) * f->width - 1] = odds / f->constant;
    for (size_t i = 0; i < f->n && n_marked > 0 && n_marked < (double)f->n; i++) {
        f->odds[label * f->n + i] = odds;
        f->residuals[label * f->n + i] = (float)share - (float)marks[i];
    }
}

/* By Polak and Ribiere's rule. It is zero, and the result false, once the label has converged. */
static bool turn(const fit *f, size_t label, int iteration)
{
    const size_t width = f->width, first = label * width;
    float *gradient = f->gradients + first, *last = f->last_gradients + first;
    cblas_saxpy((int)width - 1, 1, f->weights + first, 1, gradient, 1);
    const float square = dot(gradient, gradient, width);
    if (iteration == 0) f->first_squares[label] = square;
    const bool goes_on = square > TOLERANCE * TOLERANCE * f->first_squares[label] + 1e-8;
    const float kept =
        iteration && goes_on
            ? fmaxf(0, (square - dot(gradient, last, width)) / dot(last, last, width))
            : 0;
    for (size_t j = 0; j < width; j++) {
        f->directions[first + j] = goes_on ? kept * f->directions[first + j] - gradient[j] : 0;
        last[j] = gradient[j];
    }
    return goes_on;
}

/* Newton's step along the direction, shortened so that the loss surely falls (Bach 2010). */
static void advance(const fit *f, size_t label)
{
    const float *direction = f->directions + label * f->width, *moves = f->moves + label * f->n;
    const bool *marks = f->problem->marks + label * f->n;
    float *odds = f->odds + label * f->n, *residuals = f->residuals + label * f->n;
    const float slope = dot(direction, f->gradients + label * f->width, f->width);
    if (slope == 0) return;
    float curvature = dot(direction, direction, f->width - 1) + 1e-30f, longest = 1e-30f;
#pragma omp simd reduction(+ : curvature) reduction(max : longest)
    for (size_t i = 0; i < f->n; i++) {
        const float miss = fabsf(residuals[i]), move = fabsf(moves[i]);
        curvature += miss * (1 - miss) * move * move;
        longest = move > longest ? move : longest;
    }
    const float step = copysignf(log1pf(fabsf(slope) / curvature * longest) / longest, -slope);
    cblas_saxpy((int)f->width, step, direction, 1, f->weights + label * f->width, 1);
    for (size_t i = 0; i < f->n; i++) {
        odds[i] += step * moves[i];
        residuals[i] = 1 / (1 + expf(-odds[i])) - (float)marks[i];
    }
}

static void descend(const fit *f)
{
    const int n = (int)f->n, width = (int)f->width, n_labels = (int)f->problem->n_labels;
    for (int label = 0; label < n_labels; label++)
        start(f, (size_t)label);
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        bool goes_on = false;
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n_labels, width, n, 1, f->residuals,
                    n, f->x, width, 0, f->gradients, width);
        for (int label = 0; label < n_labels; label++)
            goes_on |= turn(f, (size_t)label, iteration);
        if (!goes_on) return;
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, n_labels, n, width, 1, f->directions,
                    width, f->x, width, 0, f->moves, n);
        for (int label = 0; label < n_labels; label++)
            advance(f, (size_t)label);
    }
}

static float *take(float **room, size_t n)
{
    return (*room += n) - n;
}

bool wf_logistic_fit(const wf_logistic *problem, float *weights)
{
    const size_t n = problem->n_rows, width = problem->dim + 1, n_labels = problem->n_labels;
    float *all = calloc((n + 1) * width + n_labels * (3 * width + 3 * n + 1), sizeof *all),
          *room = all;
    if (!all) return false;
    fit f = {problem, n, width, .weights = weights};
    f.x = take(&room, n * width);
    f.means = take(&room, width);
    f.gradients = take(&room, n_labels * width);
    f.last_gradients = take(&room, n_labels * width);
    f.directions = take(&room, n_labels * width);
    f.odds = take(&room, n_labels * n);
    f.residuals = take(&room, n_labels * n);
    f.moves = take(&room, n_labels * n);
    f.first_squares = take(&room, n_labels);
    for (size_t i = 0; i < n_labels * width; i++)
        weights[i] = 0;

    centre(&f);
    descend(&f);
    for (float *own = weights; own < weights + n_labels * width; own += width)
        own[width - 1] = own[width - 1] * f.constant - dot(own, f.means, width - 1);
    free(all);
    return true;
}
