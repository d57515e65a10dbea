#include "glove/job.h"

#include "backend/glove_rules.h"
#include "core/error.h"
#include "core/pages.h"
#include "core/size.h"
#include "glove/options.h"

#include <stdlib.h>

#define DEFAULT_IN_FLIGHT 16384
#define MIN_ROUNDS_PER_EPOCH 100
#define RECORDS_PER_TOKEN 4 /* They are about as much work as a token is to word2vec. */
#define RECORDS_PER_BLOCK 8 /* What a rotating worker has in a phase, on average. */

static void reserve_sums(wf_glove_model *model, wf_arena *arena)
{
    const uint32_t n_rows = model->rows.n_rows;
    const uint32_t n_sums = (model->optimizer == WF_GLOVE_ADAM ? 1 : 2) * model->width;
    const uint32_t stride = (uint32_t)wf_round_up(n_sums, arena->device->row_align);
    model->sums = (wf_matrix){
        wf_arena_take_filled(arena, WF_FOR_WORKSPACE, n_rows, stride * sizeof(float), 0), n_rows,
        n_sums, stride};
    model->loads = wf_arena_take_filled(arena, WF_FOR_WORKSPACE, n_rows, sizeof *model->loads, 0);
}

static void reserve_model(void *self, wf_arena *arena)
{
    wf_glove_job *job = self;
    wf_glove_model *model = &job->model;
    const uint32_t n_rows = 2 * model->n_words, dim = model->rows.dim;
    const uint32_t n_parts = wf_glove_n_parts(model->optimizer);
    const bool is_adam = model->optimizer == WF_GLOVE_ADAM;

    model->rows = wf_arena_take_rows(arena, n_rows, n_parts * model->width, n_parts * (dim + 1));
    model->rows.dim = dim;
    model->decays = wf_arena_take(arena, WF_FOR_MODEL, is_adam ? n_rows : 0, sizeof *model->decays);
    model->gains =
        wf_arena_view(arena, WF_FOR_TABLES, job->gains, 2 * sizeof(float) * model->width);
    if (model->schedule == WF_GLOVE_ROUNDS) reserve_sums(model, arena);
    model->workspace = wf_arena_take_filled(
        arena, WF_FOR_WORKSPACE, job->device->glove->workspace_bytes(job->device, model), 1, 0);
}

static void reserve_slot(void *self, wf_arena *arena, int slot, size_t n_units)
{
    wf_glove_job *job = self;
    job->d_losses[slot] = wf_arena_take(arena, WF_FOR_PLANS, 1, sizeof(double));
    job->losses[slot] = wf_arena_take_host(arena, WF_PINNED_MEMORY, 1, sizeof(double));
}

static wf_status initialize(void *self, wf_stream stream, wf_error *err)
{
    const wf_glove_job *job = self;
    const float range = (float)job->opts->init_range;
    job->device->glove->init(job->device, stream, &job->model, job->opts->seed,
                             range > 0 ? range : 0.5f / (float)job->model.rows.dim);
    return WF_OK;
}

static void train(void *self, const wf_batch *batch, wf_stream stream)
{
    const wf_glove_job *job = self;
    wf_device *device = job->device;
    const wf_glove_model *model = &job->model;
    const wf_glove_item *items = batch->d_elements;
    const uint32_t n = (uint32_t)batch->n_elements;
    double *d_loss = job->d_losses[batch->slot];

    device->runtime->fill(device, stream, d_loss, 0, sizeof *d_loss);
    if (job->units.n_lists) {
        for (size_t i = 0; i < n; i++) {
            const char *unit = (const char *)batch->d_elements + i * job->units.n_bytes;
            device->glove->train_lists(device, stream, model, wf_glove_lists_at(&job->units, unit),
                                       d_loss);
        }
    } else if (model->schedule == WF_GLOVE_ROUNDS) {
        for (uint32_t first = 0; first < n; first += model->in_flight)
            device->glove->train_round(device, stream, model, items + first,
                                       WF_MIN(n - first, model->in_flight), d_loss);
    } else {
        device->glove->train_freely(device, stream, model, items, n, d_loss);
    }
    device->runtime->download(device, stream, job->losses[batch->slot], d_loss, sizeof *d_loss);
}

/* A batch is taken to hold its share of the records, which is exact by the end of the epoch. */
static wf_loss collect(void *self, const wf_batch *batch)
{
    const wf_glove_job *job = self;
    const size_t element_bytes = job->units.n_lists ? job->units.n_bytes : sizeof(wf_glove_item);
    const double share = (double)(batch->n_elements * element_bytes) / (double)job->input.size;
    return (wf_loss){*job->losses[batch->slot], share * (double)job->records->count};
}

bool wf_glove_has_diverged(double first_loss, double loss)
{
    return !(loss <= 2 * first_loss && loss < 1e4);
}

/* Each part of a row is saved without its padding, whose width is the backend's. */
static wf_state state(void *self)
{
    const wf_glove_model *model = &((const wf_glove_job *)self)->model;
    const wf_matrix rows = model->rows;
    wf_state learnt = {.n_parts = wf_glove_n_parts(model->optimizer)};
    for (size_t i = 0; i < learnt.n_parts; i++)
        learnt.parts[i] =
            (wf_matrix){rows.values + i * model->width, rows.n_rows, rows.dim + 2, rows.stride};
    if (model->decays)
        learnt.parts[learnt.n_parts++] = (wf_matrix){&model->decays->first, rows.n_rows, 2, 2};
    return learnt;
}

/* Only its owner reads a word's row, and each rank keeps its own state of the optimiser. */
static wf_merged merged(void *self)
{
    const wf_glove_model *model = &((const wf_glove_job *)self)->model;
    const wf_matrix rows = model->rows;
    return (wf_merged){{{wf_row(rows, model->n_words), model->n_words, rows.dim + 2, rows.stride}},
                       1};
}

static wf_merge_plan plan_merges(const wf_records *records)
{
    const double n_tokens = (double)wf_n_all_records(records) / RECORDS_PER_TOKEN;
    return wf_plan_merges(records->team, n_tokens, records->words.count, 1);
}

static wf_status choose_schedule(wf_glove_job *job, wf_error *err)
{
    const wf_glove_options *opts = job->opts;
    wf_glove_model *model = &job->model;
    model->schedule = opts->schedule;
    if (opts->schedule == WF_GLOVE_AUTO)
        model->schedule =
            job->device->needs_rounds || job->device->is_deterministic || opts->in_flight
                ? WF_GLOVE_ROUNDS
                : WF_GLOVE_PLAIN;

    const uint64_t n_merges =
        job->records->team ? wf_merges_per_epoch(plan_merges(job->records)) : 0;
    const uint64_t affordable =
        wf_records_n_items(job->records) / WF_MAX(MIN_ROUNDS_PER_EPOCH, n_merges);
    uint32_t unit_items = (uint32_t)WF_MAX(WF_MIN(affordable, DEFAULT_IN_FLIGHT), 1);
    const uint32_t usual =
        model->schedule != WF_GLOVE_ROTATING
            ? unit_items
            : (uint32_t)sqrt((double)unit_items * WF_GLOVE_ITEM_RECORDS / RECORDS_PER_BLOCK);
    model->in_flight = opts->in_flight ? opts->in_flight : usual;
    if (model->schedule == WF_GLOVE_ROUNDS)
        unit_items = (uint32_t)wf_round_up(unit_items, model->in_flight);
    job->units = wf_glove_units_of(model, unit_items);

    const bool races = model->schedule == WF_GLOVE_PLAIN || model->schedule == WF_GLOVE_ATOMIC;
    if (races && job->device->is_deterministic)
        return wf_fail(err, WF_ERR_ARGUMENT,
                       "the schedules plain and atomic race, so they cannot be deterministic");
    if (races && job->device->needs_rounds && opts->optimizer == WF_GLOVE_ADAGRAD &&
        opts->in_flight != 1)
        return wf_fail(
            err, WF_ERR_ARGUMENT,
            "on a GPU, adagrad diverges with the schedules plain and atomic: nothing bounds "
            "its steps, and thousands of stale ones land on each common row; use the schedule "
            "rounds, the optimizer adagrad-textbook, or the device cpu");
    return WF_OK;
}

/* Stanford's AdaGrad has the rate in its gradients, but for the biases'. */
static wf_status set_rates(wf_glove_job *job, wf_error *err)
{
    wf_glove_model *model = &job->model;
    const bool is_stanford = model->optimizer == WF_GLOVE_ADAGRAD;
    const double adam_rate = model->schedule == WF_GLOVE_ROUNDS ? 0.02 : 0.001;
    const double usual = model->optimizer == WF_GLOVE_ADAM ? adam_rate : 0.05;
    const float rate = (float)(job->opts->lr > 0 ? job->opts->lr : usual);
    const uint32_t dim = model->rows.dim, width = model->width;

    job->gains = wf_pages_alloc(2 * sizeof(float) * width);
    if (!job->gains) return wf_fail_memory(err);
    for (uint32_t i = 0; i < 2 * width; i++) {
        const uint32_t column = i % width, bias = dim + i / width;
        job->gains[i] = column < dim ? (is_stanford ? rate : 1) : (float)(column == bias);
    }
    model->step = is_stanford ? 1 : rate;
    return WF_OK;
}

wf_status wf_glove_job_open(wf_glove_job *job, wf_trainer *trainer, wf_error *err)
{
    const wf_glove_options *opts = job->opts;
    const uint32_t dim = opts->output == WF_GLOVE_CONCAT ? opts->dim / 2 : opts->dim;
    job->model = (wf_glove_model){
        .rows = {.dim = dim},
        .n_words = job->records->words.count,
        .width = (uint32_t)wf_round_up(dim + 2, job->device->glove->width_align),
        .optimizer = opts->optimizer,
        .thread_per_record = opts->thread_per_record,
        .log_x_max = (float)log(opts->x_max),
    };
    WF_TRY(choose_schedule(job, err));
    WF_TRY(set_rates(job, err));

    /* A unit with lists cannot be cut, so it is one element. */
    const bool has_lists = job->units.n_lists > 0;
    *trainer = (wf_trainer){
        .self = job,
        .input = &job->input,
        .progress_unit = "records",
        .progress_per_epoch = wf_n_all_records(job->records),
        .element_bytes = has_lists ? job->units.n_bytes : sizeof(wf_glove_item),
        .unit_elements = has_lists ? 1 : job->units.n_items,
        .n_epochs = opts->epochs,
        .reserve_model = reserve_model,
        .reserve_slot = reserve_slot,
        .initialize = initialize,
        .train = train,
        .collect = collect,
        .sync_units = 1,
        .team = job->records->team,
        .merge_plan = plan_merges(job->records),
        .merged = merged,
        .has_owned_rows = true,
        .state = state,
        .has_diverged = wf_glove_has_diverged,
        .identity = {WF_GLOVE_RUN, &wf_glove_table, opts, &job->records->items,
                     &job->records->words, .size = wf_n_all_records(job->records)},
    };
    return WF_OK;
}

void wf_glove_job_close(wf_glove_job *job)
{
    wf_store_free(&job->input);
    free(job->gains);
}
