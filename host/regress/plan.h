/* From the user's options to every number that a run needs. None depends on the device. */
#pragma once

#include "regress/basis.h"

#define WF_N_DESIGNS (WF_REGRESS_PARTITION + 1)

typedef struct wf_regress_plan {
    wf_descent descent;   /* All but its arrays. */
    uint32_t n_samples;   /* 0 in the designs that have none. */
    uint32_t n_epochs;    /* The most. */
    uint64_t epoch_steps; /* Of each worker. */
    double step_points;   /* Of all the workers. */
    double aim;           /* The run stops at this excess over the least error; -1 for never. */
    double tolerance;     /* A run that ends above this excess has not converged. */
} wf_regress_plan;

/* longest is from wf_basis_expand; batch needs none. */
wf_status wf_regress_plan_make(const wf_regress_options *opts, const wf_basis *basis,
                               uint32_t n_rows, double longest, wf_regress_plan *plan,
                               wf_error *err);

const char *wf_design_name(wf_regress_design design);
