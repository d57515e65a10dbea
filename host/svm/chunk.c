#include "svm/chunk.h"

#include "backend/token.h"
#include "core/error.h"
#include "core/random.h"
#include "core/size.h"
#include "io/number.h"

#include <inttypes.h>
#include <math.h>

#define MAX_TEXT_BYTES (1024 * WF_MIB) /* Of one document, whose words are counted in 32 bits. */
#define MAX_TOKENS (UINT32_MAX / 4)
#define AHEAD 8 /* N-grams whose slots are being fetched. */

static wf_status copy_entries(const wf_documents *from, size_t row, wf_document *doc, wf_error *err)
{
    if (from->starts[row + 1] < from->starts[row])
        return wf_fail(err, WF_ERR_FORMAT, "the row ends before it starts");
    for (uint64_t at = from->starts[row]; at < from->starts[row + 1]; at++) {
        const float value = from->values ? from->values[at] : 1;
        if (!isfinite(value) || from->indices[at] == WF_NO_KEY)
            return wf_fail(err, WF_ERR_FORMAT, "feature %u is past the limit, or not finite",
                           from->indices[at]);
        if (value == 0) continue;
        WF_TRY(wf_buffer_append(&doc->indices, &from->indices[at], sizeof(uint32_t), err));
        WF_TRY(wf_buffer_append(&doc->values, &value, sizeof value, err));
    }
    return wf_document_sort(doc, err);
}

static wf_status copy_document(const wf_documents *from, size_t row, wf_document *doc,
                               wf_error *err)
{
    const uint64_t *starts =
        from->label_starts ? from->label_starts + row : (uint64_t[]){row, row + 1};
    for (uint64_t i = starts[0]; from->labels && i < starts[1]; i++)
        WF_TRY(wf_document_add_label(doc, wf_span_of(from->labels[i]), err));
    return from->texts ? wf_document_add_text(doc, wf_span_of(from->texts[row]), err)
                       : copy_entries(from, row, doc, err);
}

/* Leaves each token as a column, or as WF_NO_KEY. */
static wf_status tokenize(wf_svm_chunk *chunk, const wf_svm_request *request, wf_error *err)
{
    if (chunk->document.text.size > MAX_TEXT_BYTES)
        return wf_fail(err, WF_ERR_FORMAT, "the text is past the limit of %s",
                       wf_phrase_bytes(MAX_TEXT_BYTES).text);
    wf_chunk *words = &chunk->words;
    words->text = chunk->document.text;
    wf_tokenize_chunk(words, WF_TOKENIZE_LETTERS, &request->vocabulary->keys);
    words->text = (wf_buffer){0};
    WF_TRY(wf_pass_on(&words->error, err));
    chunk->document.n_bad_bytes += words->bad.count;

    uint32_t *tokens = WF_ITEMS(uint32_t, words->tokens);
    for (size_t i = 0; i < WF_N_ITEMS(uint32_t, words->tokens); i++)
        tokens[i] &= WF_TOKEN_WORD;
    for (size_t i = 0; i < WF_N_ITEMS(wf_new_word, words->new_words); i++) {
        const wf_new_word *word = WF_ITEMS(wf_new_word, words->new_words) + i;
        uint32_t place = WF_NO_KEY;
        if (request->learns)
            WF_TRY(wf_keys_add_probed(&chunk->new_words, &word->probe, &place, err));
        tokens[word->token] = place | WF_NEW_WORD;
    }
    return WF_OK;
}

static wf_status add_ngrams(wf_svm_chunk *chunk, const wf_svm_request *request, wf_error *err)
{
    const wf_keys *known = &request->vocabulary->keys;
    wf_buffer *tokens = &chunk->words.tokens;
    WF_TRY(wf_cut_ngrams(&chunk->ngrams, WF_SPAN(chunk->words.folded), request->vocabulary, err));
    const wf_probe *probes = WF_ITEMS(wf_probe, chunk->ngrams.probes);
    const size_t n = WF_N_ITEMS(wf_probe, chunk->ngrams.probes);
    if (WF_N_ITEMS(uint32_t, *tokens) + n > MAX_TOKENS)
        return wf_fail(err, WF_ERR_FORMAT, "the text has more n-grams than the limit of %u",
                       MAX_TOKENS);
    for (size_t i = 0; i < n; i++) {
        if (i + AHEAD < n) wf_keys_prefetch(known, probes[i + AHEAD].hash);
        const wf_key_slot *slot = known->count ? wf_keys_slot(known, &probes[i]) : NULL;
        const bool is_known = slot && slot->tag;
        uint32_t token = is_known ? slot->id : WF_NO_KEY;
        if (!is_known && request->learns) {
            WF_TRY(wf_keys_add_probed(&chunk->new_words, &probes[i], &token, err));
            token |= WF_NEW_WORD;
        }
        WF_TRY(wf_buffer_append(tokens, &token, sizeof token, err));
    }
    return WF_OK;
}

/* Gives the document an index for each distinct word, in order of appearance, with its count. */
static wf_status count_words(wf_svm_chunk *chunk, wf_error *err)
{
    wf_document *doc = &chunk->document;
    const uint32_t *tokens = WF_ITEMS(uint32_t, chunk->words.tokens);
    const size_t n_tokens = WF_N_ITEMS(uint32_t, chunk->words.tokens);
    const uint32_t n_places = 4 * (uint32_t)n_tokens + 1;
    WF_TRY(wf_buffer_reserve(&chunk->places, n_places * sizeof(uint32_t), err));
    WF_TRY(wf_buffer_reserve(&doc->indices, n_tokens * sizeof(uint32_t), err));
    WF_TRY(wf_buffer_reserve(&doc->values, n_tokens * sizeof(float), err));
    uint32_t *places = memset(chunk->places.data, 0xff, n_places * sizeof *places);
    uint32_t *words = WF_ITEMS(uint32_t, doc->indices), n_words = 0;
    float *counts = WF_ITEMS(float, doc->values);

    for (size_t i = 0; i < n_tokens; i++) {
        uint32_t slot = wf_below(tokens[i] * 0x9E3779B9u, n_places);
        while (places[slot] != WF_NO_KEY && words[places[slot]] != tokens[i])
            slot = slot ? slot - 1 : n_places - 1;
        if (places[slot] == WF_NO_KEY) {
            words[n_words] = tokens[i];
            counts[n_words] = 0;
            places[slot] = n_words++;
        }
        counts[places[slot]]++;
    }
    doc->indices.size = doc->values.size = n_words * sizeof(float);
    return WF_OK;
}

static wf_status check_counts(const wf_document *doc, wf_error *err)
{
    for (size_t i = 0; i < WF_N_ITEMS(float, doc->values); i++)
        if (WF_ITEMS(float, doc->values)[i] < 1)
            return wf_fail(err, WF_ERR_FORMAT, "tf-idf needs counts, but feature %u is under 1",
                           WF_ITEMS(uint32_t, doc->indices)[i]);
    return WF_OK;
}

/* Turns the document's indices into the model's columns, and returns how many it has of them. */
static size_t keep_known(wf_document *doc, const wf_svm_vocabulary *vocabulary)
{
    uint32_t *indices = WF_ITEMS(uint32_t, doc->indices);
    float *values = WF_ITEMS(float, doc->values);
    const bool is_text = vocabulary->input == WF_SVM_TEXT;
    size_t n = WF_N_ITEMS(uint32_t, doc->indices), n_kept = 0;
    if (!is_text && vocabulary->keys.count == 0) { /* They are its columns, and they rise. */
        while (n > 0 && indices[n - 1] >= vocabulary->count)
            n--;
        return n;
    }
    for (size_t i = 0; i < n; i++) {
        indices[n_kept] = is_text ? indices[i] : wf_svm_find_index(vocabulary, indices[i]);
        values[n_kept] = values[i];
        n_kept += indices[n_kept] != WF_NO_KEY;
    }
    return n_kept;
}

static wf_status end_row(wf_svm_chunk *chunk, float weight, wf_error *err)
{
    const wf_svm_ends ends = {WF_N_ITEMS(uint32_t, chunk->columns), chunk->labels.size,
                              chunk->ids.size, weight};
    return wf_buffer_append(&chunk->ends, &ends, sizeof ends, err);
}

/* In training, the column of weights takes the place of the id. */
static wf_status find_weight(const wf_svm_chunk *chunk, const wf_svm_request *request,
                             uint64_t line, double *weight, wf_error *err)
{
    const wf_span cell = WF_SPAN(chunk->document.id);
    *weight =
        !chunk->parse && request->documents.weights ? request->documents.weights[line - 1] : 1;
    if (request->columns.id && !(cell.size && wf_parse_double(cell, weight)))
        return wf_fail(err, WF_ERR_FORMAT, "the weight %s is not a number such as 2 or 0.5",
                       wf_quoted(cell));
    if (*weight >= 0 && *weight <= WF_SVM_MAX_WEIGHT) return WF_OK;
    return wf_fail(err, WF_ERR_FORMAT, "the weight %g is not from 0 to %g", *weight,
                   WF_SVM_MAX_WEIGHT);
}

static wf_status add_row(wf_svm_chunk *chunk, const wf_svm_request *request, uint64_t line,
                         wf_error *err)
{
    wf_document *doc = &chunk->document;
    double weight = 1;
    if (request->learns) WF_TRY(find_weight(chunk, request, line, &weight, err));
    if (weight < 1 / WF_SVM_MAX_WEIGHT) return WF_OK;
    if (chunk->input == WF_SVM_TEXT) {
        WF_TRY(tokenize(chunk, request, err));
        WF_TRY(add_ngrams(chunk, request, err));
        WF_TRY(count_words(chunk, err));
    } else if (request->vocabulary->weighting == WF_SVM_TFIDF) {
        WF_TRY(check_counts(doc, err));
    }
    if (request->columns.labels && chunk->parse && !doc->labels.size && !doc->indices.size)
        return WF_OK;
    if (request->refuses_index_0 && doc->indices.size && *WF_ITEMS(uint32_t, doc->indices) == 0)
        return wf_fail(err, WF_ERR_FORMAT,
                       "this row has the index 0, but the model's features count from 1; add 1 to "
                       "each index, or give the format libsvm to take them as they are");
    if (!request->learns) {
        const size_t n = keep_known(doc, request->vocabulary);
        doc->indices.size = doc->values.size = n * sizeof(float);
        wf_svm_weigh(request->vocabulary, WF_ITEMS(uint32_t, doc->indices),
                     WF_ITEMS(float, doc->values), n);
    }

    WF_TRY(wf_buffer_append(&chunk->columns, doc->indices.data, doc->indices.size, err));
    WF_TRY(wf_buffer_append(&chunk->values, doc->values.data, doc->values.size, err));
    WF_TRY(wf_buffer_append(&chunk->labels, doc->labels.data, doc->labels.size, err));
    WF_TRY(wf_buffer_append(&chunk->ids, doc->id.data, doc->id.size, err));
    WF_TRY(wf_buffer_append(&chunk->ids, "", 1, err));
    return end_row(chunk, (float)weight, err);
}

static bool has_only_ones(const wf_buffer *values)
{
    int has_other = 0;
    for (size_t i = 0; i < WF_N_ITEMS(float, *values); i++)
        has_other |= WF_ITEMS(float, *values)[i] != 1;
    return !has_other;
}

static wf_status parse_records(wf_svm_chunk *chunk, const wf_svm_request *request, wf_error *err)
{
    wf_document *doc = &chunk->document;
    const wf_svm_record *records = WF_ITEMS(wf_svm_record, chunk->records);
    WF_TRY(end_row(chunk, 0, err));
    for (size_t i = 0, start = 0; i < WF_N_ITEMS(wf_svm_record, chunk->records); i++) {
        const uint64_t line = records[i].line;
        wf_error fault;
        wf_document_clear(doc);
        wf_status st =
            chunk->parse
                ? chunk->parse((wf_span){chunk->text.data + start, records[i].end - start - 1},
                               &request->columns, doc, &fault)
                : copy_document(&request->documents, line - 1, doc, &fault);
        if (st == WF_OK) st = add_row(chunk, request, line, &fault);
        if (st != WF_OK)
            return wf_fail(err, st, "%s:%" PRIu64 ": %s", chunk->file, line, fault.message);
        wf_bad_bytes_add(&chunk->bad, doc->n_bad_bytes, chunk->file, line);
        if (doc->has_spaced_label && !chunk->spaced_line) chunk->spaced_line = line;
        if (chunk->parse && doc->indices.size && !doc->labels.size && !chunk->unlabelled_line)
            chunk->unlabelled_line = line;
        chunk->members |= doc->members;
        start = records[i].end;
    }
    chunk->has_only_ones = has_only_ones(&chunk->values);
    return WF_OK;
}

void wf_svm_parse_chunk(wf_svm_chunk *chunk, const wf_svm_request *request)
{
    chunk->ends.size = chunk->columns.size = chunk->values.size = 0;
    chunk->labels.size = chunk->ids.size = 0;
    chunk->bad.count = chunk->spaced_line = chunk->unlabelled_line = chunk->members = 0;
    wf_keys_free(&chunk->new_words);
    chunk->error.status = parse_records(chunk, request, &chunk->error);
}

void wf_svm_chunk_free(wf_svm_chunk *chunk)
{
    WF_FREE_BUFFERS(&chunk->text, &chunk->records, &chunk->ends, &chunk->columns, &chunk->values,
                    &chunk->labels, &chunk->ids, &chunk->places);
    wf_keys_free(&chunk->new_words);
    wf_document_free(&chunk->document);
    wf_chunk_free(&chunk->words);
    wf_ngram_cutter_free(&chunk->ngrams);
}
