#include "corpus/share.h"

#include "core/error.h"
#include "core/size.h"
#include "io/cut.h"

#include <stdlib.h>
#include <sys/stat.h>

#define BLOCK_BYTES (4 * WF_MIB)

wf_status wf_share_plan(wf_team *team, const wf_paths *files, wf_share *share, wf_error *err)
{
    const uint64_t seen[] = {wf_input_total_bytes(files), files->count};
    const wf_place place = wf_team_place(team);
    *share = (wf_share){wf_part_start(*seen, place.rank, place.size),
                        wf_part_start(*seen, place.rank + 1, place.size)};
    return wf_team_compare(team, seen, sizeof seen, "input files", err);
}

bool wf_share_reaches(wf_share *share, const char *path)
{
    struct stat info;
    share->passed += share->size;
    share->size = stat(path, &info) == 0 ? (uint64_t)info.st_size : 0;
    return share->passed < share->end && share->passed + share->size > share->first;
}

/* Moves an offset on to a line's end if one is near, or else to a space. Both neighbours do so. */
static wf_status find_cut(wf_input *in, uint64_t size, uint64_t *offset, wf_error *err)
{
    WF_TRY(wf_input_seek(in, *offset, size, err));
    for (wf_span text = {""}; *offset < size; wf_input_skip(in, text.size)) {
        WF_TRY(wf_input_peek(in, 1, &text, err));
        const char *cut = memchr(text.data, '\n', text.size);
        if (!cut) cut = memchr(text.data, ' ', text.size);
        if (!cut) cut = memchr(text.data, '\t', text.size);
        *offset += cut ? (size_t)(cut - text.data) : text.size;
        if (cut) break;
    }
    return WF_OK;
}

wf_status wf_share_seek(wf_share *share, wf_input *in, wf_error *err)
{
    uint64_t first = share->first - WF_MIN(share->passed, share->first);
    uint64_t end = WF_MIN(share->end - share->passed, share->size);
    if (first > 0) WF_TRY(find_cut(in, share->size, &first, err));
    WF_TRY(find_cut(in, share->size, &end, err));
    if (first > 0) {
        share->cut_file = wf_input_name(in);
        share->cut_offset = first;
    }
    return wf_input_seek(in, WF_MIN(first, end), end, err);
}

/* It goes by the last byte that was read from disk, which is the same for every rank. */
int wf_share_locate(const wf_share *share, const wf_input *in)
{
    const uint64_t at = share->passed + WF_MAX(wf_input_offset(in), 1) - 1;
    return at < share->first ? -1 : at >= share->end;
}

static uint64_t count_lines(wf_span text)
{
    uint64_t n = 0;
    for (size_t i = 0; i < text.size; i++)
        n += text.data[i] == '\n';
    return n;
}

void wf_share_pass_over(wf_share *share, const wf_input *in, wf_span text)
{
    share->cut_file = wf_input_name(in);
    share->n_lines_passed += count_lines(text);
    while (text.size > 0 && strchr(" \t", text.data[text.size - 1]))
        text.size--;
    if (text.size > 0) share->starts_line = text.data[text.size - 1] == '\n';
}

uint64_t wf_share_line(const wf_share *share, const char *file, uint64_t line)
{
    wf_input *in;
    if (file != share->cut_file) return line;
    if (share->cut_offset == 0 || wf_input_open(file, &in, NULL) != WF_OK)
        return line + share->n_lines_passed;
    wf_span text;
    if (wf_input_as_text(in, NULL) == WF_OK &&
        wf_input_seek(in, 0, share->cut_offset, NULL) == WF_OK)
        for (; wf_input_peek(in, 1, &text, NULL) == WF_OK && text.size;
             wf_input_skip(in, text.size))
            line += count_lines(text);
    wf_input_free(in);
    return line;
}

/* A part has its number of words, then their counts, their ends and their text. */
static wf_status add_words(void *user, uint32_t rank, wf_span part, wf_error *err)
{
    wf_corpus *corpus = user;
    if (rank == wf_team_rank(corpus->team)) return WF_OK;
    const uint64_t *head = WF_ITEMS(const uint64_t, part), n = *head, *counts = head + 1;
    const wf_keys theirs = {
        .text = {(char *)(counts + 2 * n)}, .ends = {(char *)(counts + n)}, .count = (uint32_t)n};
    return wf_corpus_add_words(corpus, &theirs, counts, err);
}

wf_status wf_pool_words(wf_team *team, wf_corpus *corpus, wf_error *err)
{
    const wf_keys *words = &corpus->words;
    const uint64_t n = words->count;
    const wf_span pieces[] = {{(const char *)&n, sizeof n},
                              {(const char *)corpus->counts, n * sizeof n},
                              WF_SPAN(words->ends),
                              WF_SPAN(words->text)};
    wf_buffer own = {0};
    wf_status st = WF_OK;
    corpus->team = team;
    for (size_t i = 0; st == WF_OK && i < WF_COUNT(pieces); i++)
        st = wf_buffer_append(&own, pieces[i].data, pieces[i].size, err);
    if (st == WF_OK) st = wf_team_each(team, WF_SPAN(own), add_words, corpus, err);
    wf_buffer_free(&own);
    return st;
}

wf_status wf_keep_share(wf_team *team, wf_corpus *corpus, wf_error *err)
{
    const size_t n_all = wf_n_tokens(corpus), size = sizeof(uint32_t);
    WF_TRY(wf_team_compare(team, corpus->counts, corpus->words.count * sizeof *corpus->counts,
                           "text", err));
    const wf_place place = wf_team_place(team);
    const size_t first = size * wf_part_start(n_all, place.rank, place.size);
    const size_t n_bytes = size * wf_part_start(n_all, place.rank + 1, place.size) - first;
    char block[64 * WF_KIB];
    for (size_t done = 0; first > 0 && done < n_bytes; done += sizeof block) {
        const size_t n = WF_MIN(n_bytes - done, sizeof block);
        WF_TRY(wf_store_read(&corpus->tokens, first + done, block, n, err));
        WF_TRY(wf_store_write(&corpus->tokens, done, block, n, err));
    }
    wf_store_truncate(&corpus->tokens, n_bytes);
    corpus->team = team;
    corpus->n_others = n_all - wf_n_tokens(corpus);
    return WF_OK;
}

typedef struct gatherer {
    const wf_host *host;
    wf_store *all;
    bool has_more;
} gatherer;

static wf_status add_tokens(void *user, uint32_t rank, wf_span part, wf_error *err)
{
    gatherer *g = user;
    g->has_more = part.size == BLOCK_BYTES;
    return wf_store_append(g->all, g->host, part.data, part.size, err);
}

wf_status wf_gather_tokens(const wf_host *host, const wf_corpus *corpus, wf_store *all,
                           wf_error *err)
{
    char *block = malloc(BLOCK_BYTES);
    wf_status st = block ? WF_OK : wf_fail_memory(err);
    for (uint32_t rank = 0; rank < wf_team_size(corpus->team); rank++) {
        const size_t n_own = rank == wf_team_rank(corpus->team) ? corpus->tokens.size : 0;
        gatherer g = {host, all, .has_more = true};
        for (size_t done = 0, n; st == WF_OK && g.has_more; done += n) {
            n = WF_MIN(n_own - done, BLOCK_BYTES);
            if (n > 0) st = wf_store_read(&corpus->tokens, done, block, n, err);
            if (st == WF_OK)
                st = wf_team_show(corpus->team, rank, (wf_span){block, n}, add_tokens, &g, err);
        }
    }
    free(block);
    return st;
}

static wf_status add_warnings(void *user, uint32_t rank, wf_span part, wf_error *err)
{
    while (part.size > 0)
        WF_TRY(wf_keys_add(user, wf_cut(&part, '\0'), &(uint32_t){0}, err));
    return WF_OK;
}

wf_status wf_pool_warnings(wf_team *team, const wf_host *host, wf_span own, wf_error *err)
{
    wf_keys all = {0};
    const wf_status st = wf_team_each(team, own, add_warnings, &all, err);
    for (uint32_t i = 0; i < all.count; i++)
        wf_say(host, WF_WARNING, "%s", wf_keys_get(&all, i).data);
    wf_keys_free(&all);
    return st;
}
