#include "word2vec_schedule.h"

#include "crew.h"

#include <omp.h>
#include <string.h>

#define ITEMS_PER_TASK 512
#define SLOTS_PER_TASK 8

size_t wf_cpu_w2v_n_stashes(const wf_device *device, const wf_w2v_model *model)
{
    return model->in_flight ? model->in_flight : 2 * (size_t)device->n_threads;
}

/* A thread takes its copies anew for each batch, so a short batch can afford only a few. */
static uint32_t count_copies(const wf_w2v_worker *worker, const wf_w2v_step *step)
{
    double n_items = 0;
    for (uint32_t i = 0; i < wf_w2v_n_segments(worker->setup, &step->plan); i++)
        n_items += step->host_counts[i].n_items;
    return (uint32_t)fmin(wf_w2v_copies_for(worker->setup, n_items / worker->n_threads),
                          worker->model->n_copied);
}

/* The segments advance side by side, so that threads work on text that is far apart, and the rate
 * falls across the batch as they do. Threads race on the model (Hogwild!, Niu et al. 2011). */
static void train_freely(wf_w2v_worker *worker, const wf_w2v_method *method,
                         const wf_w2v_step *step)
{
    const wf_w2v_setup *setup = worker->setup;
    const size_t n_segments = wf_w2v_n_segments(setup, &step->plan);
    const uint32_t n_copies = count_copies(worker, step);
    const size_t between_merges = n_copies ? wf_w2v_tiles_for(setup, n_copies) : SIZE_MAX;
    const size_t per_task = WF_MIN(between_merges, ITEMS_PER_TASK);
    const size_t n_parts = wf_div_up(step->host_counts[0].n_items + 1, per_task);
    char *stashes = worker->model->workspace + 2 * worker->stash.n_bytes * worker->thread;
    size_t n_unmerged = 0;
    worker->copies = wf_take_copies(worker->model, worker->thread, n_copies);

#pragma omp for schedule(dynamic) nowait
    for (size_t task = 0; task < n_parts * n_segments; task++) {
        const size_t segment = task % n_segments, part = task / n_segments;
        const size_t n_items = step->host_counts[segment].n_items;
        const size_t first = n_items * part / n_parts, end = n_items * (part + 1) / n_parts;
        if (first == end) continue;

        const double tokens_per_item = (double)step->plan.n_tokens / (double)n_items;
        const float last_rate = wf_w2v_rate(step, 0, tokens_per_item * (double)end);
        worker->plan = wf_w2v_segment(setup, &step->plan, (uint32_t)segment);
        worker->rate = wf_w2v_rate(step, 0, tokens_per_item * (double)first);
        method->train_freely(worker, (uint32_t)first, (uint32_t)end,
                             (worker->rate - last_rate) / (float)(end - first), stashes);
        n_unmerged += end - first;
        if (n_unmerged + per_task <= between_merges) continue;
        wf_merge_copies(&worker->copies);
        n_unmerged = 0;
    }
    if (n_unmerged) wf_merge_copies(&worker->copies);
}

static void visit_slots(wf_w2v_worker *worker, wf_w2v_round round, uint32_t first, uint32_t end,
                        wf_w2v_item_fn *before, wf_w2v_item_fn *step)
{
    const size_t stash_bytes = worker->stash.n_bytes;
    char *stashes = worker->model->workspace;
    for (uint32_t slot = first; slot <= end; slot++) {
        if (before && slot < end)
            before(worker, wf_w2v_round_item(round, slot), stashes + slot * stash_bytes);
        if (slot > first)
            step(worker, wf_w2v_round_item(round, slot - 1), stashes + (slot - 1) * stash_bytes);
    }
}

static void train_round(wf_w2v_worker *worker, const wf_w2v_method *method, wf_w2v_round round)
{
    worker->rate = round.rate;
    worker->stamp = wf_w2v_load_stamp(round);
#pragma omp for schedule(dynamic)
    for (uint32_t first = 0; first < round.n_items; first += SLOTS_PER_TASK)
        visit_slots(worker, round, first, WF_MIN(first + SLOTS_PER_TASK, round.n_items),
                    method->before_score, method->score);
    visit_slots(worker, round, 0, round.n_items, method->before_count, method->count_loads);
    visit_slots(worker, round, 0, round.n_items, method->before_apply, method->apply);
#pragma omp barrier
}

static void train_in_rounds(wf_w2v_worker *worker, const wf_w2v_method *method,
                            const wf_w2v_step *step)
{
    const wf_w2v_setup *setup = worker->setup;
    const wf_w2v_model *model = worker->model;
    for (uint32_t segment = 0; segment < wf_w2v_n_segments(setup, &step->plan); segment++) {
#pragma omp single
        memset(model->loads, 0, 2 * (size_t)setup->n_words * sizeof *model->loads);
        worker->plan = wf_w2v_segment(setup, &step->plan, segment);
        for (uint32_t i = 0; i < wf_w2v_n_rounds(model, step->host_counts[segment]); i++)
            train_round(worker, method, wf_w2v_round_of(setup, model, step, segment, i));
    }
}

void wf_cpu_w2v_train(wf_device *device, const wf_w2v_method *method, const wf_w2v_setup *setup,
                      const wf_w2v_model *model, const wf_w2v_step *step)
{
    if (model->in_flight) wf_crew_begin(&device->crew, device->n_threads);
#pragma omp parallel num_threads(model->in_flight ? device->crew.size : device->n_threads)
    {
        wf_w2v_worker worker = {.setup = setup,
                                .model = model,
                                .has_bfloat16 = device->has_bfloat16,
                                .stash = method->lay_out(setup, model),
                                .thread = (uint32_t)omp_get_thread_num(),
                                .n_threads = (uint32_t)omp_get_num_threads()};
        if (model->in_flight)
            train_in_rounds(&worker, method, step);
        else
            train_freely(&worker, method, step);
#pragma omp critical(wf_w2v_tally)
        {
            step->tally->loss += worker.tally.loss;
            step->tally->n_pairs += worker.tally.n_pairs;
            for (int stage = 0; stage < WF_W2V_N_STAGES; stage++)
                step->tally->ticks[stage] += worker.tally.ticks[stage];
        }
    }
    if (model->in_flight) wf_crew_end(&device->crew);
}
