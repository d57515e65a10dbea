/* The inverse index of a slab of a corpus: where each word occurs. */
#pragma once

#include "corpus/corpus.h"

/* Its arrays are those of a wf_glove_slab, on the host. Zeroed, it can be freed. */
typedef struct wf_slab_index {
    const wf_corpus *corpus;
    uint32_t window;

    const uint32_t *tokens;
    uint32_t n_tokens;
    uint32_t *positions;
    uint32_t *starts;

    uint32_t *copy;    /* Of the tokens, if they have spilled. */
    uint32_t *cursors; /* For each part of the slab, one for each word. */
    uint32_t n_parts;
} wf_slab_index;

/* Makes room for slabs of up to max_tokens. Free the index even on failure. */
wf_status wf_slab_index_open(wf_slab_index *index, const wf_host *host, const wf_corpus *corpus,
                             uint32_t window, size_t max_tokens, wf_error *err);

/* Indexes the corpus's tokens from first to end. */
wf_status wf_slab_index_build(wf_slab_index *index, uint64_t first, uint64_t end, wf_error *err);
void wf_slab_index_free(wf_slab_index *index);
