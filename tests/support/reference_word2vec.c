#include "reference_word2vec.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { KEEP, WIDTH, NEGATIVE };

static void *zeros(int count, size_t size)
{
    void *memory = calloc((size_t)count + 1, size);
    if (!memory) abort();
    return memory;
}

/* ---- Random numbers -------------------------------------------------------------------------- */

static uint32_t philox(const ref_problem *problem, int purpose, int epoch, int position, int part,
                       int word)
{
    uint32_t x[4] = {(uint32_t)position, 0, (uint32_t)epoch, (uint32_t)(256 * part + purpose)};
    for (uint32_t round = 0; round < 10; round++) {
        const uint32_t key0 = (uint32_t)problem->opts.seed + round * 0x9E3779B9u;
        const uint32_t key1 = (uint32_t)(problem->opts.seed >> 32) + round * 0xBB67AE85u;
        const uint64_t p0 = 0xD2511F53ull * x[0], p1 = 0xCD9E8D57ull * x[2];
        const uint32_t y[4] = {(uint32_t)(p1 >> 32) ^ x[1] ^ key0, (uint32_t)p1,
                               (uint32_t)(p0 >> 32) ^ x[3] ^ key1, (uint32_t)p0};
        memcpy(x, y, sizeof x);
    }
    return x[word];
}

static int negative(const ref_problem *problem, const ref_plan *plan, int item, int n)
{
    const double place =
        philox(problem, NEGATIVE, plan->epoch, plan->first_token + item, n / 4, n % 4) / 0x1p32 *
        problem->n_words;
    const uint32_t *entry = problem->alias + 2 * (size_t)place;
    return (place - floor(place)) * 0x1p32 < entry[0] ? (int)place : (int)entry[1];
}

static uint32_t wang(uint32_t h)
{
    h = (h ^ 61) ^ (h >> 16);
    h = h + (h << 3);
    h = h ^ (h >> 4);
    h = h * 0x27d4eb2d;
    return h ^ (h >> 15);
}

/* ---- Plans ----------------------------------------------------------------------------------- */

static bool has_tiles(const ref_problem *problem)
{
    return problem->opts.method == WF_WORD2VEC_SUCCESSIVE;
}

static bool has_bags(const ref_problem *problem)
{
    return problem->opts.model == WF_WORD2VEC_CBOW;
}

static int count_of(const ref_problem *problem, int word)
{
    int count = 0;
    for (int token = 0; token < problem->n_tokens; token++)
        count += problem->words[token] == word;
    return count;
}

static double chance_to_keep(const ref_problem *problem, int word)
{
    const double r = problem->opts.sample * problem->n_tokens / count_of(problem, word);
    return problem->opts.sample == 0 ? 1 : fmin(1, sqrt(r) + r);
}

static bool is_kept(const ref_problem *problem, const ref_plan *plan, int i)
{
    const uint32_t bits = philox(problem, KEEP, plan->epoch, plan->first_token + i / 4, 0, i % 4);
    return bits <= chance_to_keep(problem, problem->words[plan->first_token + i]) * UINT32_MAX;
}

static void keep_words(const ref_problem *problem, ref_plan *plan)
{
    int *lines = zeros(plan->n_tokens, sizeof *lines);
    for (int i = 0; i < plan->n_tokens; i++) {
        if (!is_kept(problem, plan, i)) continue;
        lines[plan->n_kept] = problem->lines[plan->first_token + i];
        plan->words[plan->n_kept++] = problem->words[plan->first_token + i];
    }
    for (int k = 0; k < plan->n_kept; k++) {
        const double u =
            philox(problem, WIDTH, plan->epoch, plan->first_token + k / 4, 0, k % 4) / 0x1p32;
        const int most = (int)problem->opts.window;
        const int width =
            problem->opts.fixed_window || has_tiles(problem) ? most : 1 + (int)(u * most);
        for (int d = 1; d <= width; d++) {
            plan->left[k] += k - d >= 0 && lines[k - d] == lines[k];
            plan->right[k] += k + d < plan->n_kept && lines[k + d] == lines[k];
        }
    }
    free(lines);
}

static void draw_samples(const ref_problem *problem, const ref_plan *plan, int target,
                         ref_group *group)
{
    group->words[0] = target;
    group->times[0] = group->n_samples = 1;
    for (int n = 0; n < (int)problem->opts.negative; n++) {
        const int word = negative(problem, plan, plan->n_items, n);
        if (word == target) continue;
        int row = 1;
        while (row < group->n_samples && group->words[row] != word)
            row++;
        if (row == group->n_samples) group->words[group->n_samples++] = word;
        group->times[row]++;
    }
}

static bool claim_earliest(const ref_plan *plan, bool *is_done, int word, ref_group *group)
{
    for (int k = 0; k < plan->n_kept; k++) {
        if (is_done[k] || plan->words[k] != word) continue;
        group->positions[group->n_windows++] = k;
        return is_done[k] = true;
    }
    return false;
}

static void form_groups(const ref_problem *problem, ref_plan *plan)
{
    const int most = problem->opts.method == WF_WORD2VEC_SHARED ? 1 : (int)problem->opts.combine;
    bool *is_done = zeros(plan->n_kept, sizeof *is_done);
    plan->groups = zeros(plan->n_kept, sizeof *plan->groups);
    for (int k = 0; k < plan->n_kept; k++) {
        if (is_done[k]) continue;
        ref_group *group = &plan->groups[plan->n_items];
        draw_samples(problem, plan, plan->words[k], group);
        group->positions[group->n_windows++] = k;
        is_done[k] = true;
        for (int row = 0, n_missed = 0; group->n_windows < most && n_missed < group->n_samples;
             row = (row + 1) % group->n_samples)
            n_missed = claim_earliest(plan, is_done, group->words[row], group) ? 0 : n_missed + 1;
        plan->n_items++;
    }
    free(is_done);
}

ref_plan ref_plan_segment(const ref_problem *problem, int epoch, int segment)
{
    ref_plan plan = {.epoch = epoch, .first_token = segment * (int)problem->opts.segment};
    plan.n_tokens = (int)fmin(problem->opts.segment, problem->n_tokens - plan.first_token);
    plan.words = zeros(plan.n_tokens, sizeof(int));
    plan.left = zeros(plan.n_tokens, sizeof(int));
    plan.right = zeros(plan.n_tokens, sizeof(int));
    keep_words(problem, &plan);
    if (problem->opts.method == WF_WORD2VEC_ORIGINAL)
        plan.n_items = plan.n_kept;
    else if (has_tiles(problem))
        plan.n_items = (int)ceil(plan.n_kept / (double)problem->opts.tile);
    else
        form_groups(problem, &plan);
    return plan;
}

void ref_plan_free(ref_plan *plan)
{
    free(plan->words);
    free(plan->left);
    free(plan->right);
    free(plan->groups);
}

/* ---- Training -------------------------------------------------------------------------------- */

/* Changes that have been worked out, but not applied. */
typedef struct pending {
    const ref_problem *problem;
    ref_model *model;
    double rate;
    double *in, *out;
    double *in_loads, *out_loads;
} pending;

/* The input is a context's row, or a bag. Its change is added to that which is given. */
static void pull_input(pending *p, double *input, double *change, int sample, bool label,
                       double weight)
{
    const size_t dim = p->problem->opts.dim, y = (size_t)sample * dim;
    double u = has_tiles(p->problem) ? -log(p->problem->opts.negative) : 0;
    for (size_t i = 0; i < dim; i++)
        u += input[i] * p->model->out[y + i];
    const double sigmoid = u > 6 ? 1 : u < -6 ? 0 : 1 / (1 + exp(-u));
    const double e = p->rate * weight * (label - sigmoid);
    for (size_t i = 0; i < dim; i++) {
        change[i] += e * p->model->out[y + i];
        p->out[y + i] += e * input[i];
    }

    p->model->loss += weight * log(1 + exp(label ? -u : u));
    p->model->n_pairs += weight;
    p->model->n_clamped += fabs(u) > 6;
}

static void pull(pending *p, int context, int sample, bool label, double weight)
{
    const size_t x = (size_t)context * p->problem->opts.dim;
    pull_input(p, p->model->in + x, p->in + x, sample, label, weight);
}

static void meet(pending *p, int context, int sample, bool label, int weight)
{
    pull(p, context, sample, label, weight);
    p->in_loads[context] += weight;
    p->out_loads[sample] += weight;
}

static void apply(const pending *p, double *rows, double *changes, double *loads)
{
    const size_t dim = p->problem->opts.dim;
    for (size_t word = 0; word < (size_t)p->problem->n_words; word++) {
        if (loads[word] == 0) continue;
        const double load = loads[word] * p->rate / 0.025;
        const bool is_damped =
            p->problem->opts.in_flight ||
            (rows == p->model->out && p->problem->opts.method != WF_WORD2VEC_ORIGINAL);
        double pace = 1, scale = is_damped ? fmin(1, 100 / load) : 1;
        if (has_tiles(p->problem)) {
            const int n = count_of(p->problem, (int)word);
            pace = fmin(3, sqrt(500 / (n * chance_to_keep(p->problem, (int)word))));
            pace *= has_bags(p->problem) ? 3 : 1;
            scale = fmin(pace, 100 / load);
        }
        for (size_t i = word * dim; i < (word + 1) * dim; i++) {
            rows[i] += scale * changes[i];
            changes[i] = 0;
        }
        loads[word] = 0;
        p->model->n_damped += scale < pace;
    }
}

static void score_group(pending *p, const ref_plan *plan, const ref_group *group)
{
    for (int i = 0; i < group->n_windows; i++) {
        const int k = group->positions[i];
        for (int at = k - plan->left[k]; at <= k + plan->right[k]; at++) {
            for (int row = 0; at != k && row < group->n_samples; row++) {
                const bool label = group->words[row] == plan->words[k];
                meet(p, plan->words[at], group->words[row], label, label ? 1 : group->times[row]);
            }
        }
    }
}

/* Outside rounds, a sample's row moves at once, and a context's after its last sample. */
static void score_window(pending *p, const ref_plan *plan, int k)
{
    const int n_negatives = (int)p->problem->opts.negative;
    const bool is_at_once = p->problem->opts.in_flight == 0;
    for (int at = k - plan->left[k], n_drawn = 0; at <= k + plan->right[k]; at++) {
        if (at == k) continue;
        for (int n = 0; n <= n_negatives; n++) {
            const int word = n == 0 ? plan->words[k] : negative(p->problem, plan, k, n_drawn++);
            if (n == 0 || word != plan->words[k]) meet(p, plan->words[at], word, n == 0, 1);
            if (is_at_once) apply(p, p->model->out, p->out, p->out_loads);
        }
        if (is_at_once) apply(p, p->model->in, p->in, p->in_loads);
    }
}

/* The share of the widths with which word k's window holds the word at a position. */
static double share_of_widths(const ref_problem *problem, const ref_plan *plan, int k, int at)
{
    int n = 0;
    if (at == k || at < k - plan->left[k] || at > k + plan->right[k]) return 0;
    for (int width = 1; width <= (int)problem->opts.window; width++)
        n += problem->opts.fixed_window || width >= abs(at - k);
    return (double)n / problem->opts.window;
}

static double round_up(double load)
{
    return ceil(load - 1e-9);
}

static void score_tile(pending *p, const ref_plan *plan, int item)
{
    const wf_word2vec_options *opts = &p->problem->opts;
    const int first = item * (int)opts->tile,
              end = (int)fmin(first + (int)opts->tile, plan->n_kept);
    double all_contexts = 0, *band = zeros(plan->n_kept, sizeof *band);
    for (int k = first; k < end; k++) {
        double contexts = 0;
        for (int at = k - plan->left[k]; at <= k + plan->right[k]; at++) {
            const double weight = share_of_widths(p->problem, plan, k, at);
            pull(p, plan->words[k], plan->words[at], true, weight);
            contexts += weight;
            band[at] += weight;
        }
        for (int n = 0; n < (int)opts->pool; n++)
            pull(p, plan->words[k], negative(p->problem, plan, item, n), false,
                 opts->negative * contexts / opts->pool);
        p->in_loads[plan->words[k]] +=
            round_up(contexts) *
            (1 + fmin(opts->negative, p->problem->has_ample_pool ? 5 : INFINITY));
        all_contexts += contexts;
    }
    for (int at = 0; at < plan->n_kept; at++)
        p->out_loads[plan->words[at]] += round_up(band[at]);
    for (int n = 0; n < (int)opts->pool; n++)
        p->out_loads[negative(p->problem, plan, item, n)] +=
            round_up(round_up(all_contexts) * opts->negative / opts->pool);
    free(band);
}

static void score_bag(pending *p, const ref_plan *plan, int item, int k)
{
    const wf_word2vec_options *opts = &p->problem->opts;
    const int dim = (int)opts->dim, first = k - plan->left[k], last = k + plan->right[k];
    double all = 0, *bag = zeros(dim, sizeof *bag), *change = zeros(dim, sizeof *change);
    for (int at = first; at <= last; at++)
        all += share_of_widths(p->problem, plan, k, at);
    for (int at = first; all > 0 && at <= last; at++)
        for (int i = 0; i < dim; i++)
            bag[i] += share_of_widths(p->problem, plan, k, at) / all *
                      p->model->in[plan->words[at] * dim + i];

    pull_input(p, bag, change, plan->words[k], true, all > 0);
    for (int n = 0; all > 0 && n < (int)opts->pool; n++)
        pull_input(p, bag, change, negative(p->problem, plan, item, n), false,
                   (double)opts->negative / opts->pool);
    for (int at = first; at <= last; at++)
        for (int i = 0; i < dim; i++)
            p->in[plan->words[at] * dim + i] +=
                share_of_widths(p->problem, plan, k, at) * change[i];
    free(bag);
    free(change);
}

static void score_bags(pending *p, const ref_plan *plan, int item)
{
    const wf_word2vec_options *opts = &p->problem->opts;
    const int first = item * (int)opts->tile,
              end = (int)fmin(first + (int)opts->tile, plan->n_kept);
    for (int k = first; k < end; k++) {
        score_bag(p, plan, item, k);
        p->out_loads[plan->words[k]]++;
    }
    for (int at = 0; at < plan->n_kept; at++) {
        double weight = 0;
        for (int k = first; k < end; k++)
            weight += share_of_widths(p->problem, plan, k, at);
        p->in_loads[plan->words[at]] +=
            round_up(weight) *
            (1 + fmin(opts->negative, p->problem->has_ample_pool ? 5 : INFINITY));
    }
    for (int n = 0; n < (int)opts->pool; n++)
        p->out_loads[negative(p->problem, plan, item, n)] +=
            round_up((double)(end - first) * opts->negative / opts->pool);
}

void ref_train_segment(const ref_problem *problem, const ref_plan *plan, ref_model *model)
{
    const int n_values = problem->n_words * (int)problem->opts.dim;
    const int n_rounds = (int)ceil(plan->n_items / fmax(problem->opts.in_flight, 1));
    double *in = zeros(n_values, sizeof *in), *out = zeros(n_values, sizeof *out);
    double *in_loads = zeros(problem->n_words, sizeof *in_loads),
           *out_loads = zeros(problem->n_words, sizeof *out_loads);
    pending p = {problem, model, 0, in, out, in_loads, out_loads};

    for (int round = 0; round < n_rounds; round++) {
        const double token = plan->first_token + (double)plan->n_tokens * round / n_rounds;
        const double done = (plan->epoch + token / problem->n_tokens) / problem->opts.epochs;
        p.rate = problem->opts.lr * fmax(1e-4, 1 - done);
        for (int item = round; item < plan->n_items; item += n_rounds) {
            if (plan->groups)
                score_group(&p, plan, &plan->groups[item]);
            else if (has_bags(problem))
                score_bags(&p, plan, item);
            else if (has_tiles(problem))
                score_tile(&p, plan, item);
            else
                score_window(&p, plan, item);
        }
        apply(&p, model->in, p.in, p.in_loads);
        apply(&p, model->out, p.out, p.out_loads);
    }
    free(in);
    free(out);
    free(in_loads);
    free(out_loads);
}

ref_model ref_model_initial(const ref_problem *problem)
{
    const int n_values = problem->n_words * (int)problem->opts.dim;
    const uint64_t seed = problem->opts.seed;
    const uint32_t key = wang((uint32_t)(seed ^ (seed >> 32) * 0x9E3779B9));
    ref_model model = {zeros(n_values, sizeof(double)), zeros(n_values, sizeof(double))};
    for (int i = 0; i < n_values; i++)
        model.in[i] = ((2.0 * (wang(key + (uint32_t)i) >> 8) + 1) / 0x1p24 - 1) *
                      (has_tiles(problem) ? fmin(8, 2 * sqrt(problem->opts.dim)) : 0.5) /
                      problem->opts.dim;
    return model;
}

void ref_model_free(ref_model *model)
{
    free(model->in);
    free(model->out);
}

ref_model ref_train(const ref_problem *problem)
{
    ref_model model = ref_model_initial(problem);
    for (int epoch = 0; epoch < (int)problem->opts.epochs; epoch++) {
        model.loss = model.n_pairs = 0;
        for (int segment = 0; segment * (int)problem->opts.segment < problem->n_tokens; segment++) {
            ref_plan plan = ref_plan_segment(problem, epoch, segment);
            ref_train_segment(problem, &plan, &model);
            ref_plan_free(&plan);
        }
    }
    return model;
}
