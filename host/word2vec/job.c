#include "word2vec/job.h"

#include "backend/word2vec_rules.h"
#include "corpus/corpus.h"
#include "corpus/earlier_run.h"

#define DEFAULT_IN_FLIGHT 512
#define MAX_LOADED_NEGATIVES 5u
#define MIN_ROUNDS_PER_EPOCH 100

/* Rows start within these of 0, over the dimension. With its offset, the successive method starts
 * at a saddle, which it leaves sooner from larger rows. */
#define START_RANGE 0.5f
#define SUCCESSIVE_START_RANGE 8.0f

static void reserve_model(void *self, wf_arena *arena)
{
    wf_w2v_job *job = self;
    wf_w2v_setup *setup = &job->setup;
    wf_w2v_model *model = &job->model;
    const size_t n_words = setup->n_words;

    setup->keep_up_to = wf_arena_view(arena, WF_FOR_TABLES, job->tables->keep_up_to,
                                      n_words * sizeof *setup->keep_up_to);
    setup->noise =
        wf_arena_view(arena, WF_FOR_TABLES, job->tables->noise, n_words * sizeof *setup->noise);
    if (wf_w2v_has_tiles(setup))
        setup->paces =
            wf_arena_view(arena, WF_FOR_TABLES, job->tables->paces, n_words * sizeof *setup->paces);
    model->in = wf_arena_take_matrix(arena, setup->n_words, job->opts->dim);
    model->out = wf_arena_take_matrix(arena, setup->n_words, job->opts->dim);
    model->loads = wf_arena_take(arena, WF_FOR_WORKSPACE, model->in_flight ? 2 * n_words : 0,
                                 sizeof *model->loads);
    model->workspace = wf_arena_take_filled(
        arena, WF_FOR_WORKSPACE, job->device->word2vec->workspace_bytes(job->device, setup, model),
        1, 0);
}

static void reserve_slot(void *self, wf_arena *arena, int index, size_t n_segments)
{
    wf_w2v_job *job = self;
    wf_w2v_slot *slot = &job->slots[index];
    wf_w2v_plan *plan = &slot->plan;
    const size_t n_tokens = n_segments * job->setup.segment;

    slot->counts = wf_arena_take_host(arena, WF_PINNED_MEMORY, n_segments, sizeof *slot->counts);
    slot->tally = wf_arena_take_host(arena, WF_PINNED_MEMORY, 1, sizeof *slot->tally);
    slot->d_tally = wf_arena_take(arena, WF_FOR_PLANS, 1, sizeof *slot->d_tally);
    plan->counts = wf_arena_take(arena, WF_FOR_PLANS, n_segments, sizeof *plan->counts);
    plan->words = wf_arena_take(arena, WF_FOR_PLANS, n_tokens, sizeof *plan->words);
    plan->reaches = wf_arena_take(arena, WF_FOR_PLANS, n_tokens, sizeof *plan->reaches);
    plan->next = wf_arena_take(arena, WF_FOR_PLANS, n_tokens, sizeof *plan->next);
    if (!wf_w2v_has_groups(&job->setup)) return;

    plan->first = wf_arena_take_filled(arena, WF_FOR_PLANS, n_segments * job->setup.n_words,
                                       sizeof *plan->first, 0xff);
    plan->starts = wf_arena_take(arena, WF_FOR_PLANS, n_tokens + n_segments, sizeof *plan->starts);
    plan->members = wf_arena_take(arena, WF_FOR_PLANS, n_tokens, sizeof *plan->members);
    plan->samples =
        wf_arena_take(arena, WF_FOR_PLANS, n_tokens * job->setup.n_samples, sizeof *plan->samples);
}

/* Gives each word that the earlier run has its rows from there. */
static wf_status take_earlier_rows(const wf_w2v_job *job, wf_error *err)
{
    const wf_matrix parts[] = {job->model.in, job->model.out};
    wf_earlier_run run;
    wf_status st = wf_earlier_run_load(job->opts->init_path, &run, err);
    for (size_t i = 0; st == WF_OK && i < WF_COUNT(parts); i++) {
        const wf_span rows = run.file.arrays[WF_RUN_PARTS + i];
        const size_t dim = WF_N_ITEMS(float, rows) / run.words.count;
        st = dim == parts[i].dim ? wf_put_rows(job->device, parts[i], WF_ITEMS(const float, rows),
                                               &job->corpus->words, &run.words, err)
                                 : wf_fail(err, WF_ERR_FORMAT, "%s: its run had dim %zu, not %u",
                                           job->opts->init_path, dim, parts[i].dim);
    }
    wf_earlier_run_free(&run);
    return st;
}

static wf_status initialize(void *self, wf_stream stream, wf_error *err)
{
    const wf_w2v_job *job = self;
    wf_device *device = job->device;
    const wf_matrix out = job->model.out;
    const float range =
        (wf_w2v_has_tiles(&job->setup) ? SUCCESSIVE_START_RANGE : START_RANGE) / (float)out.dim;
    device->matrix->init(device, stream, job->model.in, job->setup.seed, range);
    device->runtime->fill(device, stream, out.values, 0,
                          (size_t)out.n_rows * out.stride * sizeof *out.values);
    return job->opts->init_path ? take_earlier_rows(job, err) : WF_OK;
}

static wf_w2v_plan plan_of(const wf_w2v_job *job, const wf_batch *batch)
{
    wf_w2v_plan plan = job->slots[batch->slot].plan;
    plan.position = batch->first;
    plan.n_tokens = (uint32_t)batch->n_elements;
    plan.epoch = batch->epoch;
    return plan;
}

static void prepare(void *self, const wf_batch *batch, wf_stream stream)
{
    const wf_w2v_job *job = self;
    wf_device *device = job->device;
    const wf_w2v_plan plan = plan_of(job, batch);

    wf_range_push("subsample");
    device->word2vec->subsample(device, stream, &job->setup, &plan, batch->d_elements);
    wf_range_pop();
    if (wf_w2v_has_groups(&job->setup)) {
        wf_range_push("index and group");
        device->word2vec->group(device, stream, &job->setup, &plan);
        wf_range_pop();
    }
    device->runtime->download(device, stream, job->slots[batch->slot].counts, plan.counts,
                              wf_w2v_n_segments(&job->setup, &plan) * sizeof *plan.counts);
}

static void train(void *self, const wf_batch *batch, wf_stream stream)
{
    wf_w2v_job *job = self;
    wf_device *device = job->device;
    const wf_w2v_slot *slot = &job->slots[batch->slot];
    const double per_epoch = (double)wf_corpus_length(job->corpus);
    const double per_token = 1 / (per_epoch * job->opts->epochs);
    const wf_w2v_step step = {
        .plan = plan_of(job, batch),
        .host_counts = slot->counts,
        .n_done = batch->epoch * per_epoch + (double)batch->first,
        .progress_per_token = per_token,
        .lr = (float)job->opts->lr,
        .tally = slot->d_tally,
    };
    for (uint32_t i = 0; i < wf_w2v_n_segments(&job->setup, &step.plan); i++) {
        job->n_windows += slot->counts[i].n_kept;
        job->n_items += slot->counts[i].n_items;
    }

    device->runtime->fill(device, stream, slot->d_tally, 0, sizeof *slot->d_tally);
    device->word2vec->train(device, stream, &job->setup, &job->model, &step);
    device->runtime->download(device, stream, slot->tally, slot->d_tally, sizeof *slot->tally);
}

static wf_loss collect(void *self, const wf_batch *batch)
{
    wf_w2v_job *job = self;
    const wf_w2v_tally *tally = job->slots[batch->slot].tally;
    job->n_pairs += tally->n_pairs;
    for (int stage = 0; stage < WF_W2V_N_STAGES; stage++)
        job->ticks[stage] += tally->ticks[stage];
    return (wf_loss){tally->loss, tally->n_pairs};
}

bool wf_w2v_has_diverged(double first_loss, double loss)
{
    return loss > 2 * log(2); /* Twice that of guessing. */
}

static wf_state state(void *self)
{
    const wf_w2v_job *job = self;
    return (wf_state){{job->model.in, job->model.out}, 2};
}

double wf_w2v_epoch_items(const wf_w2v_job *job)
{
    const uint32_t windows_per_item =
        wf_w2v_has_tiles(&job->setup) ? job->setup.tile : job->setup.combine;
    return job->tables->n_kept / WF_MAX(windows_per_item, 1);
}

uint32_t wf_w2v_usual_in_flight(const wf_w2v_job *job)
{
    return (uint32_t)fmax(1,
                          fmin(DEFAULT_IN_FLIGHT, wf_w2v_epoch_items(job) / MIN_ROUNDS_PER_EPOCH));
}

static uint32_t choose_in_flight(const wf_w2v_job *job)
{
    const bool needs_rounds = job->device->needs_rounds || job->device->is_deterministic;
    return job->opts->in_flight || !needs_rounds ? job->opts->in_flight
                                                 : wf_w2v_usual_in_flight(job);
}

/* The offset makes each of many negatives pull less, so counting them all in a word's load would
 * only slow it down. But with too small a pool, that alone keeps a run from diverging. */
static uint32_t count_loaded_negatives(const wf_w2v_job *job)
{
    return job->has_ample_pool ? WF_MIN(job->opts->negative, MAX_LOADED_NEGATIVES)
                               : job->opts->negative;
}

wf_trainer wf_w2v_trainer(wf_w2v_job *job)
{
    const wf_word2vec_options *opts = job->opts;
    const uint32_t windows_per_group[] = {[WF_WORD2VEC_ORIGINAL] = 0,
                                          [WF_WORD2VEC_SHARED] = 1,
                                          [WF_WORD2VEC_COMBINED] = opts->combine,
                                          [WF_WORD2VEC_SUCCESSIVE] = 0};
    job->setup = (wf_w2v_setup){
        .seed = opts->seed,
        .n_words = job->corpus->words.count,
        .window = opts->window,
        .n_samples = opts->negative + 1,
        .method = opts->method,
        .combine = windows_per_group[opts->method],
        .segment = (uint32_t)WF_MIN(opts->segment, wf_corpus_length(job->corpus)),
        .fixed_window = opts->fixed_window,
        .is_precise = opts->precise,
    };
    if (opts->method == WF_WORD2VEC_SUCCESSIVE) {
        job->setup.tile = opts->tile;
        job->setup.pool = opts->pool;
        job->setup.n_loaded = 1 + count_loaded_negatives(job);
        job->setup.fall = opts->fixed_window ? 0 : 1 / (float)opts->window;
        job->setup.offset = logf((float)opts->negative);
    }
    job->model.in_flight = choose_in_flight(job);

    return (wf_trainer){
        .self = job,
        .input = &job->corpus->tokens,
        .progress_unit = "words",
        .progress_per_epoch = wf_corpus_length(job->corpus),
        .element_bytes = sizeof(uint32_t),
        .unit_elements = job->setup.segment,
        .n_epochs = opts->epochs,
        .reserve_model = reserve_model,
        .reserve_slot = reserve_slot,
        .initialize = initialize,
        .prepare = prepare,
        .train = train,
        .collect = collect,
        .state = state,
        .has_diverged = wf_w2v_has_diverged,
        .identity = {WF_WORD2VEC_RUN, &wf_word2vec_table, opts, &job->corpus->tokens,
                     &job->corpus->words, job->corpus->counts},
        .needs_wide_batches = wf_w2v_has_groups(&job->setup),
    };
}
