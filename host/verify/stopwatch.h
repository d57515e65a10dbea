/* Times a job's kernels with the device's events, without the job knowing: it stands in for some of
 * the device's kernel tables. */
#pragma once

#include "backend/glove.h"
#include "backend/graph.h"
#include "backend/search.h"
#include "backend/sparse.h"
#include "backend/svm.h"

typedef enum wf_watched {
    WF_WATCH_GLOVE,
    WF_WATCH_COLOURING,
    WF_WATCH_SPARSE_PRODUCTS,
    WF_WATCH_SVM_PASSES,
    WF_WATCH_SEARCH,
    WF_N_WATCHED
} wf_watched;

typedef struct wf_stopwatch {
    wf_glove_kernels glove; /* First, so that a device's table leads to its stopwatch. */
    wf_graph_kernels graph;
    wf_sparse_kernels sparse;
    wf_svm_kernels svm;
    wf_search_kernels search;

    wf_device *device;
    wf_device real; /* As it was; only its tables are used. */
    struct {
        wf_event *began, *ended;
        bool has_begun;
    } spans[WF_N_WATCHED];
} wf_stopwatch;

/* It must not move until it is detached. A failure is left in the device. */
void wf_stopwatch_attach(wf_stopwatch *watch, wf_device *device);
void wf_stopwatch_detach(wf_stopwatch *watch);

void wf_stopwatch_reset(wf_stopwatch *watch);

/* The seconds from the start of the first such kernel since the reset to the end of the last, which
 * must be over. NaN if there was none. */
double wf_stopwatch_read(const wf_stopwatch *watch, wf_watched kernels);
