#include "glove/options.h"

#include "backend/glove.h"
#include "core/bounds.h"
#include "core/error.h"
#include "core/options.h"
#include "train/arena.h"

#define MAX_ROTATING_WORKERS 2048 /* There is a list for every pair of them. */
#define FIELD(name) WF_FIELD(wf_glove_options, name)

const char *const wf_glove_optimizers[] = {"adagrad", "adagrad-textbook", "adam", NULL};
const char *const wf_glove_schedules[] = {"auto",     "rounds",      "plain", "atomic",
                                          "rotating", "alternating", NULL};

static const wf_option options[] = {
    {"dim", FIELD(dim), "the number of values in a vector", .initial = 50, .min = 1,
     .max = 2 * WF_GLOVE_MAX_DIM, .is_saved = true, .is_common = true},
    {"epochs", FIELD(epochs), "passes over the records", .initial = 25, .min = 1,
     .max = WF_MAX_EPOCHS, .is_saved = true, .is_common = true},
    {"x-max", FIELD(x_max), "the count from which a record gets full weight", .initial = 100,
     .min = 1e-30, .max = 1e30, .is_saved = true},
    {"output", FIELD(output), "how a word's own vector is joined with its vector as a context",
     .choices = WF_CHOICES("sum", "word", "concat"), .is_saved = true},
    {"optimizer", FIELD(optimizer), "the rule for a step; adagrad is that of Stanford's GloVe",
     .choices = wf_glove_optimizers, .is_saved = true},
    {"lr", FIELD(lr), "the learning rate", .max = WF_GLOVE_MAX_RATE,
     .automatic = "0.05; for adam 0.001, or 0.02 in rounds", .is_saved = true},
    {"init-range", FIELD(init_range), "values start within this of 0", .max = 10,
     .automatic = "0.5 over their number"},
    {"seed", FIELD(seed), "the seed of the first values and the shuffle", .initial = 1,
     .is_saved = true},

    {"schedule", FIELD(schedule), "how workers share the rows", .choices = wf_glove_schedules,
     .automatic = "rounds on a GPU, plain on a CPU", .is_saved = true, .group = "Schedule"},
    {"in-flight", FIELD(in_flight), "the items in a round, or the workers", .min = 1,
     .max = WF_GLOVE_MAX_IN_FLIGHT, .automatic = "to suit the input", .is_saved = true,
     .group = "Schedule"},
    {"thread-per-record", FIELD(thread_per_record), "use a slow GPU kernel, to compare with",
     .needs = "schedule=plain|atomic", .group = "Schedule"},
    {0},
};

const wf_option_table wf_glove_table = {sizeof(wf_glove_options), options};

void wf_glove_options_init(wf_glove_options *opts, size_t size)
{
    wf_options_init(&wf_glove_table, opts, size);
}

wf_status wf_glove_options_read(const wf_glove_options *given, wf_glove_options *opts,
                                wf_error *err)
{
    const wf_status st = wf_options_read(&wf_glove_table, given, opts, err);
    /* Bounded steps can keep such a run finite, though its result is noise. */
    WF_TRY(opts->lr > WF_GLOVE_MAX_RATE ? wf_refuse_rate(WF_GLOVE_MAX_RATE, err) : st);
    if (opts->schedule == WF_GLOVE_ROTATING)
        WF_TRY(wf_check_range("in-flight", opts->in_flight, 0, MAX_ROTATING_WORKERS, err));
    if (opts->output != WF_GLOVE_CONCAT)
        return wf_check_range("dim", opts->dim, 1, WF_GLOVE_MAX_DIM, err);
    if (opts->dim % 2 == 0) return WF_OK;
    return wf_fail(err, WF_ERR_ARGUMENT, "dim is %u, but concat needs two equal halves", opts->dim);
}

wf_status wf_glove_options_check(const wf_glove_options *opts, wf_error *err)
{
    return wf_glove_options_read(opts, &(wf_glove_options){0}, err);
}
