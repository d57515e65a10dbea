/* Reading a model's weights, whether they are dense or sparse. */
#include "core/error.h"
#include "svm/model.h"

#include <stdlib.h>

wf_svm_column wf_svm_column_at(const wf_svm *svm, uint32_t column)
{
    if (svm->weights.values)
        return (wf_svm_column){NULL, wf_row(svm->weights, column), svm->labels.count};
    const wf_sparse all = svm->sparse_weights;
    const uint64_t start = all.starts[column];
    return (wf_svm_column){all.columns + start, all.values + start,
                           (uint32_t)(all.starts[column + 1] - start)};
}

void wf_svm_expand_column(const wf_svm *svm, uint32_t column, float *weights)
{
    const wf_svm_column own = wf_svm_column_at(svm, column);
    memset(weights, 0, svm->labels.count * sizeof *weights);
    for (uint32_t i = 0; i < own.count; i++)
        weights[own.labels ? own.labels[i] : i] = own.values[i];
}

static int compare_labels(const void *a, const void *b)
{
    const uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

float wf_svm_weight_at(const wf_svm *svm, uint32_t label, uint32_t column)
{
    if (column == WF_NO_KEY) return 0;
    const wf_svm_column own = wf_svm_column_at(svm, column);
    if (!own.labels) return own.values[label];
    const uint32_t *found = bsearch(&label, own.labels, own.count, sizeof label, compare_labels);
    return found ? own.values[found - own.labels] : 0;
}

float wf_svm_index_weight(const wf_svm *svm, uint32_t label, uint32_t index)
{
    if (svm->vocabulary.input == WF_SVM_TEXT) return 0;
    return wf_svm_weight_at(svm, label, wf_svm_find_index(&svm->vocabulary, index));
}

float wf_svm_word_weight(const wf_svm *svm, uint32_t label, const char *word)
{
    if (svm->vocabulary.input != WF_SVM_TEXT) return 0;
    return wf_svm_weight_at(svm, label, wf_keys_find(&svm->vocabulary.keys, wf_span_of(word)));
}

float wf_svm_bias(const wf_svm *svm, uint32_t label)
{
    return svm->biases[label];
}

uint32_t wf_svm_word_count(const wf_svm *svm)
{
    return svm->vocabulary.input == WF_SVM_TEXT ? svm->vocabulary.count : 0;
}

const char *wf_svm_word(const wf_svm *svm, uint32_t feature)
{
    return wf_keys_get(&svm->vocabulary.keys, feature).data;
}

uint32_t wf_svm_feature_of(const wf_svm *svm, uint32_t column)
{
    return svm->vocabulary.input == WF_SVM_TEXT ? column
                                                : wf_svm_index_of(&svm->vocabulary, column);
}

/* Returns their number. With NULL, it only counts them. */
static size_t list_weights(const wf_svm *svm, wf_svm_weight *weights)
{
    size_t n = 0;
    for (uint32_t column = 0; column < svm->vocabulary.count; column++) {
        const wf_svm_column own = wf_svm_column_at(svm, column);
        const uint32_t feature = wf_svm_feature_of(svm, column);
        for (uint32_t i = 0; i < own.count; i++) {
            if (own.values[i] == 0) continue;
            if (weights)
                weights[n] =
                    (wf_svm_weight){feature, own.labels ? own.labels[i] : i, own.values[i]};
            n++;
        }
    }
    return n;
}

wf_status wf_svm_weights(const wf_svm *svm, wf_svm_weight **weights, size_t *n_weights,
                         wf_error *err)
{
    *weights = calloc(list_weights(svm, NULL) + 1, sizeof **weights);
    *n_weights = *weights ? list_weights(svm, *weights) : 0;
    return *weights ? WF_OK : wf_fail_memory(err);
}

bool wf_svm_lacks_index_0(const wf_svm *svm)
{
    for (uint32_t label = 0; label < svm->labels.count; label++)
        if (wf_svm_index_weight(svm, label, 0) != 0) return false;
    return svm->vocabulary.input == WF_SVM_NUMBERS;
}

uint32_t wf_svm_first_index(const wf_svm *svm, uint64_t n_columns)
{
    if (!wf_svm_lacks_index_0(svm) || svm->vocabulary.count == 0) return 0;
    const uint64_t last = wf_svm_index_of(&svm->vocabulary, svm->vocabulary.count - 1);
    return wf_svm_is_foreign(svm) ? n_columns != last + 1 : n_columns <= last;
}
