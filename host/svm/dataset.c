#include "svm/dataset.h"

#include "core/bounds.h"
#include "core/size.h"
#include "io/names.h"
#include "io/number.h"
#include "svm/labels.h"

#include <math.h>
#include <stdlib.h>

#define BIAS WF_NO_KEY /* Until the vocabulary is complete. */

typedef struct builder {
    wf_svm *svm;
    wf_svm_dataset *data;
    wf_svm_labeler labeler;
    wf_keys labels;        /* In order of appearance. */
    wf_buffer new_columns; /* uint32_t: of the new words of the chunk at hand. */
    const wf_host *host;
    bool has_weights, has_only_ones, has_files, has_cells, has_unlabelled;
} builder;

static wf_status append_count(wf_buffer *starts, uint64_t count, wf_error *err)
{
    return wf_buffer_append(starts, &count, sizeof count, err);
}

static wf_status start_row(wf_svm_dataset *data, wf_error *err)
{
    WF_TRY(append_count(&data->starts, WF_N_ITEMS(uint32_t, data->columns), err));
    return append_count(&data->label_starts, WF_N_ITEMS(uint32_t, data->labels), err);
}

static wf_status add_row(builder *b, wf_svm_row row, wf_error *err)
{
    wf_svm_dataset *data = b->data;
    if (data->n_rows++ == WF_MAX_KEYS)
        return wf_fail(err, WF_ERR_FORMAT, "more documents than the limit of %u", WF_MAX_KEYS);
    for (size_t i = 0; b->new_columns.size > 0 && i < row.n_entries; i++)
        if (row.columns[i] & WF_NEW_WORD)
            row.columns[i] = WF_ITEMS(uint32_t, b->new_columns)[row.columns[i] - WF_NEW_WORD];
    WF_TRY(wf_buffer_append(&data->columns, row.columns, row.n_entries * sizeof(uint32_t), err));
    WF_TRY(wf_buffer_append(&data->columns, &(uint32_t){BIAS}, sizeof(uint32_t), err));
    WF_TRY(wf_buffer_append(&data->values, row.values, row.n_entries * sizeof(float), err));
    WF_TRY(wf_buffer_append(&data->values, &(float){1}, sizeof(float), err));
    if (b->has_weights)
        WF_TRY(wf_buffer_append(&data->weights, &row.weight, sizeof row.weight, err));
    WF_TRY(wf_svm_find_labels(&b->labeler, row.labels, &b->labels, &data->labels, err));
    return start_row(data, err);
}

static wf_status add_chunk(void *user, const wf_svm_chunk *chunk, wf_error *err)
{
    builder *b = user;
    wf_svm_vocabulary *vocabulary = &b->svm->vocabulary;
    if (b->data->n_rows == 0) vocabulary->input = chunk->input;
    if (chunk->input != vocabulary->input)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s: its features are not like those of the files before it", chunk->file);
    b->has_only_ones &= chunk->has_only_ones;
    b->labeler.keeps_spelling =
        chunk->parse != wf_parse_libsvm; /* Until all the labels are known. */
    b->has_files |= chunk->parse != NULL;
    b->has_cells |= chunk->parse == wf_parse_table_record || chunk->parse == wf_parse_json;
    if (chunk->unlabelled_line && !b->has_unlabelled)
        wf_warn_at(b->host, chunk->file, chunk->unlabelled_line,
                   "this document has no label, so the model learns that one may have none, and "
                   "may give none; remove it if it is only untagged");
    b->has_unlabelled |= chunk->unlabelled_line > 0;

    b->new_columns.size = 0;
    for (uint32_t i = 0, column; i < chunk->new_words.count; i++) {
        WF_TRY(wf_keys_add(&vocabulary->keys, wf_keys_get(&chunk->new_words, i), &column, err));
        WF_TRY(wf_buffer_append(&b->new_columns, &column, sizeof column, err));
    }
    for (size_t i = 0; i < wf_svm_n_rows(chunk); i++)
        WF_TRY(add_row(b, wf_svm_row_at(chunk, i), err));
    return WF_OK;
}

/* Makes one label of those that differ only in spelling. In cells, 1 and 1.0 do if all the labels
 * are whole numbers; but beside 401.9, the codes 250.0 and 250.00 stay apart. */
static wf_status merge_spellings(builder *b, wf_error *err)
{
    bool are_whole = b->has_cells && b->labeler.depth == 0;
    for (uint32_t id = 0; id < b->labels.count; id++) {
        const wf_span plain = wf_plain_integer(wf_keys_get(&b->labels, id));
        are_whole &=
            wf_parse_count(wf_span_after(plain, wf_starts_with(plain, "-")), &(uint64_t){0});
    }
    wf_keys spelt = b->labels;
    uint32_t *new_ids = calloc(spelt.count + 1, 2 * sizeof *new_ids),
             *last_rows = new_ids + spelt.count;
    if (!new_ids) return wf_fail_memory(err);
    b->labels = (wf_keys){0};
    wf_status st = WF_OK;
    for (uint32_t id = 0; st == WF_OK && id < spelt.count; id++) {
        wf_span name = wf_keys_get(&spelt, id);
        st = wf_svm_spell_plainly(&b->labeler, are_whole, &name, err);
        if (st == WF_OK) st = wf_keys_add(&b->labels, name, &new_ids[id], err);
    }
    uint32_t *labels = WF_ITEMS(uint32_t, b->data->labels);
    uint64_t *starts = WF_ITEMS(uint64_t, b->data->label_starts), at = 0, n_kept = 0;
    for (uint32_t row = 1; row <= b->data->n_rows; starts[row++] = n_kept) {
        for (; at < starts[row]; at++) {
            const uint32_t id = new_ids[labels[at]];
            if (last_rows[id] != row) labels[n_kept++] = id;
            last_rows[id] = row;
        }
    }
    b->data->labels.size = n_kept * sizeof *labels;
    wf_keys_free(&spelt);
    free(new_ids);
    return st;
}

static wf_status check_learnable(const builder *b, const char *name, wf_error *err)
{
    const wf_svm_dataset *data = b->data;
    const size_t n_given = WF_N_ITEMS(uint32_t, data->labels);
    const char *none =
        b->has_weights ? "no document has a weight above zero" : "there are no documents";
    const char *fault = data->n_rows == 0      ? none
                        : b->labels.count == 0 ? "no document has a label"
                        : n_given == (size_t)data->n_rows * b->labels.count
                            ? "there is only one class: every document has the same labels"
                        : WF_N_ITEMS(uint32_t, data->columns) == data->n_rows
                            ? "no document has a feature"
                            : NULL;
    return fault ? wf_fail(err, WF_ERR_FORMAT, "%s: %s", name, fault) : WF_OK;
}

static wf_status finish_labels(builder *b, wf_error *err)
{
    wf_svm_dataset *data = b->data;
    const uint32_t n_labels = b->labels.count;
    uint32_t *labels = WF_ITEMS(uint32_t, data->labels);
    const size_t n_given = WF_N_ITEMS(uint32_t, data->labels);
    data->n_positives = calloc(n_labels, 2 * sizeof(uint32_t));
    if (!data->n_positives) return wf_fail_memory(err);
    uint32_t *ranks = data->n_positives + n_labels;
    WF_TRY(wf_sort_names(&b->labels, &b->svm->labels, ranks, err));
    for (size_t i = 0; i < n_given; i++)
        data->n_positives[labels[i] = ranks[labels[i]]]++;

    const uint64_t *starts = WF_ITEMS(uint64_t, data->label_starts);
    b->svm->min_labels = 1;
    for (uint32_t row = 0; row < data->n_rows; row++)
        if (starts[row] == starts[row + 1]) b->svm->min_labels = 0;
    b->svm->is_exclusive = n_given == data->n_rows && b->svm->min_labels == 1;
    data->is_two_class = n_labels == 2 && b->svm->is_exclusive;
    return WF_OK;
}

static wf_status finish_columns(builder *b, wf_error *err)
{
    wf_svm_vocabulary *vocabulary = &b->svm->vocabulary;
    uint32_t *columns = WF_ITEMS(uint32_t, b->data->columns);
    const size_t n_entries = WF_N_ITEMS(uint32_t, b->data->columns);
    const bool is_text = vocabulary->input == WF_SVM_TEXT;
    vocabulary->count = vocabulary->keys.count;
    if (!is_text) WF_TRY(wf_svm_adopt_indices(vocabulary, columns, n_entries, err));
    if (is_text && vocabulary->weighting == WF_SVM_AUTO_FEATURES)
        vocabulary->weighting = WF_SVM_TFIDF;
    for (size_t i = 0; i < n_entries; i++)
        columns[i] = columns[i] == BIAS ? vocabulary->count
                     : is_text          ? columns[i]
                                        : wf_svm_find_index(vocabulary, columns[i]);
    return WF_OK;
}

static wf_status find_idf(const wf_svm_dataset *data, wf_svm_vocabulary *vocabulary, wf_error *err)
{
    uint32_t *n_rows_with = calloc((size_t)vocabulary->count + 1, sizeof *n_rows_with);
    if (!n_rows_with) return wf_fail_memory(err);
    for (size_t i = 0; i < WF_N_ITEMS(uint32_t, data->columns); i++)
        n_rows_with[WF_ITEMS(uint32_t, data->columns)[i]]++;
    for (uint32_t column = 0; column < vocabulary->count; column++)
        vocabulary->idf[column] = wf_svm_idf(data->n_rows, n_rows_with[column]);
    free(n_rows_with);
    return WF_OK;
}

static wf_status finish_values(builder *b, int n_threads, const char *name, wf_error *err)
{
    wf_svm_dataset *data = b->data;
    wf_svm_vocabulary *vocabulary = &b->svm->vocabulary;
    if (vocabulary->weighting == WF_SVM_TFIDF) WF_TRY(find_idf(data, vocabulary, err));
    data->norms = malloc(data->n_rows * sizeof *data->norms);
    if (!data->norms) return wf_fail_memory(err);

    const wf_sparse rows = wf_svm_rows(data);
#pragma omp parallel for num_threads(n_threads)
    for (uint32_t row = 0; row < rows.n_rows; row++) {
        const size_t start = rows.starts[row], n = rows.starts[row + 1] - start;
        float *values = WF_ITEMS(float, data->values) + start;
        wf_svm_weigh(vocabulary, rows.columns + start, values, n - 1);
        double norm = 0;
        for (size_t i = 0; i < n; i++)
            norm += (double)values[i] * values[i];
        data->norms[row] = (float)norm;
    }
    for (uint32_t row = 0; row < rows.n_rows; row++)
        if (isinf(data->norms[row]))
            return wf_fail(err, WF_ERR_FORMAT,
                           "%s: document %u has values whose squares overflow; scale the features",
                           name, row + 1);
    if (vocabulary->weighting == WF_SVM_BINARY ||
        (vocabulary->weighting == WF_SVM_AUTO_FEATURES && b->has_only_ones))
        wf_buffer_free(&data->values);
    return WF_OK;
}

static wf_status change_basis(wf_svm_dataset *data, uint32_t n_features, wf_error *err)
{
    const wf_sparse_room rows = {WF_ITEMS(uint64_t, data->starts),
                                 WF_ITEMS(uint32_t, data->columns), WF_ITEMS(float, data->values),
                                 data->n_rows};
    WF_TRY(wf_svm_find_basis(rows, n_features, &data->basis, err));
    data->columns.size = rows.starts[rows.n_rows] * sizeof *rows.columns;
    if (rows.values) data->values.size = rows.starts[rows.n_rows] * sizeof *rows.values;
    wf_buffer_settle(&data->columns);
    wf_buffer_settle(&data->values);
    return WF_OK;
}

static wf_status build(builder *b, const wf_host *host, const wf_svm_request *request,
                       wf_error *err)
{
    wf_svm *svm = b->svm;
    WF_TRY(wf_svm_labeler_init(&b->labeler, WF_SPAN(svm->label_map), svm->label_depth, err));
    WF_TRY(start_row(b->data, err));
    WF_TRY(wf_svm_read(host, request, "read", add_chunk, b, err));
    wf_svm_labeler_warn(&b->labeler, host);
    const wf_svm_vocabulary *v = &svm->vocabulary;
    if (v->input == WF_SVM_TEXT && !v->char_ngrams)
        wf_warn_of_clauses(host, &v->keys, wf_svm_input_name(request));
    if (v->input != WF_SVM_TEXT && (v->ngrams > 1 || v->char_ngrams))
        wf_say(host, WF_WARNING, "ngrams and char-ngrams are ignored: they are for text");
    if (b->has_files) WF_TRY(merge_spellings(b, err));
    if (b->has_files)
        WF_TRY(wf_warn_of_cases(&b->labels, "labels", host, wf_svm_input_name(request), err));
    WF_TRY(check_learnable(b, wf_svm_input_name(request), err));
    WF_TRY(finish_labels(b, err));
    WF_TRY(finish_columns(b, err));
    WF_TRY(wf_svm_allocate(svm, err));
    WF_TRY(finish_values(b, host->n_threads, wf_svm_input_name(request), err));
    return change_basis(b->data, v->count, err);
}

wf_status wf_svm_dataset_read(const wf_host *host, wf_svm_request request, wf_svm *svm,
                              wf_svm_dataset *data, wf_error *err)
{
    *data = (wf_svm_dataset){0};
    request.vocabulary = &svm->vocabulary;
    request.learns = true;
    request.columns.id = request.documents.weight_column; /* Training has no other use for one. */
    builder b = {.svm = svm,
                 .data = data,
                 .host = host,
                 .has_only_ones = true,
                 .has_weights = request.columns.id || request.documents.weights};
    const wf_status st = build(&b, host, &request, err);
    wf_svm_labeler_free(&b.labeler);
    wf_keys_free(&b.labels);
    wf_buffer_free(&b.new_columns);
    return st;
}

wf_status wf_svm_weigh_labels(wf_svm_dataset *data, const wf_svm *svm, const wf_svm_options *opts,
                              wf_error *err)
{
    const uint32_t n_labels = svm->labels.count;
    data->shares = calloc(n_labels, 2 * sizeof *data->shares);
    if (!data->shares) return wf_fail_memory(err);
    data->label_weights = data->shares + n_labels;
    const wf_sparse labels = wf_svm_row_labels(data);
    double total = 0;
    for (uint32_t row = 0; row < labels.n_rows; row++) {
        const double weight = data->weights.size ? WF_ITEMS(float, data->weights)[row] : 1;
        total += weight;
        for (uint64_t at = labels.starts[row]; at < labels.starts[row + 1]; at++)
            data->shares[labels.columns[at]] += weight;
    }
    for (uint32_t label = 0; label < n_labels; label++) {
        data->shares[label] /= total;
        data->label_weights[label] = 1;
    }
    for (size_t i = 0; i < opts->n_label_weights; i++) {
        const char *text = opts->label_weights[i], *sign = strrchr(text, '=');
        double weight;
        uint32_t label;
        if (!sign || !wf_parse_double(wf_span_of(sign + 1), &weight))
            return wf_fail(err, WF_ERR_ARGUMENT, "label-weight takes LABEL=NUMBER, not %s",
                           wf_quoted(wf_span_of(text)));
        WF_TRY(
            wf_check_range("label-weight", weight, 1 / WF_SVM_MAX_WEIGHT, WF_SVM_MAX_WEIGHT, err));
        WF_TRY(
            wf_svm_find_label(&svm->labels, (wf_span){text, (size_t)(sign - text)}, &label, err));
        data->label_weights[label] = weight;
    }
    return WF_OK;
}

void wf_svm_dataset_free(wf_svm_dataset *data)
{
    WF_FREE_BUFFERS(&data->starts, &data->columns, &data->values, &data->weights);
    wf_svm_basis_free(&data->basis);
    free(data->shares);
    free(data->norms);
    WF_FREE_BUFFERS(&data->label_starts, &data->labels);
    free(data->n_positives);
}
