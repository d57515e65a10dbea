/* The inside of a wf_svm. */
#pragma once

#include "backend/sparse.h"
#include "corpus/document.h"
#include "svm/features.h"

struct wf_svm {
    wf_svm_vocabulary vocabulary;
    wf_keys labels;

    /* A row for each column of the vocabulary. If the matrix has no values, the sparse one has the
     * same rows, each in the order of its labels. */
    wf_matrix weights;
    wf_sparse sparse_weights;
    float *biases; /* A row too, which follows any of the matrix. */

    float *thresholds;
    void *memory, *weight_memory; /* They hold those, and the idf. */
    bool is_exclusive;            /* Each training document had just one label. */
    uint32_t min_labels;
    wf_svm_loss loss;

    /* How its documents were read, for reading more like them. */
    wf_buffer columns; /* The text columns, label column and separators, each ending in NUL. */
    wf_buffer label_map;
    uint32_t label_depth;

    wf_buffer note; /* Empty, or ends in NUL. */
};

/* Whole cache lines, unless that would be mostly padding. */
static inline uint32_t wf_svm_stride(uint32_t n_labels)
{
    return n_labels <= 4 ? 4 : (n_labels + 15) / 16 * 16;
}

bool wf_svm_is_foreign(const wf_svm *svm);

/* Whether it has numbered features, but learnt nothing of feature 0. */
bool wf_svm_lacks_index_0(const wf_svm *svm);

/* Both make zeroed arrays to suit its vocabulary and labels: all but the weights, and then those.
 * With WF_SVM_DENSE, there is one for every column and label. */
wf_status wf_svm_allocate(wf_svm *svm, wf_error *err);
wf_status wf_svm_allocate_weights(wf_svm *svm, size_t n_weights, wf_error *err);
#define WF_SVM_DENSE SIZE_MAX

/* A column's weights. Without labels, there is one for each label in turn. */
typedef struct wf_svm_column {
    const uint32_t *labels;
    const float *values;
    uint32_t count;
} wf_svm_column;

wf_svm_column wf_svm_column_at(const wf_svm *svm, uint32_t column);

/* Writes one for each label. */
void wf_svm_expand_column(const wf_svm *svm, uint32_t column, float *weights);

float wf_svm_weight_at(const wf_svm *svm, uint32_t label, uint32_t column);

/* A column as the public functions number it. */
uint32_t wf_svm_feature_of(const wf_svm *svm, uint32_t column);

wf_status wf_svm_keep_columns(wf_svm *svm, wf_columns columns, wf_error *err);

/* Those that were kept, or else the defaults. */
wf_columns wf_svm_columns(const wf_svm *svm);
