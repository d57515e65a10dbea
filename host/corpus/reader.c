/* Reading a corpus in one pass, so that it may be a pipe.
 *
 * Text comes in sets of chunks. While one thread reads the next set, and one counts and stores the
 * tokens of the last, the rest tokenise this one against the words known so far. Then its new words
 * are added, in order. Ids are by first appearance until the end, when the words are ranked. */
#include "corpus/corpus.h"

#include "backend/token.h"
#include "core/bounds.h"
#include "core/error.h"
#include "core/options.h"
#include "corpus/events.h"
#include "corpus/share.h"
#include "corpus/texts.h"
#include "corpus/tokenizer.h"
#include "io/cut.h"
#include "io/input.h"
#include "io/paths.h"
#include "table/table.h"
#include "train/head_start.h"

#include <stdlib.h>

#define CHUNK_BYTES (128 * WF_KIB)
#define CHUNKS_PER_THREAD 8
#define MAX_CHUNKS 128
#define WORDS_AHEAD 16
#define FLOPS_PER_BYTE 5e3 /* Of the training to come: under half of what the defaults take. */

typedef struct chunk_set {
    wf_chunk chunks[MAX_CHUNKS];
    int count;
} chunk_set;

typedef struct reader {
    const wf_host *host;
    wf_corpus_options opts;
    wf_corpus *corpus;
    wf_head_start head_start;
    wf_team *team; /* NULL unless each rank reads only its share. */
    wf_share share;

    /* The side that reads. */
    wf_paths files;
    size_t n_opened;
    wf_input *in;
    wf_texts table;    /* It owns that input, if that is a table or JSON Lines. */
    wf_buffer remarks; /* wf_document_remarks, for the caller's thread to tell. */
    bool is_from_callback;
    bool is_at_file_start;
    bool has_sought;
    uint64_t closed_bytes; /* On disk, of the files that are done. */

    /* The side that stores. */
    uint64_t line;    /* Where the next chunk starts. */
    bool starts_line; /* Whether the next token does. */
    wf_bad_bytes bad;
    wf_buffer repaired;
    wf_buffer counts; /* uint64_t, by id. */

    chunk_set sets[2];
} reader;

static wf_status start_text(reader *r, wf_error *err)
{
    r->is_at_file_start = true;
    return wf_input_as_text(r->in, err);
}

/* The syntax of a table or of JSON would be learnt as words, so their text is taken out. */
static wf_status open_file(reader *r, wf_error *err)
{
    wf_span start;
    const wf_dialect dialect = r->host->dialect;
    const char *path = wf_paths_get(&r->files, r->n_opened++), *given = r->opts.text_columns;
    WF_TRY(wf_input_open(path, &r->in, err));
    WF_TRY(start_text(r, err));
    WF_TRY(wf_input_peek(r->in, 1, &start, err));
    const bool is_json = wf_json_kind_of(start), is_csv = wf_path_is(path, ".csv");
    const bool has_text = (is_csv || wf_path_is(path, ".tsv")) && wf_is_table_with(r->in, "text");
    const bool is_table = given || dialect.format || has_text || is_json ||
                          (is_csv && r->opts.tokenize == WF_TOKENIZE_WHITESPACE);
    const bool is_plain = !is_table || dialect.format == WF_FORMAT_TEXT;
    r->has_sought = is_plain && r->team && wf_input_can_seek(r->in);
    if (is_plain) return r->has_sought ? wf_share_seek(&r->share, r->in, err) : WF_OK;

    const wf_status st = wf_texts_open(&r->table, r->in, (wf_columns){given ? given : "text"},
                                       (wf_document_hints){dialect, .names_columns = true}, err);
    if (st != WF_ERR_FORMAT || given || !err) return st;
    const wf_error fault = *err;
    return wf_fail(err, st,
                   "%s; name the text's columns with the option text, or give the format "
                   "text to read the file as it is",
                   fault.message);
}

static void close_file(reader *r)
{
    if (r->table.file.in)
        wf_texts_close(&r->table);
    else
        wf_input_free(r->in);
    r->table = (wf_texts){0};
    r->in = NULL;
}

/* A document becomes a line, and starts on the line that it has in the file. */
static wf_status copy_documents(reader *r, wf_buffer *text, bool *is_last, wf_error *err)
{
    wf_texts *table = &r->table;
    while (text->size < CHUNK_BYTES) {
        const uint64_t last_line = WF_MAX(table->line, 1);
        WF_TRY(wf_texts_next(table, err));
        if ((*is_last = table->line == 0)) {
            const wf_document_remarks remarks = wf_document_file_remarks(&table->file);
            return wf_buffer_append(&r->remarks, &remarks, sizeof remarks, err);
        }
        for (uint64_t line = last_line; line < table->line; line++)
            WF_TRY(wf_buffer_append(text, "\n", 1, err));
        wf_buffer *own = &table->document.text;
        for (size_t at = 0; at < own->size; at++)
            own->data[at] = (char)(own->data[at] == '\n' ? ' ' : own->data[at]);
        WF_TRY(wf_buffer_append(text, own->data, own->size, err));
    }
    return WF_OK;
}

static wf_status copy_words(reader *r, wf_buffer *to, bool *is_last, wf_error *err)
{
    wf_span text = {0};
    size_t size = 0;
    for (size_t wanted = CHUNK_BYTES; size == 0 && !*is_last; wanted *= 2) {
        WF_TRY(wf_input_peek(r->in, wanted, &text, err));
        *is_last = text.size < wanted;
        size = *is_last ? text.size : wf_last_word_break(text, r->opts.tokenize);
        /* A word past the limit is refused where lines are counted. Enough of it is here. */
        if (size == 0 && text.size > 2 * WF_MAX_TOKEN_BYTES) size = text.size;
    }
    WF_TRY(wf_buffer_append(to, text.data, size, err));
    wf_input_skip(r->in, size);
    return WF_OK;
}

static wf_status read_chunk(reader *r, wf_chunk *chunk, wf_error *err)
{
    bool is_last = false;
    for (int where = -1; where < 0 && !is_last;) {
        where = r->team && !r->has_sought ? wf_share_locate(&r->share, r->in) : 0;
        chunk->text.size = 0;
        is_last = where > 0;
        if (!is_last)
            WF_TRY(
                (r->table.file.in ? copy_documents : copy_words)(r, &chunk->text, &is_last, err));
        if (where < 0) wf_share_pass_over(&r->share, r->in, WF_SPAN(chunk->text));
        if (where < 0) chunk->text.size = 0;
    }
    chunk->file = wf_input_name(r->in);
    chunk->starts_file = r->is_at_file_start;
    r->is_at_file_start = false;

    if (is_last) {
        r->closed_bytes += wf_input_offset(r->in);
        close_file(r);
    }
    return WF_OK;
}

static wf_status read_set(reader *r, chunk_set *set, wf_error *err)
{
    const int capacity = WF_MIN(CHUNKS_PER_THREAD * r->host->n_threads, MAX_CHUNKS);
    bool is_full = false;
    for (set->count = 0; set->count < capacity && !is_full; set->count++) {
        if (!r->in) {
            while (r->team && r->n_opened < r->files.count &&
                   !wf_share_reaches(&r->share, wf_paths_get(&r->files, r->n_opened)))
                r->n_opened++;
            if (r->n_opened == r->files.count) break;
            WF_TRY(open_file(r, err));
        }
        WF_TRY(read_chunk(r, &set->chunks[set->count], err));
        /* Such a chunk holds a word that will be refused, so do not read much further. */
        is_full = set->chunks[set->count].text.size > 2 * WF_MAX_TOKEN_BYTES;
    }
    return WF_OK;
}

/* Only new words are checked: the vocabulary holds none that is broken or too long. */
static wf_status add_word(reader *r, const wf_chunk *chunk, const wf_new_word *word, uint32_t *id,
                          wf_error *err)
{
    const uint64_t line = r->line + word->line;
    const wf_span text = word->probe.key;
    if (text.size > WF_MAX_TOKEN_BYTES)
        return wf_fail_at(err, chunk->file, wf_share_line(&r->share, chunk->file, line),
                          "the word %s is past the limit of %s", wf_quoted(text),
                          wf_phrase_bytes(WF_MAX_TOKEN_BYTES).text);
    if (word->is_utf8) return wf_keys_add_probed(&r->corpus->words, &word->probe, id, err);

    uint64_t n_bad = 0;
    r->repaired.size = 0;
    WF_TRY(wf_utf8_repair(text, &r->repaired, &n_bad, err));
    wf_bad_bytes_add(&r->bad, n_bad, chunk->file, line);
    return wf_keys_add(&r->corpus->words, WF_SPAN(r->repaired), id, err);
}

static wf_status add_new_words(reader *r, wf_chunk *chunk, wf_error *err)
{
    if (chunk->error.status != WF_OK)
        return wf_fail(err, chunk->error.status, "%s: %s", chunk->file, chunk->error.message);
    if (chunk->starts_file) {
        r->line = 1;
        r->starts_line = chunk->file != r->share.cut_file || r->share.starts_line;
    }
    wf_bad_bytes_add(&r->bad, chunk->bad.count, chunk->file, r->line + chunk->bad.first_line);

    uint32_t *tokens = WF_ITEMS(uint32_t, chunk->tokens);
    const wf_new_word *words = WF_ITEMS(wf_new_word, chunk->new_words);
    for (size_t i = 0, n = WF_N_ITEMS(wf_new_word, chunk->new_words); i < n; i++) {
        uint32_t id;
        const wf_new_word *soon = &words[WF_MIN(i + WORDS_AHEAD, n - 1)];
        __builtin_prefetch(soon->probe.key.data);
        __builtin_prefetch(&tokens[soon->token], 1);
        wf_keys_prefetch(&r->corpus->words, soon->probe.hash);
        WF_TRY(add_word(r, chunk, &words[i], &id, err));
        tokens[words[i].token] |= id;
    }
    if (chunk->tokens.size > 0 && r->starts_line) {
        tokens[0] |= WF_TOKEN_STARTS_LINE;
        r->starts_line = false;
    }
    r->starts_line |= chunk->ends_line;
    r->line += chunk->n_line_ends;
    return WF_OK;
}

static wf_status store_tokens(reader *r, const wf_chunk *chunks, int n_chunks, wf_error *err)
{
    const size_t new_bytes = r->corpus->words.count * sizeof(uint64_t) - r->counts.size;
    WF_TRY(wf_buffer_reserve(&r->counts, new_bytes, err));
    if (new_bytes) memset(r->counts.data + r->counts.size, 0, new_bytes);
    r->counts.size += new_bytes;

    uint64_t *counts = WF_ITEMS(uint64_t, r->counts);
    for (const wf_chunk *chunk = chunks; chunk < chunks + n_chunks; chunk++) {
        const uint32_t *tokens = WF_ITEMS(uint32_t, chunk->tokens);
        WF_TRY(wf_store_append(&r->corpus->tokens, r->host, tokens, chunk->tokens.size, err));
        for (size_t i = 0, n = WF_N_ITEMS(uint32_t, chunk->tokens); i < n; i++)
            counts[tokens[i] & WF_TOKEN_WORD]++;
    }
    return WF_OK;
}

/* The other set's tokens are stored while its text is replaced. Callbacks belong on the caller's
 * thread, so it stores, as spilling is announced through one, and reads any text that one gives. */
static wf_status take_turn(reader *r, chunk_set *set, chunk_set *other, wf_error *err)
{
    const int n_unstored = other->count;
    wf_status st = WF_OK;
    wf_error read_error = {0};
#pragma omp parallel num_threads(r->host->n_threads)
    {
#pragma omp masked
        {
            st = store_tokens(r, other->chunks, n_unstored, err);
            if (r->is_from_callback) read_error.status = read_set(r, other, &read_error);
        }
#pragma omp for schedule(dynamic) nowait
        for (int i = r->is_from_callback ? 0 : -1; i < set->count; i++) {
            if (i < 0)
                read_error.status = read_set(r, other, &read_error);
            else
                wf_tokenize_chunk(&set->chunks[i], r->opts.tokenize, &r->corpus->words);
        }
    }
    WF_TRY(st);
    for (int i = 0; i < set->count; i++)
        WF_TRY(add_new_words(r, &set->chunks[i], err));
    return wf_pass_on(&read_error, err);
}

static void keep_warning(void *user, wf_level level, const char *text)
{
    wf_buffer_append(user, text, strlen(text) + 1, NULL);
}

static wf_status tell_warnings(reader *r, wf_error *err)
{
    wf_buffer warnings = {0};
    const wf_host keeper = {.on_message = keep_warning, .user = &warnings};
    if (r->bad.count)
        r->bad.first_line = wf_share_line(&r->share, r->bad.first_file, r->bad.first_line);
    wf_bad_bytes_warn(&r->bad, r->team ? &keeper : r->host);
    for (size_t i = 0; i < WF_N_ITEMS(wf_document_remarks, r->remarks); i++)
        wf_document_remarks_warn(WF_ITEMS(wf_document_remarks, r->remarks) + i,
                                 r->team ? &keeper : r->host);
    const wf_status st = wf_pool_warnings(r->team, r->host, WF_SPAN(warnings), err);
    wf_buffer_free(&warnings);
    return st;
}

static wf_status read_tokens(reader *r, wf_error *err)
{
    const double began = wf_now();
    const uint64_t on_disk =
        r->team ? r->share.end - r->share.first : wf_input_total_bytes(&r->files);
    wf_progress progress = {.stage = "read", .unit = "bytes", .total = on_disk};
    uint64_t text_bytes = 0;

    WF_TRY(read_set(r, &r->sets[0], err));
    int turn = 0;
    for (; r->sets[turn].count > 0; turn ^= 1) {
        chunk_set *set = &r->sets[turn];
        progress.done = on_disk && !r->team ? r->closed_bytes + (r->in ? wf_input_offset(r->in) : 0)
                                            : text_bytes;
        if (progress.done < progress.total || !on_disk)
            WF_TRY(wf_tell_progress(r->host, progress, began, err));

        for (int i = 0; i < set->count; i++)
            text_bytes += set->chunks[i].text.size;
        wf_head_start_expect(&r->head_start, FLOPS_PER_BYTE * (double)WF_MAX(on_disk, text_bytes));
        WF_TRY(take_turn(r, set, &r->sets[turn ^ 1], err));
    }
    WF_TRY(store_tokens(r, r->sets[turn ^ 1].chunks, r->sets[turn ^ 1].count, err));
    r->corpus->counts = WF_ITEMS(uint64_t, r->counts);
    r->counts = (wf_buffer){0};

    progress.done = progress.total = on_disk ? on_disk : text_bytes;
    WF_TRY(wf_tell_progress(r->host, progress, began, err));
    return tell_warnings(r, err);
}

/* Phrases and events need all of the input, and a pipe cannot be cut. Then every rank reads all. */
static wf_status plan_share(reader *r, wf_team *team, wf_error *err)
{
    for (size_t i = 0; i < r->files.count; i++)
        if (strcmp(wf_paths_get(&r->files, i), "-") == 0)
            return wf_fail(err, WF_ERR_ARGUMENT,
                           "standard input reaches only one rank; name a file");
    WF_TRY(wf_share_plan(team, &r->files, &r->share, err));
    if (!r->opts.phrases && !r->opts.item_column && wf_input_total_bytes(&r->files)) r->team = team;
    return WF_OK;
}

/* Reads the text if it is given, and otherwise the paths. */
static wf_status fill_corpus(reader *r, const wf_corpus_options *opts, const wf_pieces *text,
                             const char *const *paths, size_t n_paths, wf_error *err)
{
    WF_TRY(wf_options_read(&wf_corpus_table, opts, &r->opts, err));
    wf_options_settle(&wf_corpus_table, &r->opts, r->host);
    const bool has_events = r->opts.item_column != NULL;
    if (has_events + (r->opts.text_columns != NULL) + (text != NULL) > 1)
        return wf_fail(err, WF_ERR_ARGUMENT, "text and item name columns of files; give only one");
    if (r->opts.phrase_score == WF_PHRASES_NPMI && r->opts.phrase_threshold > 1)
        return wf_fail(err, WF_ERR_ARGUMENT, "no npmi passes a phrase-threshold of over 1");

    const char *name = "the text";
    wf_team *team = r->head_start.ctx->team;
    if (text) {
        r->is_from_callback = text->next != NULL;
        WF_TRY(wf_input_from_pieces(*text, name, &r->in, err));
        WF_TRY(start_text(r, err));
    } else {
        if (n_paths == 0) return wf_fail(err, WF_ERR_ARGUMENT, "no input was given");
        WF_TRY(wf_paths_expand(paths, n_paths, &r->files, err));
        if (team) WF_TRY(plan_share(r, team, err));
        name = n_paths > 1 ? "the inputs" : strcmp(*paths, "-") == 0 ? "standard input" : *paths;
    }
    WF_TRY(has_events ? wf_read_events(r->host, paths, n_paths, &r->opts, r->corpus, err)
                      : read_tokens(r, err));
    if (r->team) WF_TRY(wf_pool_words(team, r->corpus, err));
    WF_TRY(wf_corpus_rank_words(r->corpus, r->host, &r->opts, name, err));
    return team && !r->team ? wf_keep_share(team, r->corpus, err) : WF_OK;
}

static wf_status make_corpus(wf_context *ctx, const wf_corpus_options *opts, const wf_pieces *text,
                             const char *const *paths, size_t n_paths, wf_corpus **out,
                             wf_error *err)
{
    *out = NULL;
    reader *r = calloc(1, sizeof *r);
    if (!r) return wf_team_agree(ctx->team, wf_fail_memory(err), err);
    r->host = &ctx->host;
    r->head_start.ctx = ctx;
    r->corpus = calloc(1, sizeof *r->corpus);

    wf_range_push("read corpus");
    wf_status st =
        r->corpus ? fill_corpus(r, opts, text, paths, n_paths, err) : wf_fail_memory(err);
    wf_range_pop();
    wf_head_start_finish(&r->head_start);
    st = wf_team_agree(ctx->team, st, err);
    if (st == WF_OK)
        *out = r->corpus;
    else
        wf_corpus_free(r->corpus);

    for (int i = 0; i < 2 * MAX_CHUNKS; i++)
        wf_chunk_free(&r->sets[i / MAX_CHUNKS].chunks[i % MAX_CHUNKS]);
    WF_FREE_BUFFERS(&r->repaired, &r->counts, &r->remarks);
    close_file(r);
    wf_paths_free(&r->files);
    free(r);
    return st;
}

wf_status wf_corpus_read(wf_context *ctx, const char *const *paths, size_t n_paths,
                         const wf_corpus_options *opts, wf_corpus **out, wf_error *err)
{
    return make_corpus(ctx, opts, NULL, paths, n_paths, out, err);
}

wf_status wf_corpus_from_text(wf_context *ctx, const char *text, size_t n_bytes,
                              const wf_corpus_options *opts, wf_corpus **out, wf_error *err)
{
    return make_corpus(ctx, opts, &(wf_pieces){.bytes = {text, n_bytes}}, NULL, 0, out, err);
}

wf_status wf_corpus_from_pieces(wf_context *ctx, wf_piece_fn *next_piece, void *user,
                                const wf_corpus_options *opts, wf_corpus **out, wf_error *err)
{
    return make_corpus(ctx, opts, &(wf_pieces){.next = next_piece, .user = user}, NULL, 0, out,
                       err);
}
