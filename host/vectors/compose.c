#include "vectors/compose.h"

#include "backend/sparse.h"
#include "backend/token.h"
#include "core/bounds.h"
#include "core/error.h"
#include "core/options.h"
#include "train/checkpoint.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>

#define BATCH_DOCUMENTS 4096
#define BATCH_TOKENS (1u << 18)
#define BATCH_VALUES (1u << 21) /* Of its words, or of its documents. */
#define COMMON_ROWS 100000      /* Later ones are too rare to move the common direction. */
#define JUDGED_KEYS 1000
#define FIELD(name) WF_FIELD(wf_embed_options, name)

static const wf_option options[] = {
    {"text", FIELD(text_columns), "the columns of text, in a table or JSON Lines",
     .automatic = "text", .is_common = true, .value = "COLS"},
    {"id", FIELD(id_column), "the column that gives each document its key",
     .automatic = "its number from 1", .is_common = true, .value = "COL"},
    {"tokenize", FIELD(tokenize), "how the text is cut into words", .initial = WF_TOKENIZE_AUTO,
     .choices = WF_CHOICES("whitespace", "words", "letters", "auto"),
     .automatic = "to suit the keys of the vectors", .is_common = true},
    {"smoothing", FIELD(smoothing), "a word with this share of all text counts half",
     .initial = 1e-3, .min = 1e-12, .max = 1e12},
    {0},
};

const wf_option_table wf_embed_table = {sizeof(wf_embed_options), options};

void wf_embed_options_init(wf_embed_options *opts, size_t size)
{
    wf_options_init(&wf_embed_table, opts, size);
}

/* ---- What the words' vectors tell ------------------------------------------------------------ */

/* Vector files have no counts, but list the commonest words first. This is Zipf's law. */
static double frequency_of(uint32_t row)
{
    return 1 / (row + 1.0);
}

static double weight_of(const wf_composer *c, uint32_t row)
{
    return c->opts.smoothing / (c->opts.smoothing + frequency_of(row) / c->all_frequencies);
}

static double dot(const float *a, const float *b, uint32_t dim)
{
    double sum = 0;
    for (uint32_t i = 0; i < dim; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

static void add_scaled(float *to, double scale, const float *from, uint32_t dim)
{
    for (uint32_t i = 0; i < dim; i++)
        to[i] += (float)scale * from[i];
}

/* It is that of a document with every word in its usual share. */
static void find_common_direction(wf_composer *c)
{
    const wf_keyed_rows *rows = &c->vectors->rows;
    const uint32_t n_rows = WF_MIN(rows->keys.count, COMMON_ROWS);
    for (uint32_t row = 0; row < n_rows; row++)
        c->all_frequencies += frequency_of(row);
    for (uint32_t row = 0; row < n_rows; row++)
        add_scaled(c->common, frequency_of(row) * weight_of(c, row),
                   rows->values + (size_t)row * rows->dim, rows->dim);
    const double length = sqrt(dot(c->common, c->common, rows->dim));
    for (uint32_t i = 0; i < rows->dim; i++)
        c->common[i] = length > 0 && rows->dim > 1 ? (float)(c->common[i] / length) : 0;
}

static wf_status list_openings(wf_composer *c, wf_error *err)
{
    const wf_keys *keys = &c->vectors->rows.keys;
    for (uint32_t row = 0, id; row < keys->count; row++) {
        const wf_span key = wf_keys_get(keys, row);
        for (size_t at = 1; at + 1 < WF_MIN(key.size, UINT8_MAX); at++)
            if (key.data[at] == '_')
                WF_TRY(wf_keys_add(&c->openings, (wf_span){key.data, at}, &id, err));
    }
    return WF_OK;
}

static wf_status cut_text(wf_composer *c, wf_span text, wf_tokenize mode, wf_error *err)
{
    c->chunk.text.size = 0;
    WF_TRY(wf_buffer_append(&c->chunk.text, text.data, text.size, err));
    wf_tokenize_chunk(&c->chunk, mode, &c->words);
    return wf_pass_on(&c->chunk.error, err);
}

/* Words, if that would leave nearly all of the first keys as they are, but for their _. */
static wf_status choose_tokenizer(wf_composer *c, wf_error *err)
{
    const wf_keys *keys = &c->vectors->rows.keys;
    const uint32_t n_judged = WF_MIN(keys->count, JUDGED_KEYS);
    uint32_t n_changed = 0;
    for (uint32_t row = 0; row < n_judged; row++) {
        const wf_span key = wf_keys_get(keys, row);
        WF_TRY(cut_text(c, key, WF_TOKENIZE_WORDS, err));
        bool is_same = c->chunk.folded.size == key.size;
        for (size_t at = 0; is_same && at < key.size; at++)
            is_same = c->chunk.folded.data[at] == (key.data[at] == '_' ? ' ' : key.data[at]);
        n_changed += !is_same;
    }
    c->opts.tokenize = 10 * n_changed <= n_judged ? WF_TOKENIZE_WORDS : WF_TOKENIZE_WHITESPACE;
    wf_say(&c->ctx->host, WF_NOTE, "tokenize %s, to suit the keys of the vectors",
           c->opts.tokenize == WF_TOKENIZE_WORDS ? "words" : "whitespace");
    return WF_OK;
}

wf_status wf_composer_open(wf_composer *c, wf_context *ctx, const wf_vectors *vectors,
                           const wf_embed_options *opts, wf_error *err)
{
    *c = (wf_composer){ctx, vectors, .common = calloc(vectors->rows.dim, sizeof(float))};
    if (!c->common) return wf_fail_memory(err);
    WF_TRY(wf_options_read(&wf_embed_table, opts, &c->opts, err));
    if (c->opts.tokenize == WF_TOKENIZE_AUTO) WF_TRY(choose_tokenizer(c, err));
    find_common_direction(c);
    WF_TRY(list_openings(c, err));
    return wf_buffer_append(&c->starts, &(uint64_t){0}, sizeof(uint64_t), err);
}

void wf_composer_free(wf_composer *c)
{
    free(c->common);
    wf_keys_free(&c->openings);
    wf_keys_free(&c->words);
    wf_chunk_free(&c->chunk);
    WF_FREE_BUFFERS(&c->starts, &c->columns, &c->phrase);
}

/* ---- Documents ------------------------------------------------------------------------------- */

/* Takes the longest phrase among the keys that the tokens start with, or else one word. */
static wf_status take_word(wf_composer *c, const uint32_t *tokens, size_t n_left, uint32_t *word,
                           size_t *n_taken, wf_error *err)
{
    *word = tokens[0] & WF_TOKEN_WORD;
    *n_taken = 1;
    c->phrase.size = 0;
    for (size_t n = 0; c->openings.count && n < n_left;) {
        const wf_span next = wf_keys_get(&c->words, tokens[n++] & WF_TOKEN_WORD);
        WF_TRY(wf_buffer_append(&c->phrase, next.data, next.size, err));
        if (n > 1 && wf_keys_find(&c->vectors->rows.keys, WF_SPAN(c->phrase)) != WF_NO_KEY) {
            WF_TRY(wf_keys_add(&c->words, WF_SPAN(c->phrase), word, err));
            *n_taken = n;
        }
        if (wf_keys_find(&c->openings, WF_SPAN(c->phrase)) == WF_NO_KEY) break;
        WF_TRY(wf_buffer_append(&c->phrase, "_", 1, err));
    }
    return WF_OK;
}

wf_status wf_composer_add(wf_composer *c, wf_span text, wf_error *err)
{
    if (text.size > WF_MAX_LINE_BYTES)
        return wf_fail(err, WF_ERR_FORMAT, "a text is past the limit of 16 MiB");
    WF_TRY(cut_text(c, text, c->opts.tokenize, err));
    uint32_t *tokens = WF_ITEMS(uint32_t, c->chunk.tokens), word;
    for (size_t i = 0; i < WF_N_ITEMS(wf_new_word, c->chunk.new_words); i++) {
        const wf_new_word *added = WF_ITEMS(wf_new_word, c->chunk.new_words) + i;
        WF_TRY(wf_keys_add_probed(&c->words, &added->probe, &tokens[added->token], err));
    }
    for (size_t at = 0, n = WF_N_ITEMS(uint32_t, c->chunk.tokens), n_taken; at < n; at += n_taken) {
        WF_TRY(take_word(c, tokens + at, n - at, &word, &n_taken, err));
        WF_TRY(wf_buffer_append(&c->columns, &word, sizeof word, err));
    }
    return wf_buffer_append(&c->starts, &(uint64_t){WF_N_ITEMS(uint32_t, c->columns)},
                            sizeof(uint64_t), err);
}

uint32_t wf_composer_count(const wf_composer *c)
{
    return (uint32_t)WF_N_ITEMS(uint64_t, c->starts) - 1;
}

bool wf_composer_is_full(const wf_composer *c)
{
    const size_t n_rows = WF_MAX(wf_composer_count(c), c->words.count);
    return wf_composer_count(c) == BATCH_DOCUMENTS ||
           n_rows * c->vectors->rows.dim >= BATCH_VALUES ||
           WF_N_ITEMS(uint32_t, c->columns) >= BATCH_TOKENS;
}

/* ---- Batches --------------------------------------------------------------------------------- */

typedef struct batch {
    const wf_composer *c;
    float *rows; /* Of its words: weighted, and without the common direction. */
    bool *is_known;
    float *sums;
} batch;

static wf_status fill_rows(const batch *b, wf_error *err)
{
    const wf_composer *c = b->c;
    const wf_keyed_rows *all = &c->vectors->rows;
    for (uint32_t word = 0; word < c->words.count; word++) {
        const wf_span key = wf_keys_get(&c->words, word);
        const uint32_t row = wf_keys_find(&all->keys, key);
        float *to = b->rows + (size_t)word * all->dim;
        size_t n_rows = 1;
        if (row == WF_NO_KEY)
            WF_TRY(wf_vectors_guess(c->vectors, key, to, &n_rows, err));
        else
            add_scaled(to, weight_of(c, row), all->values + (size_t)row * all->dim, all->dim);
        add_scaled(to, -dot(to, c->common, all->dim), c->common, all->dim);
        b->is_known[word] = n_rows > 0;
    }
    return WF_OK;
}

static wf_status multiply(void *job, wf_arena *arena, wf_error *err)
{
    const batch *b = job;
    const wf_composer *c = b->c;
    wf_device *device = arena->device;
    const uint32_t dim = c->vectors->rows.dim;
    const wf_sparse documents = {
        wf_arena_view(arena, WF_FOR_INPUT, c->starts.data, c->starts.size),
        wf_arena_view(arena, WF_FOR_INPUT, c->columns.data, c->columns.size), NULL,
        wf_composer_count(c)};
    const wf_matrix words = wf_arena_take_matrix(arena, c->words.count, dim);
    const wf_matrix sums = wf_arena_take_matrix(arena, documents.n_rows, dim);
    WF_TRY(wf_device_status(device, err));
    wf_clear_matrix(device, WF_STREAM_0, words);
    WF_TRY(wf_put_rows(device, words, b->rows, NULL, NULL, err));
    device->sparse->multiply(device, WF_STREAM_0, documents, words, sums);
    device->runtime->download_rows(device, WF_STREAM_0, b->sums, sums.values, sums.n_rows,
                                   dim * sizeof(float), sums.stride * sizeof(float));
    return wf_device_drain(device, err);
}

static void take_means(wf_composer *c, const batch *b)
{
    const uint64_t *starts = WF_ITEMS(uint64_t, c->starts);
    const uint32_t dim = c->vectors->rows.dim;
    for (size_t document = 0; document < wf_composer_count(c); document++) {
        uint64_t n_known = 0;
        for (uint64_t at = starts[document]; at < starts[document + 1]; at++)
            n_known += b->is_known[WF_ITEMS(uint32_t, c->columns)[at]];
        for (size_t i = document * dim; i < (document + 1) * dim; i++)
            b->sums[i] = n_known ? b->sums[i] / (float)n_known : 0;
        c->n_known += n_known;
        c->n_blank += n_known == 0;
    }
    c->n_tokens += WF_N_ITEMS(uint32_t, c->columns);
}

wf_status wf_composer_flush(wf_composer *c, float *values, wf_error *err)
{
    const size_t n_words = c->words.count, dim = c->vectors->rows.dim;
    batch b = {c, calloc(n_words + 1, dim * sizeof(float)), calloc(n_words + 1, sizeof(bool)),
               values};
    wf_status st = b.rows && b.is_known ? fill_rows(&b, err) : wf_fail_memory(err);
    /* Reading the text takes longer than the product, so auto leaves that to the CPU. */
    if (st == WF_OK && n_words) st = wf_context_run(c->ctx, 0, multiply, &b, err);
    if (st == WF_OK) take_means(c, &b);
    free(b.rows);
    free(b.is_known);
    wf_keys_free(&c->words);
    malloc_trim(0); /* Batches differ in size, and would each leave holes in the heap. */
    c->starts.size = sizeof(uint64_t);
    c->columns.size = 0;
    return st;
}

void wf_composer_warn(const wf_composer *c)
{
    if (2 * c->n_known < c->n_tokens)
        wf_say(&c->ctx->host, WF_WARNING,
               "only %.0f%% of the documents' words have a vector; they may need another tokenize",
               100.0 * (double)c->n_known / (double)c->n_tokens);
    if (c->n_blank)
        wf_say(&c->ctx->host, WF_WARNING,
               "documents with no known word get a vector of zeros, and there are %" PRIu64,
               c->n_blank);
}
