/* Mirrors cuda/word2vec_train_pairs.cu: the original method, in which each context word of a window
 * meets the target and negatives of its own. */
#include "word2vec.h"

#include <string.h>

/* The arrays have one part for each context. */
typedef struct window {
    uint32_t *samples; /* The target, then the negatives. One equal to the target is skipped. */
    float *errors;     /* For each sample. */
    wf_vec *copies;    /* The context's row. */
    wf_vec *changes;   /* What is to be added to it. */
    uint32_t *bits;    /* Scratch for the draws. */

    uint32_t position;
    wf_w2v_reach reach;
    uint32_t n_contexts;
    size_t n_samples;
    size_t n_vecs;
} window;

enum { SAMPLES, ERRORS, COPIES, CHANGES, BITS };

static wf_stash_layout lay_out(const wf_w2v_setup *setup, const wf_w2v_model *model)
{
    const size_t n_contexts = wf_w2v_max_contexts(setup), n_pairs = n_contexts * setup->n_samples;
    const size_t rows_bytes = n_contexts * wf_row_vecs(model->in) * sizeof(wf_vec);
    return wf_stash_lay_out((size_t[WF_MAX_STASH_PARTS]){
        [SAMPLES] = n_pairs * sizeof(uint32_t),
        [ERRORS] = n_pairs * sizeof(float),
        [COPIES] = rows_bytes,
        [CHANGES] = rows_bytes,
        [BITS] = wf_div_up(n_pairs, 4) * sizeof(wf_bits),
    });
}

WF_INLINE window open_window(const wf_w2v_worker *worker, uint32_t item, char *stash)
{
    return (window){
        .samples = wf_stash_part(&worker->stash, stash, SAMPLES),
        .errors = wf_stash_part(&worker->stash, stash, ERRORS),
        .copies = wf_stash_part(&worker->stash, stash, COPIES),
        .changes = wf_stash_part(&worker->stash, stash, CHANGES),
        .bits = wf_stash_part(&worker->stash, stash, BITS),
        .position = item,
        .reach = worker->plan.reaches[item],
        .n_contexts = wf_w2v_n_contexts(worker->plan.reaches[item]),
        .n_samples = worker->setup->n_samples,
        .n_vecs = wf_row_vecs(worker->model->in),
    };
}

WF_INLINE uint32_t context_word(const wf_w2v_worker *worker, const window *w, uint32_t context)
{
    return worker->plan.words[wf_w2v_context_position(w->position, w->reach, context)];
}

WF_INLINE bool is_skipped(const uint32_t *samples, size_t sample)
{
    return sample > 0 && samples[sample] == samples[0];
}

WF_INLINE void add_scaled(wf_vec *to, float scale, const wf_vec *from, size_t n_vecs)
{
    for (size_t v = 0; v < n_vecs; v++)
        to[v] += scale * from[v];
}

static void draw_samples(const wf_w2v_worker *worker, const window *w)
{
    const wf_w2v_setup *setup = worker->setup;
    const wf_w2v_plan *plan = &worker->plan;
    wf_draw_many(wf_w2v_draws(setup, plan, WF_DRAW_NEGATIVE), plan->position + w->position, 0, 0, 1,
                 (uint32_t)wf_div_up(w->n_contexts * (w->n_samples - 1), 4), w->bits);
    const uint32_t *bits = w->bits;
    for (uint32_t *sample = w->samples; sample < w->samples + w->n_contexts * w->n_samples;) {
        *sample++ = plan->words[w->position];
        for (size_t n = 1; n < w->n_samples; n++)
            *sample++ = wf_alias_draw(setup->noise, setup->n_words, *bits++);
    }
}

static void prefetch_samples(wf_matrix out, const window *w, uint32_t context)
{
    for (size_t sample = 1; context < w->n_contexts && sample < w->n_samples; sample++)
        wf_prefetch_row(out, w->samples[context * w->n_samples + sample]);
}

/* For up to WF_LANES of a context's samples, finds the errors and adds to its change. */
static void judge_samples(wf_w2v_worker *worker, const window *w, uint32_t context, size_t first,
                          size_t n)
{
    const wf_matrix out = worker->model->out;
    const uint32_t *samples = w->samples + context * w->n_samples;
    const wf_vec *copy = w->copies + context * w->n_vecs;
    wf_vec products[WF_LANES] = {0}, pairs[WF_LANES / 2];
    for (size_t i = 0; i < n; i++) {
        const wf_vec *row = wf_row_of(out, samples[first + i]);
        wf_vec sum = {0};
        for (size_t v = 0; v < w->n_vecs; v++)
            sum += copy[v] * row[v];
        products[i] = sum;
    }
    for (size_t i = 0; i < WF_LANES / 2; i++)
        pairs[i] = wf_fold_two(products[2 * i], products[2 * i + 1]);
    const wf_vec weights =
        wf_select(wf_lane_numbers() == -(int32_t)first, wf_splat(1), wf_splat(-1));
    const wf_vec margins = wf_margin_vec(wf_fold_pairs(pairs), weights);
    const wf_vec tails = wf_tail_vec(margins), losses = wf_loss_vec(margins, tails);
    const wf_vec errors = worker->rate * weights * wf_miss_vec(margins, tails);

    for (size_t i = 0; i < n; i++) {
        if (is_skipped(samples, first + i)) continue;
        worker->tally.loss += losses[i];
        worker->tally.n_pairs++;
        w->errors[context * w->n_samples + first + i] = errors[i];
        add_scaled(w->changes + context * w->n_vecs, errors[i], wf_row_of(out, samples[first + i]),
                   w->n_vecs);
    }
}

static void start_context(wf_w2v_worker *worker, const window *w, uint32_t context)
{
    const size_t row_bytes = w->n_vecs * sizeof(wf_vec);
    prefetch_samples(worker->model->out, w, context + 1);
    wf_end_stage(worker, WF_W2V_GATHER_OUT);
    memcpy(w->copies + context * w->n_vecs,
           wf_row(worker->model->in, context_word(worker, w, context)), row_bytes);
    memset(w->changes + context * w->n_vecs, 0, row_bytes);
    wf_end_stage(worker, WF_W2V_GATHER_IN);
}

WF_INLINE void update_sample(const wf_w2v_worker *worker, const window *w, uint32_t context,
                             size_t sample, float scale)
{
    const size_t at = context * w->n_samples + sample;
    add_scaled(wf_row_of(worker->model->out, w->samples[at]), scale * w->errors[at],
               w->copies + context * w->n_vecs, w->n_vecs);
}

WF_INLINE void update_context(const wf_w2v_worker *worker, const window *w, uint32_t context,
                              float scale)
{
    add_scaled(wf_row_of(worker->model->in, context_word(worker, w, context)), scale,
               w->changes + context * w->n_vecs, w->n_vecs);
}

/* How many samples can be judged together: a repeat must see the update of the one before it. */
static size_t count_distinct(const uint32_t *samples, size_t most)
{
    for (size_t n = 1; n < most; n++)
        for (size_t earlier = 0; earlier < n; earlier++)
            if (samples[earlier] == samples[n]) return n;
    return most;
}

static void train_context(wf_w2v_worker *worker, const window *w, uint32_t context)
{
    const uint32_t *samples = w->samples + context * w->n_samples;
    start_context(worker, w, context);
    for (size_t first = 0, n; first < w->n_samples; first += n) {
        n = count_distinct(samples + first, WF_MIN(w->n_samples - first, WF_LANES));
        judge_samples(worker, w, context, first, n);
        wf_end_stage(worker, WF_W2V_PRODUCTS);
        for (size_t sample = first; sample < first + n; sample++)
            if (!is_skipped(samples, sample)) update_sample(worker, w, context, sample, 1);
        wf_end_stage(worker, WF_W2V_UPDATE_OUT);
    }
    update_context(worker, w, context, 1);
    wf_end_stage(worker, WF_W2V_UPDATE_IN);
}

static void train_freely(wf_w2v_worker *worker, uint32_t first, uint32_t end, float rate_step,
                         char *stashes)
{
    const float first_rate = worker->rate;
    for (uint32_t item = first; item < end; item++) {
        const window w = open_window(worker, item, stashes);
        worker->rate = first_rate - (float)(item - first) * rate_step;
        wf_start_stages(worker, item);
        draw_samples(worker, &w);
        for (uint32_t context = 0; context < w.n_contexts; context++)
            train_context(worker, &w, context);
    }
}

static void score(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const window w = open_window(worker, item, stash);
    wf_start_stages(worker, item);
    draw_samples(worker, &w);
    for (uint32_t context = 0; context < w.n_contexts; context++) {
        start_context(worker, &w, context);
        for (size_t first = 0; first < w.n_samples; first += WF_LANES)
            judge_samples(worker, &w, context, first, WF_MIN(w.n_samples - first, WF_LANES));
        wf_end_stage(worker, WF_W2V_PRODUCTS);
    }
}

static void count_loads(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const window w = open_window(worker, item, stash);
    for (uint32_t context = 0; context < w.n_contexts; context++) {
        const uint32_t *samples = w.samples + context * w.n_samples;
        const uint32_t word = context_word(worker, &w, context);
        uint32_t n_met = 0;
        for (size_t sample = 0; sample < w.n_samples; sample++) {
            if (is_skipped(samples, sample)) continue;
            n_met++;
            if (wf_owns_row(worker, samples[sample]))
                wf_add_load(worker, wf_out_load(worker, samples[sample]), 1);
        }
        if (wf_owns_row(worker, word)) wf_add_load(worker, wf_in_load(worker, word), n_met);
    }
}

static void apply(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const window w = open_window(worker, item, stash);
    wf_start_stages(worker, item);
    for (uint32_t context = 0; context < w.n_contexts; context++) {
        const uint32_t word = context_word(worker, &w, context);
        if (wf_owns_row(worker, word))
            update_context(worker, &w, context,
                           wf_round_scale(worker, wf_in_load(worker, 0), word));
    }
    wf_end_stage(worker, WF_W2V_UPDATE_IN);
    for (uint32_t context = 0; context < w.n_contexts; context++) {
        const uint32_t *samples = w.samples + context * w.n_samples;
        for (size_t sample = 0; sample < w.n_samples; sample++)
            if (!is_skipped(samples, sample) && wf_owns_row(worker, samples[sample]))
                update_sample(worker, &w, context, sample,
                              wf_round_scale(worker, wf_out_load(worker, 0), samples[sample]));
    }
    wf_end_stage(worker, WF_W2V_UPDATE_OUT);
}

const wf_w2v_method wf_cpu_w2v_pairs = {
    .lay_out = lay_out,
    .train_freely = train_freely,
    .score = score,
    .count_loads = count_loads,
    .apply = apply,
};
