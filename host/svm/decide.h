/* From a document's scores to its tags. */
#pragma once

#include "backend/svm.h"
#include "svm/model.h"

typedef struct wf_svm_decider {
    const wf_svm *svm;
    wf_svm_kernel kernel;
    float *thresholds;
    double least_probability; /* It replaces them, unless it is NaN. */
    uint32_t min_labels;
    uint32_t max_labels;
    uint32_t n_leaders;
    bool gives_probabilities;
    bool ranks;          /* The best label comes first; otherwise they are in the model's order. */
    bool needs_products; /* Verdicts would not do. */

    /* The last document's. */
    wf_svm_tag *tags;
    uint32_t n_tags;
    wf_svm_tag *leaders; /* Its best labels, whatever their thresholds. Only products give them. */
} wf_svm_decider;

/* Finds at least n_leaders, if the model has as many. Free it even on failure. */
wf_status wf_svm_decider_init(wf_svm_decider *decider, const wf_svm *svm,
                              const wf_svm_predict_options *opts, uint32_t n_leaders,
                              wf_error *err);
void wf_svm_decider_free(wf_svm_decider *decider);

void wf_svm_decide_by_verdicts(wf_svm_decider *decider, const wf_svm_verdict *verdicts);
void wf_svm_decide_by_products(wf_svm_decider *decider, const float *products);
