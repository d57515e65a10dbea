/* Mirrors cuda/glove.cu. A thread is a worker, and takes a record's two rows in whole vectors.
 * Where the GPU adds atomically, it holds a lock on the row, which costs less than an atomic per
 * float. */
#include "cpu.h"
#include "simd.h"

#include "backend/glove_rules.h"
#include "core/size.h"

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

enum {
    LOOKAHEAD = 8, /* Records whose rows are being fetched. */
    TASK_ITEMS = 256,
    MAX_VECS = (WF_GLOVE_MAX_DIM + 2) / WF_LANES + 1,
};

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

WF_INLINE void prefetch(wf_matrix matrix, uint32_t row)
{
    wf_prefetch_to_write(wf_row(matrix, row), matrix.stride);
}

static size_t workspace_bytes(const wf_device *device, const wf_glove_model *model)
{
    return model->rows.n_rows * sizeof(atomic_bool);
}

/* Words are locked before contexts, so no two workers wait for each other. */
WF_INLINE void lock(const worker *w, side own)
{
    atomic_bool *is_held = (atomic_bool *)w->model.workspace + own.index;
    if (own.effect != WF_EFFECT_ATOMIC && own.effect != WF_EFFECT_SUM) return;
    for (unsigned n_tries = 1; atomic_exchange_explicit(is_held, true, memory_order_acquire);
         n_tries++)
        if (n_tries % 1024 == 0) sched_yield();
}

WF_INLINE void unlock(const worker *w, side own)
{
    if (own.effect == WF_EFFECT_ATOMIC || own.effect == WF_EFFECT_SUM)
        atomic_store_explicit((atomic_bool *)w->model.workspace + own.index, false,
                              memory_order_release);
}

WF_INLINE wf_glove_decay start_step(const worker *w, side own)
{
    if (!w->is_adam || own.effect == WF_EFFECT_KEEP || own.effect == WF_EFFECT_SUM)
        return (wf_glove_decay){0};
    return w->model.decays[own.index] = wf_glove_decay_next(w->model.decays[own.index]);
}

/* Takes a step in one vector of a row. */
WF_INLINE void move(const worker *w, side own, wf_glove_decay decay, size_t v, wf_vec g)
{
    wf_vec *at = own.row + v, *state = at + w->n_vecs;
    wf_vec *sum = own.effect == WF_EFFECT_SUM ? (wf_vec *)wf_row(w->model.sums, own.index) + v : at;
    if (own.effect == WF_EFFECT_KEEP) return;
    if (!w->is_adam) {
        *sum += WF_ADAGRAD_CHANGE(w->model.step, g, wf_inverse_root(*state));
        sum[w->n_vecs] += g * g;
    } else if (own.effect == WF_EFFECT_SUM) {
        *sum += g;
    } else {
        const wf_vec first = WF_ADAM_FIRST(*state, g), second = WF_ADAM_SECOND(state[w->n_vecs], g);
        *at += WF_ADAM_CHANGE(w->model.step, decay, first, wf_root(second));
        *state = first;
        state[w->n_vecs] = second;
    }
}

/* Returns f d^2. */
WF_INLINE float train_record(const worker *w, side word, side context, float log_count,
                             float weight)
{
    const wf_vec *gains = (const wf_vec *)w->model.gains;
    lock(w, word);
    lock(w, context);
    wf_vec products = {0};
    for (size_t v = 0; v < w->n_vecs; v++)
        products += word.row[v] * context.row[v];
    const float miss = wf_sum(products) - log_count, error = weight * miss;

    const wf_glove_decay word_decay = start_step(w, word), context_decay = start_step(w, context);
    for (size_t v = 0; v < w->n_vecs; v++) {
        const wf_vec of_word = gains[v] * context.row[v],
                     of_context = gains[w->n_vecs + v] * word.row[v];
        move(w, word, word_decay, v, error * of_word);
        move(w, context, context_decay, v, error * of_context);
    }
    if (word.effect == WF_EFFECT_SUM) w->model.loads[word.index] += weight;
    if (context.effect == WF_EFFECT_SUM) w->model.loads[context.index] += weight;
    unlock(w, context);
    unlock(w, word);
    return error * miss;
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

/* Meanwhile fetches the contexts ahead, of this item and then of the next. *load is their weight.
 */
WF_INLINE float train_item(const worker *w, side word, wf_glove_effect on_contexts,
                           const wf_glove_item *item, const wf_glove_item *next, float *load)
{
    const uint32_t n_words = w->model.n_words, n = item->n_records;
    float weights[WF_GLOVE_ITEM_RECORDS], loss = 0;
    *load = weigh(w, item, weights);
    prefetch(w->model.rows, next->word);
    for (uint32_t i = 0; i < n; i++) {
        const uint32_t ahead = i + LOOKAHEAD;
        const uint32_t soon =
            n_words + (ahead < n ? item->contexts[ahead] : next->contexts[ahead - n]);
        if (on_contexts == WF_EFFECT_SUM) {
            wf_prefetch_to_read(wf_row(w->model.rows, soon), w->model.rows.stride);
            prefetch(w->model.sums, soon);
        } else {
            prefetch(w->model.rows, soon);
        }
        loss += train_record(w, word, side_of(w, n_words + item->contexts[i], on_contexts),
                             item->log_counts[i], weights[i]);
    }
    return loss;
}

/* With AdaGrad the word's row moves in a private copy, whose change is summed at the end. */
WF_INLINE float sum_item(const worker *w, const wf_glove_item *item, const wf_glove_item *next)
{
    const side shared = side_of(w, item->word, WF_EFFECT_SUM);
    float load;
    if (w->is_adam) return train_item(w, shared, WF_EFFECT_SUM, item, next, &load);

    wf_vec copy[2 * MAX_VECS], *sums = (wf_vec *)wf_row(w->model.sums, item->word);
    memcpy(copy, shared.row, 2 * w->n_vecs * sizeof *copy);
    prefetch(w->model.sums, item->word);
    const float loss =
        train_item(w, (side){copy, item->word, WF_EFFECT_STORE}, WF_EFFECT_SUM, item, next, &load);
    lock(w, shared);
    for (size_t v = 0; v < 2 * w->n_vecs; v++)
        sums[v] += copy[v] - shared.row[v];
    w->model.loads[item->word] += fminf(load, WF_GLOVE_MAX_LOAD);
    unlock(w, shared);
    return loss;
}

WF_INLINE double train_task(const wf_glove_model *model, bool is_adam, wf_glove_effect effect,
                            const wf_glove_item *items, uint32_t n_items)
{
    const worker w = worker_of(model, is_adam);
    double loss = 0;
    for (uint32_t i = 0; i < n_items; i++) {
        const wf_glove_item *next = &items[WF_MIN(i + 1, n_items - 1)];
        float load;
        loss += effect == WF_EFFECT_SUM ? sum_item(&w, &items[i], next)
                                        : train_item(&w, side_of(&w, items[i].word, effect), effect,
                                                     &items[i], next, &load);
    }
    return loss;
}

/* The constant arguments give each pairing its own loop. */
WF_INLINE void train_items(const wf_device *device, const wf_glove_model *model,
                           wf_glove_effect effect, const wf_glove_item *items, uint32_t n_items,
                           double *loss)
{
    const bool is_adam = model->optimizer == WF_GLOVE_ADAM;
    double sum = 0;
#pragma omp parallel for schedule(dynamic) num_threads(device->n_threads) reduction(+ : sum)
    for (uint32_t first = 0; first < n_items; first += TASK_ITEMS) {
        const uint32_t n = WF_MIN(n_items - first, TASK_ITEMS);
        const unsigned mode = wf_flush_denormals();
        if (is_adam)
            sum += train_task(model, true, effect, items + first, n);
        else if (effect == WF_EFFECT_STORE)
            sum += train_task(model, false, WF_EFFECT_STORE, items + first, n);
        else if (effect == WF_EFFECT_SUM)
            sum += train_task(model, false, WF_EFFECT_SUM, items + first, n);
        else
            sum += train_task(model, false, WF_EFFECT_ATOMIC, items + first, n);
        wf_restore_denormals(mode);
    }
    *loss += sum / 2;
}

static void train_freely(wf_device *device, wf_stream stream, const wf_glove_model *model,
                         const wf_glove_item *items, uint32_t n_items, double *loss)
{
    train_items(device, model,
                model->schedule == WF_GLOVE_ATOMIC ? WF_EFFECT_ATOMIC : WF_EFFECT_STORE, items,
                n_items, loss);
}

/* Adam takes one step on the summed gradient, whose scale it ignores, so it needs no damping. */
static void apply_sums(const worker *w, uint32_t row)
{
    const side own = side_of(w, row, WF_EFFECT_STORE);
    const wf_glove_decay decay = start_step(w, own);
    const float scale = wf_glove_damping(w->model.loads[row]);
    wf_vec *sums = (wf_vec *)wf_row(w->model.sums, row);
    for (size_t v = 0; v < w->n_vecs; v++) {
        if (w->is_adam) {
            move(w, own, decay, v, sums[v]);
        } else {
            own.row[v] += scale * sums[v];
            own.row[w->n_vecs + v] += sums[w->n_vecs + v];
        }
    }
    memset(sums, 0, w->model.sums.stride * sizeof(float));
    w->model.loads[row] = 0;
}

static void train_round(wf_device *device, wf_stream stream, const wf_glove_model *model,
                        const wf_glove_item *items, uint32_t n_items, double *loss)
{
    const worker w = worker_of(model, model->optimizer == WF_GLOVE_ADAM);
    train_items(device, model, WF_EFFECT_SUM, items, n_items, loss);
#pragma omp parallel for schedule(dynamic, 1024) num_threads(device->n_threads)
    for (uint32_t row = 0; row < model->rows.n_rows; row++)
        if (model->loads[row] > 0) apply_sums(&w, row);
}

/* Trains the records of consecutive workers in one phase. */
static double train_listed(const wf_glove_model *model, wf_glove_lists lists, uint32_t phase,
                           uint32_t first, uint32_t end)
{
    const worker w = worker_of(model, model->optimizer == WF_GLOVE_ADAM);
    const wf_glove_effect on_words = wf_glove_effect_in(model, phase, false);
    const wf_glove_effect on_contexts = wf_glove_effect_in(model, phase, true);
    const size_t n_floats = w.model.rows.stride;
    double loss = 0;
    for (uint32_t i = first; i < end; i++) {
        const uint32_t soon = lists.records[WF_MIN(i + LOOKAHEAD, end - 1)];
        const wf_glove_item *item = &lists.items[soon / WF_GLOVE_ITEM_RECORDS];
        wf_prefetch_to_read(wf_row(w.model.rows, item->word), n_floats);
        wf_prefetch_to_read(
            wf_row(w.model.rows, w.model.n_words + item->contexts[soon % WF_GLOVE_ITEM_RECORDS]),
            n_floats);

        const uint32_t place = lists.records[i] % WF_GLOVE_ITEM_RECORDS;
        item = &lists.items[lists.records[i] / WF_GLOVE_ITEM_RECORDS];
        loss +=
            train_record(&w, side_of(&w, item->word, on_words),
                         side_of(&w, w.model.n_words + item->contexts[place], on_contexts),
                         item->log_counts[place], wf_glove_weight(model, item->log_counts[place]));
    }
    return loss;
}

static void train_lists(wf_device *device, wf_stream stream, const wf_glove_model *model,
                        wf_glove_lists lists, double *loss)
{
    const size_t n_workers = model->in_flight, n_tasks = 4 * (size_t)device->n_threads;
    double sum = 0;
#pragma omp parallel num_threads(device->n_threads) reduction(+ : sum)
    {
        const unsigned mode = wf_flush_denormals();
        for (uint32_t phase = 0; phase < wf_glove_n_phases(model); phase++) {
            const uint32_t *starts = lists.starts + phase * n_workers;
#pragma omp for schedule(dynamic)
            for (size_t task = 0; task < n_tasks; task++) {
                const double part =
                    train_listed(model, lists, phase, starts[n_workers * task / n_tasks],
                                 starts[n_workers * (task + 1) / n_tasks]);
                sum += wf_glove_effect_in(model, phase, false) == WF_EFFECT_KEEP ? 0 : part;
            }
        }
        wf_restore_denormals(mode);
    }
    *loss += sum / 2;
}

static void init(wf_device *device, wf_stream stream, const wf_glove_model *model, uint64_t seed,
                 float scale)
{
#pragma omp parallel for schedule(static) num_threads(device->n_threads)
    for (uint32_t row = 0; row < model->rows.n_rows; row++) {
        for (uint32_t column = 0; column < model->rows.stride; column++)
            wf_row(model->rows, row)[column] =
                wf_glove_initial_value(model, row, column, seed, scale);
        if (model->decays) model->decays[row] = (wf_glove_decay){1, 1};
    }
}

const wf_glove_kernels WF_ISA(wf_cpu_glove) = {
    .width_align = WF_LANES,
    .workspace_bytes = workspace_bytes,
    .init = init,
    .train_freely = train_freely,
    .train_round = train_round,
    .train_lists = train_lists,
};
