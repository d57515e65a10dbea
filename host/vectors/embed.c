/* wf_embed_texts and wf_embed_files: documents go through a composer, a batch at a time. */
#include "core/error.h"
#include "corpus/texts.h"
#include "io/number.h"
#include "train/context.h"
#include "vectors/compose.h"
#include "vectors/spool.h"

#include <stdio.h>

wf_status wf_embed_texts(wf_context *ctx, const wf_vectors *words, const char *const *texts,
                         size_t n_texts, const wf_embed_options *opts, float *values, wf_error *err)
{
    wf_composer c;
    wf_progress progress = {.stage = "embed", .unit = "documents", .total = n_texts};
    const double began = wf_now();
    wf_status st = wf_composer_open(&c, ctx, words, opts, err);
    for (size_t i = 0; st == WF_OK && i < n_texts; i++) {
        st = wf_composer_add(&c, wf_span_of(texts[i]), err);
        if (st != WF_OK || (i + 1 < n_texts && !wf_composer_is_full(&c))) continue;
        st = wf_composer_flush(&c, values + progress.done * words->rows.dim, err);
        progress.done = i + 1;
        if (st == WF_OK) st = wf_tell_progress(&ctx->host, progress, began, err);
    }
    if (st == WF_OK) wf_composer_warn(&c);
    wf_composer_free(&c);
    return st;
}

typedef struct embedder {
    const wf_host *host;
    wf_composer composer;
    wf_keys keys; /* Of the batch. */
    wf_buffer values;
    wf_vector_spool spool;
    uint64_t n_documents;
    uint64_t n_blank; /* Lines that are documents only if one with text follows in their file. */
    uint64_t last_line;
} embedder;

static wf_status flush(embedder *e, wf_error *err)
{
    const uint32_t dim = e->composer.vectors->rows.dim;
    WF_TRY(wf_buffer_reserve(&e->values, sizeof(float) * dim * e->keys.count + 1, err));
    const wf_keyed_rows rows = {e->keys, WF_ITEMS(float, e->values), dim};
    WF_TRY(wf_composer_flush(&e->composer, rows.values, err));
    WF_TRY(wf_spool_add(&e->spool, e->host, &rows, err));
    wf_keys_free(&e->keys);
    return WF_OK;
}

static wf_status add_text(embedder *e, const wf_texts *texts, wf_span text, wf_error *err)
{
    const char *file = wf_input_name(texts->file.in);
    char number[24];
    snprintf(number, sizeof number, "%" PRIu64, ++e->n_documents);
    const wf_span key = texts->columns.id ? WF_SPAN(texts->document.id) : wf_span_of(number);
    if (key.size == 0) return wf_fail_at(err, file, texts->line, "the id is empty");
    if (wf_keys_find(&e->keys, key) != WF_NO_KEY)
        return wf_fail_at(err, file, texts->line, "an earlier document has the id %s too",
                          wf_quoted(key));
    WF_TRY(wf_keys_add(&e->keys, key, &(uint32_t){0}, err));
    WF_TRY(wf_composer_add(&e->composer, text, err));
    return wf_composer_is_full(&e->composer) ? flush(e, err) : WF_OK;
}

static wf_status add_document(void *user, wf_texts *texts, wf_error *err)
{
    embedder *e = user;
    if (texts->line <= e->last_line) e->n_blank = 0;
    e->last_line = texts->line;
    if (wf_next_field(&(wf_span){texts->record.data, texts->record.size - 1}).size == 0) {
        e->n_blank++;
        return WF_OK;
    }
    for (; e->n_blank > 0; e->n_blank--)
        WF_TRY(add_text(e, texts, wf_span_of(""), err));
    return add_text(e, texts, WF_SPAN(texts->document.text), err);
}

static wf_status embed_files(embedder *e, const char *const *paths, size_t n_paths,
                             const char *out_path, wf_error *err)
{
    const wf_embed_options *opts = &e->composer.opts;
    const wf_columns columns = {opts->text_columns ? opts->text_columns : "text",
                                .id = opts->id_column};
    WF_TRY(wf_vectors_check_output(out_path, 0, 0, paths, n_paths, err));
    WF_TRY(wf_spool_open(&e->spool, e->host, out_path, err));
    WF_TRY(wf_visit_texts(e->host, paths, n_paths, columns, opts->text_columns || opts->id_column,
                          add_document, e, err));
    if (e->n_documents == 0)
        return wf_fail(err, WF_ERR_FORMAT, "%s: there are no documents", *paths);
    WF_TRY(flush(e, err));
    if (e->composer.n_known == 0)
        return wf_fail(err, WF_ERR_FORMAT, "%s: none of its words has a vector", *paths);
    wf_composer_warn(&e->composer);
    if (opts->id_column) WF_TRY(wf_spool_check_keys(&e->spool, *paths, err));
    return wf_spool_save(&e->spool, err);
}

wf_status wf_embed_files(wf_context *ctx, const wf_vectors *words, const char *const *paths,
                         size_t n_paths, const wf_embed_options *opts, const char *out_path,
                         uint64_t *n_documents, wf_error *err)
{
    embedder e = {&ctx->host};
    wf_status st = wf_composer_open(&e.composer, ctx, words, opts, err);
    if (st == WF_OK) st = embed_files(&e, paths, n_paths, out_path, err);
    if (n_documents) *n_documents = e.n_documents;
    wf_composer_free(&e.composer);
    wf_keys_free(&e.keys);
    wf_buffer_free(&e.values);
    wf_spool_free(&e.spool);
    return st;
}
