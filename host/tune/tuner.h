/* A search under way, and the parts that serve it. */
#pragma once

#include "train/settings.h"
#include "tune/space.h"

/* As a checkpoint holds it. */
typedef struct wf_finished_run {
    uint64_t point;
    double seconds;
    double measures[WF_N_MEASURES];
} wf_finished_run;

typedef struct wf_tuner {
    wf_context *ctx;
    const wf_graph *graph;
    wf_tune_options opts;
    wf_graph_options graph_opts;
    wf_eval_options eval_opts;

    uint32_t *points; /* Those of this search, in the order that they run. */
    uint32_t n_points;
    wf_buffer finished; /* wf_finished_run: those of the checkpoint, and then the new ones. */
    size_t n_resumed;
    wf_settings settings;         /* All else that a run's result depends on. */
    uint32_t run_at[WF_N_POINTS]; /* A point's place in finished, from 1; 0 if it has not run. */
} wf_tuner;

static inline const wf_labels *wf_tuner_labels(const wf_tuner *tuner, size_t i)
{
    return i < tuner->opts.n_classes ? tuner->opts.classes[i]
                                     : tuner->opts.targets[i - tuner->opts.n_classes];
}

/* Evaluates vectors on each set of labels, and averages each measure. */
wf_status wf_tuner_measure(const wf_tuner *tuner, const wf_vectors *vectors,
                           const wf_eval_options *opts, double measures[WF_N_MEASURES],
                           wf_error *err);

/* For the points that have not run. It also finds what is wrong with the labels. */
wf_status wf_tuner_estimate(const wf_tuner *tuner, double *seconds, wf_error *err);

/* Loading comes first. It finds no runs without a file, and refuses a file of another setup. */
wf_status wf_tuner_load(wf_tuner *tuner, wf_error *err);
wf_status wf_tuner_save(const wf_tuner *tuner, wf_error *err);

/* Once every point has run. */
wf_status wf_tuner_rank(const wf_tuner *tuner, wf_tuning **out, wf_error *err);
