/* Dual coordinate descent for one label (Hsieh, Chang, Lin, Keerthi and Sundararajan 2008; for the
 * logistic loss, Yu, Huang and Lin 2011).
 *
 * It minimises |w|^2 / 2 + the sum of C loss(y w.x), where w is the sum of alpha y x, by moving one
 * row's alpha at a time to its best value. A row held at a bound is parked, and passed over.
 *
 * A rare label parks nearly all the rows. The rest are its working set, which it sweeps alone
 * between passes until they have settled. Its passes then visit every row, to find the next set.
 *
 * Every row has the bias, so each move upsets all the others, and a rare label's working set is
 * hard to see. Its bias therefore lags at first: it takes a small share of each move, and that
 * share of what it still lacks after each pass and sweep. These are proximal steps, with the same
 * optimum.
 *
 * A check is a pass that visits every row and moves none. It wakes those that were wrongly parked,
 * and measures the duality gap, which bounds how far the objective is from the optimum. Small
 * gradients alone would not: they leave the plain hinge far off. */
#pragma once

#include "core/portable.h"
#include "warpfit.h"

#include <math.h>

/* As shares of the dual objective. The logistic loss converges fast, so it can afford less. */
#define WF_SVM_MAX_GAP 0.01
#define WF_SVM_MAX_LOGISTIC_GAP 0.0005

#define WF_SVM_MAX_SPAN 0.1f /* Gradients within this of each other have settled. */

/* Checks come after a multiple of the first, so that labels which share their walks along rows
 * check together. At a multiple of the second they come even if nothing has settled. */
#define WF_SVM_CHECK_PERIOD 4
#define WF_SVM_FORCED_PERIOD 32

#define WF_SVM_SET_MARGIN 0.002f /* Rows this near to having a loss stay in a working set. */
#define WF_SVM_MAX_SWEEPS 64
#define WF_SVM_LAGGING_PASSES 4 /* After those, plain steps surely converge. */

typedef struct wf_svm_problem {
    float positive_cost; /* C */
    float negative_cost;
    wf_svm_loss loss;
    bool is_solved;
    bool is_checking;
    bool visits_all;
    bool has_working_set;
    uint32_t n_passes;
    uint32_t n_active; /* The rows that this pass has not parked. */

    float lag;    /* The share of a move that the bias does not take. */
    float offset; /* The bias, less its column's weight, which takes every move in full. */

    float park_above; /* Gradients, from the last pass's extremes. */
    float park_below;
    float highest; /* This pass's, so far. */
    float lowest;

    double dual;        /* The dual objective, which rises to the optimum. */
    double gap;         /* From there up to the objective. Only a check finds it exactly. */
    double active_loss; /* Of the rows that this pass has left active. */
    double parked_loss; /* Of the others, when they were parked. */
} wf_svm_problem;

typedef struct wf_svm_example {
    bool is_positive;
    float score; /* Without the offset. */
    float alpha;
    float norm;   /* Squared. */
    float weight; /* It multiplies the cost, and is above 0. */
} wf_svm_example;

typedef struct wf_svm_step {
    float alpha;
    float change; /* Add this times the row to the weights. */
    bool parks;
} wf_svm_step;

static inline WF_HD wf_svm_problem wf_svm_new_problem(float positive_cost, float negative_cost,
                                                      wf_svm_loss loss)
{
    wf_svm_problem problem = {positive_cost, negative_cost, loss};
    problem.park_below = -INFINITY;
    return problem;
}

/* The most rows in a working set. With more, walks that serve a whole tile are cheaper. */
static inline WF_HD uint32_t wf_svm_set_room(uint32_t n_rows)
{
    return n_rows / 8;
}

static inline WF_HD void wf_svm_begin_pass(wf_svm_problem *p)
{
    p->highest = p->lowest = 0;
    p->gap = p->active_loss = 0;
    p->n_active = 0;
    if (p->visits_all) p->parked_loss = 0;
    if (p->loss == WF_SVM_LOGISTIC) p->dual = 0;
}

/* The alpha that the score would be in balance with is C sigmoid(t), where t solves
 * t + margin + norm (C sigmoid(t) - alpha) = 0. That is convex on one side of 0 and concave on the
 * other, so Newton's steps cannot fail if they keep to the root's side. tail is e^-|margin|. */
static inline WF_HD float wf_svm_balance(float cost, wf_svm_example x, float margin, float tail)
{
    const bool is_low = margin + x.norm * (cost / 2 - x.alpha) >= 0;
    const float own = is_low ? x.alpha : cost - x.alpha, push = is_low ? margin : -margin;
    float t = push > 0 ? -push : 0, power = push > 0 ? tail : 1, best = own;
    for (int n_steps = 0; n_steps < 100; n_steps++) {
        const float rest = 1 / (1 + power), value = cost * power * rest, slope = value * rest;
        const float step = -(t + push + x.norm * (value - own)) / (1 + x.norm * slope);
        best = value + slope * step;
        if (fabsf(step) < 0.1f) break;
        t = t + step < 0 ? t + step : 0;
        power = expf(t);
    }
    best = best > 0 ? best : 0;
    return is_low ? best : cost - best;
}

/* No row parks, so each pass sums the dual objective afresh: |w|^2 is the sum of alpha margin. */
static inline WF_HD wf_svm_step wf_svm_visit_logistic(wf_svm_problem *p, wf_svm_example x,
                                                      float sign, float cost)
{
    const float margin = sign * x.score, tail = expf(-fabsf(margin));
    const float loss = log1pf(tail) + (margin < 0 ? -margin : 0), share = x.alpha / cost;
    const float entropy =
        share > 0 && share < 1 ? -share * logf(share) - (1 - share) * log1pf(-share) : 0;
    p->active_loss += loss;
    p->dual += cost * entropy - 0.5f * x.alpha * margin;
    p->gap += cost * (loss - entropy) + x.alpha * margin;

    wf_svm_step step = {p->is_checking ? x.alpha : wf_svm_balance(cost, x, margin, tail)};
    step.change = sign * (step.alpha - x.alpha);
    return step;
}

static inline WF_HD wf_svm_step wf_svm_visit(wf_svm_problem *p, wf_svm_example x)
{
    const float sign = x.is_positive ? 1.0f : -1.0f, alpha = x.alpha;
    const float slack = 1 - sign * (x.score + p->offset);
    const float cost = x.weight * (x.is_positive ? p->positive_cost : p->negative_cost);
    if (p->loss == WF_SVM_LOGISTIC) return wf_svm_visit_logistic(p, x, sign, cost);

    wf_svm_step step = {alpha, 0, -slack > p->park_above};
    if (alpha == 0 && slack <= 0) {
        p->n_active += !step.parks;
        return step;
    }

    const bool is_squared = p->loss == WF_SVM_SQUARED_HINGE;
    const float diagonal = is_squared ? 0.5f / cost : 0, bound = is_squared ? INFINITY : cost;
    const float gradient = diagonal * alpha - slack;
    const float loss = slack <= 0 ? 0 : is_squared ? slack * slack : slack;
    const bool is_held = alpha == bound && gradient < 0;
    step.parks = is_held && gradient < p->park_below;
    p->n_active += !step.parks;
    p->parked_loss += step.parks ? loss : 0;
    p->active_loss += step.parks ? 0 : loss;
    if (is_held) return step;

    p->highest = gradient > p->highest ? gradient : p->highest;
    p->lowest = gradient < p->lowest ? gradient : p->lowest;
    p->gap += cost * loss + alpha * (0.5f * diagonal * alpha - slack);
    if (p->is_checking) return step;

    const float curvature = x.norm + diagonal, best = alpha - gradient / (curvature - p->lag);
    step.alpha = best < 0 ? 0 : best > bound ? bound : best;
    const float move = step.alpha - alpha;
    step.change = sign * move;
    p->dual -= move * (gradient - sign * p->offset + 0.5f * curvature * move);
    p->offset -= p->lag * step.change;
    return step;
}

/* What the rows' visits have summed, and what the offset adds. */
static inline WF_HD double wf_svm_whole_gap(const wf_svm_problem *p)
{
    return p->gap + 0.5f * p->offset * p->offset;
}

/* The second pass visits every row too. Its moves find most of a working set, and cheaply. */
static inline WF_HD void wf_svm_end_pass(wf_svm_problem *p, uint32_t n_rows)
{
    const bool has_hinge = p->loss != WF_SVM_LOGISTIC;
    p->gap = wf_svm_whole_gap(p);
    const bool is_close =
        p->gap <= (has_hinge ? WF_SVM_MAX_GAP : WF_SVM_MAX_LOGISTIC_GAP) * p->dual;
    const bool is_settled = is_close && p->highest - p->lowest <= WF_SVM_MAX_SPAN;
    p->is_solved = is_close && p->is_checking;
    p->has_working_set = has_hinge && !p->is_solved && p->n_active <= wf_svm_set_room(n_rows);
    const uint32_t period = p->has_working_set ? 1
                            : !is_settled      ? WF_SVM_FORCED_PERIOD
                            : has_hinge        ? WF_SVM_CHECK_PERIOD
                                               : 1;
    p->is_checking = ++p->n_passes > 1 && p->n_passes % period == 0;
    p->visits_all = p->is_checking || p->n_passes == 1;
    p->park_above = p->has_working_set ? WF_SVM_SET_MARGIN
                    : p->highest > 0   ? p->highest / 8
                                       : INFINITY;
    p->park_below = p->lowest < 0 ? p->lowest : -INFINITY;
    if (p->n_passes == WF_SVM_LAGGING_PASSES) p->lag = 0;
    if (!p->is_solved) p->offset *= p->lag;
}

/* ---- Sweeps of a working set ----------------------------------------------------------------- */

/* Each sweep lists the rows that it does not park, for the next. */
typedef struct wf_svm_sweeps {
    wf_svm_problem problem;
    double enough; /* A gap. While rows outside the set have much more, less would be wasted. */
    uint32_t n_sweeps;
    uint32_t n_visits_left;
} wf_svm_sweeps;

static inline WF_HD wf_svm_sweeps wf_svm_start_sweeps(wf_svm_problem problem, uint32_t n_rows)
{
    wf_svm_sweeps s = {problem, fmin(0.02 * problem.gap, 0.1 * problem.dual), 0, n_rows};
    s.problem.is_checking = false;
    return s;
}

/* Whether there is to be another, of so many rows. */
static inline WF_HD bool wf_svm_begin_sweep(wf_svm_sweeps *s, uint32_t n_listed)
{
    const double enough = fmax(s->enough, WF_SVM_MAX_GAP / 2 * s->problem.dual);
    if ((s->n_sweeps > 0 && wf_svm_whole_gap(&s->problem) <= enough) ||
        s->n_sweeps == WF_SVM_MAX_SWEEPS || n_listed > s->n_visits_left)
        return false;
    if (s->n_sweeps++ > 0) s->problem.offset *= s->problem.lag;
    s->n_visits_left -= n_listed;
    s->problem.gap = 0;
    return true;
}

/* The rest of the problem stays as its pass left it. */
static inline WF_HD void wf_svm_end_sweeps(const wf_svm_sweeps *s, wf_svm_problem *problem)
{
    problem->dual = s->problem.dual;
    problem->offset = s->problem.offset;
}

/* Where in the list a sweep's visit is. Steps of a prime reach each place once. */
static inline WF_HD uint32_t wf_svm_sweep_place(uint32_t visit, uint32_t n_listed)
{
    return (uint32_t)((visit + 1) * (uint64_t)4294967291u % n_listed);
}
