/* Scoring vectors on questions and on labels. */
#pragma once

#include "vectors.h"

typedef struct wf_score {
    double score;     /* Over the known items. */
    uint64_t n_known; /* Items whose words all have vectors. */
    uint64_t n_items;
} wf_score;

/* Both ignore case, and know only the first n_rows rows; 0 means all. */

/* Spearman's correlation of cosines with a file's lines of "word word score". */
wf_status wf_eval_similarity(wf_context *ctx, const wf_vectors *vectors, const char *path,
                             uint32_t n_rows, wf_score *out, wf_error *err);

/* The share of a file's lines of "a b c d" for which wf_vectors_analogy answers d. */
wf_status wf_eval_analogy(wf_context *ctx, const wf_vectors *vectors, const char *path,
                          uint32_t n_rows, wf_score *out, wf_error *err);

/* Names of vectors, each with a number, or with one or more classes. */
typedef struct wf_labels wf_labels;

/* Reads a table, with or without a header. Columns go by name or by number from 1; with NULL, they
 * are the first and the second of two. */
wf_status wf_labels_load(const char *path, const char *name_column, const char *value_column,
                         wf_labels **out, wf_error *err);

/* The same, in the context's dialect. */
wf_status wf_labels_read(wf_context *ctx, const char *path, const char *name_column,
                         const char *value_column, wf_labels **out, wf_error *err);

/* A name with several classes is given once for each. */
wf_status wf_labels_create(const char *const *names, const char *const *values, size_t n,
                           wf_labels **out, wf_error *err);
void wf_labels_free(wf_labels *labels);

/* True if the values are numbers, and either not all whole or of more than 20 kinds. */
bool wf_labels_are_quantities(const wf_labels *labels);

/* Ten accuracies, of a tree, 3-NN, naive Bayes and seven SVMs; then the root mean square errors of
 * 3-NN and of linear regression. */
#define WF_N_MEASURES 12
#define WF_N_ACCURACIES 10
const char *wf_measure_name(uint32_t measure); /* NULL past the last. */

typedef struct wf_eval_options {
    uint32_t size;
    uint32_t folds, repeats, svm_examples;
    bool normalize;
    uint64_t seed;
    const char *predictions_path;
} wf_eval_options;

extern const wf_option_table wf_eval_table;
void wf_eval_options_init(wf_eval_options *opts, size_t size);

typedef struct wf_evaluation {
    double measures[WF_N_MEASURES]; /* NaN for those of the other task. */
    wf_score score;                 /* That of the chosen measure. */
    uint32_t chosen;                /* The best in cross-validation, even if there is a test set. */

    /* Of logistic regression; NaN if the labels are numbers. Where a name has several classes, it
     * is the only learner. The score is then micro_f1, and chosen is WF_N_MEASURES. */
    double micro_f1, macro_f1;
} wf_evaluation;

/* Learn the labels from the vectors. Without a test set, they cross-validate. The first silences
 * libsvm, whose print function serves the whole process. */
wf_status wf_eval_classify(wf_context *ctx, const wf_vectors *vectors, const wf_labels *labels,
                           const wf_labels *test, const wf_eval_options *opts, wf_evaluation *out,
                           wf_error *err);
wf_status wf_eval_regress(wf_context *ctx, const wf_vectors *vectors, const wf_labels *labels,
                          const wf_labels *test, const wf_eval_options *opts, wf_evaluation *out,
                          wf_error *err);

/* Teaches all the labels to a measure's learner, such as an evaluation's chosen one. Writes its
 * answer for every other vector, as CSV with the columns name and label. With WF_N_MEASURES, a
 * vector has a row for each class that logistic regression gives it. */
wf_status wf_eval_predict(wf_context *ctx, const wf_vectors *vectors, const wf_labels *labels,
                          uint32_t measure, const wf_eval_options *opts, const char *path,
                          wf_error *err);
