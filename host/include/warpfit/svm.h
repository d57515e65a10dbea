/* Linear SVMs that tag documents. */
#pragma once

#include "bench.h"

/* Where documents are: in files, or in the caller's arrays. Nothing is read until a call uses it.
 * It is filled like an options struct. */
typedef struct wf_documents {
    uint32_t size;
    uint32_t label_depth;
    const char *label_map;

    /* Files and folders of LIBSVM, Extreme Classification, fastText, CSV or JSON Lines. */
    const char *const *paths;
    size_t n_paths;
    const char *text_columns, *label_column, *id_column, *weight_column, *label_separators;

    /* Without paths: n_rows texts, or else a matrix in compressed sparse rows. */
    size_t n_rows;
    const char *const *texts;
    const uint64_t *starts; /* n_rows + 1 offsets into indices and values. */
    const uint32_t *indices;
    const float *values;          /* NULL if all are 1. */
    const uint64_t *label_starts; /* n_rows + 1 offsets into labels; NULL for one label a row. */
    const char *const *labels;
    const float *weights; /* How much each row counts in training; NULL if all count 1. */
} wf_documents;

extern const wf_option_table wf_documents_table;
void wf_documents_init(wf_documents *documents, size_t size);

/* A linear model for each label, with all that is needed to apply them to new documents. */
typedef struct wf_svm wf_svm;

typedef enum wf_svm_loss {
    WF_SVM_SQUARED_HINGE = 0,
    WF_SVM_HINGE = 1,
    WF_SVM_LOGISTIC = 2, /* Its scores give probabilities. */
} wf_svm_loss;

typedef enum wf_svm_features {
    WF_SVM_AUTO_FEATURES = 0, /* tf-idf for text; numbers as they are. */
    WF_SVM_TFIDF = 1,         /* Numbers are taken as counts. */
    WF_SVM_BINARY = 2,
} wf_svm_features;

typedef enum wf_svm_class_weight {
    WF_SVM_UNWEIGHTED = 0,
    WF_SVM_BALANCED = 1, /* The rows with a label weigh as much as those without it. */
} wf_svm_class_weight;

typedef struct wf_svm_options {
    uint32_t size;
    wf_svm_loss loss;
    wf_svm_features features;
    wf_svm_class_weight class_weight;
    bool tune_thresholds, prune;
    uint32_t ngrams, char_ngrams;
    uint32_t epochs;
    uint64_t seed;
    double cost;

    /* If there are any, cross-validation picks the cost from these. */
    const double *costs;
    size_t n_costs;

    const char *const *label_weights; /* Such as "spam=5". */
    size_t n_label_weights;
} wf_svm_options;

extern const wf_option_table wf_svm_table;
void wf_svm_options_init(wf_svm_options *opts, size_t size);

/* Trains each label against the rest. report may be NULL. */
wf_status wf_svm_train(wf_context *ctx, const wf_documents *documents, const wf_svm_options *opts,
                       wf_svm **out, wf_report **report, wf_error *err);

typedef enum wf_svm_format { WF_SVM_WARPFIT = 0, WF_SVM_LIBLINEAR = 1 } wf_svm_format;

/* Reads those, and linear models of SVM-light and SVM-perf, going by the content. */
wf_status wf_svm_load(const char *path, wf_svm **out, wf_error *err);

/* LIBLINEAR's format holds only models of numbered features and labels, and no thresholds. */
wf_status wf_svm_save(const wf_svm *svm, const char *path, wf_svm_format format, wf_error *err);
void wf_svm_free(wf_svm *svm);

/* A label is a number under this count. The functions that take one do not check it. */
uint32_t wf_svm_label_count(const wf_svm *svm);
const char *wf_svm_label(const wf_svm *svm, uint32_t label);

/* A label's weight for a feature's index, or for a case-folded word; 0 if the model lacks it. An
 * n-gram is spelt as in "new york", and a piece of a word as in "un*", "*able" or "*li*". */
float wf_svm_index_weight(const wf_svm *svm, uint32_t label, uint32_t index);
float wf_svm_word_weight(const wf_svm *svm, uint32_t label, const char *word);
float wf_svm_bias(const wf_svm *svm, uint32_t label);

wf_svm_loss wf_svm_loss_of(const wf_svm *svm);

/* A feature is its index, or in a model of text a number under this count, which is otherwise 0. */
uint32_t wf_svm_word_count(const wf_svm *svm);
const char *wf_svm_word(const wf_svm *svm, uint32_t feature);

typedef struct wf_svm_weight {
    uint32_t feature, label;
    float value;
} wf_svm_weight;

/* All the weights that are not 0, by feature and then by label. Release *weights with free. */
wf_status wf_svm_weights(const wf_svm *svm, wf_svm_weight **weights, size_t *n_weights,
                         wf_error *err);

/* The index that the first column of a matrix stands for. It is 1 if the model's features count
 * from 1, as LIBSVM's files do, and a matrix of this width has no column for a feature 0. */
uint32_t wf_svm_first_index(const wf_svm *svm, uint64_t n_columns);

/* Any text, which is saved with the model. Python keeps there what its classes and columns were. */
const char *wf_svm_note(const wf_svm *svm);
wf_status wf_svm_set_note(wf_svm *svm, const char *note, wf_error *err);

#define WF_SVM_AS_TRAINED UINT32_MAX

/* A document gets the labels that score above their threshold, made up to min_labels with the best
 * of the rest, and cut to the top best. With top and no threshold, it gets just the top best. */
typedef struct wf_svm_predict_options {
    uint32_t size;
    uint32_t top;        /* 0 for no limit. */
    uint32_t min_labels; /* Or WF_SVM_AS_TRAINED. */
    bool scores;
    bool probabilities; /* Scores and a given threshold are then probabilities. */
    double threshold;   /* NaN for the model's own. */
    wf_svm_kernel kernel;
    const char *plot_path; /* For wf_svm_test. */
} wf_svm_predict_options;

extern const wf_option_table wf_svm_predict_table;
void wf_svm_predict_options_init(wf_svm_predict_options *opts, size_t size);

typedef struct wf_svm_tag {
    uint32_t label;
    float score; /* Only if scores were asked for. */
} wf_svm_tag;

/* Gets each document's tags, in input order, on the thread that called the library. id is NULL
 * without an id column. Returning false cancels the call. */
typedef bool wf_svm_tags_fn(void *user, const char *id, const wf_svm_tag *tags, uint32_t n_tags);

/* Streams the documents, in memory that does not grow with their number. From a pipe, all that
 * have come get their tags before it waits for more. report may be NULL. */
wf_status wf_svm_predict(wf_context *ctx, const wf_svm *svm, const wf_documents *documents,
                         const wf_svm_predict_options *opts, wf_svm_tags_fn *on_tags, void *user,
                         wf_report **report, wf_error *err);

/* Writes a line for each document instead: any id and a tab, and then its labels between spaces,
 * each with any score after a colon. A pipe, or "-", gets each line without delay. */
wf_status wf_svm_predict_to(wf_context *ctx, const wf_svm *svm, const wf_documents *documents,
                            const wf_svm_predict_options *opts, const char *path,
                            wf_report **report, wf_error *err);

/* Gathers them instead: document i has the tags from (*starts)[i] up to (*starts)[i + 1]. Release
 * *starts and *tags with free. */
wf_status wf_svm_predict_all(wf_context *ctx, const wf_svm *svm, const wf_documents *documents,
                             const wf_svm_predict_options *opts, uint64_t **starts,
                             wf_svm_tag **tags, size_t *n_rows, wf_error *err);

typedef struct wf_svm_score {
    double precision;
    double recall;
    double f1;
    uint64_t n_true;
    uint64_t n_predicted;
} wf_svm_score;

/* Compares those tags with the documents' labels. The report's figures include micro_f1, macro_f1
 * and precision_at_1. per_label, which may be NULL, gets a score for each of the model's labels. */
wf_status wf_svm_test(wf_context *ctx, const wf_svm *svm, const wf_documents *documents,
                      const wf_svm_predict_options *opts, wf_svm_score *per_label,
                      wf_report **report, wf_error *err);

typedef struct wf_svm_explain_options {
    uint32_t size;
    uint32_t top;
    const char *const *labels;
    size_t n_labels;
} wf_svm_explain_options;

extern const wf_option_table wf_svm_explain_table;
void wf_svm_explain_options_init(wf_svm_explain_options *opts, size_t size);

#define WF_SVM_BIAS 4294967295

/* A feature adds its weight times its value to a label's score. */
typedef struct wf_svm_reason {
    uint64_t document; /* From 0. */
    uint32_t label, feature;
    float weight, value;
    float score; /* The label's, from all the document's features. */
} wf_svm_reason;

/* Lists, for each document and each label that it gets, the bias as the feature WF_SVM_BIAS, and
 * then the features that add most and those that take most away, in falling order. If documents is
 * NULL, that is of all the model's features, with the value 1. Release *reasons with free. */
wf_status wf_svm_explain(wf_context *ctx, const wf_svm *svm, const wf_documents *documents,
                         const wf_svm_explain_options *opts, wf_svm_reason **reasons,
                         size_t *n_reasons, wf_error *err);
