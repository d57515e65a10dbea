#include "regress/plan.h"

#include "backend/regress_rules.h"
#include "core/bounds.h"
#include "core/options.h"

#include <math.h>

/* Shares of the least error. A perfect fit has none, so a sliver of the variance counts too. */
#define AIM 1e-4
#define TOLERANCE 1e-3
#define SLIVER 1e-8

#define EXACT_RATE 0.5 /* One such step on the whole gradient lands on the best weights. */
#define USUAL_WORKERS 16
#define COPY_BYTES (1024 * WF_MIB) /* The most that epoch takes unasked. */

static const char *const designs[] = {"batch", "samples",   "thread", "epoch",
                                      "block", "partition", NULL};

#define FIELD(name) WF_FIELD(wf_regress_options, name)

static const wf_option options[] = {
    {"degree", FIELD(degree), "the highest power of each x", .initial = 1, .min = 1, .max = 20,
     .is_common = true},
    {"design", FIELD(design), "how workers share the descent", .choices = designs},
    {"workers", FIELD(workers), "how many there are, whatever the threads", .min = 1,
     .max = 1 << 20, .automatic = "to suit the design"},
    {"samples", FIELD(samples), "the rows that each draws for a step", .min = 1, .max = 1 << 16,
     .automatic = "32, or 1 in a block", .needs = "design=samples|block"},
    {"epochs", FIELD(epochs), "passes over the rows", .min = 1, .max = WF_MAX_EPOCHS,
     .automatic = "until the error is near the least possible"},
    {"lr", FIELD(lr), "the first learning rate", .max = 1e300, .automatic = "to suit the rows"},
    {"seed", FIELD(seed), "the seed of the draws and shuffles", .initial = 1},
    {0},
};

const wf_option_table wf_regress_table = {sizeof(wf_regress_options), options};

const char *wf_design_name(wf_regress_design design)
{
    return designs[design];
}

void wf_regress_options_init(wf_regress_options *opts, size_t size)
{
    wf_options_init(&wf_regress_table, opts, size);
}

wf_status wf_regress_options_check(const wf_regress_options *opts, wf_error *err)
{
    return wf_options_read(&wf_regress_table, opts, &(wf_regress_options){0}, err);
}

static uint32_t usual_workers(const wf_descent *d, double longest)
{
    const double n_rows = d->n_points;
    double n = USUAL_WORKERS;
    if (d->design == WF_REGRESS_BATCH) n = fmin(n_rows / 4096, 4096);
    if (d->design == WF_REGRESS_EPOCH)
        n = fmin(n, COPY_BYTES / (n_rows * d->width * sizeof(float)));
    /* Each part's own best weights are biased, the more so the more that one row can sway them, and
     * no averaging removes a bias. */
    if (d->design == WF_REGRESS_PARTITION) n = fmin(n, n_rows / (16 * longest));
    return (uint32_t)fmax(n, 1);
}

/* A step on one point then removes at most a fifth of its miss, however far out the point lies. */
static double usual_rate(const wf_descent *d, double longest)
{
    if (d->design == WF_REGRESS_BATCH) return EXACT_RATE;
    return fmin(0.1 * wf_descent_step_points(d) / longest, EXACT_RATE);
}

/* But for noise, a step leaves (1 - 2 rate)^2 of the excess. */
static double steps_to_reach(double aim, const wf_basis *basis, double rate)
{
    return aim > 0 ? log(basis->variance / aim) / (4 * rate) : 0;
}

wf_status wf_regress_plan_make(const wf_regress_options *opts, const wf_basis *basis,
                               uint32_t n_rows, double longest, wf_regress_plan *plan,
                               wf_error *err)
{
    const wf_regress_design design = opts->design;
    *plan = (wf_regress_plan){.descent = {design, .n_points = n_rows, .width = basis->width,
                                          .n_draws = 1, .seed = opts->seed}};
    wf_descent *d = &plan->descent;
    d->n_workers = opts->workers ? opts->workers : usual_workers(d, longest);
    if (design == WF_REGRESS_PARTITION && d->n_workers > n_rows)
        return wf_fail(err, WF_ERR_ARGUMENT, "partition cannot share %u rows among %u workers",
                       n_rows, d->n_workers);
    if (design == WF_REGRESS_SAMPLES)
        d->n_draws = plan->n_samples = opts->samples ? opts->samples : 32;
    if (design == WF_REGRESS_BLOCK) {
        plan->n_samples = opts->samples ? opts->samples : 1;
        d->n_draws = plan->n_samples * WF_REGRESS_BLOCK_MEMBERS;
    }

    /* In an epoch, workers that share the rows or the weights meet them all once between them.
     * The others each meet as many alone. */
    const bool shares = design == WF_REGRESS_SAMPLES || design == WF_REGRESS_PARTITION;
    const uint64_t step_points = (uint64_t)d->n_draws * d->n_workers;
    plan->step_points = design == WF_REGRESS_BATCH ? n_rows : (double)step_points;
    plan->epoch_steps =
        design == WF_REGRESS_BATCH ? 1 : wf_div_up(n_rows, shares ? step_points : d->n_draws);

    const double error = basis->least_error + SLIVER * basis->variance;
    const double rate = usual_rate(d, longest);
    plan->aim = opts->epochs ? -1 : AIM * error;
    plan->tolerance = TOLERANCE * error;
    d->rate = opts->lr > 0 ? opts->lr : rate;
    d->n_steady_steps = steps_to_reach(AIM * error, basis, d->rate);

    /* Noise needs about n_terms / AIM points to average out. Give up at ten times the need. */
    const double n_steps =
        steps_to_reach(AIM * error, basis, rate) + basis->n_terms / AIM / plan->step_points;
    const double n_epochs =
        design == WF_REGRESS_BATCH ? 1000 : ceil(10 * n_steps / (double)plan->epoch_steps);
    plan->n_epochs = opts->epochs ? opts->epochs : (uint32_t)fmin(n_epochs, WF_MAX_EPOCHS);
    return WF_OK;
}
