#include "word2vec/job.h"

#include "backend/word2vec_rules.h"
#include "corpus/corpus.h"

#define DEFAULT_IN_FLIGHT 512
#define MAX_COPIED_ROWS 1024
#define MIN_MERGES_PER_EPOCH 24
#define MAX_LOADED_NEGATIVES 5u
#define MIN_ROUNDS_PER_EPOCH 100
#define SYNC_TOKENS_PER_WORD 12
#define MIN_SYNC_TOKENS 1000

/* Rows start within this of 0. With the offset of tiles, rows near zero learn slowly, so they start
 * larger, and larger again if a bag will average them. Past a length of about 1, the first steps
 * would overshoot. */
static float start_range(const wf_w2v_setup *setup, float dim)
{
    if (setup->model == WF_WORD2VEC_CBOW) return 3.2f / sqrtf(dim);
    return wf_w2v_has_tiles(setup) ? fminf(8 / dim, 2 / sqrtf(dim)) : 0.5f / dim;
}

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
    const uint32_t n_copy_rows = wf_w2v_copy_rows(model, job->device->n_threads);
    model->out = wf_arena_take_matrix(arena, setup->n_words + n_copy_rows, job->opts->dim);
    model->out.n_rows = setup->n_words;
    model->loads = wf_arena_take(arena, WF_FOR_WORKSPACE, model->in_flight ? 2 * n_words : 0,
                                 sizeof *model->loads);
    if (job->opts->subwords)
        job->subword_model = wf_subwords_reserve(job->subwords, arena, model->in);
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

/* Gives each word that has earlier rows those. */
static wf_status take_earlier_rows(const wf_w2v_job *job, wf_error *err)
{
    const wf_keyed_rows *in = &job->earlier->vectors.rows;
    const wf_keys *words = &job->corpus->words;
    if (in->values)
        WF_TRY(wf_put_rows(job->device, job->model.in, in->values, words, &in->keys, err));
    if (!job->earlier->out) return WF_OK;
    return wf_put_rows(job->device, job->model.out, job->earlier->out, words, &in->keys, err);
}

static wf_status initialize(void *self, wf_stream stream, wf_error *err)
{
    const wf_w2v_job *job = self;
    wf_device *device = job->device;
    device->matrix->init(device, stream, job->model.in, job->opts->seed,
                         start_range(&job->setup, (float)job->opts->dim));
    wf_clear_matrix(device, stream, job->model.out);
    WF_TRY(take_earlier_rows(job, err));
    if (!job->opts->subwords) return WF_OK;
    return wf_subwords_start(job->subwords, &job->corpus->words, &job->earlier->vectors, device,
                             &job->subword_model, job->model.in, err);
}

static wf_status sync_subwords(void *self, wf_stream stream, wf_error *err)
{
    const wf_w2v_job *job = self;
    wf_subwords_sync(job->device, stream, &job->subword_model, job->model.in);
    return WF_OK;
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
    const double per_epoch = (double)wf_n_tokens(job->corpus);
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
    const wf_subword_model *subwords = &job->subword_model;
    return (wf_state){{job->model.in, job->model.out, subwords->parts, subwords->before},
                      job->opts->subwords ? WF_W2V_BEFORE + 1 : WF_W2V_OUT + 1};
}

static wf_merged merged(void *self)
{
    const wf_w2v_job *job = self;
    return (wf_merged){{job->model.in, job->model.out}, 2};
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

/* More copies are merged less often, and a thread must hear from the others many times an epoch.
 * The row of a word that is not common moves so far at each use that merges would add noise. */
static uint32_t choose_copies(const wf_w2v_job *job)
{
    const uint32_t n_threads = job->device->n_threads;
    if (job->model.in_flight || n_threads == 1 || !wf_w2v_has_tiles(&job->setup)) return 0;
    const double n_tiles = wf_w2v_epoch_items(job) / n_threads / MIN_MERGES_PER_EPOCH;
    return (uint32_t)fmin(wf_w2v_copies_for(&job->setup, n_tiles),
                          WF_MIN(job->tables->n_common, MAX_COPIED_ROWS));
}

/* The offset makes each of many negatives pull less, so counting them all in a word's load would
 * only slow it down. But with too small a pool, that alone keeps a run from diverging. */
static uint32_t count_loaded_negatives(const wf_w2v_job *job)
{
    return job->has_ample_pool ? WF_MIN(job->opts->negative, MAX_LOADED_NEGATIVES)
                               : job->opts->negative;
}

/* A sync takes time for each word of the vocabulary, so this keeps its share of the run fixed. */
static uint64_t words_between_syncs(const wf_w2v_job *job)
{
    return WF_MAX(SYNC_TOKENS_PER_WORD * (uint64_t)job->corpus->words.count, MIN_SYNC_TOKENS);
}

/* Subwords sync once a cycle. */
static wf_merge_plan plan_merges(const wf_w2v_job *job)
{
    const double length = (double)wf_corpus_length(job->corpus);
    return wf_plan_merges(job->corpus->team, length, job->corpus->words.count,
                          job->opts->subwords ? length / (double)words_between_syncs(job) : 1);
}

/* In a team, as many tokens as lie between merges are cut into equal segments. */
static uint32_t choose_segment(const wf_w2v_job *job, uint32_t *sync_segments)
{
    const uint64_t n_tokens = WF_MAX(wf_n_tokens(job->corpus), 1), most = job->opts->segment;
    if (job->corpus->team) {
        const uint64_t n_merges = wf_merges_per_epoch(plan_merges(job));
        const uint64_t between = WF_MAX(wf_div_up(n_tokens, n_merges), MIN_SYNC_TOKENS);
        *sync_segments = (uint32_t)wf_div_up(between, most);
        return (uint32_t)wf_div_up(between, *sync_segments);
    }
    const uint64_t between = job->opts->subwords ? words_between_syncs(job) : n_tokens;
    const uint64_t segment = WF_MIN(WF_MIN(most, n_tokens), between);
    *sync_segments = (uint32_t)(between / segment);
    return (uint32_t)segment;
}

wf_trainer wf_w2v_trainer(wf_w2v_job *job)
{
    const wf_word2vec_options *opts = job->opts;
    const uint32_t windows_per_group[] = {[WF_WORD2VEC_ORIGINAL] = 0,
                                          [WF_WORD2VEC_SHARED] = 1,
                                          [WF_WORD2VEC_COMBINED] = opts->combine,
                                          [WF_WORD2VEC_SUCCESSIVE] = 0};
    uint32_t sync_segments;
    job->setup = (wf_w2v_setup){
        .seed = opts->seed + ((uint64_t)wf_team_rank(job->corpus->team) << 40), /* For its draws. */
        .n_words = job->corpus->words.count,
        .window = opts->window,
        .n_samples = opts->negative + 1,
        .model = opts->model,
        .method = opts->method,
        .combine = windows_per_group[opts->method],
        .segment = choose_segment(job, &sync_segments),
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
    job->model.n_copied = choose_copies(job);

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
        .sync = opts->subwords ? sync_subwords : NULL,
        .sync_units = sync_segments,
        .team = job->corpus->team,
        .merge_plan = plan_merges(job),
        .merged = merged,
        .state = state,
        .has_diverged = wf_w2v_has_diverged,
        .identity = {WF_WORD2VEC_RUN, &wf_word2vec_table, opts, &job->corpus->tokens,
                     &job->corpus->words, job->corpus->counts, wf_corpus_length(job->corpus)},
        .needs_wide_batches = wf_w2v_has_groups(&job->setup),
    };
}
