/* Other tools' linear classifiers. Each gives a document one class: that of the highest score, the
 * first on a tie. Two classes have one score, which is above 0 for the first. */
#pragma once

#include "io/input.h"

typedef struct wf_linear_model {
    wf_buffer classes; /* int32_t */
    wf_buffer indices; /* uint32_t: the features that have weights, rising. */
    wf_buffer weights; /* float: wf_linear_width for each of those, and then for the bias. */
    wf_svm_loss loss;
} wf_linear_model;

static inline size_t wf_linear_width(const wf_linear_model *model)
{
    const size_t n_classes = WF_N_ITEMS(int32_t, model->classes);
    return n_classes == 2 ? 1 : n_classes;
}

static inline void wf_linear_model_free(wf_linear_model *model)
{
    WF_FREE_BUFFERS(&model->classes, &model->indices, &model->weights);
}

/* How the two formats start. */
#define WF_LIBLINEAR_START "solver_type"
#define WF_SVMLIGHT_START "SVM-light Version"

/* Both take text, and fill a zeroed model, which must be freed even on failure. */
wf_status wf_liblinear_read(wf_input *in, wf_linear_model *model, wf_error *err);
wf_status wf_svmlight_read(wf_input *in, wf_linear_model *model, wf_error *err);

/* Its indices must be at least 1. */
wf_status wf_liblinear_write(const wf_linear_model *model, const char *path, wf_error *err);
