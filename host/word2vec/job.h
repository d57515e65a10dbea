/* word2vec as a wf_trainer: what it keeps on the device, and the kernels of each step. */
#pragma once

#include "backend/word2vec.h"
#include "train/trainer.h"
#include "word2vec/tables.h"

typedef struct wf_w2v_slot {
    wf_w2v_plan plan;
    wf_w2v_tally *d_tally;
    wf_w2v_counts *counts; /* Pinned copies. */
    wf_w2v_tally *tally;
} wf_w2v_slot;

typedef struct wf_w2v_job {
    wf_device *device;
    const wf_corpus *corpus;
    const wf_word2vec_options *opts;
    const wf_w2v_tables *tables;

    wf_w2v_setup setup;
    wf_w2v_model model;
    wf_w2v_slot slots[WF_N_SLOTS];

    /* Sums over the batches that have trained. */
    uint64_t n_windows;
    uint64_t n_items;
    double n_pairs;
    double ticks[WF_W2V_N_STAGES];
} wf_w2v_job;

/* A run can stay finite, and still have learnt nothing. */
bool wf_w2v_has_diverged(double first_loss, double loss);

/* Completes a job whose first four fields are set. */
wf_trainer wf_w2v_trainer(wf_w2v_job *job);
