/* Saving and loading models. docs/formats.md describes our own format. */
#include "core/error.h"
#include "core/size.h"
#include "io/model_file.h"
#include "io/unicode.h"
#include "svm/foreign.h"

#include <stdlib.h>

static const wf_model_format own_format = {"SVM model", 2};

enum {
    SHAPE,
    WEIGHTS,
    THRESHOLDS,
    IDF,
    LABEL_TEXT,
    LABEL_ENDS,
    KEY_TEXT,
    KEY_ENDS,
    COLUMNS,
    LABEL_MAP,
    NOTE, /* From version 2, as are the rest. */
    SPARSE_STARTS,
    SPARSE_LABELS,
    SPARSE_VALUES,
    N_ARRAYS
};

typedef struct shape {
    uint32_t n_columns;
    uint32_t input;
    uint32_t weighting;
    uint32_t loss;
    uint32_t min_labels;
    uint32_t label_depth;
    uint32_t ngrams; /* From version 2, as are the rest. */
    uint32_t char_ngrams;
    uint32_t is_exclusive;
} shape;

static wf_span floats(const float *values, size_t n)
{
    return (wf_span){(const char *)values, n * sizeof *values};
}

static void list_arrays(const wf_svm *svm, shape *head, wf_span *arrays)
{
    const wf_svm_vocabulary *v = &svm->vocabulary;
    *head = (shape){v->count,         v->input,  v->weighting,   svm->loss,        svm->min_labels,
                    svm->label_depth, v->ngrams, v->char_ngrams, svm->is_exclusive};
    arrays[SHAPE] = (wf_span){(const char *)head, sizeof *head};
    const wf_sparse sparse = svm->sparse_weights;
    const size_t n_sparse = sparse.starts ? sparse.starts[v->count] : 0;
    arrays[WEIGHTS] =
        sparse.starts ? floats(svm->biases, svm->weights.stride)
                      : floats(svm->weights.values, ((size_t)v->count + 1) * svm->weights.stride);
    arrays[SPARSE_STARTS] = (wf_span){
        (const char *)sparse.starts, sparse.starts ? (v->count + 1ull) * sizeof *sparse.starts : 0};
    arrays[SPARSE_LABELS] =
        (wf_span){(const char *)sparse.columns, n_sparse * sizeof *sparse.columns};
    arrays[SPARSE_VALUES] = floats(sparse.values, n_sparse);
    arrays[THRESHOLDS] = floats(svm->thresholds, svm->labels.count);
    arrays[IDF] = floats(v->idf, v->weighting == WF_SVM_TFIDF ? v->count : 0);
    arrays[LABEL_TEXT] = WF_SPAN(svm->labels.text);
    arrays[LABEL_ENDS] = WF_SPAN(svm->labels.ends);
    arrays[KEY_TEXT] = WF_SPAN(v->keys.text);
    arrays[KEY_ENDS] = WF_SPAN(v->keys.ends);
    arrays[COLUMNS] = WF_SPAN(svm->columns);
    arrays[LABEL_MAP] = WF_SPAN(svm->label_map);
    arrays[NOTE] = WF_SPAN(svm->note);
}

wf_status wf_svm_save(const wf_svm *svm, const char *path, wf_svm_format format, wf_error *err)
{
    WF_TRY(wf_check_range("format", format, 0, WF_SVM_LIBLINEAR, err));
    if (format == WF_SVM_WARPFIT) {
        shape head;
        wf_span arrays[N_ARRAYS];
        list_arrays(svm, &head, arrays);
        return wf_model_file_save(path, own_format, arrays, N_ARRAYS, err);
    }
    wf_linear_model linear = {0};
    wf_status st = wf_svm_export(svm, path, &linear, err);
    if (st == WF_OK) st = wf_liblinear_write(&linear, path, err);
    wf_linear_model_free(&linear);
    return st;
}

/* Stops at the first key that makes no sense, and the sizes then disagree. */
static wf_status restore_keys(wf_span text, wf_span ends, wf_keys *keys, wf_error *err)
{
    for (size_t i = 0, start = 0; i < WF_N_ITEMS(size_t, ends); i++) {
        const size_t end = WF_ITEMS(const size_t, ends)[i];
        uint32_t id;
        if (end <= start + 1 || end > text.size) break;
        WF_TRY(wf_keys_add(keys, (wf_span){text.data + start, end - start - 1}, &id, err));
        start = end;
    }
    return WF_OK;
}

static wf_status restore_names(wf_span names, wf_buffer *to, wf_error *err)
{
    const bool is_ended = names.size > 0 && names.data[names.size - 1] == '\0';
    return is_ended ? wf_buffer_append(to, names.data, names.size, err) : WF_OK;
}

static bool is_in_order(wf_sparse weights, uint32_t n_labels)
{
    const uint64_t n_weights = weights.starts[weights.n_rows];
    int n_faults = weights.starts[0] != 0 || n_weights > SIZE_MAX / sizeof(float);
    for (uint32_t row = 0; !n_faults && row < weights.n_rows; row++) {
        const uint64_t start = weights.starts[row], end = weights.starts[row + 1];
        if (end < start || end > n_weights) return false;
        for (uint64_t at = start + 1; at < end; at++)
            n_faults |= weights.columns[at - 1] >= weights.columns[at];
        n_faults |= end > start && weights.columns[end - 1] >= n_labels;
    }
    return !n_faults;
}

/* Whether saving the model would give arrays of these sizes. */
static bool is_consistent(const wf_svm *svm, const wf_model_file *file)
{
    const wf_span *arrays = file->arrays;
    const wf_sparse sparse = svm->sparse_weights;
    if (sparse.starts && WF_N_ITEMS(uint64_t, arrays[SPARSE_STARTS]) != sparse.n_rows + 1ull)
        return false;
    shape head;
    wf_span expected[N_ARRAYS];
    list_arrays(svm, &head, expected);
    if (file->version == 1) expected[SHAPE].size = offsetof(shape, ngrams);
    for (int i = 0; i < N_ARRAYS; i++)
        if (arrays[i].size != expected[i].size) return false;
    const wf_keys *keys = &svm->vocabulary.keys;
    const bool has_indices =
        keys->count == 0 ||
        (keys->count == head.n_columns && keys->text.size == keys->count * (sizeof(uint32_t) + 1));
    return svm->labels.count > 0 && wf_utf8_is_valid(WF_SPAN(svm->labels.text)) &&
           head.weighting <= WF_SVM_BINARY && head.loss <= WF_SVM_LOGISTIC &&
           WF_MAX(head.ngrams, head.char_ngrams) <= WF_SVM_MAX_NGRAMS &&
           (!sparse.starts || is_in_order(sparse, svm->labels.count)) &&
           head.input <= WF_SVM_NUMBERS_FROM_0 &&
           (head.input == WF_SVM_TEXT ? keys->count == head.n_columns : has_indices);
}

/* The large arrays stay where they were read. */
static wf_status restore(wf_model_file *file, wf_svm *svm, wf_error *err)
{
    const wf_span *arrays = file->arrays;
    shape head = {0};
    memcpy(&head, arrays[SHAPE].data, WF_MIN(arrays[SHAPE].size, sizeof head));
    *svm = (wf_svm){.vocabulary = {head.input, head.weighting, head.ngrams, head.char_ngrams,
                                   head.n_columns, .idf = WF_ITEMS(float, arrays[IDF])},
                    .thresholds = WF_ITEMS(float, arrays[THRESHOLDS]),
                    .memory = file->memory,
                    .is_exclusive = head.is_exclusive != 0,
                    .min_labels = head.min_labels,
                    .loss = head.loss,
                    .label_depth = head.label_depth};
    file->memory = NULL;
    WF_TRY(restore_keys(arrays[LABEL_TEXT], arrays[LABEL_ENDS], &svm->labels, err));
    WF_TRY(restore_keys(arrays[KEY_TEXT], arrays[KEY_ENDS], &svm->vocabulary.keys, err));
    WF_TRY(restore_names(arrays[COLUMNS], &svm->columns, err));
    WF_TRY(restore_names(arrays[LABEL_MAP], &svm->label_map, err));
    WF_TRY(restore_names(arrays[NOTE], &svm->note, err));
    svm->weights =
        (wf_matrix){NULL, head.n_columns, svm->labels.count, wf_svm_stride(svm->labels.count)};
    if (arrays[SPARSE_STARTS].size)
        svm->sparse_weights = (wf_sparse){WF_ITEMS(uint64_t, arrays[SPARSE_STARTS]),
                                          WF_ITEMS(uint32_t, arrays[SPARSE_LABELS]),
                                          WF_ITEMS(float, arrays[SPARSE_VALUES]), head.n_columns};
    else
        svm->weights.values = WF_ITEMS(float, arrays[WEIGHTS]);
    if (!is_consistent(svm, file)) return wf_model_file_refuse(file->name, err);
    svm->biases =
        WF_ITEMS(float, arrays[WEIGHTS]) + WF_N_ITEMS(float, arrays[WEIGHTS]) - svm->weights.stride;
    return WF_OK;
}

static wf_status read_own(wf_input *in, wf_svm *svm, wf_error *err)
{
    wf_model_file file;
    wf_status st = wf_model_file_read(in, own_format, &file, err);
    if (st == WF_OK) st = restore(&file, svm, err);
    wf_model_file_free(&file);
    return st;
}

static wf_status read_model(wf_input *in, wf_svm *svm, wf_error *err)
{
    const char *name = wf_input_name(in);
    wf_span start;
    WF_TRY(wf_input_peek(in, 1, &start, err));
    if (wf_is_model_file(start)) return read_own(in, svm, err);

    WF_TRY(wf_input_as_text(in, err));
    WF_TRY(wf_input_peek(in, 1, &start, err));
    const bool is_liblinear = wf_starts_with(start, WF_LIBLINEAR_START);
    if (!is_liblinear && !wf_starts_with(start, WF_SVMLIGHT_START))
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s: this is not a model of warpfit, LIBLINEAR, SVM-light or SVM-perf",
                       name);
    wf_linear_model linear = {0};
    wf_status st = (is_liblinear ? wf_liblinear_read : wf_svmlight_read)(in, &linear, err);
    if (st == WF_OK) st = wf_svm_import(&linear, name, svm, err);
    wf_linear_model_free(&linear);
    return st;
}

wf_status wf_svm_load(const char *path, wf_svm **out, wf_error *err)
{
    *out = NULL;
    wf_input *in;
    WF_TRY(wf_input_open(path, &in, err));
    wf_svm *svm = calloc(1, sizeof *svm);
    const wf_status st = svm ? read_model(in, svm, err) : wf_fail_memory(err);
    wf_input_free(in);
    if (st == WF_OK)
        *out = svm;
    else
        wf_svm_free(svm);
    return st;
}
