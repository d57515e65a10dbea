/* The inside of a wf_svm. */
#pragma once

#include "backend/matrix.h"
#include "corpus/document.h"
#include "svm/features.h"

struct wf_svm {
    wf_svm_vocabulary vocabulary;
    wf_keys labels;
    wf_matrix weights; /* A row for each column of the vocabulary. The biases follow the last. */
    float *thresholds;
    void *memory; /* Holds those two, and the idf. */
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

static inline float *wf_svm_biases(const wf_svm *svm)
{
    return wf_row(svm->weights, svm->weights.n_rows);
}

bool wf_svm_is_foreign(const wf_svm *svm);

/* Whether it has numbered features, but learnt nothing of feature 0. */
bool wf_svm_lacks_index_0(const wf_svm *svm);

/* Makes zeroed arrays to suit its vocabulary and labels. */
wf_status wf_svm_allocate(wf_svm *svm, wf_error *err);

wf_status wf_svm_keep_columns(wf_svm *svm, wf_columns columns, wf_error *err);

/* Those that were kept, or else the defaults. */
wf_columns wf_svm_columns(const wf_svm *svm);
