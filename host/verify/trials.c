#include "verify/trials.h"

#include "core/error.h"

wf_status wf_trial_add(wf_trial *trial, double value, wf_error *err)
{
    return wf_buffer_append(&trial->results, &value, sizeof value, err);
}

wf_status wf_trial_add_floats(wf_trial *trial, const float *values, size_t n, wf_error *err)
{
    for (size_t i = 0; i < n; i++)
        WF_TRY(wf_trial_add(trial, values[i], err));
    return WF_OK;
}

wf_word2vec_options wf_trial_word2vec_options(const wf_trial *trial)
{
    wf_word2vec_options opts;
    wf_word2vec_options_init(&opts, sizeof opts);
    opts.method = (wf_word2vec_method)(trial->variant % WF_DETERMINISTIC_VARIANT);
    opts.epochs = 2;
    opts.model = trial->variant & WF_CBOW_VARIANT ? WF_WORD2VEC_CBOW : WF_WORD2VEC_SKIP_GRAM;
    opts.subwords = trial->variant & WF_SUBWORD_VARIANT;
    opts.buckets = opts.subwords ? 1000 : opts.buckets;
    opts.in_flight = WF_TRIAL_IN_FLIGHT;
    /* bfloat16 is only for runs without rounds, which on one thread are like rounds of one tile. */
    if (trial->variant & WF_ONE_BY_ONE_VARIANT)
        opts.in_flight = !trial->arena->device->has_bfloat16;
    opts.precise = !(trial->variant & WF_FAST_VARIANT);
    opts.tile = trial->variant & WF_LONG_TILE_VARIANT ? 20 : 12;   /* Too long to stage. */
    opts.pool = trial->variant & WF_LARGE_POOL_VARIANT ? 100 : 12; /* Staged in chunks. */
    opts.sample = 0.02; /* It thins a large text, and leaves a small one enough. */
    return opts;
}
