/* Records come in sets of chunks. While one thread reads the next set, the rest parse this one. */
#include "svm/reader.h"

#include "backend/device.h"
#include "core/options.h"
#include "core/size.h"
#include "corpus/document_file.h"
#include "io/paths.h"

#include <stdlib.h>

#define CHUNK_BYTES (128 * WF_KIB)
#define CHUNK_RECORDS 512
#define CHUNKS_PER_THREAD 8
#define MAX_CHUNKS 256
#define SET_BYTES (MAX_CHUNKS * CHUNK_BYTES) /* Very long lines make for fewer chunks. */

typedef struct chunk_set {
    wf_svm_chunk *chunks;
    int count;
} chunk_set;

typedef struct reader {
    const wf_host *host;
    const wf_svm_request *request;
    int set_capacity;
    chunk_set sets[2];

    /* The side that reads. */
    wf_paths paths;
    size_t n_opened;
    wf_document_file file;
    uint64_t n_read;   /* Bytes of the files that are done, or rows in memory. */
    wf_buffer remarks; /* wf_document_remarks: of the files that are done. */
    bool may_wait;     /* No record is held up, as all have been delivered. */
    bool is_stalled;

    /* The side that delivers. */
    wf_bad_bytes bad;
    bool has_warned_of_spaces;
    uint64_t members;
} reader;

wf_status wf_svm_make_request(const wf_documents *documents, wf_columns columns, bool wants_labels,
                              wf_svm_request *request, wf_error *err)
{
    wf_documents *d = &request->documents;
    *request = (wf_svm_request){0};
    WF_TRY(wf_options_read(&wf_documents_table, documents, d, err));
    if ((d->n_paths > 0) + (d->texts != NULL) + (d->starts != NULL) != 1)
        return wf_fail(err, WF_ERR_ARGUMENT, "documents need one of paths, texts and starts");
    if (d->starts && !d->indices && d->starts[d->n_rows] > d->starts[0])
        return wf_fail(err, WF_ERR_ARGUMENT, "the documents have starts, but no indices");
    if (wants_labels && d->n_paths == 0 && !d->labels)
        return wf_fail(err, WF_ERR_ARGUMENT, "the documents have no labels");

    if (d->text_columns) columns.text = d->text_columns;
    if (d->label_column) columns.labels = d->label_column;
    if (d->label_separators) columns.label_separators = d->label_separators;
    if (!wants_labels) columns.labels = NULL;
    columns.id = d->id_column;
    request->columns = columns;
    return WF_OK;
}

const char *wf_svm_input_name(const wf_svm_request *request)
{
    const wf_documents *d = &request->documents;
    if (d->n_paths != 1) return "the documents";
    return strcmp(*d->paths, "-") == 0 ? "standard input" : *d->paths;
}

uint64_t wf_svm_input_bytes(const wf_svm_request *request)
{
    const wf_documents *d = &request->documents;
    uint64_t n_bytes = d->starts ? 8 * (d->starts[d->n_rows] - d->starts[0]) : 0;
    for (size_t i = 0; d->texts && i < d->n_rows; i++)
        n_bytes += d->texts[i] ? strlen(d->texts[i]) : 0;

    wf_paths files = {0};
    if (wf_paths_expand(d->paths, d->n_paths, &files, NULL) == WF_OK)
        n_bytes += wf_input_total_bytes(&files);
    wf_paths_free(&files);
    return n_bytes;
}

static wf_status list_rows(reader *r, wf_svm_chunk *chunk, wf_error *err)
{
    const wf_documents *d = &r->request->documents;
    chunk->file = wf_svm_input_name(r->request);
    chunk->input = d->texts ? WF_SVM_TEXT : WF_SVM_NUMBERS;
    for (int i = 0; i < CHUNK_RECORDS && r->n_read < d->n_rows; i++)
        WF_TRY(wf_buffer_append(&chunk->records, &(wf_svm_record){.line = ++r->n_read},
                                sizeof(wf_svm_record), err));
    return WF_OK;
}

static wf_status open_file(reader *r, wf_error *err)
{
    const wf_svm_request *request = r->request;
    const wf_documents *d = &request->documents;
    const wf_document_hints hints = {
        .dialect = r->host->dialect,
        .names_columns = d->text_columns || d->label_column || request->columns.id,
        .expects_text = !request->learns && request->vocabulary->input == WF_SVM_TEXT,
        .is_live = !request->columns.labels};
    return wf_document_file_open(wf_paths_get(&r->paths, r->n_opened++), &request->columns, hints,
                                 &r->file, err);
}

static wf_status close_file(reader *r, wf_error *err)
{
    const wf_document_remarks remarks = wf_document_file_remarks(&r->file);
    r->n_read += wf_input_offset(r->file.in);
    wf_document_file_free(&r->file);
    return wf_buffer_append(&r->remarks, &remarks, sizeof remarks, err);
}

static wf_status read_records(reader *r, wf_svm_chunk *chunk, wf_error *err)
{
    chunk->file = wf_input_name(r->file.in);
    chunk->parse = r->file.parse;
    chunk->input = r->file.has_header                ? WF_SVM_NUMBERS_FROM_0
                   : chunk->parse == wf_parse_libsvm ? WF_SVM_NUMBERS
                                                     : WF_SVM_TEXT;
    for (int i = 0; i < CHUNK_RECORDS && chunk->text.size < CHUNK_BYTES; i++) {
        r->is_stalled = !r->may_wait && wf_input_would_wait(r->file.in);
        if (r->is_stalled) break;
        wf_svm_record record;
        WF_TRY(wf_document_file_next(&r->file, &chunk->text, &record.line, err));
        if (record.line == 0) return close_file(r, err);
        r->may_wait = false;
        record.end = chunk->text.size;
        WF_TRY(wf_buffer_append(&chunk->records, &record, sizeof record, err));
    }
    return WF_OK;
}

/* It has no records only at the end, or if a pipe has stalled. */
static wf_status read_chunk(reader *r, wf_svm_chunk *chunk, wf_error *err)
{
    chunk->text.size = chunk->records.size = 0;
    if (r->paths.count == 0) WF_TRY(list_rows(r, chunk, err));
    while (chunk->records.size == 0 && !r->is_stalled &&
           (r->file.in || r->n_opened < r->paths.count))
        WF_TRY(r->file.in ? read_records(r, chunk, err) : open_file(r, err));

    const bool is_text = chunk->input == WF_SVM_TEXT;
    if (chunk->records.size == 0 || r->request->learns ||
        is_text == (r->request->vocabulary->input == WF_SVM_TEXT))
        return WF_OK;
    return wf_fail(err, WF_ERR_FORMAT, "%s: this is %s, but the model was trained on %s",
                   chunk->file, is_text ? "text" : "numbered features",
                   is_text ? "numbered features" : "text");
}

static wf_status read_set(reader *r, chunk_set *set, wf_error *err)
{
    size_t n_bytes = 0;
    r->is_stalled = false;
    for (set->count = 0; set->count < r->set_capacity && n_bytes < SET_BYTES; set->count++) {
        WF_TRY(read_chunk(r, &set->chunks[set->count], err));
        if (set->chunks[set->count].records.size == 0) break;
        n_bytes += set->chunks[set->count].text.size;
    }
    return WF_OK;
}

static wf_status check_chunk(reader *r, const wf_svm_chunk *chunk, wf_error *err)
{
    const wf_svm_request *request = r->request;
    wf_bad_bytes_add(&r->bad, chunk->bad.count, chunk->file, chunk->bad.first_line);
    r->members |= chunk->members;
    if (chunk->spaced_line && request->learns && !request->documents.label_separators &&
        !request->documents.label_map && !r->has_warned_of_spaces) {
        wf_warn_at(r->host, chunk->file, chunk->spaced_line,
                   "a label holds a space, which becomes _; if spaces part the labels, or commas "
                   "do not, say so with label-separators");
        r->has_warned_of_spaces = true;
    }
    return wf_pass_on(&chunk->error, err);
}

static wf_status read_all(reader *r, const char *stage, wf_svm_chunk_fn *on_chunk, void *user,
                          wf_error *err)
{
    const wf_documents *d = &r->request->documents;
    const double began = wf_now();
    WF_TRY(wf_paths_expand(d->paths, d->n_paths, &r->paths, err));
    wf_progress progress = {.stage = stage,
                            .unit = d->n_paths ? "bytes" : "documents",
                            .total = d->n_paths ? wf_input_total_bytes(&r->paths) : d->n_rows};

    for (int turn = 0;; turn ^= 1) {
        chunk_set *set = &r->sets[turn];
        r->may_wait = set->count == 0;
        if (r->may_wait && r->is_stalled) WF_TRY(on_chunk(user, NULL, err));
        if (r->may_wait) WF_TRY(read_set(r, set, err));
        if (set->count == 0) break;
        progress.done = r->n_read + (r->file.in ? wf_input_offset(r->file.in) : 0);
        if (progress.done != progress.total)
            WF_TRY(wf_tell_progress(r->host, progress, began, err));

        wf_error reading = {WF_OK};
#pragma omp parallel for schedule(dynamic) num_threads(r->host->n_threads) if (set->count > 1)
        for (int i = -1; i < set->count; i++) {
            if (i < 0)
                reading.status = read_set(r, &r->sets[turn ^ 1], &reading);
            else
                wf_svm_parse_chunk(&set->chunks[i], r->request);
        }
        for (int i = 0; i < set->count; i++) {
            WF_TRY(check_chunk(r, &set->chunks[i], err));
            WF_TRY(on_chunk(user, &set->chunks[i], err));
        }
        WF_TRY(wf_pass_on(&reading, err));
    }
    progress.done = progress.total = r->n_read;
    WF_TRY(wf_tell_progress(r->host, progress, began, err));

    wf_bad_bytes_warn(&r->bad, r->host);
    for (size_t i = 0; i < WF_N_ITEMS(wf_document_remarks, r->remarks); i++)
        wf_document_remarks_warn(WF_ITEMS(wf_document_remarks, r->remarks) + i, r->host);
    if (!d->text_columns && !d->label_column) return WF_OK; /* New documents may lack some. */
    return wf_check_json_members(&r->request->columns, r->members, wf_svm_input_name(r->request),
                                 err);
}

wf_status wf_svm_read(const wf_host *host, const wf_svm_request *request, const char *stage,
                      wf_svm_chunk_fn *on_chunk, void *user, wf_error *err)
{
    const int capacity = WF_MIN(CHUNKS_PER_THREAD * host->n_threads, MAX_CHUNKS);
    wf_svm_chunk *chunks = calloc(2 * (size_t)capacity, sizeof *chunks);
    if (!chunks) return wf_fail_memory(err);
    reader r = {host, request, capacity, {{chunks}, {chunks + capacity}}};

    wf_range_push("read documents");
    const wf_status st = read_all(&r, stage, on_chunk, user, err);
    wf_range_pop();

    for (int i = 0; i < 2 * capacity; i++)
        wf_svm_chunk_free(&chunks[i]);
    free(chunks);
    wf_document_file_free(&r.file);
    wf_buffer_free(&r.remarks);
    wf_paths_free(&r.paths);
    return st;
}
