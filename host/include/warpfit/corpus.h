/* Text, as word2vec and GloVe take it. */
#pragma once

#include "context.h"

/* Text as word ids, with its vocabulary. Any number of models can be trained from one. */
typedef struct wf_corpus wf_corpus;

typedef enum wf_tokenize {
    WF_TOKENIZE_WHITESPACE = 0, /* Split at ASCII white space; change nothing. */
    WF_TOKENIZE_WORDS = 1,      /* Fold case; split at all but letters, marks and digits. */
    WF_TOKENIZE_LETTERS = 2,    /* The same, but also at joiners, such as a soft hyphen. */
    WF_TOKENIZE_AUTO = 3,       /* Only for embedding: whichever suits the vectors' keys. */
} wf_tokenize;

typedef enum wf_phrase_score { WF_PHRASES_DEFAULT = 0, WF_PHRASES_NPMI = 1 } wf_phrase_score;

typedef struct wf_corpus_options {
    uint32_t size;
    wf_tokenize tokenize;
    uint32_t min_count, max_vocab;
    const char *init_path; /* If it is a checkpoint, its words are all kept, and counts added. */

    /* For files that are tables or JSON Lines: where the text is, or else the parts of events. */
    const char *text_columns, *item_column, *group_column, *order_column;

    bool phrases;
    wf_phrase_score phrase_score;
    uint32_t phrase_count;
    double phrase_threshold;
    const char *connectors, *phrases_in_path, *phrases_out_path;
} wf_corpus_options;

extern const wf_option_table wf_corpus_table;
void wf_corpus_options_init(wf_corpus_options *opts, size_t size);

/* Reads files, and the files under folders. No context window crosses a line or a file. */
wf_status wf_corpus_read(wf_context *ctx, const char *const *paths, size_t n_paths,
                         const wf_corpus_options *opts, wf_corpus **out, wf_error *err);
wf_status wf_corpus_from_text(wf_context *ctx, const char *text, size_t n_bytes,
                              const wf_corpus_options *opts, wf_corpus **out, wf_error *err);

/* Gives the next piece of a text, which may be cut anywhere and must last until the next call. No
 * bytes mean the end. It runs on the thread that called the library, and false cancels the call. */
typedef bool wf_piece_fn(void *user, const char **bytes, size_t *n_bytes);
wf_status wf_corpus_from_pieces(wf_context *ctx, wf_piece_fn *next_piece, void *user,
                                const wf_corpus_options *opts, wf_corpus **out, wf_error *err);
void wf_corpus_free(wf_corpus *corpus);

uint32_t wf_corpus_vocabulary_size(const wf_corpus *corpus);
uint64_t wf_corpus_length(const wf_corpus *corpus); /* Occurrences of vocabulary words. */
