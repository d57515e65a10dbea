/* Dual coordinate descent for one label (Hsieh, Chang, Lin, Keerthi and Sundararajan 2008).
 *
 * It minimises |w|^2 / 2 + the sum of C loss(y w.x), where w is the sum of alpha y x, by moving one
 * row's alpha at a time to its best value. A row held at a bound is parked, and passed over.
 *
 * Once the rest have settled, a check pass visits every row and moves none. It wakes those that
 * were wrongly parked, and measures the duality gap, which bounds how far the objective is from the
 * optimum. Small gradients alone would not: they leave the plain hinge far off. */
#pragma once

#include "core/portable.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define WF_SVM_MAX_GAP 0.01  /* As a share of the dual objective. */
#define WF_SVM_MAX_SPAN 0.1f /* Gradients within this of each other have settled. */

/* Checks come after a multiple of the first, so that labels which share their walks along rows
 * check together. At a multiple of the second they come even if nothing has settled. */
#define WF_SVM_CHECK_PERIOD 4
#define WF_SVM_FORCED_PERIOD 32

typedef struct wf_svm_problem {
    float positive_cost; /* C */
    float negative_cost;
    bool is_squared;
    bool is_solved;
    bool is_checking;
    uint32_t n_passes;

    float park_above; /* Gradients, from the last pass's extremes. */
    float park_below;
    float highest; /* This pass's, so far. */
    float lowest;

    double dual;        /* The dual objective, which rises to the optimum. */
    double gap;         /* From there up to the objective. Only a check finds it exactly. */
    double active_loss; /* Of the rows that this pass has left active. */
    double parked_loss; /* Of the others, when they were parked. */
} wf_svm_problem;

typedef struct wf_svm_step {
    float alpha;
    float change; /* Add this times the row to the weights. */
    bool parks;
} wf_svm_step;

static inline WF_HD wf_svm_problem wf_svm_new_problem(float positive_cost, float negative_cost,
                                                      bool is_squared)
{
    wf_svm_problem problem = {positive_cost, negative_cost, is_squared};
    problem.park_above = INFINITY;
    problem.park_below = -INFINITY;
    return problem;
}

static inline WF_HD void wf_svm_begin_pass(wf_svm_problem *p)
{
    p->highest = p->lowest = 0;
    p->gap = p->active_loss = 0;
    if (p->is_checking) p->parked_loss = 0;
}

static inline WF_HD wf_svm_step wf_svm_visit(wf_svm_problem *p, bool is_positive, float score,
                                             float alpha, float norm)
{
    const float sign = is_positive ? 1.0f : -1.0f, slack = 1 - sign * score;
    wf_svm_step step = {alpha, 0, -slack > p->park_above};
    if (alpha == 0 && slack <= 0) return step;

    const float cost = is_positive ? p->positive_cost : p->negative_cost;
    const float diagonal = p->is_squared ? 0.5f / cost : 0, bound = p->is_squared ? INFINITY : cost;
    const float gradient = diagonal * alpha - slack;
    const float loss = slack <= 0 ? 0 : p->is_squared ? slack * slack : slack;
    const bool is_held = alpha == bound && gradient < 0;
    step.parks = is_held && gradient < p->park_below;
    p->parked_loss += step.parks ? loss : 0;
    p->active_loss += step.parks ? 0 : loss;
    if (is_held) return step;

    p->highest = gradient > p->highest ? gradient : p->highest;
    p->lowest = gradient < p->lowest ? gradient : p->lowest;
    p->gap += cost * loss + alpha * (0.5f * diagonal * alpha - slack);
    if (p->is_checking) return step;

    const float curvature = norm + diagonal, best = alpha - gradient / curvature;
    step.alpha = best < 0 ? 0 : best > bound ? bound : best;
    const float move = step.alpha - alpha;
    step.change = sign * move;
    p->dual -= move * (gradient + 0.5f * curvature * move);
    return step;
}

static inline WF_HD void wf_svm_end_pass(wf_svm_problem *p)
{
    const bool is_close = p->gap <= WF_SVM_MAX_GAP * p->dual;
    p->is_solved = is_close && p->is_checking;
    const bool is_settled = is_close && p->highest - p->lowest <= WF_SVM_MAX_SPAN;
    p->is_checking = ++p->n_passes % (is_settled ? WF_SVM_CHECK_PERIOD : WF_SVM_FORCED_PERIOD) == 0;
    p->park_above = p->highest > 0 ? p->highest / 8 : INFINITY;
    p->park_below = p->lowest < 0 ? p->lowest : -INFINITY;
}
