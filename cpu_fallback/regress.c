/* Mirrors cuda/regress.cu. Threads take whole workers, and every sum has a fixed order, so results
 * do not depend on the number of threads. */
#include "cpu.h"
#include "draws.h"

#include "backend/regress_rules.h"

#include <string.h>

enum { MAX_QUADS = WF_REGRESS_MAX_TERMS / 4, CHUNK = 256, TILE_VALUES = 4096, AHEAD = 16 };

typedef double quad __attribute__((vector_size(32), aligned(8), may_alias));
typedef float float_quad __attribute__((vector_size(16), aligned(4), may_alias));

WF_INLINE double sum_of(quad q)
{
    return (q[0] + q[2]) + (q[1] + q[3]);
}

static int n_threads_for(const wf_device *device, uint32_t n_workers)
{
    return (int)WF_MIN(device->n_threads, n_workers);
}

static void add_rows(wf_device *device, wf_stream stream, const double *rows, uint32_t n_rows,
                     uint32_t width, double scale, double *to)
{
    for (size_t term = 0; term < width; term += 4) {
        quad total = {0};
        for (size_t row = 0; row < n_rows; row++)
            total += *(const quad *)(rows + row * width + term);
        *(quad *)(to + term) += scale * total;
    }
}

/* ---- The design batch ------------------------------------------------------------------------ */

/* A tile holds each term's values side by side, so that vectors run across rows. */
static void add_tile(const wf_slices *s, const double *rows, size_t n_rows, double *sums)
{
    double tile[TILE_VALUES], misses[TILE_VALUES / 4];
    wf_term_values(s->target, rows, s->row_size, n_rows, misses);
    for (size_t i = 0; i < n_rows; i++)
        misses[i] = -misses[i];
    for (size_t term = 0; term < s->width; term++) {
        double *values = tile + term * n_rows;
        wf_term_values(s->terms[term], rows, s->row_size, n_rows, values);
        for (size_t i = 0; i < n_rows; i++)
            misses[i] += s->weights[term] * values[i];
    }
    for (size_t term = 0; term < s->width; term++) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t i = 0; i < n_rows; i++)
            sum += misses[i] * tile[term * n_rows + i];
        sums[term] += sum;
    }
}

static void sum_slices(wf_device *device, wf_stream stream, const wf_slices *s)
{
    const size_t tile_rows = WF_MIN(TILE_VALUES / s->width, CHUNK);
#pragma omp parallel for schedule(static) num_threads(n_threads_for(device, s->n_workers))
    for (uint32_t worker = 0; worker < s->n_workers; worker++) {
        const size_t end = wf_part_start(s->n_rows, worker + 1, s->n_workers);
        double *sums = memset(s->sums + (size_t)worker * s->width, 0, s->width * sizeof *sums);
        for (size_t row = wf_part_start(s->n_rows, worker, s->n_workers); row < end;
             row += tile_rows)
            add_tile(s, s->rows + row * s->row_size, WF_MIN(end - row, tile_rows), sums);
    }
}

/* ---- The stochastic designs ------------------------------------------------------------------ */

/* Points are chosen a chunk at a time, so that they can be fetched well before they are used. */
typedef struct chunk {
    const float *points[CHUNK]; /* NULL where a worker sits a step out. */
    uint32_t count;
} chunk;

/* A worker's points are numbered from the start of the run. Takes the first of those up to end. */
static void choose(const wf_descent *d, uint32_t worker, uint64_t first, uint64_t end, chunk *c)
{
    const size_t width = d->width;
    c->count = (uint32_t)WF_MIN(end - first, CHUNK);
    if (d->design == WF_REGRESS_EPOCH) {
        const size_t place = first % d->n_points;
        c->count = (uint32_t)WF_MIN(c->count, d->n_points - place);
        for (size_t i = 0; i < c->count; i++)
            c->points[i] = d->copies + ((size_t)worker * d->n_points + place + i) * width;
    } else if (d->design == WF_REGRESS_PARTITION) {
        const wf_part part = wf_part_of(d, worker);
        const uint32_t n_steps = wf_sweep_steps(d);
        for (size_t i = 0; i < c->count; i++) {
            const uint32_t point = wf_partition_point(d, part, (first + i) / n_steps,
                                                      (uint32_t)((first + i) % n_steps));
            c->points[i] = point == WF_NO_POINT ? NULL : d->points + point * width;
        }
    } else {
        uint32_t bits[CHUNK + 4];
        wf_draw_many(wf_descent_draws(d, worker), first / 4, 1, 0, 0,
                     (uint32_t)wf_div_up(first % 4 + c->count, 4), bits);
        for (size_t i = 0; i < c->count; i++)
            c->points[i] = d->points + wf_below(bits[first % 4 + i], d->n_points) * width;
    }
    for (size_t i = 0; i < WF_MIN(c->count, AHEAD); i++)
        __builtin_prefetch(c->points[i]);
}

WF_INLINE quad terms_of(const float *point, size_t at)
{
    float_quad terms = ((const float_quad *)point)[at];
    if (at == 0) terms[0] = 1;
    return (quad){terms[0], terms[1], terms[2], terms[3]};
}

/* Adds gain x miss x terms to a row, which may be the weights themselves. */
WF_INLINE void add_gradient(size_t n_quads, const quad *weights, const float *point, double gain,
                            quad *to)
{
    quad products = weights[0] * terms_of(point, 0) - (quad){point[0]};
    for (size_t at = 1; at < n_quads; at++)
        products += weights[at] * terms_of(point, at);
    const double scale = gain * sum_of(products);
    for (size_t at = 0; at < n_quads; at++)
        to[at] += scale * terms_of(point, at);
}

/* With weights, adds the gradient at each point to the row. Without, the row is the weights, and
 * each point is a step. */
WF_INLINE void visit(const wf_descent *d, size_t n_quads, uint32_t worker, uint64_t first,
                     uint64_t end, const quad *weights, quad *row)
{
    for (chunk c; first < end; first += c.count) {
        choose(d, worker, first, end, &c);
        for (size_t i = 0; i < c.count; i++) {
            if (i + AHEAD < c.count) __builtin_prefetch(c.points[i + AHEAD]);
            if (weights)
                add_gradient(n_quads, weights, c.points[i], 1, row);
            else if (c.points[i])
                add_gradient(n_quads, row, c.points[i], wf_descent_gain(d, first + i), row);
        }
    }
}

/* Works on a copy of the row: a cubic's is a register, and no thread shares its cache line. */
WF_INLINE void visit_points(const wf_descent *d, uint32_t worker, uint64_t first, uint64_t end,
                            const double *weights, double *row)
{
    if (d->width == 4) {
        quad own = *(quad *)row;
        visit(d, 1, worker, first, end, (const quad *)weights, &own);
        *(quad *)row = own;
        return;
    }
    quad own[MAX_QUADS];
    memcpy(own, row, d->width * sizeof *row);
    visit(d, d->width / 4, worker, first, end, (const quad *)weights, own);
    memcpy(row, own, d->width * sizeof *row);
}

static void sum_draws(const wf_descent *d, const double *weights, uint32_t worker, uint64_t step,
                      double *sums)
{
    memset(sums, 0, d->width * sizeof *sums);
    visit_points(d, worker, step * d->n_draws, (step + 1) * d->n_draws, weights, sums);
}

/* OpenMP's barrier costs a system call even for one thread. */
static void meet(int n_threads)
{
    if (n_threads == 1) return;
#pragma omp barrier
}

static void descend_together(wf_device *device, const wf_descent *d, uint64_t first, uint64_t end)
{
    const int n_threads = n_threads_for(device, d->n_workers);
#pragma omp parallel num_threads(n_threads)
    for (uint64_t step = first; step < end; step++) {
#pragma omp for schedule(static) nowait
        for (uint32_t worker = 0; worker < d->n_workers; worker++)
            sum_draws(d, d->weights, worker, step, d->sums + (size_t)worker * d->width);
        meet(n_threads);
#pragma omp masked
        add_rows(device, WF_STREAM_0, d->sums, d->n_workers, d->width, wf_descent_gain(d, step),
                 d->weights);
        meet(n_threads);
    }
}

static void descend_in_block(const wf_descent *d, uint32_t worker, uint64_t first, uint64_t end,
                             double *weights)
{
    double sums[WF_REGRESS_MAX_TERMS];
    for (uint64_t step = first; step < end; step++) {
        sum_draws(d, weights, worker, step, sums);
        add_rows(NULL, WF_STREAM_0, sums, 1, d->width, wf_descent_gain(d, step), weights);
    }
}

static void descend(wf_device *device, wf_stream stream, const wf_descent *d, uint64_t first,
                    uint64_t end)
{
    if (d->design == WF_REGRESS_SAMPLES) {
        descend_together(device, d, first, end);
        return;
    }
#pragma omp parallel for schedule(static) num_threads(n_threads_for(device, d->n_workers))
    for (uint32_t worker = 0; worker < d->n_workers; worker++) {
        double *weights = d->weights + (size_t)worker * d->width;
        if (d->design == WF_REGRESS_BLOCK)
            descend_in_block(d, worker, first, end, weights);
        else
            visit_points(d, worker, first, end, NULL, weights);
    }
}

/* Each worker's copy is contiguous. */
static void shuffle(wf_device *device, wf_stream stream, const wf_descent *d)
{
    const size_t width = d->width, n = d->n_points;
#pragma omp parallel for collapse(2) schedule(static) num_threads(device->n_threads)
    for (uint32_t worker = 0; worker < d->n_workers; worker++) {
        for (size_t first = 0; first < n; first += CHUNK) {
            const size_t count = WF_MIN(n - first, CHUNK);
            const float *from[CHUNK];
            for (uint32_t i = 0; i < count; i++) {
                from[i] = d->points + wf_copied_point(d, worker, (uint32_t)first + i) * width;
                __builtin_prefetch(from[i]);
            }
            for (size_t i = 0; i < count; i++)
                memcpy(d->copies + (worker * n + first + i) * width, from[i],
                       width * sizeof(float));
        }
    }
}

const wf_regress_kernels WF_ISA(wf_cpu_regress) = {sum_slices, shuffle, descend, add_rows};
