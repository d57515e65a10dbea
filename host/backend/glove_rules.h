/* The rules of GloVe that both backends share. They store nothing. */
#pragma once

#include "backend/glove.h"

#include <math.h>

/* ---- The model ------------------------------------------------------------------------------- */

static inline WF_HD uint32_t wf_glove_n_parts(wf_glove_optimizer optimizer)
{
    return optimizer == WF_GLOVE_ADAM ? 3 : 2;
}

/* Vectors and biases are uniform in (-scale, scale). AdaGrad's sums start at 1, Adam's at 0. */
static inline WF_HD float wf_glove_initial_value(const wf_glove_model *model, uint32_t row,
                                                 uint32_t column, uint64_t seed, float scale)
{
    const uint32_t dim = model->rows.dim, bias = dim + (row >= model->n_words);
    const wf_matrix with_bias = {NULL, 0, dim + 1, 0};
    if (column >= model->width) return model->optimizer == WF_GLOVE_ADAM ? 0.0f : 1.0f;
    if (column < dim || column == bias)
        return wf_initial_value(with_bias, row, column < dim ? column : dim, seed, scale);
    return column < dim + 2 ? 1.0f : 0.0f;
}

/* ---- Learning -------------------------------------------------------------------------------- */

#define WF_GLOVE_ALPHA 0.75f

/* f = min(1, (x / x_max)^alpha) */
static inline WF_HD float wf_glove_weight(const wf_glove_model *model, float log_count)
{
    return expf(WF_GLOVE_ALPHA * fminf(log_count - model->log_x_max, 0.0f));
}

#define WF_ADAM_FIRST_DECAY 0.9f
#define WF_ADAM_SECOND_DECAY 0.999f
#define WF_ADAM_EPSILON 1e-8f

/* One step on. The powers stop short of the denormals, long after they have ceased to matter. */
static inline WF_HD wf_glove_decay wf_glove_decay_next(wf_glove_decay decay)
{
    wf_glove_decay next = {decay.first > 1e-20f ? decay.first * WF_ADAM_FIRST_DECAY : 0.0f,
                           decay.second > 1e-20f ? decay.second * WF_ADAM_SECOND_DECAY : 0.0f};
    return next;
}

/* The rules work on floats and on the CPU's vectors alike. g is a gradient times its gain.
 *
 * AdaGrad: the value changes by this, and then its sum by g^2. In Stanford's variant the rate is in
 * the gain, so that it sums (rate x gradient)^2; in the textbook's it is in the step. */
#define WF_ADAGRAD_CHANGE(step, g, inverse_root_of_sum) (-(step) * (g) * (inverse_root_of_sum))

/* Adam (Kingma and Ba 2015): the new moments, and then the value's change. */
#define WF_ADAM_FIRST(first, g) (WF_ADAM_FIRST_DECAY * (first) + (1 - WF_ADAM_FIRST_DECAY) * (g))
#define WF_ADAM_SECOND(second, g) (WF_ADAM_SECOND_DECAY * (second) + 0.001f * (g) * (g))
#define WF_ADAM_CHANGE(step, decay, first_moment, root_of_second)                                  \
    (-(step) / (1 - (decay).first) * (first_moment) /                                              \
     ((root_of_second) * (1 / sqrtf(1 - (decay).second)) + WF_ADAM_EPSILON))

/* What a record's change does to one of its two rows. */
typedef enum wf_glove_effect {
    WF_EFFECT_KEEP,   /* Nothing: another phase moves this row. */
    WF_EFFECT_STORE,  /* Moves it. */
    WF_EFFECT_ATOMIC, /* Moves it, losing no other worker's change to its values. */
    WF_EFFECT_SUM,    /* Adds to its sums, for the end of the round. */
} wf_glove_effect;

/* ---- Schedules ------------------------------------------------------------------------------- */

/* A row's load is the summed weight of its records in a round. An item counts at most this much on
 * its own word, whose copy moves as it goes. */
#define WF_GLOVE_MAX_LOAD 2.0f

static inline WF_HD float wf_glove_damping(float load)
{
    return load > WF_GLOVE_MAX_LOAD ? WF_GLOVE_MAX_LOAD / load : 1.0f;
}

static inline WF_HD uint32_t wf_glove_n_phases(const wf_glove_model *model)
{
    return model->schedule == WF_GLOVE_ALTERNATING ? 2 : model->in_flight;
}

/* Alternating moves the words in phase 0, and the contexts in phase 1. */
static inline WF_HD wf_glove_effect wf_glove_effect_in(const wf_glove_model *model, uint32_t phase,
                                                       bool on_context)
{
    const bool moves = model->schedule != WF_GLOVE_ALTERNATING || phase == (uint32_t)on_context;
    return moves ? WF_EFFECT_STORE : WF_EFFECT_KEEP;
}
