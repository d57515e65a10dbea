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
    svm->memory = svm->thresholds = calloc((size_t)stride + n_rows, sizeof(float));
    if (!svm->memory) return wf_fail_memory(err);
    svm->vocabulary.idf = svm->thresholds + stride;
    svm->weights = (wf_matrix){NULL, n_rows, svm->labels.count, stride};
    return WF_OK;
}

wf_status wf_svm_allocate_weights(wf_svm *svm, size_t n_weights, wf_error *err)
{
    const bool is_dense = n_weights == WF_SVM_DENSE;
    const size_t n_rows = svm->weights.n_rows, stride = svm->weights.stride;
    const size_t n_bytes = is_dense ? wf_size_mul((n_rows + 1) * stride, sizeof(float))
                                    : stride * sizeof(float) + (n_rows + 1) * sizeof(uint64_t) +
                                          n_weights * (sizeof(uint32_t) + sizeof(float));
    free(svm->weight_memory);
    svm->weight_memory = n_bytes <= wf_ram_bytes() ? wf_pages_alloc(n_bytes) : NULL;
    if (!svm->weight_memory)
        return wf_fail(err, WF_ERR_MEMORY,
                       "out of memory: a model of %zu features and %u labels needs %s", n_rows,
                       svm->labels.count, wf_phrase_bytes(n_bytes).text);
    float *floats = memset(svm->weight_memory, 0, n_bytes);
    svm->weights.values = is_dense ? floats : NULL;
    svm->biases = floats + (is_dense ? n_rows * stride : 0);
    if (is_dense) return WF_OK;
    const uint64_t *starts = (const uint64_t *)(floats + stride);
    const uint32_t *labels = (const uint32_t *)(starts + n_rows + 1);
    svm->sparse_weights =
        (wf_sparse){starts, labels, (const float *)(labels + n_weights), (uint32_t)n_rows};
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
    free(svm->weight_memory);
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

wf_svm_loss wf_svm_loss_of(const wf_svm *svm)
{
    return svm->loss;
}

bool wf_svm_is_foreign(const wf_svm *svm)
{
    for (uint32_t label = 0; label < svm->labels.count; label++)
        if (svm->thresholds[label] != INFINITY) return false;
    return svm->vocabulary.input == WF_SVM_NUMBERS;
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
