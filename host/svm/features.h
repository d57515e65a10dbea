/* How words and numbered features become a model's columns, and counts become values. */
#pragma once

#include "core/keys.h"

#define WF_SVM_MAX_NGRAMS 10

/* These values are part of the model file. */
typedef enum wf_svm_input {
    WF_SVM_TEXT = 0,
    WF_SVM_NUMBERS = 1,
    WF_SVM_NUMBERS_FROM_0 = 2, /* As the header of Extreme Classification says. */
} wf_svm_input;

typedef struct wf_svm_vocabulary {
    wf_svm_input input;
    wf_svm_features weighting;    /* WF_SVM_AUTO_FEATURES leaves values as they are. */
    uint32_t ngrams, char_ngrams; /* The longest; either is under 2 if there are none. */
    uint32_t count;
    wf_keys keys; /* Words, or the 4 bytes of each index. If it is empty, an index is its column. */
    float *idf;   /* For each column, with tf-idf. The model owns it. */
} wf_svm_vocabulary;

/* The column of an index, or WF_NO_KEY. */
static inline uint32_t wf_svm_find_index(const wf_svm_vocabulary *vocabulary, uint32_t index)
{
    if (vocabulary->keys.count == 0) return index < vocabulary->count ? index : WF_NO_KEY;
    return wf_keys_find(&vocabulary->keys, (wf_span){(const char *)&index, sizeof index});
}

uint32_t wf_svm_index_of(const wf_svm_vocabulary *vocabulary, uint32_t column);

/* Gives each of these indices a column. They may repeat. WF_NO_KEY is passed over. */
wf_status wf_svm_adopt_indices(wf_svm_vocabulary *vocabulary, const uint32_t *indices, size_t n,
                               wf_error *err);

float wf_svm_idf(size_t n_rows, size_t n_rows_with_feature);

/* Turns one row's counts into the values that the model sees. */
void wf_svm_weigh(const wf_svm_vocabulary *vocabulary, const uint32_t *columns, float *values,
                  size_t n);
