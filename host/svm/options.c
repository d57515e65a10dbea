/* The SVM's tables of options. */
#include "core/options.h"
#include "core/bounds.h"
#include "svm/features.h"

#include <math.h>

#define FIELD(name) WF_FIELD(wf_svm_options, name)
#define DOCUMENTS_FIELD(name) WF_FIELD(wf_documents, name)
#define PREDICT_FIELD(name) WF_FIELD(wf_svm_predict_options, name)
#define EXPLAIN_FIELD(name) WF_FIELD(wf_svm_explain_options, name)

static const wf_option options[] = {
    {"cost", FIELD(cost), "a higher cost fits the training data more closely", .initial = 1,
     .min = 1e-15, .max = 1e15, .is_common = true, .letter = 'c', .value = "C"},
    {"loss", FIELD(loss), "what a mistake costs; logistic gives probabilities",
     .choices = WF_CHOICES("squared-hinge", "hinge", "logistic")},
    {"ngrams", FIELD(ngrams), "also learn from runs of up to N words", .initial = 1, .min = 1,
     .max = WF_SVM_MAX_NGRAMS, .is_common = true},
    {"char-ngrams", FIELD(char_ngrams), "and from pieces of words, of 2 to N characters", .min = 2,
     .max = WF_SVM_MAX_NGRAMS, .automatic = "none"},
    {"features", FIELD(features), "how counts of words are weighed",
     .choices = WF_CHOICES("auto", "tfidf", "binary"),
     .automatic = "tfidf for text, and numbers as they are"},
    {"class-weight", FIELD(class_weight), "balanced gives rare labels as much weight as the rest",
     .choices = WF_CHOICES("none", "balanced")},
    {"label-weight", FIELD(label_weights),
     "make a label's documents count so many times for it; may be repeated", .value = "LABEL=X"},
    {"prune", FIELD(prune), "keep even the weights that hardly matter in a large model",
     .initial = true},
    {"tune-thresholds", FIELD(tune_thresholds),
     "choose each label's threshold by cross-validation"},
    {"epochs", FIELD(epochs), "the most passes over the documents", .initial = 1000, .min = 1,
     .max = WF_MAX_EPOCHS},
    {"seed", FIELD(seed), "the seed of the documents' order", .initial = 1},
    {0},
};

static const wf_option documents_options[] = {
    {"text", DOCUMENTS_FIELD(text_columns), "the columns of text, in a table or JSON Lines",
     .automatic = "text, or the model's", .is_common = true, .value = "COLS"},
    {"labels", DOCUMENTS_FIELD(label_column), "the column of labels",
     .automatic = "labels, or the model's", .is_common = true, .value = "COL"},
    {"id", DOCUMENTS_FIELD(id_column), "a column that predict prints before each line",
     .value = "COL"},
    {"weights", DOCUMENTS_FIELD(weight_column),
     "a column with how much each document counts in training", .value = "COL"},
    {"label-separators", DOCUMENTS_FIELD(label_separators),
     "any of these characters separates the labels in a cell", .automatic = ",;| or the model's",
     .value = "CHARS"},
    {"label-map", DOCUMENTS_FIELD(label_map),
     "turn labels into paths in a tree, such as C02.782, and add their ancestors", .role = WF_READS,
     .value = "TSV"},
    {"label-depth", DOCUMENTS_FIELD(label_depth), "keep only the top N levels of that tree",
     .automatic = "all"},
    {0},
};

static const wf_option predict_options[] = {
    {"scores", PREDICT_FIELD(scores), "give each label's score, and the best label first",
     .is_common = true},
    {"probabilities", PREDICT_FIELD(probabilities),
     "the same with probabilities, from a model with the logistic loss", .is_common = true},
    {"top", PREDICT_FIELD(top), "give the K best labels, or with a threshold at most K",
     .is_common = true, .value = "K"},
    {"threshold", PREDICT_FIELD(threshold), "give the labels that score above this", .initial = NAN,
     .min = -INFINITY, .max = INFINITY, .automatic = "the model's own"},
    {"min-labels", PREDICT_FIELD(min_labels), "make them up to N with the next best",
     .initial = WF_SVM_AS_TRAINED, .automatic = "1, or 0 if a training document had none"},
    {"kernel", PREDICT_FIELD(kernel), "the others give the same scores slowly, to compare with",
     .choices = WF_CHOICES("tiles", "per-label", "per-pair", "cusparse")},
    {"plot", PREDICT_FIELD(plot_path), "draw which labels are taken for which", .role = WF_WRITES,
     .is_common = true, .value = "SVG"},
    {0},
};

static const wf_option explain_options[] = {
    {"label", EXPLAIN_FIELD(labels), "a label to explain; may be repeated",
     .automatic = "all, or those that a document gets", .is_common = true, .value = "LABEL"},
    {"top", EXPLAIN_FIELD(top), "the most features to list for a label, and against it",
     .initial = 10, .min = 1, .max = UINT32_MAX, .is_common = true, .value = "K"},
    {0},
};

const wf_option_table wf_svm_table = {sizeof(wf_svm_options), options};
const wf_option_table wf_documents_table = {sizeof(wf_documents), documents_options};
const wf_option_table wf_svm_predict_table = {sizeof(wf_svm_predict_options), predict_options};
const wf_option_table wf_svm_explain_table = {sizeof(wf_svm_explain_options), explain_options};

void wf_svm_options_init(wf_svm_options *opts, size_t size)
{
    wf_options_init(&wf_svm_table, opts, size);
}

void wf_documents_init(wf_documents *documents, size_t size)
{
    wf_options_init(&wf_documents_table, documents, size);
}

void wf_svm_predict_options_init(wf_svm_predict_options *opts, size_t size)
{
    wf_options_init(&wf_svm_predict_table, opts, size);
}

void wf_svm_explain_options_init(wf_svm_explain_options *opts, size_t size)
{
    wf_options_init(&wf_svm_explain_table, opts, size);
}
