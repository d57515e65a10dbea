#include "corpus/tokenizer.h"

#include "backend/token.h"
#include "core/error.h"
#include "core/size.h"

enum {
    BLOCK = 64,  /* Bytes whose spaces are found at once. Text is padded with two of them. */
    BATCH = 128, /* Words, at least, whose slots are fetched before the first is read. */
};

static bool is_space(unsigned char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_ascii_word_char(unsigned char c)
{
    return ((unsigned char)(c - '0') < 10) | ((unsigned char)((c | 0x20) - 'a') < 26);
}

size_t wf_last_word_break(wf_span text, wf_tokenize mode)
{
    for (size_t at = text.size; at-- > 0;) {
        size_t n_bytes = 1;
        const wf_span rest = {text.data + at, text.size - at};
        if (mode != WF_TOKENIZE_WHITESPACE ? wf_utf8_classify(rest, &n_bytes) == WF_CHAR_OTHER
                                           : is_space((unsigned char)text.data[at]))
            return at + n_bytes;
    }
    return 0;
}

/* The end of the run of letters, marks and digits from an offset on. Joiners may lie in it. */
static size_t end_of_letters(wf_span text, size_t start, bool joins, bool *is_ascii)
{
    size_t end = start;
    *is_ascii = true;
    for (size_t at = start, n_bytes = 1; at < text.size; at += n_bytes, n_bytes = 1) {
        const unsigned char c = (unsigned char)text.data[at];
        const wf_char_kind kind = c >= 0x80 ? wf_utf8_classify(wf_span_after(text, at), &n_bytes)
                                  : is_ascii_word_char(c) ? WF_CHAR_WORD
                                                          : WF_CHAR_OTHER;
        if (kind == WF_CHAR_JOINER && joins && at > start) continue;
        if (kind != WF_CHAR_WORD) break;
        *is_ascii &= n_bytes == 1 && at == end;
        end = at + n_bytes;
    }
    return end;
}

/* Drops what only steers line breaks, and the second dot that folding gives the Turkish İ. */
static void tidy_word(wf_buffer *text, size_t start)
{
    char *to = text->data + start;
    for (wf_span rest = wf_span_after(WF_SPAN(*text), start); rest.size;) {
        const size_t n_dropped =
            wf_starts_with(rest, "\u2060") ? 3
            : wf_starts_with(rest, "\u00ad") ||
                    (wf_starts_with(rest, "\u0307") && to > text->data + start && to[-1] == 'i')
                ? 2
                : 0;
        if (!n_dropped) *to++ = *rest.data;
        rest = wf_span_after(rest, WF_MAX(n_dropped, 1));
    }
    text->size = (size_t)(to - text->data);
}

/* The end of the whole ASCII words, and all between them, that start at an offset. */
static size_t end_of_ascii(wf_span text, size_t at)
{
    size_t end = at;
    for (uint64_t bytes; end + sizeof bytes <= text.size; end += sizeof bytes) {
        memcpy(&bytes, text.data + end, sizeof bytes);
        if (bytes & 0x8080808080808080u) break;
    }
    while (end > at && is_ascii_word_char((unsigned char)text.data[end - 1]))
        end--;
    return end;
}

/* Returns the number of line ends. The compiler runs this in vectors. */
static uint32_t fold_ascii(const char *restrict from, size_t n_bytes, char *restrict to)
{
    uint32_t n_line_ends = 0;
    for (size_t i = 0; i < n_bytes; i++) {
        const unsigned char c = (unsigned char)from[i];
        /* Digits have the lower-case bit already. */
        to[i] = (char)(is_ascii_word_char(c) ? c | 0x20 : c == '\n' ? c : ' ');
        n_line_ends += c == '\n';
    }
    return n_line_ends;
}

/* Rewrites the text as its folded words, with spaces and line ends between them. */
static wf_status fold_words(wf_chunk *chunk, bool joins, wf_error *err)
{
    const wf_span text = {chunk->text.data, chunk->text.size};
    wf_buffer *out = &chunk->folded;
    uint32_t line = 0;
    out->size = 0;
    WF_TRY(wf_buffer_reserve(out, text.size, err));

    for (size_t at = 0; at < text.size;) {
        const size_t n_ascii = end_of_ascii(text, at) - at;
        line += fold_ascii(text.data + at, n_ascii, out->data + out->size);
        out->size += n_ascii;
        at += n_ascii;

        bool is_ascii;
        const size_t end = end_of_letters(text, at, joins, &is_ascii);
        if (is_ascii) {
            fold_ascii(text.data + at, end - at, out->data + out->size);
            out->size += end - at;
        } else {
            const size_t start = out->size;
            WF_TRY(wf_utf8_fold((wf_span){text.data + at, end - at}, out, err));
            if (joins) tidy_word(out, start);
            WF_TRY(wf_buffer_reserve(out, text.size - end, err));
        }
        if (end == text.size) break;

        size_t n_bytes = 1;
        if ((unsigned char)text.data[end] >= 0x80 &&
            wf_utf8_classify(wf_span_after(text, end), &n_bytes) == WF_CHAR_BAD)
            wf_bad_bytes_add(&chunk->bad, 1, chunk->file, line);
        line += text.data[end] == '\n';
        out->data[out->size++] = text.data[end] == '\n' ? '\n' : ' ';
        at = end + n_bytes;
    }
    return WF_OK;
}

/* Bit i is set if byte i of the block is a space. */
static uint64_t find_spaces(const char *block)
{
    typedef unsigned char bytes __attribute__((vector_size(16)));
    typedef uint64_t halves __attribute__((vector_size(16)));
    uint64_t spaces = 0;
    for (size_t at = 0; at < BLOCK; at += sizeof(bytes)) {
        bytes c;
        memcpy(&c, block + at, sizeof c);
        const halves ones = (halves)(((c == ' ') | (c - '\t' <= '\r' - '\t')) & 1);
        /* The product gathers the low bits of eight bytes in its top byte. */
        for (size_t half = 0; half < 2; half++)
            spaces |= ones[half] * 0x0102040810204080u >> 56 << (at + 8 * half);
    }
    return spaces;
}

/* Where a text has been read to, and the starts and ends of the words that are not yet tokens. */
typedef struct scanner {
    size_t at;
    uint64_t was_space;
    uint32_t edges[2 * BATCH + BLOCK];
    size_t n_edges;
} scanner;

/* Finding edges by masks, apart from using them, leaves no branch that turns on a word's length. */
static void find_edges(scanner *s, wf_span text)
{
    size_t n = s->n_edges;
    for (; n < 2 * BATCH && s->at <= text.size; s->at += BLOCK) {
        const uint64_t spaces = find_spaces(text.data + s->at);
        for (uint64_t edges = spaces ^ (spaces << 1 | s->was_space); edges; edges &= edges - 1)
            s->edges[n++] = (uint32_t)s->at + (uint32_t)__builtin_ctzll(edges);
        s->was_space = spaces >> 63;
    }
    s->n_edges = n;
}

static const char *next_line_end(wf_span text, const char *from)
{
    const char *end = text.data + text.size, *found = memchr(from, '\n', (size_t)(end - from));
    return found ? found : end;
}

static wf_status split_words(wf_chunk *chunk, wf_buffer *padded, const wf_keys *vocabulary,
                             wf_error *err)
{
    WF_TRY(wf_buffer_reserve(padded, 2 * BLOCK, err));
    WF_TRY(wf_buffer_reserve(&chunk->tokens, (padded->size + 1) / 2 * sizeof(uint32_t), err));
    memset(padded->data + padded->size, ' ', 2 * BLOCK);

    const wf_span text = {padded->data, padded->size};
    const wf_keys known = *vocabulary; /* A copy, which stores to the tokens cannot alias. */
    const char *line_end = next_line_end(text, text.data);
    uint32_t *tokens = WF_ITEMS(uint32_t, chunk->tokens);
    uint32_t n_tokens = 0, line = 0;

    for (scanner s = {.was_space = 1}; s.at <= text.size;) {
        find_edges(&s, text);
        wf_probe probes[BATCH + BLOCK / 2];
        const size_t n_words = s.n_edges / 2;
        for (size_t i = 0; i < n_words; i++) {
            const wf_span word = {text.data + s.edges[2 * i], s.edges[2 * i + 1] - s.edges[2 * i]};
            probes[i] = wf_probe_from(word, word.data);
            wf_keys_prefetch(&known, probes[i].hash);
        }
        if (s.n_edges %= 2) s.edges[0] = s.edges[2 * n_words];

        for (const wf_probe *probe = probes; probe < probes + n_words; probe++, n_tokens++) {
            uint32_t token = 0;
            for (; line_end < probe->key.data; line_end = next_line_end(text, line_end + 1), line++)
                token = WF_TOKEN_STARTS_LINE;
            const wf_key_slot *slot = known.count ? wf_keys_slot(&known, probe) : NULL;
            if (slot && slot->tag) {
                token |= slot->id;
            } else {
                const wf_new_word word = {*probe, n_tokens, line, wf_utf8_is_valid(probe->key)};
                WF_TRY(wf_buffer_append(&chunk->new_words, &word, sizeof word, err));
            }
            tokens[n_tokens] = token;
        }
    }
    chunk->ends_line = line_end < text.data + text.size;
    for (; line_end < text.data + text.size; line_end = next_line_end(text, line_end + 1))
        line++;
    chunk->tokens.size = n_tokens * sizeof *tokens;
    chunk->n_line_ends = line;
    return WF_OK;
}

void wf_tokenize_chunk(wf_chunk *chunk, wf_tokenize mode, const wf_keys *vocabulary)
{
    const bool folds = mode != WF_TOKENIZE_WHITESPACE;
    chunk->tokens.size = chunk->new_words.size = 0;
    chunk->bad.count = 0;
    chunk->error.status =
        folds ? fold_words(chunk, mode == WF_TOKENIZE_WORDS, &chunk->error) : WF_OK;
    if (chunk->error.status == WF_OK)
        split_words(chunk, folds ? &chunk->folded : &chunk->text, vocabulary, &chunk->error);
}

void wf_warn_of_clauses(const wf_host *host, const wf_keys *words, const char *file)
{
    const uint32_t n_words = WF_MIN(words->count, 1000);
    uint32_t n_clauses = 0, example = 0;
    for (uint32_t id = 0; id < n_words; id++)
        if (wf_utf8_is_clause(wf_keys_get(words, id)) && n_clauses++ == 0) example = id;
    if (3 * n_clauses > n_words)
        wf_say(host, WF_WARNING,
               "%s: the text is not cut into words, so %s counts as one; put spaces between its "
               "words first, with a segmenter for its language",
               file, wf_quoted(wf_keys_get(words, example)));
}

void wf_chunk_free(wf_chunk *chunk)
{
    WF_FREE_BUFFERS(&chunk->text, &chunk->folded, &chunk->tokens, &chunk->new_words);
}
