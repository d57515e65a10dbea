/* Mirrors cuda/word2vec_group.cu; a thread owns a segment. */
#include "word2vec.h"

enum { BLOCK = 32 }; /* Groups whose negatives are drawn at a time. */

/* Negatives depend only on a group's number, so they can be drawn, and their chains fetched, before
 * the groups are formed. */
static void draw_negatives(const wf_w2v_setup *setup, const wf_w2v_plan *plan, uint32_t first_group,
                           uint32_t negatives[BLOCK][WF_W2V_MAX_NEGATIVE])
{
    const wf_draws draws = wf_w2v_draws(setup, plan, WF_DRAW_NEGATIVE);
    uint32_t bits[4 * BLOCK];
    for (uint32_t n = 0; n + 1 < setup->n_samples; n++) {
        if (n % 4 == 0) wf_draw_many(draws, plan->position + first_group, 1, n / 4, 0, BLOCK, bits);
        for (uint32_t i = 0; i < BLOCK; i++) {
            negatives[i][n] = wf_alias_draw(setup->noise, setup->n_words, bits[4 * i + n % 4]);
            if (setup->combine > 1) __builtin_prefetch(&plan->first[negatives[i][n]]);
        }
    }
}

/* Fills a group's samples, and returns how many are in use. */
static uint32_t merge_samples(wf_w2v_sample *samples, uint32_t n_samples, uint32_t target,
                              const uint32_t *negatives)
{
    uint32_t n_used = 1;
    samples[0] = (wf_w2v_sample){target, 1};
    for (uint32_t n = 0; n + 1 < n_samples; n++) {
        uint32_t at = 0;
        while (at < n_used && samples[at].word != negatives[n])
            at++;
        if (at == n_used)
            samples[n_used++] = (wf_w2v_sample){negatives[n], 1};
        else if (at > 0)
            samples[at].times++;
    }
    for (uint32_t at = n_used; at < n_samples; at++)
        samples[at] = (wf_w2v_sample){target, 0};
    return n_used;
}

static void build_index(const wf_w2v_plan *plan, uint32_t n_kept)
{
    for (uint32_t k = n_kept; k-- > 0;) {
        plan->next[k] = plan->first[plan->words[k]];
        plan->first[plan->words[k]] = k;
    }
}

/* Takes the earliest position of a word that is in no group, if there is one. */
static bool claim(const wf_w2v_plan *plan, uint32_t word, uint32_t sample, wf_w2v_member *member)
{
    const uint32_t position = plan->first[word];
    if (position == WF_W2V_NOWHERE) return false;
    plan->first[word] = plan->next[position];
    plan->next[position] = WF_W2V_CLAIMED;
    *member = (wf_w2v_member){position & 0xffffff, sample & 0xff};
    return true;
}

/* The target's window, then one for each sample in turn. Returns how many were found. */
static uint32_t claim_members(const wf_w2v_plan *plan, const wf_w2v_sample *samples,
                              uint32_t n_used, uint32_t most, wf_w2v_member *members)
{
    uint32_t n = claim(plan, samples[0].word, 0, members);
    for (uint32_t n_before = 0; n > n_before;) {
        n_before = n;
        for (uint32_t sample = 0; sample < n_used && n < most; sample++)
            n += claim(plan, samples[sample].word, sample, &members[n]);
    }
    return n;
}

static void group_segment(const wf_w2v_setup *setup, const wf_w2v_plan *plan)
{
    const uint32_t n_kept = plan->counts->n_kept;
    const bool combines = setup->combine > 1;
    uint32_t negatives[BLOCK][WF_W2V_MAX_NEGATIVE], n_groups = 0;
    if (combines) build_index(plan, n_kept);

    plan->starts[0] = 0;
    for (uint32_t lead = 0; lead < n_kept; lead++) {
        if (combines && plan->next[lead] == WF_W2V_CLAIMED) continue;
        if (n_groups % BLOCK == 0) draw_negatives(setup, plan, n_groups, negatives);
        wf_w2v_sample *samples = plan->samples + (size_t)n_groups * setup->n_samples;
        const uint32_t n_used = merge_samples(samples, setup->n_samples, plan->words[lead],
                                              negatives[n_groups % BLOCK]);

        const uint32_t start = plan->starts[n_groups];
        wf_w2v_member *members = plan->members + start;
        if (!combines) *members = (wf_w2v_member){lead & 0xffffff, 0};
        plan->starts[++n_groups] =
            start + (combines ? claim_members(plan, samples, n_used, setup->combine, members) : 1);
    }
    plan->counts->n_items = n_groups;
}

void wf_cpu_w2v_group(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
                      const wf_w2v_plan *batch)
{
    const uint32_t n_segments = wf_w2v_n_segments(setup, batch);
#pragma omp parallel for num_threads(device->n_threads)
    for (uint32_t segment = 0; segment < n_segments; segment++) {
        const wf_w2v_plan plan = wf_w2v_segment(setup, batch, segment);
        group_segment(setup, &plan);
    }
}
