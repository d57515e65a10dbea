/* Searching for the graph options that best predict labels. */
#pragma once

#include "eval.h"
#include "graph.h"

typedef struct wf_tuning wf_tuning;

typedef struct wf_tune_options {
    uint32_t size;
    uint32_t n_runs; /* Drawn at random, by the graph options' seed; 0 (default) for the grid. */
    const wf_labels *const *classes; /* To classify. */
    size_t n_classes;
    const wf_labels *const *targets; /* To regress on. */
    size_t n_targets;
    const wf_graph_options *graph; /* For what is not searched; may be NULL. */
    const wf_eval_options *eval;   /* May be NULL. */
    const char *checkpoint_path;   /* Keeps finished runs, which are not repeated; may be NULL. */
} wf_tune_options;

extern const wf_option_table wf_tune_table;
void wf_tune_options_init(wf_tune_options *opts, size_t size);

wf_status wf_graph_tune(wf_context *ctx, const wf_graph *graph, const wf_tune_options *opts,
                        wf_tuning **out, wf_error *err);
void wf_tuning_free(wf_tuning *tuning);

typedef struct wf_tune_run {
    double alpha;
    double epsilon;
    wf_weigher forward;
    wf_weigher reverse;
    bool normalize;
    bool only_entities;
    bool is_resumed; /* It came from the checkpoint. */
    double seconds;
    double rank;                    /* Its mean over the measures; 1 is best. */
    double measures[WF_N_MEASURES]; /* Means over the label sets. All are NaN if the run failed. */
} wf_tune_run;

/* The mean rank of the runs in which a parameter, or the reach, had one value. */
typedef struct wf_tune_rank {
    const char *parameter;
    char value[40];
    uint64_t n_runs;
    double rank;
} wf_tune_rank;

/* Each is NULL past the last. The tuning owns them, so later releases may append fields. */
const wf_tune_run *wf_tuning_run(const wf_tuning *tuning, size_t index); /* Best first. */
const wf_tune_rank *wf_tuning_rank(const wf_tuning *tuning, size_t index);

/* Write the runs as CSV, and draw the ranks as SVG. */
wf_status wf_tuning_save(const wf_tuning *tuning, const char *path, wf_error *err);
wf_status wf_tuning_plot(const wf_tuning *tuning, const char *path, wf_error *err);
