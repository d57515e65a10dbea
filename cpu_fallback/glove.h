/* What GloVe's schedules share on the CPU: a record's rows, in whole vectors. */
#pragma once

#include "backend/glove_rules.h"
#include "core/size.h"
#include "simd.h"

#include <string.h>

enum { LOOKAHEAD = 8 }; /* Records whose rows are being fetched. */

#define wf_cpu_glove_round_bytes WF_ISA(wf_cpu_glove_round_bytes)
#define wf_cpu_glove_round WF_ISA(wf_cpu_glove_round)
size_t wf_cpu_glove_round_bytes(const wf_glove_model *model);
void wf_cpu_glove_round(wf_device *device, wf_stream stream, const wf_glove_model *model,
                        const wf_glove_item *items, uint32_t n_items, double *loss);

#define wf_cpu_glove_count_bytes WF_ISA(wf_cpu_glove_count_bytes)
#define wf_cpu_glove_count WF_ISA(wf_cpu_glove_count)
size_t wf_cpu_glove_count_bytes(const wf_device *device, const wf_glove_slab *slab);
void wf_cpu_glove_count(wf_device *device, wf_stream stream, const wf_glove_slab *slab,
                        wf_glove_rows *tasks, uint32_t n_tasks);

/* One of a record's two rows. */
typedef struct side {
    wf_vec *row; /* In the model, or a private copy. */
    uint32_t index;
    wf_glove_effect effect;
} side;

/* The model as the hot loops want it. It is copied, so that stores to rows cannot change it. */
typedef struct worker {
    wf_glove_model model;
    size_t n_vecs; /* In a part. */
    bool is_adam;
} worker;

WF_INLINE worker worker_of(const wf_glove_model *model, bool is_adam)
{
    return (worker){*model, model->width / WF_LANES, is_adam};
}

WF_INLINE side side_of(const worker *w, uint32_t index, wf_glove_effect effect)
{
    return (side){(wf_vec *)wf_row(w->model.rows, index), index, effect};
}

/* The context that is some records ahead, in this item or else in the next. */
WF_INLINE uint32_t row_ahead(const worker *w, const wf_glove_item *item, const wf_glove_item *next,
                             uint32_t place)
{
    const uint32_t ahead = place + LOOKAHEAD, n = item->n_records;
    return w->model.n_words + (ahead < n ? item->contexts[ahead] : next->contexts[ahead - n]);
}

WF_INLINE float dot(const worker *w, const wf_vec *word, const wf_vec *context)
{
    wf_vec products = {0};
    for (size_t v = 0; v < w->n_vecs; v++)
        products += word[v] * context[v];
    return wf_sum(products);
}

WF_INLINE wf_glove_decay start_step(const worker *w, side own)
{
    if (!w->is_adam || own.effect == WF_EFFECT_KEEP) return (wf_glove_decay){0};
    return w->model.decays[own.index] = wf_glove_decay_next(w->model.decays[own.index]);
}

/* Takes a step in one vector of a row. */
WF_INLINE void move(const worker *w, side own, wf_glove_decay decay, size_t v, wf_vec g)
{
    wf_vec *at = own.row + v, *state = at + w->n_vecs;
    if (own.effect == WF_EFFECT_KEEP) return;
    if (!w->is_adam) {
        *at += WF_ADAGRAD_CHANGE(w->model.step, g, wf_inverse_root(*state));
        *state += g * g;
    } else {
        const wf_vec first = WF_ADAM_FIRST(*state, g), second = WF_ADAM_SECOND(state[w->n_vecs], g);
        *at += WF_ADAM_CHANGE(w->model.step, decay, first, wf_root(second));
        *state = first;
        state[w->n_vecs] = second;
    }
}

/* wf_glove_weight for every record. Returns the sum over those in use. */
WF_INLINE float weigh(const worker *w, const wf_glove_item *item, float *weights)
{
    wf_vec total = {0};
    for (int32_t at = 0; at < WF_GLOVE_ITEM_RECORDS; at += WF_LANES) {
        wf_vec x;
        memcpy(&x, item->log_counts + at, sizeof x);
        x = WF_GLOVE_ALPHA * (x - w->model.log_x_max);
        x = wf_exp(wf_select(x < -80, wf_splat(-80), wf_select(x < 0, x, wf_splat(0))));
        memcpy(weights + at, &x, sizeof x);
        total += wf_select(wf_lane_numbers() + at < (int32_t)item->n_records, x, wf_splat(0));
    }
    return wf_sum(total);
}
