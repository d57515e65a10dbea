/* word2vec as a wf_trainer: what it keeps on the device, and the kernels of each step. */
#pragma once

#include "backend/word2vec.h"
#include "train/trainer.h"
#include "word2vec/earlier.h"
#include "word2vec/subwords.h"
#include "word2vec/tables.h"

/* The matrices in a checkpoint. Only a run with subwords has the last two. */
enum { WF_W2V_IN, WF_W2V_OUT, WF_W2V_PARTS, WF_W2V_BEFORE };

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
    bool has_ample_pool;           /* See wf_w2v_choose_tiles. */
    const wf_subwords *subwords;   /* If the options ask for them. */
    const wf_w2v_earlier *earlier; /* Only initializing needs it. */

    wf_w2v_setup setup;
    wf_w2v_model model;
    wf_subword_model subword_model;
    wf_w2v_slot slots[WF_N_SLOTS];

    /* Sums over the batches that have trained. */
    uint64_t n_windows;
    uint64_t n_items;
    double n_pairs;
    double ticks[WF_W2V_N_STAGES];
} wf_w2v_job;

/* A run can stay finite, and still have learnt nothing. */
bool wf_w2v_has_diverged(double first_loss, double loss);

/* Completes a job whose first seven fields are set, and whose options leave no choice open. */
wf_trainer wf_w2v_trainer(wf_w2v_job *job);

/* Of a complete job: about how many items an epoch has, and how many of them suit a round. */
double wf_w2v_epoch_items(const wf_w2v_job *job);
uint32_t wf_w2v_usual_in_flight(const wf_w2v_job *job);
