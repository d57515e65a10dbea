/* A counting sort, in which a thread takes one part of the slab. */
#include "glove/slab_index.h"

#include "backend/token.h"
#include "core/error.h"
#include "core/pages.h"
#include "team/team.h"

#include <stdlib.h>

#define TOKENS_PER_CURSOR 4 /* At least, or the parts would cost more than they save. */

wf_status wf_slab_index_open(wf_slab_index *index, const wf_host *host, const wf_corpus *corpus,
                             uint32_t window, size_t max_tokens, wf_error *err)
{
    const size_t n_words = corpus->words.count;
    const size_t n_parts =
        WF_MIN(1 + max_tokens / n_words / TOKENS_PER_CURSOR, (size_t)host->n_threads);
    const size_t n_copied = wf_store_view(&corpus->tokens) ? 0 : max_tokens + 2 * window;
    *index = (wf_slab_index){.corpus = corpus,
                             .window = window,
                             .positions = wf_pages_alloc(max_tokens * sizeof(uint32_t)),
                             .starts = malloc((n_words + 1) * sizeof(uint32_t)),
                             .copy = wf_pages_alloc(n_copied * sizeof(uint32_t)),
                             .cursors = malloc(n_parts * n_words * sizeof(uint32_t)),
                             .n_parts = (uint32_t)n_parts};
    const bool has_all = index->positions && index->starts && index->copy && index->cursors;
    return has_all ? WF_OK : wf_fail_memory(err);
}

/* Turns each part's counts into the places where its positions begin. */
static void add_up_counts(const wf_slab_index *index)
{
    const size_t n_words = index->corpus->words.count;
    uint32_t total = 0;
    for (size_t word = 0; word < n_words; word++) {
        index->starts[word] = total;
        for (size_t part = 0; part < index->n_parts; part++) {
            uint32_t *cursor = &index->cursors[part * n_words + word];
            const uint32_t count = *cursor;
            *cursor = total;
            total += count;
        }
    }
    index->starts[n_words] = total;
}

static void sort_positions(const wf_slab_index *index, uint32_t first, uint32_t end)
{
    const size_t n_words = index->corpus->words.count;
    const size_t part_tokens = wf_div_up(end - first, index->n_parts);
    const uint32_t *tokens = index->tokens;
    const wf_place own = wf_team_place(index->corpus->team); /* A rank counts only its own rows. */
    for (int is_placing = 0; is_placing <= 1; is_placing++) {
#pragma omp parallel for schedule(static) num_threads(index->n_parts)
        for (size_t part = 0; part < index->n_parts; part++) {
            uint32_t *cursors = index->cursors + part * n_words;
            const size_t from = first + part * part_tokens, to = WF_MIN(from + part_tokens, end);
            if (!is_placing) memset(cursors, 0, n_words * sizeof *cursors);
            for (size_t at = from; at < to; at++) {
                const uint32_t word = tokens[at] & WF_TOKEN_WORD;
                if (own.size > 1 && !wf_is_dealt_to(own, word)) continue;
                const uint32_t place = cursors[word]++;
                if (is_placing) index->positions[place] = (uint32_t)at;
            }
        }
        if (!is_placing) add_up_counts(index);
    }
}

wf_status wf_slab_index_build(wf_slab_index *index, uint64_t first, uint64_t end, wf_error *err)
{
    const uint64_t from = first - WF_MIN(first, index->window);
    const uint64_t to = WF_MIN(end + index->window, wf_corpus_length(index->corpus));
    const uint32_t *all = wf_store_view(&index->corpus->tokens);
    index->tokens = all ? all + from : index->copy;
    index->n_tokens = (uint32_t)(to - from);
    if (!all)
        WF_TRY(wf_store_read(&index->corpus->tokens, from * sizeof *all, index->copy,
                             index->n_tokens * sizeof *all, err));
    sort_positions(index, (uint32_t)(first - from), (uint32_t)(end - from));
    return WF_OK;
}

void wf_slab_index_free(wf_slab_index *index)
{
    free(index->positions);
    free(index->starts);
    free(index->copy);
    free(index->cursors);
}
