/* Sub-sampling, windows, negatives and groups. Every backend must make the reference's plan,
 * integer for integer, and so the same plan as each other. */
#include "word2vec_case.h"

#include "backend/word2vec_rules.h"

#include <stdlib.h>

static void check_windows(const word2vec_case *c, const wf_w2v_plan *plan, const ref_plan *expected)
{
    const size_t n = (size_t)expected->n_kept;
    uint32_t *words = fetch(c->job.device, plan->words, n * sizeof *words);
    wf_w2v_reach *reaches = fetch(c->job.device, plan->reaches, n * sizeof *reaches);
    for (size_t k = 0; k < n; k++) {
        check_close(c->name, k, words[k], expected->words[k], 0);
        check_close(c->name, k, reaches[k].left, expected->left[k], 0);
        check_close(c->name, k, reaches[k].right, expected->right[k], 0);
    }
    free(words);
    free(reaches);
}

static void check_groups(const word2vec_case *c, const wf_w2v_plan *plan, const ref_plan *expected)
{
    wf_device *device = c->job.device;
    const size_t n = (size_t)expected->n_items, n_samples = c->job.setup.n_samples;
    uint32_t *starts = fetch(device, plan->starts, (n + 1) * sizeof *starts);
    wf_w2v_member *members =
        fetch(device, plan->members, (size_t)expected->n_kept * sizeof *members);
    wf_w2v_sample *samples = fetch(device, plan->samples, n * n_samples * sizeof *samples);

    assert_int_equal(starts[0], 0);
    assert_int_equal(starts[n], expected->n_kept); /* Each kept word is a target once. */
    for (size_t g = 0; g < n; g++) {
        const ref_group *group = &expected->groups[g];
        const wf_w2v_sample *own = samples + g * n_samples;
        check_close(c->name, g, starts[g + 1] - starts[g], group->n_windows, 0);
        for (int i = 0; i < group->n_windows; i++) {
            const wf_w2v_member member = members[starts[g] + (uint32_t)i];
            check_close(c->name, g, member.position, group->positions[i], 0);
            check_close(c->name, g, own[member.sample].word, expected->words[member.position], 0);
        }
        for (int i = 0; i < (int)n_samples; i++) {
            check_close(c->name, g, own[i].word, group->words[i < group->n_samples ? i : 0], 0);
            check_close(c->name, g, own[i].times, group->times[i], 0);
        }
    }
    free(starts);
    free(members);
    free(samples);
}

static void check_plan(wf_context *ctx, wf_word2vec_options opts, int n_tokens, int n_words)
{
    const uint32_t epoch = 1;
    word2vec_case c;
    open_case(&c, ctx, opts, n_tokens, n_words);
    stage_case(&c, ctx, epoch);
    for (int segment = 0; segment < count_segments(&c); segment++) {
        ref_plan expected = ref_plan_segment(&c.problem, (int)epoch, segment);
        const wf_w2v_slot *slot = &c.job.slots[0];
        const wf_w2v_plan plan = wf_w2v_segment(&c.job.setup, &slot->plan, (uint32_t)segment);
        check_close(c.name, (size_t)segment, slot->counts[segment].n_kept, expected.n_kept, 0);
        check_close(c.name, (size_t)segment, slot->counts[segment].n_items, expected.n_items, 0);
        check_windows(&c, &plan, &expected);
        if (expected.groups) check_groups(&c, &plan, &expected);
        ref_plan_free(&expected);
    }
    close_case(&c);
}

static void each_method_plans_as_the_reference(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    for (wf_word2vec_method method = 0; method <= WF_WORD2VEC_SUCCESSIVE; method++) {
        wf_word2vec_options opts = small_options(method);
        opts.segment = 1101; /* More than a block's step, and no multiple of a draw. */
        check_plan(ctx, opts, 2500, 200);
    }
    wf_context_free(ctx);
}

static void the_limits_plan_as_the_reference(void **state)
{
    static const struct {
        uint32_t window, negative, combine, segment, is_fixed;
        double sample;
        int n_tokens, n_words;
    } cases[] = {
        {1, 1, 2, 2, 0, 0.001, 151, 20},      /* Many segments keep nothing. */
        {1000, 127, 64, 500, 1, 0, 500, 400}, /* Samples span four warps. */
        {8, 32, 64, 33, 0, 0.05, 200, 50},
        {3, 5, 8, 500, 0, 0, 100, 1}, /* Every negative is the target. */
    };
    wf_context *ctx = context_for(state, NULL);
    for (size_t i = 0; i < WF_COUNT(cases); i++) {
        wf_word2vec_options opts = small_options(WF_WORD2VEC_COMBINED);
        opts.window = cases[i].window;
        opts.negative = cases[i].negative;
        opts.combine = cases[i].combine;
        opts.segment = cases[i].segment;
        opts.fixed_window = cases[i].is_fixed;
        opts.sample = cases[i].sample;
        check_plan(ctx, opts, cases[i].n_tokens, cases[i].n_words);
    }
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_DEVICE(each_method_plans_as_the_reference),
        ON_EVERY_DEVICE(the_limits_plan_as_the_reference),
    };
    return RUN_TESTS(tests);
}
