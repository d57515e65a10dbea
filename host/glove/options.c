#include "glove/options.h"

#include "backend/glove.h"
#include "core/bounds.h"
#include "core/error.h"
#include "core/options.h"
#include "train/trainer.h"

#define MAX_IN_FLIGHT (1u << 20)
#define MAX_ROTATING_WORKERS 2048 /* There is a list for every pair of them. */
#define MAX_RATE 100

static const wf_glove_options defaults = {
    .size = sizeof defaults,
    .dim = 50,
    .epochs = 25,
    .seed = 1,
    .x_max = 100,
};

void wf_glove_options_init(wf_glove_options *opts, size_t size)
{
    wf_options_init(opts, size, &defaults, sizeof defaults);
}

wf_status wf_glove_options_read(const wf_glove_options *given, wf_glove_options *opts,
                                wf_error *err)
{
    *opts = defaults;
    WF_TRY(
        wf_options_read(opts, sizeof *opts, WF_SIZE_THROUGH(wf_glove_options, x_max), given, err));
    WF_TRY(wf_check_range("optimizer", opts->optimizer, 0, WF_GLOVE_ADAM, err));
    WF_TRY(wf_check_range("schedule", opts->schedule, 0, WF_GLOVE_ALTERNATING, err));
    WF_TRY(wf_check_range("output", opts->output, 0, WF_GLOVE_CONCAT, err));

    const bool is_halved = opts->output == WF_GLOVE_CONCAT;
    WF_TRY(wf_check_range("dim", opts->dim, 1, WF_GLOVE_MAX_DIM << is_halved, err));
    if (is_halved && opts->dim % 2)
        return wf_fail(err, WF_ERR_ARGUMENT, "dim is %u, but concat needs two equal halves",
                       opts->dim);
    WF_TRY(wf_check_range("epochs", opts->epochs, 1, WF_MAX_EPOCHS, err));
    WF_TRY(wf_check_range(
        "in-flight", opts->in_flight, 0,
        opts->schedule == WF_GLOVE_ROTATING ? MAX_ROTATING_WORKERS : MAX_IN_FLIGHT, err));
    WF_TRY(wf_check_range("thread-per-record", opts->thread_per_record, 0, 1, err));
    if (opts->thread_per_record && opts->schedule != WF_GLOVE_PLAIN &&
        opts->schedule != WF_GLOVE_ATOMIC)
        return wf_fail(err, WF_ERR_ARGUMENT,
                       "thread-per-record needs the schedule plain or atomic");
    WF_TRY(wf_check_range("x-max", opts->x_max, 1e-30, 1e30, err));

    WF_TRY(wf_check_range("init-range", opts->init_range, 0, 10, err));

    /* Bounded steps can keep such a run finite, though its result is noise. */
    if (opts->lr > MAX_RATE)
        return wf_fail(err, WF_ERR_DIVERGED,
                       "training diverges at a rate above %d; " WF_DIVERGED_ADVICE, MAX_RATE);
    return wf_check_range("lr", opts->lr, 0, MAX_RATE, err);
}

wf_status wf_glove_options_check(const wf_glove_options *opts, wf_error *err)
{
    wf_glove_options complete;
    return wf_glove_options_read(opts, &complete, err);
}
