/* GloVe as a wf_trainer: the schedule that it settles on, and what it keeps on the device. */
#pragma once

#include "glove/arrange.h"
#include "train/trainer.h"

typedef struct wf_glove_job {
    wf_device *device;
    const wf_records *records;
    const wf_glove_options *opts;

    wf_glove_model model;
    wf_glove_units units;
    wf_store input;
    float *gains;
    double *d_losses[WF_N_SLOTS], *losses[WF_N_SLOTS];
} wf_glove_job;

/* Completes a job whose first three fields are set, or refuses a pairing that is unstable on its
 * device. The trainer can then be planned; to run it, arrange the input first. */
wf_status wf_glove_job_open(wf_glove_job *job, wf_trainer *trainer, wf_error *err);
void wf_glove_job_close(wf_glove_job *job);

/* A run can stay finite, and still have learnt nothing. */
bool wf_glove_has_diverged(double first_loss, double loss);
