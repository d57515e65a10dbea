/* The rules of regression that both backends share. They store nothing. */
#pragma once

#include "backend/regress.h"
#include "core/random.h"
#include "core/size.h"

/* ---- Terms ----------------------------------------------------------------------------------- */

static inline WF_HD double wf_term_value(wf_term term, const double *row)
{
    if (term.power == WF_INDICATOR) return row[term.column] == term.centre;
    const double base = (row[term.column] - term.centre) * term.inverse_scale;
    double value = 1;
    for (uint32_t i = 0; i < term.power; i++)
        value *= base;
    return value;
}

static inline void wf_term_values_to(uint32_t power, wf_term term, const double *rows,
                                     size_t row_size, size_t n_rows, double *__restrict values)
{
    term.power = power;
    for (size_t i = 0; i < n_rows; i++)
        values[i] = wf_term_value(term, rows + i * row_size);
}

/* A term's values in many rows. Where the power is a constant, the compiler makes vectors. */
static inline void wf_term_values(wf_term term, const double *rows, size_t row_size, size_t n_rows,
                                  double *values)
{
    if (term.power == 0) wf_term_values_to(0, term, rows, row_size, n_rows, values);
    if (term.power == 1) wf_term_values_to(1, term, rows, row_size, n_rows, values);
    if (term.power == 2) wf_term_values_to(2, term, rows, row_size, n_rows, values);
    if (term.power == 3) wf_term_values_to(3, term, rows, row_size, n_rows, values);
    if (term.power > 3) wf_term_values_to(term.power, term, rows, row_size, n_rows, values);
}

/* ---- Steps ----------------------------------------------------------------------------------- */

/* The points whose mean gradient makes one step. */
static inline WF_HD double wf_descent_step_points(const wf_descent *descent)
{
    return (double)descent->n_draws *
           (descent->design == WF_REGRESS_SAMPLES ? descent->n_workers : 1);
}

/* Weights move by this times the sum of miss x terms over those points: the gradient of a square
 * has the factor 2. A rate that falls as 1 / step averages the noise away. */
static inline WF_HD double wf_descent_gain(const wf_descent *descent, uint64_t step)
{
    const double n_late = WF_MAX((double)step - descent->n_steady_steps, 0.0);
    const double n_points = WF_MAX(wf_descent_step_points(descent), 1.0);
    return -2 * descent->rate / ((1 + descent->rate * n_late) * n_points);
}

/* ---- Which points a worker meets ------------------------------------------------------------- */

#define WF_NO_POINT UINT32_MAX

/* A worker's draw number i is word i % 4 at position i / 4 of these. */
static inline WF_HD wf_draws wf_descent_draws(const wf_descent *descent, uint32_t worker)
{
    const wf_draws draws = {descent->seed, worker, WF_DRAW_POINT};
    return draws;
}

static inline WF_HD uint64_t wf_descent_key(const wf_descent *descent, uint32_t worker,
                                            uint64_t shuffle)
{
    return descent->seed * 0x9E3779B97F4A7C15u + (shuffle << 32) + worker;
}

/* The point at a place in a worker's shuffled copy. */
static inline WF_HD uint32_t wf_copied_point(const wf_descent *descent, uint32_t worker,
                                             uint32_t place)
{
    return (uint32_t)wf_permute(place, descent->n_points, wf_descent_key(descent, worker, 0));
}

/* The parts are shares of the first worker's shuffle. */
typedef struct wf_part {
    uint32_t worker;
    uint32_t start;
    uint32_t size;
} wf_part;

static inline WF_HD wf_part wf_part_of(const wf_descent *descent, uint32_t worker)
{
    const uint64_t start = wf_part_start(descent->n_points, worker, descent->n_workers),
                   end = wf_part_start(descent->n_points, worker + 1, descent->n_workers);
    const wf_part part = {worker, (uint32_t)start, (uint32_t)(end - start)};
    return part;
}

/* The steps in which a worker sweeps its part, or else all the points. */
static inline WF_HD uint32_t wf_sweep_steps(const wf_descent *descent)
{
    const uint32_t n_parts = descent->design == WF_REGRESS_PARTITION ? descent->n_workers : 1;
    return (uint32_t)wf_div_up(descent->n_points, n_parts);
}

/* Each sweep has a new order. One of the smaller parts has no point for a sweep's last place. */
static inline WF_HD uint32_t wf_partition_point(const wf_descent *descent, wf_part part,
                                                uint64_t sweep, uint32_t place)
{
    if (place >= part.size) return WF_NO_POINT;
    const uint64_t key = wf_descent_key(descent, part.worker, sweep + 1);
    return wf_copied_point(descent, 0, part.start + (uint32_t)wf_permute(place, part.size, key));
}
