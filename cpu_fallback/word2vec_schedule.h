/* How CPU threads share out the items of a batch: without locks, or in the GPU's rounds. */
#pragma once

#include "core/host.h"
#include "word2vec_copies.h"

#include <string.h>

/* One thread's view of the batch. */
typedef struct wf_w2v_worker {
    const wf_w2v_setup *setup;
    const wf_w2v_model *model;
    bool has_bfloat16;
    wf_stash_layout stash;
    wf_copies copies;
    wf_w2v_plan plan; /* Of the segment at hand. */
    float rate;
    wf_w2v_tally tally;

    uint32_t thread;
    uint32_t n_threads;
    uint64_t stamp;      /* Of the round at hand. */
    uint32_t ahead[128]; /* Rows of the next item, to fetch while this one is worked on. */
    uint32_t n_ahead;

    bool is_timed; /* Whether the item at hand is in the sample for stage times. */
    double clock;
} wf_w2v_worker;

typedef void wf_w2v_item_fn(wf_w2v_worker *worker, uint32_t item, char *stash);

typedef struct wf_w2v_method {
    wf_stash_layout (*lay_out)(const wf_w2v_setup *setup, const wf_w2v_model *model);

    /* Trains the items first to end - 1 in turn, with two stashes, the rate falling by a step. */
    void (*train_freely)(wf_w2v_worker *worker, uint32_t first, uint32_t end, float rate_step,
                         char *stashes);

    /* A round. Each item is scored by one thread. Then every thread visits every stash twice, but
     * counts and changes only the rows that it owns: there is no race, and the order of each sum
     * does not depend on the number of threads. */
    wf_w2v_item_fn *score;
    wf_w2v_item_fn *count_loads;
    wf_w2v_item_fn *apply;

    /* A thread calls each of these, unless it is NULL, an item ahead of that step. Half of the rows
     * and stashes are in other cores' caches, and slow to come. */
    wf_w2v_item_fn *before_score;
    wf_w2v_item_fn *before_count;
    wf_w2v_item_fn *before_apply;
} wf_w2v_method;

size_t wf_cpu_w2v_n_stashes(const wf_device *device, const wf_w2v_model *model);
void wf_cpu_w2v_train(wf_device *device, const wf_w2v_method *method, const wf_w2v_setup *setup,
                      const wf_w2v_model *model, const wf_w2v_step *step);

/* The pace of a row of either matrix, which may be a copy. */
static inline const float *wf_pace_of(const wf_w2v_worker *worker, uint32_t row)
{
    return &worker->setup->paces[wf_word_of_row(&worker->copies, row)];
}

/* Words whose loads share a cache line share an owner. */
static inline bool wf_owns_row(const wf_w2v_worker *worker, uint32_t word)
{
    return wf_below(word / 8 * 0x9E3779B9u, worker->n_threads) == worker->thread;
}

static inline uint64_t *wf_in_load(const wf_w2v_worker *worker, uint32_t word)
{
    return &worker->model->loads[word];
}

static inline uint64_t *wf_out_load(const wf_w2v_worker *worker, uint32_t word)
{
    return &worker->model->loads[(size_t)worker->setup->n_words + word];
}

static inline void wf_add_load(const wf_w2v_worker *worker, uint64_t *load, uint64_t weight)
{
    *load = WF_MAX(*load, worker->stamp) + weight;
}

/* Both list rows to fetch ahead: the words, or those of them that this thread owns. */
static inline void wf_list_ahead(wf_w2v_worker *worker, const uint32_t *words, size_t n_words)
{
    worker->n_ahead = (uint32_t)WF_MIN(n_words, WF_COUNT(worker->ahead));
    memcpy(worker->ahead, words, worker->n_ahead * sizeof *words);
}

static inline void wf_list_owned(wf_w2v_worker *worker, const uint32_t *words, size_t n_words)
{
    worker->n_ahead = 0;
    for (size_t i = 0; i < WF_MIN(n_words, WF_COUNT(worker->ahead)); i++) {
        worker->ahead[worker->n_ahead] = words[i];
        worker->n_ahead += wf_owns_row(worker, words[i]);
    }
}

/* What the round at hand scales a row's changes by. loads are those of its matrix. */
static inline float wf_round_scale(const wf_w2v_worker *worker, const uint64_t *loads,
                                   uint32_t word)
{
    return wf_w2v_scale(worker->setup, word, wf_w2v_load_in(loads[word]), worker->rate);
}

/* Reading the clock around the stages of every item would cost more than some of them. */
static inline void wf_start_stages(wf_w2v_worker *worker, uint32_t item)
{
    worker->is_timed = item % 61 == 0;
    if (worker->is_timed) worker->clock = wf_now();
}

static inline void wf_end_stage(wf_w2v_worker *worker, wf_w2v_stage stage)
{
    if (!worker->is_timed) return;
    const double now = wf_now();
    worker->tally.ticks[stage] += now - worker->clock;
    worker->clock = now;
}
