/* Mirrors cuda/word2vec_train_groups.cu: the shared and combined methods.
 *
 * With I the context rows of a group and O its sample rows, the step is three small products:
 *
 *   E = rate x weight x (label - sigmoid(O I^T))     out += E I     in += E^T O
 *
 * Each keeps a tile of 6 samples x 2 in twelve registers, which fills both FMA pipes. O is copied,
 * but the rows of I are used where they lie: all of E and E I is known before one changes. */
#include "word2vec.h"

#include <string.h>

enum { TILE = 6 };

typedef struct group {
    uint32_t *n_contexts;
    uint32_t *n_own;  /* For each sample, the contexts that it is the target of. */
    uint32_t *words;  /* Of the contexts. */
    int32_t *targets; /* For each context, the sample that is its window's target. */
    float *errors;    /* E, a sample to a row. */
    wf_vec *copies;   /* O, in whole tiles. */
    wf_vec *changes;  /* E I */

    const wf_w2v_sample *samples;
    uint32_t n_samples;
    size_t n_vecs;       /* In a row of copies or changes. */
    size_t error_stride; /* Floats in a row of errors. */
} group;

/* Rows to ask the cache for, a few at a time, while the arithmetic runs. */
typedef struct lookahead {
    const uint32_t *words;
    const uint32_t *end;
    bool only_reads;
} lookahead;

enum { COUNTS, WORDS, TARGETS, ERRORS, COPIES, CHANGES };

/* Room for one more vector of contexts than a group can have. */
WF_INLINE size_t error_stride(const wf_w2v_setup *setup)
{
    return wf_round_up(wf_w2v_max_contexts(setup), WF_LANES) + WF_LANES;
}

static wf_stash_layout lay_out(const wf_w2v_setup *setup, const wf_w2v_model *model)
{
    const size_t n_rows = wf_round_up(setup->n_samples, TILE), n_contexts = error_stride(setup);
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

WF_INLINE void fetch_ahead(lookahead *ahead, wf_matrix in)
{
    if (ahead->words < ahead->end)
        ahead->only_reads ? wf_prefetch_to_read(wf_row(in, *ahead->words++), in.dim)
                          : wf_prefetch_row(in, *ahead->words++);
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

static void copy_samples(wf_matrix out, const group *g)
{
    for (size_t sample = 0; sample < wf_round_up(g->n_samples, TILE); sample++) {
        const wf_vec *row = wf_row_of(out, g->samples[sample < g->n_samples ? sample : 0].word);
        for (size_t v = 0; v < g->n_vecs; v++)
            g->copies[sample * g->n_vecs + v] = row[v];
    }
}

/* The dot products of two contexts with a tile of samples, folded once: one vector per sample. */
WF_INLINE void dot_tile(const wf_vec *a, const wf_vec *b, const wf_vec *tile, size_t n_vecs,
                        wf_vec pairs[TILE][WF_LANES / 2], size_t pair)
{
    wf_vec with_a[TILE] = {0}, with_b[TILE] = {0};
    for (size_t v = 0; v < n_vecs; v++) {
        WF_UNROLL
        for (size_t s = 0; s < TILE; s++) {
            const wf_vec sample = wf_load_once(&tile[s * n_vecs + v]);
            with_a[s] += a[v] * sample;
            with_b[s] += b[v] * sample;
        }
    }
    WF_UNROLL
    for (size_t s = 0; s < TILE; s++)
        pairs[s][pair] = wf_fold_two(with_a[s], with_b[s]);
}

/* Fills the rows of E for one tile of samples. */
static void find_errors(wf_w2v_worker *worker, const group *g, uint32_t first, lookahead *ahead)
{
    const wf_matrix in = worker->model->in;
    const size_t n_contexts = *g->n_contexts;
    const wf_vec *tile = g->copies + first * g->n_vecs;
    wf_vec pairs[TILE][WF_LANES / 2] = {0}, loss = {0}, n_pairs = {0};

    for (size_t at = 0; at < n_contexts; at += WF_LANES) {
        for (size_t pair = 0; pair < WF_LANES / 2 && at + 2 * pair < n_contexts; pair++) {
            const uint32_t *words = g->words + at + 2 * pair;
            fetch_ahead(ahead, in);
            dot_tile(wf_row_of(in, words[0]), wf_row_of(in, words[1]), tile, g->n_vecs, pairs,
                     pair);
        }
        const wf_ivec targets = *(const wf_ivec *)(g->targets + at);
        for (uint32_t sample = first; sample < first + TILE; sample++) {
            const float times = sample < g->n_samples ? (float)g->samples[sample].times : 0;
            const wf_ivec labels = targets == (int32_t)sample;
            const wf_vec weights = wf_select(targets < 0, wf_splat(0),
                                             wf_select(labels, wf_splat(1), wf_splat(times)));
            wf_vec losses;
            const wf_vec errors =
                wf_judge_vec(wf_fold_pairs(pairs[sample - first]), labels, &losses);
            *(wf_vec *)(g->errors + sample * g->error_stride + at) =
                worker->rate * weights * errors;
            loss += weights * losses;
            n_pairs += weights;
        }
    }
    worker->tally.loss += wf_sum(loss);
    worker->tally.n_pairs += wf_sum(n_pairs);
}

/* E I for one tile of samples, in the columns of 1 or 2 vectors from v on. */
WF_INLINE void sum_columns(wf_matrix in, const group *g, size_t first, size_t v, size_t width)
{
    const float *errors = g->errors + first * g->error_stride;
    wf_vec sums[TILE][2] = {0};
    for (size_t at = 0; at < *g->n_contexts; at++) {
        const wf_vec *row = wf_row_of(in, g->words[at]) + v;
        WF_UNROLL
        for (size_t i = 0; i < TILE * width; i++)
            sums[i / width][i % width] += errors[i / width * g->error_stride + at] * row[i % width];
    }
    WF_UNROLL
    for (size_t i = 0; i < TILE * width; i++)
        g->changes[(first + i / width) * g->n_vecs + v + i % width] = sums[i / width][i % width];
}

static void find_changes(wf_matrix in, const group *g, size_t first)
{
    size_t v = 0;
    for (; v + 2 <= g->n_vecs; v += 2)
        sum_columns(in, g, first, v, 2);
    if (v < g->n_vecs) sum_columns(in, g, first, v, 1);
}

static void multiply(wf_w2v_worker *worker, const group *g, lookahead *ahead)
{
    copy_samples(worker->model->out, g);
    wf_end_stage(worker, WF_W2V_GATHER_OUT);
    for (uint32_t first = 0; first < g->n_samples; first += TILE) {
        find_errors(worker, g, first, ahead);
        find_changes(worker->model->in, g, first);
    }
    wf_end_stage(worker, WF_W2V_PRODUCTS);
}

/* Adds scaled rows of E^T O to the rows of two contexts, which may be one row. Both are
 * rounded alike, because in a round the pairing depends on the number of threads. */
WF_INLINE void update_two(wf_matrix in, const group *g, size_t a, float scale_a, size_t b,
                          float scale_b)
{
    wf_vec *row_a = wf_row_of(in, g->words[a]), *row_b = wf_row_of(in, g->words[b]);
    const size_t n_vecs = g->n_vecs;
    for (size_t first = 0; first < g->n_samples; first += TILE) {
        const wf_vec *tile = g->copies + first * n_vecs;
        wf_vec of_a[TILE], of_b[TILE];
        WF_UNROLL
        for (size_t s = 0; s < TILE; s++) {
            of_a[s] = wf_splat(scale_a * g->errors[(first + s) * g->error_stride + a]);
            of_b[s] = wf_splat(scale_b * g->errors[(first + s) * g->error_stride + b]);
        }
        for (size_t v = 0; v < n_vecs; v++) {
            wf_vec to_a, to_b;
            WF_UNROLL
            for (size_t s = 0; s < TILE; s++) {
                const wf_vec sample = wf_load_once(&tile[s * n_vecs + v]);
                to_a = s == 0 ? of_a[s] * sample : to_a + of_a[s] * sample;
                to_b = s == 0 ? of_b[s] * sample : to_b + of_b[s] * sample;
            }
            row_a[v] += to_a;
            row_b[v] += to_b;
        }
    }
}

WF_INLINE void update_sample(wf_matrix out, const group *g, size_t sample, float scale)
{
    wf_vec *row = wf_row_of(out, g->samples[sample].word);
    for (size_t v = 0; v < g->n_vecs; v++)
        row[v] += scale * g->changes[sample * g->n_vecs + v];
}

WF_INLINE uint32_t sample_load(const group *g, size_t sample)
{
    return wf_w2v_sample_load(g->samples[sample], g->n_own[sample], *g->n_contexts);
}

/* A sample's row takes all of its group's pairs in one step, which diverges with wide windows or
 * a high rate. So it is damped, as if the group were a round. */
static void update_freely(wf_w2v_worker *worker, const group *g, lookahead *ahead)
{
    const wf_matrix in = worker->model->in;
    /* An odd context's partner is its own copy, whose errors are zero. */
    for (size_t at = 0; at < *g->n_contexts; at += 2) {
        fetch_ahead(ahead, in);
        update_two(in, g, at, 1, at + 1, 1);
    }
    wf_end_stage(worker, WF_W2V_UPDATE_IN);
    for (size_t sample = 0; sample < g->n_samples && g->samples[sample].times; sample++)
        update_sample(worker->model->out, g, sample,
                      wf_w2v_damping(sample_load(g, sample), worker->rate));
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
        lookahead ahead = {0};
        wf_start_stages(worker, item);
        if (item + 2 < end) prefetch_windows(plan, item + 2);
        if (item + 1 < end) {
            next.samples = samples_of(worker, item + 1);
            for (uint32_t sample = 0; sample < next.n_samples; sample++)
                wf_prefetch_row(worker->model->out, next.samples[sample].word);
            wf_end_stage(worker, WF_W2V_GATHER_OUT);
            list_contexts(plan, item + 1, &next);
            ahead = (lookahead){next.words, next.words + *next.n_contexts};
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
    worker->n_ahead = WF_MIN(*g.n_contexts, WF_COUNT(worker->ahead));
    memcpy(worker->ahead, g.words, worker->n_ahead * sizeof *g.words);
    wf_end_stage(worker, WF_W2V_GATHER_IN);
}

static void score(wf_w2v_worker *worker, uint32_t item, char *stash)
{
    const group g = open_group(worker, item, stash);
    wf_start_stages(worker, item);
    lookahead ahead = {worker->ahead, worker->ahead + worker->n_ahead, .only_reads = true};
    multiply(worker, &g, &ahead);
    while (ahead.words < ahead.end)
        fetch_ahead(&ahead, worker->model->in);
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
    worker->n_ahead = 0;
    for (size_t at = 0; at < WF_MIN(*g.n_contexts, WF_COUNT(worker->ahead)); at++) {
        worker->ahead[worker->n_ahead] = g.words[at];
        worker->n_ahead += wf_owns_row(worker, g.words[at]);
    }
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
    const wf_matrix in = worker->model->in;
    wf_start_stages(worker, item);

    lookahead ahead = {worker->ahead, worker->ahead + worker->n_ahead};
    size_t held = SIZE_MAX; /* A context that waits for a partner. */
    float held_scale = 0;
    for (size_t at = 0; at < *g.n_contexts; at++) {
        if (!wf_owns_row(worker, g.words[at])) continue;
        const float scale = wf_w2v_damping(*wf_in_load(worker, g.words[at]), worker->rate);
        if (held == SIZE_MAX) {
            held = at;
            held_scale = scale;
        } else {
            fetch_ahead(&ahead, in);
            fetch_ahead(&ahead, in);
            update_two(in, &g, held, held_scale, at, scale);
            held = SIZE_MAX;
        }
    }
    if (held != SIZE_MAX) update_two(in, &g, held, held_scale, held, 0);
    wf_end_stage(worker, WF_W2V_UPDATE_IN);

    for (size_t sample = 0; sample < g.n_samples && g.samples[sample].times; sample++)
        if (wf_owns_row(worker, g.samples[sample].word))
            update_sample(
                worker->model->out, &g, sample,
                wf_w2v_damping(*wf_out_load(worker, g.samples[sample].word), worker->rate));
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
