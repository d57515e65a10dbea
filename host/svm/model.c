#include "svm/model.h"

#include "core/error.h"
#include "core/host.h"
#include "core/pages.h"
#include "core/size.h"

#include <math.h>
#include <stdlib.h>

wf_status wf_svm_allocate(wf_svm *svm, wf_error *err)
{
    const uint32_t n_rows = svm->vocabulary.count, stride = wf_svm_stride(svm->labels.count);
    const size_t n_bytes = wf_size_mul(((size_t)n_rows + 2) * stride + n_rows, sizeof(float));
    svm->memory = n_bytes <= wf_ram_bytes() ? wf_pages_alloc(n_bytes) : NULL;
    if (!svm->memory)
        return wf_fail(err, WF_ERR_MEMORY,
                       "out of memory: a model of %u features and %u labels needs %s", n_rows,
                       svm->labels.count, wf_phrase_bytes(n_bytes).text);
    svm->weights = (wf_matrix){memset(svm->memory, 0, n_bytes), n_rows, svm->labels.count, stride};
    svm->thresholds = wf_svm_biases(svm) + stride;
    svm->vocabulary.idf = svm->thresholds + stride;
    return WF_OK;
}

wf_status wf_svm_keep_columns(wf_svm *svm, wf_columns columns, wf_error *err)
{
    const char *const kept[] = {columns.text, columns.labels, columns.label_separators};
    for (size_t i = 0; i < WF_COUNT(kept); i++)
        WF_TRY(wf_buffer_append(&svm->columns, kept[i], strlen(kept[i]) + 1, err));
    return WF_OK;
}

wf_columns wf_svm_columns(const wf_svm *svm)
{
    const char *kept[] = {"text", "labels", ",;|"};
    for (size_t i = 0, at = 0; i < WF_COUNT(kept) && at < svm->columns.size; i++) {
        kept[i] = svm->columns.data + at;
        at += strlen(kept[i]) + 1;
    }
    return (wf_columns){.text = kept[0], .labels = kept[1], .label_separators = kept[2]};
}

void wf_svm_free(wf_svm *svm)
{
    if (!svm) return;
    wf_keys_free(&svm->vocabulary.keys);
    wf_keys_free(&svm->labels);
    free(svm->memory);
    WF_FREE_BUFFERS(&svm->columns, &svm->label_map, &svm->note);
    free(svm);
}

uint32_t wf_svm_label_count(const wf_svm *svm)
{
    return svm->labels.count;
}

const char *wf_svm_label(const wf_svm *svm, uint32_t label)
{
    return wf_keys_get(&svm->labels, label).data;
}

static float weight_at(const wf_svm *svm, uint32_t label, uint32_t column)
{
    return column == WF_NO_KEY ? 0 : wf_row(svm->weights, column)[label];
}

float wf_svm_index_weight(const wf_svm *svm, uint32_t label, uint32_t index)
{
    if (svm->vocabulary.input == WF_SVM_TEXT) return 0;
    return weight_at(svm, label, wf_svm_find_index(&svm->vocabulary, index));
}

bool wf_svm_is_foreign(const wf_svm *svm)
{
    for (uint32_t label = 0; label < svm->labels.count; label++)
        if (svm->thresholds[label] != INFINITY) return false;
    return svm->vocabulary.input == WF_SVM_NUMBERS;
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

const char *wf_svm_note(const wf_svm *svm)
{
    return svm->note.size ? svm->note.data : "";
}

wf_status wf_svm_set_note(wf_svm *svm, const char *note, wf_error *err)
{
    svm->note.size = 0;
    return wf_buffer_append(&svm->note, note, strlen(note) + 1, err);
}

float wf_svm_word_weight(const wf_svm *svm, uint32_t label, const char *word)
{
    if (svm->vocabulary.input != WF_SVM_TEXT) return 0;
    return weight_at(svm, label, wf_keys_find(&svm->vocabulary.keys, wf_span_of(word)));
}

float wf_svm_bias(const wf_svm *svm, uint32_t label)
{
    return wf_svm_biases(svm)[label];
}
