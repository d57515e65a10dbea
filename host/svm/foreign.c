#include "svm/foreign.h"

#include "core/error.h"
#include "io/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Of two classes, the second comes first here, because it wins a score of 0. */
static size_t class_of(uint32_t label, size_t n_classes)
{
    return n_classes == 2 ? 1 - label : label;
}

wf_status wf_svm_import(const wf_linear_model *from, const char *name, wf_svm *svm, wf_error *err)
{
    const size_t n_classes = WF_N_ITEMS(int32_t, from->classes), width = wf_linear_width(from);
    for (uint32_t label = 0, id; label < n_classes; label++) {
        char text[16];
        const int n =
            sprintf(text, "%" PRId32, WF_ITEMS(int32_t, from->classes)[class_of(label, n_classes)]);
        WF_TRY(wf_keys_add(&svm->labels, (wf_span){text, (size_t)n}, &id, err));
        if (id != label)
            return wf_fail(err, WF_ERR_FORMAT, "%s: label %s occurs twice", name, text);
    }
    const uint32_t *indices = WF_ITEMS(uint32_t, from->indices);
    const size_t n_rows = WF_N_ITEMS(uint32_t, from->indices);
    svm->vocabulary.input = WF_SVM_NUMBERS;
    WF_TRY(wf_svm_adopt_indices(&svm->vocabulary, indices, n_rows, err));
    WF_TRY(wf_svm_allocate(svm, err));
    WF_TRY(wf_svm_allocate_weights(svm, WF_SVM_DENSE, err));

    for (size_t row = 0; row <= n_rows; row++) {
        const float *weights = WF_ITEMS(float, from->weights) + row * width;
        float *to = row == n_rows
                        ? svm->biases
                        : wf_row(svm->weights, wf_svm_find_index(&svm->vocabulary, indices[row]));
        memcpy(to + (n_classes - width), weights, width * sizeof *to);
        if (n_classes == 2) to[0] = -to[1];
    }
    for (uint32_t label = 0; label < n_classes; label++) /* So that each document gets its best. */
        svm->thresholds[label] = INFINITY;
    svm->min_labels = 1;
    svm->is_exclusive = true;
    svm->loss = from->loss;
    return WF_OK;
}

static wf_status refuse(const char *name, const char *what, wf_error *err)
{
    return wf_fail(err, WF_ERR_FORMAT, "%s: a LIBLINEAR model cannot hold %s", name, what);
}

static wf_status export_classes(const wf_svm *svm, const char *name, wf_buffer *classes,
                                wf_error *err)
{
    for (uint32_t i = 0; i < svm->labels.count; i++) {
        double value;
        const wf_span label = wf_keys_get(&svm->labels, (uint32_t)class_of(i, svm->labels.count));
        if (!wf_parse_double(label, &value) || value != floor(value) || fabs(value) > INT32_MAX)
            return refuse(name, "labels that are not whole numbers", err);
        WF_TRY(wf_buffer_append(classes, &(int32_t){(int32_t)value}, sizeof(int32_t), err));
    }
    return WF_OK;
}

static wf_status export_row(const float *weights, uint32_t n_labels, const char *name,
                            wf_buffer *to, wf_error *err)
{
    for (uint32_t label = 0; label < n_labels; label++)
        if (!isfinite(weights[label])) return refuse(name, "weights that are not finite", err);
    if (n_labels != 2) return wf_buffer_append(to, weights, n_labels * sizeof *weights, err);
    return wf_buffer_append(to, &(float){weights[1] / 2 - weights[0] / 2}, sizeof(float), err);
}

wf_status wf_svm_export(const wf_svm *svm, const char *name, wf_linear_model *to, wf_error *err)
{
    const wf_svm_vocabulary *vocabulary = &svm->vocabulary;
    const uint32_t n_labels = svm->labels.count;
    if (vocabulary->input == WF_SVM_TEXT || vocabulary->weighting != WF_SVM_AUTO_FEATURES)
        return refuse(name, "words, or a weighting of features", err);
    WF_TRY(export_classes(svm, name, &to->classes, err));
    to->loss = svm->loss;

    for (uint32_t column = 0; column < vocabulary->count; column++) {
        const uint32_t index = wf_svm_index_of(vocabulary, column);
        WF_TRY(wf_buffer_reserve(&to->weights, 2 * sizeof(float) * n_labels, err));
        float *weights = WF_ITEMS(float, to->weights) + WF_N_ITEMS(float, to->weights) + n_labels;
        wf_svm_expand_column(svm, column, weights); /* Past where its row will go. */
        for (uint32_t label = 0; index == 0 && label < n_labels; label++)
            if (weights[label] != 0) return refuse(name, "feature 0: it counts from 1", err);
        if (index == 0) continue;
        WF_TRY(wf_buffer_append(&to->indices, &index, sizeof index, err));
        WF_TRY(export_row(weights, n_labels, name, &to->weights, err));
    }
    return export_row(svm->biases, n_labels, name, &to->weights, err);
}
