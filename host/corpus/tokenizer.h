/* Turning a chunk of text into tokens. Chunks are independent, and only read the vocabulary, so
 * any number can be tokenised at once; the words that they do not know are added afterwards. */
#pragma once

#include "core/keys.h"
#include "io/unicode.h"

/* A word that was not in the vocabulary. Its token holds only the line flag so far. */
typedef struct wf_new_word {
    wf_probe probe;
    uint32_t token;
    uint32_t line;
    bool is_utf8;
} wf_new_word;

/* Lines count from 0 at the start of the chunk. */
typedef struct wf_chunk {
    wf_buffer text; /* Of one file; cut between words. */
    const char *file;
    bool starts_file;

    wf_buffer folded;    /* With WF_TOKENIZE_WORDS: the text's words, between spaces. */
    wf_buffer tokens;    /* uint32_t */
    wf_buffer new_words; /* wf_new_word */
    uint32_t n_line_ends;
    bool ends_line;   /* A line ended after the last token. */
    wf_bad_bytes bad; /* Those that folding met. */
    wf_error error;
} wf_chunk;

/* The length of the longest start of the text that ends between words; 0 if there is none. */
size_t wf_last_word_break(wf_span text, wf_tokenize mode);

/* A failure is left in chunk->error. */
void wf_tokenize_chunk(wf_chunk *chunk, wf_tokenize mode, const wf_keys *vocabulary);

void wf_chunk_free(wf_chunk *chunk);

/* Warns if many of the first words are whole clauses, as in Chinese that nobody has cut up. */
void wf_warn_of_clauses(const wf_host *host, const wf_keys *words, const char *file);
