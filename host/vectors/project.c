/* Principal components, and from those t-SNE (van der Maaten and Hinton 2008). The latter is exact,
 * so its time grows with the square of the points, of which a map has only a few thousand. */
#include "vectors/project.h"

#include "core/error.h"
#include "core/random.h"
#include "core/unit.h"

#include <math.h>
#include <stdlib.h>

#define POWER_STEPS 60
#define PERPLEXITY 30.0
#define STEPS 600
#define EARLY_STEPS 150 /* In which neighbours pull harder, so that clusters can form. */
#define EARLY_PULL 12.0f
#define START_SIZE 1e-4

static float dot(const float *a, const float *b, size_t n)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add_scaled(float *to, float scale, const float *from, size_t n)
{
    for (size_t i = 0; i < n; i++)
        to[i] += scale * from[i];
}

/* axes has room for three rows, all zero. */
static void find_components(float *rows, size_t n, size_t dim, float *axes, float *places[2])
{
    float *next = axes + 2 * dim;
    for (size_t i = 0; i < n; i++) {
        wf_make_unit(rows + i * dim, rows + i * dim, dim);
        add_scaled(next, 1 / (float)n, rows + i * dim, dim);
    }
    for (size_t i = 0; i < n; i++)
        add_scaled(rows + i * dim, -1, next, dim);

    for (size_t which = 0; which < 2; which++) {
        float *axis = axes + which * dim;
        for (uint32_t i = 0; i < dim; i++)
            axis[i] = (float)(int32_t)wf_wang_hash(2 * i + (uint32_t)which) * 0x1p-31f;
        for (int step = 0; step < POWER_STEPS; step++) {
            memset(next, 0, dim * sizeof *next);
            for (size_t i = 0; i < n; i++)
                add_scaled(next, places[which][i] = dot(rows + i * dim, axis, dim), rows + i * dim,
                           dim);
            if (which) add_scaled(next, -dot(next, axes, dim), axes, dim);
            wf_make_unit(axis, next, dim);
        }
    }
}

/* Turns a point's squared distances into chances, spread over about so many neighbours. */
static void find_chances(float *row, size_t n, size_t own, double perplexity)
{
    float nearest = row[own] = INFINITY;
    for (size_t i = 0; i < n; i++)
        nearest = fminf(nearest, row[i]);
    double low = -10, high = 20, sum = 0, sharpness = 0; /* The first two bound its logarithm. */
    for (int step = 0; step < 20; step++) {
        double mean = 0;
        sharpness = exp2((low + high) / 2);
        sum = 0;
        for (size_t i = 0; i < n; i++) {
            const float height = (float)sharpness * (row[i] - nearest);
            const double chance = height < 30 ? expf(-height) : 0;
            sum += chance;
            mean += chance > 0 ? chance * height : 0;
        }
        *(log(sum) + mean / sum > log(perplexity) ? &low : &high) = (low + high) / 2;
    }
    for (size_t i = 0; i < n; i++)
        row[i] = (float)(exp(-sharpness * (row[i] - nearest)) / sum);
}

static void find_affinities(const float *rows, size_t n, size_t dim, int n_threads, float *p)
{
#pragma omp parallel for schedule(dynamic, 16) num_threads(n_threads)
    for (size_t i = 0; i < n; i++) {
        const float *a = rows + i * dim, *b = rows;
        for (size_t j = 0; j < n; j++, b += dim)
            p[i * n + j] = dot(b, b, dim) - 2 * dot(a, b, dim);
        find_chances(p + i * n, n, i, fmin(PERPLEXITY, (double)n / 16 + 2));
    }
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++) {
            const float both = (p[i * n + j] + p[j * n + i]) / (float)(2 * n);
            p[i * n + j] = p[j * n + i] = both < 1e-15f ? 0 : both; /* No denormals. */
        }
    }
}

typedef struct mover {
    float pull[2], push[2], nearness;
    float speed[2], gain[2];
} mover;

static void find_forces(float *const places[2], const float *affinities, size_t n, size_t own,
                        mover *m)
{
    const float *x = places[0], *y = places[1];
    float pull_x = 0, pull_y = 0, push_x = 0, push_y = 0, nearness = 0;
#pragma omp simd reduction(+ : pull_x, pull_y, push_x, push_y, nearness)
    for (size_t i = 0; i < n; i++) {
        const float dx = x[own] - x[i], dy = y[own] - y[i], near = 1 / (1 + dx * dx + dy * dy);
        pull_x += affinities[i] * near * dx;
        pull_y += affinities[i] * near * dy;
        push_x += near * near * dx;
        push_y += near * near * dy;
        nearness += near;
    }
    *m = (mover){{pull_x, pull_y},
                 {push_x, push_y},
                 nearness - 1,
                 {m->speed[0], m->speed[1]},
                 {m->gain[0], m->gain[1]}};
}

/* Gradient descent with momentum, and a gain for each value that grows while it keeps its way. */
static void descend(float *const places[2], const float *affinities, size_t n, int n_threads,
                    mover *movers)
{
    const float rate = fmaxf((float)n / EARLY_PULL, 20);
    for (int step = 0; step < STEPS; step++) {
        const bool is_early = step < EARLY_STEPS;
        double nearness = 0;
#pragma omp parallel for num_threads(n_threads) if (n > 256)
        for (size_t i = 0; i < n; i++)
            find_forces(places, affinities + i * n, n, i, &movers[i]);
        for (size_t i = 0; i < n; i++)
            nearness += movers[i].nearness;
        for (size_t i = 0; i < 2 * n; i++) {
            mover *m = &movers[i / 2];
            const size_t k = i % 2;
            const float slope =
                (is_early ? EARLY_PULL : 1) * m->pull[k] - m->push[k] / (float)nearness;
            m->gain[k] = step == 0                 ? 1
                         : slope * m->speed[k] < 0 ? m->gain[k] + 0.2f
                                                   : fmaxf(m->gain[k] * 0.8f, 0.01f);
            m->speed[k] = (is_early ? 0.5f : 0.8f) * m->speed[k] - rate * m->gain[k] * slope;
            places[k][i / 2] += m->speed[k];
        }
    }
}

static wf_status spread(const float *rows, size_t n, size_t dim, int n_threads,
                        float *const places[2], wf_error *err)
{
    float *affinities = malloc(n * n * sizeof *affinities);
    mover *movers = calloc(n, sizeof *movers);
    const wf_status st = affinities && movers ? WF_OK : wf_fail_memory(err);
    if (affinities && movers) {
        const float size = sqrtf(dot(places[0], places[0], n) / (float)n);
        for (size_t i = 0; size > 0 && i < 2 * n; i++)
            places[i % 2][i / 2] *= (float)START_SIZE / size;
        find_affinities(rows, n, dim, n_threads, affinities);
        descend(places, affinities, n, n_threads, movers);
    }
    free(affinities);
    free(movers);
    return st;
}

wf_status wf_project(float *rows, uint32_t n, uint32_t dim, bool keeps_neighbours, int n_threads,
                     wf_map_point *points, wf_error *err)
{
    float *room = calloc(2 * (size_t)n + 3 * (size_t)dim, sizeof *room);
    if (!room) return wf_fail_memory(err);
    float *places[2] = {room, room + n};
    find_components(rows, n, dim, room + 2 * (size_t)n, places);
    const wf_status st =
        keeps_neighbours && n > 2 ? spread(rows, n, dim, n_threads, places, err) : WF_OK;
    for (uint32_t i = 0; i < n; i++) {
        points[i].x = places[0][i];
        points[i].y = places[1][i];
    }
    free(room);
    return st;
}
