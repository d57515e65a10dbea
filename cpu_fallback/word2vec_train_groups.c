/* Mirrors cuda/word2vec_train_groups.cu: the shared and combined methods.
 *
 * A group's samples are rows of out, and are copied, six to a panel. Its contexts are rows of in,
 * and are the columns of every panel. All the errors and the samples' changes are known before a
 * row changes. */
#include "word2vec_panel.h"

#include <string.h>

typedef struct group {
    uint32_t *n_contexts;
    uint32_t *n_own;  /* For each sample, the contexts that it is the target of. */
    uint32_t *words;  /* Of the contexts. */
    int32_t *targets; /* For each context, the sample that is its window's target. */
    float *errors;    /* A sample to a row. */
    wf_vec *copies;   /* Of the samples, in whole panels. */
    wf_vec *changes;  /* To the samples. */

    const wf_w2v_sample *samples;
    uint32_t n_samples;
    size_t n_vecs;       /* In a row of copies or changes. */
    size_t error_stride; /* Floats in a row of errors. */
} group;

enum { COUNTS, WORDS, TARGETS, ERRORS, COPIES, CHANGES };

WF_INLINE size_t error_stride(const wf_w2v_setup *setup)
{
    return wf_error_stride(wf_w2v_max_contexts(setup));
}

static wf_stash_layout lay_out(const wf_w2v_setup *setup, const wf_w2v_model *model)
{
    const size_t n_rows = wf_round_up(setup->n_samples, WF_PANEL_ROWS),
                 n_contexts = error_stride(setup);
    const size_t rows_bytes = n_rows * wf_row_vecs(model->in) * sizeof(wf_vec);
    return wf_stash_lay_out((size_t[WF_MAX_STASH_PARTS]){
        [COUNTS] = (1 + n_rows) * sizeof(uint32_t),
        [WORDS] = n_contexts * sizeof(uint32_t),
        [TARGETS] = n_contexts * sizeof(int32_t),
        [ERRORS] = n_rows * n_contexts * sizeof(float),
        [COPIES] = rows_bytes,
        [CHANGES] = rows_bytes,
    });
}

WF_INLINE const wf_w2v_sample *samples_of(const wf_w2v_worker *worker, uint32_t item)
{
    return worker->plan.samples + (size_t)item * worker->setup->n_samples;
}

WF_INLINE group open_group(const wf_w2v_worker *worker, uint32_t item, char *stash)
{
    uint32_t *counts = wf_stash_part(&worker->stash, stash, COUNTS);
    return (group){
        .n_contexts = counts,
        .n_own = counts + 1,
        .words = wf_stash_part(&worker->stash, stash, WORDS),
        .targets = wf_stash_part(&worker->stash, stash, TARGETS),
        .errors = wf_stash_part(&worker->stash, stash, ERRORS),
        .copies = wf_stash_part(&worker->stash, stash, COPIES),
        .changes = wf_stash_part(&worker->stash, stash, CHANGES),
        .samples = samples_of(worker, item),
        .n_samples = worker->setup->n_samples,
        .n_vecs = wf_row_vecs(worker->model->in),
        .error_stride = error_stride(worker->setup),
    };
}

/* The panel that starts at a sample. */
WF_INLINE wf_panel open_panel(const wf_w2v_worker *worker, const group *g, size_t first)
{
    return (wf_panel){
        g->copies + first * g->n_vecs,       worker->model->in, g->words, *g->n_contexts,
        g->errors + first * g->error_stride, g->error_stride};
}

static void prefetch_windows(const wf_w2v_plan *plan, uint32_t item)
{
    for (uint32_t i = plan->starts[item]; i < plan->starts[item + 1]; i++) {
        __builtin_prefetch(&plan->reaches[plan->members[i].position]);
        __builtin_prefetch(&plan->words[plan->members[i].position] - 4);
        __builtin_prefetch(&plan->words[plan->members[i].position] + 4);
    }
}

static void list_contexts(const wf_w2v_plan *plan, uint32_t item, const group *g)
{
    uint32_t n = 0;
    memset(g->n_own, 0, g->n_samples * sizeof *g->n_own);
    for (uint32_t i = plan->starts[item]; i < plan->starts[item + 1]; i++) {
        const wf_w2v_member member = plan->members[i];
        const wf_w2v_reach reach = plan->reaches[member.position];
        for (uint32_t context = 0; context < wf_w2v_n_contexts(reach); context++, n++) {
            g->words[n] = plan->words[wf_w2v_context_position(member.position, reach, context)];
            g->targets[n] = member.sample;
        }
        g->n_own[member.sample] += wf_w2v_n_contexts(reach);
    }
    *g->n_contexts = n;

    /* Contexts go two at a time, and are judged a vector at a time. */
    g->words[n] = n ? g->words[n - 1] : 0;
    memset(g->targets + n, 0xff, sizeof(wf_ivec));
}

/* Gives the panel that starts at a sample its weights. */
static void weigh_pairs(const group *g, uint32_t first, const wf_panel *p)
{
    for (uint32_t row = 0, sample = first; row < WF_PANEL_ROWS; row++, sample++) {
        const float times = sample < g->n_samples ? (float)g->samples[sample].times : 0;
        for (size_t at = 0; at < p->n_columns; at += WF_LANES) {
            const wf_ivec targets = *(const wf_ivec *)(g->targets + at);
            *wf_errors_at(p, row, at) =
                wf_select(targets < 0, wf_splat(0),
                          wf_select(targets == (int32_t)sample, wf_splat(1), wf_splat(-times)));
        }
    }
}

static void multiply(wf_w2v_worker *worker, const group *g, wf_lookahead *ahead)
{
    for (size_t sample = 0; sample < wf_round_up(g->n_samples, WF_PANEL_ROWS); sample++)
        wf_copy_row(g->copies + sample * g->n_vecs, worker->model->out,
                    g->samples[sample < g->n_samples ? sample : 0].word);
    wf_end_stage(worker, WF_W2V_GATHER_OUT);
    for (uint32_t first = 0; first < g->n_samples; first += WF_PANEL_ROWS) {
        const wf_panel p = open_panel(worker, g, first);
        weigh_pairs(g, first, &p);
        wf_find_errors(worker, &p, ahead);
        wf_find_changes(&p, 1, ahead, g->changes + first * g->n_vecs);
    }
    wf_end_stage(worker, WF_W2V_PRODUCTS);
}

WF_INLINE void update_sample(const wf_w2v_worker *worker, const group *g, size_t sample, float load)
{
    const uint32_t word = g->samples[sample].word;
    wf_add_to_row(worker->model->out, word, wf_w2v_scale(worker->setup, word, load, worker->rate),
                  g->changes + sample * g->n_vecs);
}

WF_INLINE uint32_t sample_load(const group *g, size_t sample)
{
    return wf_w2v_sample_load(g->samples[sample], g->n_own[sample], *g->n_contexts);
}

/* A sample's row takes all of its group's pairs in one step, which diverges with wide windows or
 * a high rate. So it is damped, as if the group were a round. */
static void update_freely(wf_w2v_worker *worker, const group *g, wf_lookahead *ahead)
{
    for (size_t first = 0; first < g->n_samples; first += WF_PANEL_ROWS) {
        const wf_panel p = open_panel(worker, g, first);
        wf_update_all(&p, ahead);
    }
    wf_end_stage(worker, WF_W2V_UPDATE_IN);
    for (size_t sample = 0; sample < g->n_samples && g->samples[sample].times; sample++)
        update_sample(worker, g, sample, (float)sample_load(g, sample));
    wf_end_stage(worker, WF_W2V_UPDATE_OUT);
}

/* While a group trains, the next one's rows are fetched, and the windows of the one after. */
static void train_freely(wf_w2v_worker *worker, uint32_t first, uint32_t end, float rate_step,
                         char *stashes)
{
    const wf_w2v_plan *plan = &worker->plan;
    const float first_rate = worker->rate;
    group now = open_group(worker, first, stashes);
    group next = open_group(worker, first, stashes + worker->stash.n_bytes);
    list_contexts(plan, first, &now);

    for (uint32_t item = first; item < end; item++) {
        wf_lookahead ahead = {0};
        wf_start_stages(worker, item);
        if (item + 2 < end) prefetch_windows(plan, item + 2);
        if (item + 1 < end) {
            next.samples = samples_of(worker, item + 1);
            for (uint32_t sample = 0; sample < next.n_samples; sample++)
                wf_prefetch_row(worker->model->out, next.samples[sample].word);
            wf_end_stage(worker, WF_W2V_GATHER_OUT);
            list_contexts(plan, item + 1, &next);
            ahead = (wf_lookahead){worker->model->in, next.words, next.words + *next.n_contexts};
            wf_end_stage(worker, WF_W2V_GATHER_IN);
        }
        worker->rate = first_rate - (float)(item - first) * rate_step;
        multiply(worker, &now, &ahead);
        update_freely(worker, &now, &ahead);

        const group done = now;
        now = next;
        next = done;
    }
}

static void before_score(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const group g = open_group(worker, item, stash);
    const wf_matrix out = worker->model->out;
    wf_start_stages(worker, item);
    wf_prefetch_to_write((const float *)stash, worker->stash.n_bytes / sizeof(float));
    for (uint32_t sample = 0; sample < g.n_samples; sample++)
        wf_prefetch_to_read(wf_row(out, g.samples[sample].word), out.dim);
    list_contexts(&worker->plan, item, &g);
    wf_list_ahead(worker, g.words, *g.n_contexts);
    wf_end_stage(worker, WF_W2V_GATHER_IN);
}

static void score(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const group g = open_group(worker, item, stash);
    wf_start_stages(worker, item);
    wf_lookahead ahead = wf_listed_ahead(worker, worker->model->in, true);
    multiply(worker, &g, &ahead);
    wf_fetch_rest(&ahead);
}

static void before_count(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const group g = open_group(worker, item, stash);
    wf_prefetch_to_read((const float *)g.words, *g.n_contexts);
    wf_prefetch_to_read((const float *)g.targets, *g.n_contexts);
}

static void before_apply(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const group g = open_group(worker, item, stash);
    wf_start_stages(worker, item);
    wf_prefetch_to_read((const float *)g.copies, g.n_samples * g.n_vecs * WF_LANES);
    for (size_t sample = 0; sample < g.n_samples; sample++) {
        wf_prefetch_to_read(g.errors + sample * g.error_stride, *g.n_contexts);
        if (!wf_owns_row(worker, g.samples[sample].word)) continue;
        wf_prefetch_to_read((const float *)(g.changes + sample * g.n_vecs), g.n_vecs * WF_LANES);
        wf_prefetch_row(worker->model->out, g.samples[sample].word);
    }
    wf_list_owned(worker, g.words, *g.n_contexts);
    wf_end_stage(worker, WF_W2V_UPDATE_IN);
}

static void count_loads(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const group g = open_group(worker, item, stash);
    uint32_t all_times = 0;
    for (uint32_t sample = 0; sample < g.n_samples; sample++) {
        all_times += g.samples[sample].times;
        if (wf_owns_row(worker, g.samples[sample].word))
            wf_add_load(worker, wf_out_load(worker, g.samples[sample].word),
                        sample_load(&g, sample));
    }
    for (uint32_t at = 0; at < *g.n_contexts; at++)
        if (wf_owns_row(worker, g.words[at]))
            wf_add_load(worker, wf_in_load(worker, g.words[at]),
                        wf_w2v_context_load(g.samples[g.targets[at]], all_times));
}

static void apply(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const group g = open_group(worker, item, stash);
    wf_lookahead ahead = wf_listed_ahead(worker, worker->model->in, false);
    wf_start_stages(worker, item);
    for (size_t first = 0; first < g.n_samples; first += WF_PANEL_ROWS) {
        const wf_panel p = open_panel(worker, &g, first);
        wf_update_owned(worker, &p, wf_in_load(worker, 0), &ahead);
    }
    wf_end_stage(worker, WF_W2V_UPDATE_IN);

    for (size_t sample = 0; sample < g.n_samples && g.samples[sample].times; sample++)
        if (wf_owns_row(worker, g.samples[sample].word))
            update_sample(worker, &g, sample,
                          wf_w2v_load_in(*wf_out_load(worker, g.samples[sample].word)));
    wf_end_stage(worker, WF_W2V_UPDATE_OUT);
}

const wf_w2v_method wf_cpu_w2v_groups = {
    .lay_out = lay_out,
    .train_freely = train_freely,
    .score = score,
    .count_loads = count_loads,
    .apply = apply,
    .before_score = before_score,
    .before_count = before_count,
    .before_apply = before_apply,
};
