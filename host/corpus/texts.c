#include "corpus/texts.h"

#include "core/error.h"
#include "io/unicode.h"

#define DOCUMENTS_PER_REPORT 4096

wf_status wf_texts_open(wf_texts *texts, wf_input *in, wf_columns columns, wf_document_hints hints,
                        wf_error *err)
{
    *texts = (wf_texts){.columns = columns};
    hints.expects_text = true;
    WF_TRY(wf_document_file_adopt(in, &texts->columns, hints, &texts->file, err));
    if (texts->file.parse != wf_parse_libsvm) return WF_OK;
    return wf_fail(err, WF_ERR_FORMAT, "%s: this holds numbered features, not text",
                   wf_input_name(in));
}

wf_status wf_texts_next(wf_texts *texts, wf_error *err)
{
    const char *name = wf_input_name(texts->file.in);
    texts->record.size = 0;
    wf_document_clear(&texts->document);
    texts->document.keeps_spaces = texts->columns.are_events;
    WF_TRY(wf_document_file_next(&texts->file, &texts->record, &texts->line, err));
    if (texts->line == 0) return wf_check_json_members(&texts->columns, texts->members, name, err);

    wf_error fault;
    const wf_span record = {texts->record.data, texts->record.size - 1};
    const wf_status st = texts->file.parse(record, &texts->columns, &texts->document, &fault);
    texts->members |= texts->document.members;
    if (st == WF_OK) return st;
    return wf_fail(err, st, "%s:%" PRIu64 ": %s", name, texts->line, fault.message);
}

void wf_texts_close(wf_texts *texts)
{
    wf_document_file_free(&texts->file);
    wf_document_free(&texts->document);
    wf_buffer_free(&texts->record);
}

typedef struct visitor {
    const wf_host *host;
    wf_columns columns;
    wf_document_hints hints;
    wf_text_fn *visit;
    void *user;
    wf_progress progress;
    double began;
} visitor;

/* Names are repaired as they are parsed, and text here. */
static wf_status repair(wf_texts *texts, wf_bad_bytes *bad, wf_error *err)
{
    wf_document *doc = &texts->document;
    if (!wf_utf8_is_valid(WF_SPAN(doc->text))) {
        wf_buffer broken = doc->text;
        doc->text = (wf_buffer){0};
        uint64_t n_bad = 0;
        const wf_status st = wf_utf8_repair(WF_SPAN(broken), &doc->text, &n_bad, err);
        wf_buffer_free(&broken);
        WF_TRY(st);
        if (!texts->columns.are_events) doc->n_bad_bytes += n_bad; /* Or it is an item once more. */
    }
    wf_bad_bytes_add(bad, doc->n_bad_bytes, wf_input_name(texts->file.in), texts->line);
    return WF_OK;
}

static wf_status visit_file(visitor *v, const char *path, wf_texts *texts, wf_error *err)
{
    WF_TRY(wf_input_open(path, &texts->file.in, err));
    WF_TRY(wf_input_as_text(texts->file.in, err));
    WF_TRY(wf_texts_open(texts, texts->file.in, v->columns, v->hints, err));
    wf_bad_bytes bad = {0};
    for (;;) {
        WF_TRY(wf_texts_next(texts, err));
        if (texts->line == 0) break;
        WF_TRY(repair(texts, &bad, err));
        WF_TRY(v->visit(v->user, texts, err));
        if (++v->progress.done % DOCUMENTS_PER_REPORT == 0)
            WF_TRY(wf_tell_progress(v->host, v->progress, v->began, err));
    }
    const wf_document_remarks remarks = wf_document_file_remarks(&texts->file);
    wf_document_remarks_warn(&remarks, v->host);
    wf_bad_bytes_warn(&bad, v->host);
    return WF_OK;
}

wf_status wf_visit_texts(const wf_host *host, const char *const *paths, size_t n_paths,
                         wf_columns columns, bool names_columns, wf_text_fn *visit, void *user,
                         wf_error *err)
{
    if (n_paths == 0) return wf_fail(err, WF_ERR_ARGUMENT, "no input was given");
    visitor v = {host,    columns, {host->dialect, names_columns},
                 visit,   user,    {.stage = "read", .unit = "rows"},
                 wf_now()};
    wf_paths files = {0};
    wf_status st = wf_paths_expand(paths, n_paths, &files, err);
    for (size_t i = 0; st == WF_OK && i < files.count; i++) {
        wf_texts texts = {0};
        st = visit_file(&v, wf_paths_get(&files, i), &texts, err);
        wf_texts_close(&texts);
    }
    wf_paths_free(&files);
    v.progress.total = v.progress.done;
    return st == WF_OK ? wf_tell_progress(host, v.progress, v.began, err) : st;
}
