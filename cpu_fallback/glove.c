/* Mirrors cuda/glove.cu. A thread is a worker, and takes a record's two rows in whole vectors.
 * Where the GPU adds atomically, it holds a lock on the row, which costs less than an atomic per
 * float. */
#include "glove.h"

#include "cpu.h"

#include <sched.h>
#include <stdatomic.h>

enum { TASK_ITEMS = 256 };

WF_INLINE void prefetch(wf_matrix matrix, uint32_t row)
{
    wf_prefetch_to_write(wf_row(matrix, row), matrix.stride);
}

static size_t workspace_bytes(const wf_device *device, const wf_glove_model *model)
{
    if (model->schedule == WF_GLOVE_ROUNDS) return wf_cpu_glove_round_bytes(model);
    return model->schedule == WF_GLOVE_ATOMIC ? model->rows.n_rows * sizeof(atomic_bool) : 0;
}

/* Words are locked before contexts, so no two workers wait for each other. */
WF_INLINE void lock(const worker *w, side own)
{
    if (own.effect != WF_EFFECT_ATOMIC) return;
    atomic_bool *is_held = (atomic_bool *)w->model.workspace + own.index;
    for (unsigned n_tries = 1; atomic_exchange_explicit(is_held, true, memory_order_acquire);
         n_tries++)
        if (n_tries % 1024 == 0) sched_yield();
}

WF_INLINE void unlock(const worker *w, side own)
{
    if (own.effect == WF_EFFECT_ATOMIC)
        atomic_store_explicit((atomic_bool *)w->model.workspace + own.index, false,
                              memory_order_release);
}

/* Returns f d^2. */
WF_INLINE float train_record(const worker *w, side word, side context, float log_count,
                             float weight)
{
    const wf_vec *gains = (const wf_vec *)w->model.gains;
    lock(w, word);
    lock(w, context);
    const float miss = dot(w, word.row, context.row) - log_count, error = weight * miss;

    const wf_glove_decay word_decay = start_step(w, word), context_decay = start_step(w, context);
    for (size_t v = 0; v < w->n_vecs; v++) {
        const wf_vec of_word = gains[v] * context.row[v],
                     of_context = gains[w->n_vecs + v] * word.row[v];
        move(w, word, word_decay, v, error * of_word);
        move(w, context, context_decay, v, error * of_context);
    }
    unlock(w, context);
    unlock(w, word);
    return error * miss;
}

WF_INLINE double train_task(const wf_glove_model *model, bool is_adam, wf_glove_effect effect,
                            const wf_glove_item *items, uint32_t n_items)
{
    const worker w = worker_of(model, is_adam);
    double loss = 0;
    for (const wf_glove_item *item = items; item < items + n_items; item++) {
        const wf_glove_item *next = WF_MIN(item + 1, items + n_items - 1);
        const side word = side_of(&w, item->word, effect);
        float weights[WF_GLOVE_ITEM_RECORDS], of_item = 0;
        weigh(&w, item, weights);
        prefetch(w.model.rows, next->word);
        for (uint32_t i = 0; i < item->n_records; i++) {
            prefetch(w.model.rows, row_ahead(&w, item, next, i));
            of_item +=
                train_record(&w, word, side_of(&w, w.model.n_words + item->contexts[i], effect),
                             item->log_counts[i], weights[i]);
        }
        loss += of_item;
    }
    return loss;
}

/* The constant arguments give each pairing its own loop. */
static void train_freely(wf_device *device, wf_stream stream, const wf_glove_model *model,
                         const wf_glove_item *items, uint32_t n_items, double *loss)
{
    const wf_glove_effect effect =
        model->schedule == WF_GLOVE_ATOMIC ? WF_EFFECT_ATOMIC : WF_EFFECT_STORE;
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
        else
            sum += train_task(model, false, WF_EFFECT_ATOMIC, items + first, n);
        wf_restore_denormals(mode);
    }
    *loss += sum / 2;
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
    .train_round = wf_cpu_glove_round,
    .train_lists = train_lists,
    .count_workspace_bytes = wf_cpu_glove_count_bytes,
    .count_rows = wf_cpu_glove_count,
};
