/* A lock-free thread's own copies of the first rows of out, which are those of the commonest words.
 *
 * A tile holds its rows of out from one product to the next, and most of the band for another tile.
 * Threads that shared a common row would take it from each other's caches all that time. Rows of in
 * are read once and written once, so copies of them would gain nothing, and would cost quality. */
#pragma once

#include "backend/word2vec_rules.h"

typedef struct wf_copies {
    wf_matrix out;
    uint32_t count;
    uint32_t first; /* They lie past the last row of out, so kernels take them for rows of it. */
} wf_copies;

/* Copies the rows, of which there may be none, and no more than model->n_copied. */
wf_copies wf_take_copies(const wf_w2v_model *model, uint32_t thread, uint32_t count);

/* Hands over what the copies have learnt, and takes in what other threads have. */
void wf_merge_copies(const wf_copies *copies);

/* Turns words into the rows of out that this thread uses for them. */
static inline void wf_choose_rows(wf_copies copies, uint32_t *words, size_t n_words)
{
    for (size_t i = 0; copies.count && i < n_words; i++)
        words[i] += words[i] < copies.count ? copies.first : 0;
}

/* The word of such a row. For a row that is no copy, the difference wraps round. */
static inline uint32_t wf_word_of_row(const wf_copies *copies, uint32_t row)
{
    return WF_MIN(row, row - copies->first);
}
