/* Mirrors cuda/word2vec_subsample.cu; a thread owns a segment. */
#include "word2vec.h"

#include "backend/token.h"

enum { BLOCK = 256 }; /* Random words made at a time. */

static uint32_t keep_tokens(const wf_w2v_setup *setup, const wf_w2v_plan *plan,
                            const uint32_t *tokens, uint32_t *lines)
{
    const wf_draws draws = wf_w2v_draws(setup, plan, WF_DRAW_KEEP);
    uint32_t n_kept = 0, line = 0, bits[BLOCK];
    for (uint32_t first = 0; first < plan->n_tokens; first += BLOCK) {
        const uint32_t n = WF_MIN(plan->n_tokens - first, BLOCK);
        wf_draw_many(draws, plan->position + first / 4, 1, 0, 0, BLOCK / 4, bits);
        for (uint32_t i = 0; i < n; i++) {
            const uint32_t token = tokens[first + i], word = token & WF_TOKEN_WORD;
            line += token != word;
            plan->words[n_kept] = word;
            lines[n_kept] = line;
            n_kept += bits[i] <= setup->keep_up_to[word];
        }
    }
    return n_kept;
}

static void draw_windows(const wf_w2v_setup *setup, const wf_w2v_plan *plan, const uint32_t *lines,
                         uint32_t n_kept)
{
    const wf_draws draws = wf_w2v_draws(setup, plan, WF_DRAW_WIDTH);
    uint32_t bits[BLOCK] = {0};
    for (uint32_t first = 0; first < n_kept; first += BLOCK) {
        const uint32_t n = WF_MIN(n_kept - first, BLOCK);
        if (wf_w2v_draws_widths(setup))
            wf_draw_many(draws, plan->position + first / 4, 1, 0, 0, BLOCK / 4, bits);
        for (uint32_t i = 0; i < n; i++)
            plan->reaches[first + i] =
                wf_w2v_reach_of(lines, n_kept, first + i, wf_w2v_width(setup, bits[i]));
    }
}

void wf_cpu_w2v_subsample(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
                          const wf_w2v_plan *batch, const uint32_t *tokens)
{
    const uint32_t n_segments = wf_w2v_n_segments(setup, batch);
#pragma omp parallel for num_threads(device->n_threads)
    for (uint32_t segment = 0; segment < n_segments; segment++) {
        const wf_w2v_plan plan = wf_w2v_segment(setup, batch, segment);
        const uint32_t n_kept =
            keep_tokens(setup, &plan, tokens + (size_t)segment * setup->segment, plan.next);
        draw_windows(setup, &plan, plan.next, n_kept);
        *plan.counts = wf_w2v_counts_of(setup, n_kept);
    }
}
