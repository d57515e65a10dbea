/* Vectors for documents, made of those of their words. */
#pragma once

#include "corpus.h"
#include "vectors.h"

/* A document's vector depends on its text, the words' vectors and these options, and never on other
 * documents. So those of separate calls can be compared. One with no known word is all zeros. */
typedef struct wf_embed_options {
    uint32_t size;
    wf_tokenize tokenize;
    double smoothing;
    const char *text_columns, *id_column;
} wf_embed_options;

extern const wf_option_table wf_embed_table;
void wf_embed_options_init(wf_embed_options *opts, size_t size);

/* Writes n_texts x dim values. */
wf_status wf_embed_texts(wf_context *ctx, const wf_vectors *words, const char *const *texts,
                         size_t n_texts, const wf_embed_options *opts, float *values,
                         wf_error *err);

/* Streams files and folders of documents into a file of vectors, as wf_vectors_save writes it. A
 * key is the document's id, or else its number from 1. */
wf_status wf_embed_files(wf_context *ctx, const wf_vectors *words, const char *const *paths,
                         size_t n_paths, const wf_embed_options *opts, const char *out_path,
                         uint64_t *n_documents, wf_error *err);
