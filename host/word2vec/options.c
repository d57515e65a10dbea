#include "word2vec/options.h"

#include "backend/word2vec_rules.h"
#include "core/bounds.h"
#include "core/error.h"
#include "core/options.h"
#include "train/trainer.h"

static const wf_word2vec_options defaults = {
    .size = sizeof defaults,
    .method = WF_WORD2VEC_AUTO,
    .dim = 100,
    .window = 5,
    .negative = 5,
    .epochs = 5,
    .combine = 8,
    .segment = 500000,
    .seed = 1,
    .sample = 1e-3,
    .lr = 0.025,
    .ns_exponent = 0.75,
};

void wf_word2vec_options_init(wf_word2vec_options *opts, size_t size)
{
    wf_options_init(opts, size, &defaults, sizeof defaults);
}

wf_status wf_word2vec_options_read(const wf_word2vec_options *given, wf_word2vec_options *opts,
                                   wf_error *err)
{
    *opts = defaults;
    WF_TRY(wf_options_read(opts, sizeof *opts, WF_SIZE_THROUGH(wf_word2vec_options, ns_exponent),
                           given, err));
    WF_TRY(wf_check_range("method", opts->method, 0, WF_WORD2VEC_AUTO, err));
    WF_TRY(wf_check_range("dim", opts->dim, 1, WF_MAX_DIM, err));
    WF_TRY(wf_check_range("window", opts->window, 1, WF_W2V_MAX_WINDOW, err));
    WF_TRY(wf_check_range("negative", opts->negative, 1, WF_W2V_MAX_NEGATIVE, err));
    WF_TRY(wf_check_range("epochs", opts->epochs, 1, WF_MAX_EPOCHS, err));
    WF_TRY(wf_check_range("combine", opts->combine, 1, WF_W2V_MAX_COMBINE, err));
    WF_TRY(wf_check_range("tile", opts->tile, 0, WF_W2V_MAX_TILE, err));
    WF_TRY(wf_check_range("pool", opts->pool, 0, WF_W2V_MAX_POOL, err));
    WF_TRY(wf_check_range("segment", opts->segment, 2, WF_W2V_MAX_SEGMENT, err));
    WF_TRY(wf_check_range("in-flight", opts->in_flight, 0, WF_W2V_MAX_IN_FLIGHT, err));
    WF_TRY(wf_check_range("fixed-window", opts->fixed_window, 0, 1, err));
    WF_TRY(wf_check_range("precise", opts->precise, 0, 1, err));
    WF_TRY(wf_check_range("sample", opts->sample, 0, 1, err));
    WF_TRY(wf_check_range("ns-exponent", opts->ns_exponent, -10, 10, err));

    /* Then one pair alone is too large a step. Rounds would hide that, by damping every change. */
    if (opts->lr > WF_W2V_MAX_PUSH)
        return wf_fail(err, WF_ERR_DIVERGED,
                       "training diverges at a rate above %g; " WF_DIVERGED_ADVICE,
                       WF_W2V_MAX_PUSH);
    return wf_check_range("lr", opts->lr, 1e-30, WF_W2V_MAX_PUSH, err);
}

wf_status wf_word2vec_options_check(const wf_word2vec_options *opts, wf_error *err)
{
    wf_word2vec_options complete;
    return wf_word2vec_options_read(opts, &complete, err);
}

/* A command that was combined before successive existed still is, where the difference would show:
 * its checkpoint would be refused, its rows would not suit the offset, or an option would be idle.
 */
void wf_word2vec_choose_method(const wf_context *ctx, wf_word2vec_options *opts)
{
    if (opts->method != WF_WORD2VEC_AUTO) return;
    const char *earlier = ctx->resumes ? ctx->checkpoint_path : opts->init_path;
    double method =
        opts->combine == defaults.combine ? WF_WORD2VEC_SUCCESSIVE : WF_WORD2VEC_COMBINED;
    if (earlier) wf_checkpoint_setting(earlier, WF_WORD2VEC_RUN, "method", &method);
    opts->method = method == WF_WORD2VEC_SUCCESSIVE ? WF_WORD2VEC_SUCCESSIVE : WF_WORD2VEC_COMBINED;
}
