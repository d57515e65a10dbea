#include "corpus/tokenizer.h"

#include "backend/token.h"
#include "core/error.h"
#include "core/size.h"

enum {
    PADDING = 8,    /* Spaces after a text, so that a word can be read 8 bytes at a time. */
    LOOKAHEAD = 32, /* Words whose slots are being fetched at once. */
};

static bool is_space(unsigned char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_ascii_word_char(unsigned char c)
{
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

size_t wf_last_word_break(wf_span text, wf_tokenize mode)
{
    for (size_t at = text.size; at-- > 0;) {
        size_t n_bytes = 1;
        const wf_span rest = {text.data + at, text.size - at};
        if (mode == WF_TOKENIZE_WORDS ? wf_utf8_classify(rest, &n_bytes) == WF_CHAR_OTHER
                                      : is_space((unsigned char)text.data[at]))
            return at + n_bytes;
    }
    return 0;
}

/* The end of the run of letters, marks and digits that starts at an offset. */
static size_t end_of_letters(wf_span text, size_t at, bool *is_ascii)
{
    *is_ascii = true;
    for (size_t n_bytes;; at += n_bytes) {
        while (at < text.size && is_ascii_word_char((unsigned char)text.data[at]))
            at++;
        if (at == text.size || (unsigned char)text.data[at] < 0x80 ||
            wf_utf8_classify((wf_span){text.data + at, text.size - at}, &n_bytes) != WF_CHAR_WORD)
            return at;
        *is_ascii = false;
    }
}

/* Rewrites the text as its folded words, each followed by a space or a line end. */
static wf_status fold_words(wf_chunk *chunk, wf_error *err)
{
    const wf_span text = {chunk->text.data, chunk->text.size};
    wf_buffer *out = &chunk->folded;
    uint32_t line = 0;
    out->size = 0;
    WF_TRY(wf_buffer_reserve(out, text.size, err));

    for (size_t at = 0; at < text.size;) {
        bool is_ascii;
        const size_t end = end_of_letters(text, at, &is_ascii);
        if (is_ascii) {
            char *to = out->data + out->size;
            for (size_t i = at; i < end; i++)
                *to++ = (char)(text.data[i] | 0x20); /* Digits have that bit already. */
            out->size += end - at;
        } else {
            WF_TRY(wf_utf8_fold((wf_span){text.data + at, end - at}, out, err));
            WF_TRY(wf_buffer_reserve(out, text.size - end, err));
        }
        if (end == text.size) break;

        size_t n_bytes = 1;
        if ((unsigned char)text.data[end] >= 0x80 &&
            wf_utf8_classify((wf_span){text.data + end, text.size - end}, &n_bytes) == WF_CHAR_BAD)
            wf_bad_bytes_add(&chunk->bad, 1, chunk->file, line);
        line += text.data[end] == '\n';
        out->data[out->size++] = text.data[end] == '\n' ? '\n' : ' ';
        at = end + n_bytes;
    }
    return WF_OK;
}

static uint64_t load_8_bytes(const char *at)
{
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

static const char *end_of_word(const char *at)
{
    const uint64_t each_byte = 0x0101010101010101u;
    for (;;) {
        /* The lowest bit set marks the first byte under 0x21. */
        const uint64_t bytes = load_8_bytes(at);
        const uint64_t low = (bytes - 0x21 * each_byte) & ~bytes & 0x80 * each_byte;
        if (low == 0) {
            at += 8;
            continue;
        }
        at += __builtin_ctzll(low) / 8;
        if (is_space((unsigned char)*at)) return at;
        at++;
    }
}

static wf_probe probe_word(const char *start)
{
    const size_t size = (size_t)(end_of_word(start) - start);
    const uint64_t head_mask = UINT64_MAX >> (64 - 8 * WF_MIN(size, 8));
    return wf_probe_from_head((wf_span){start, size}, load_8_bytes(start) & head_mask);
}

static wf_status split_words(wf_chunk *chunk, wf_buffer *text, const wf_keys *vocabulary,
                             wf_error *err)
{
    WF_TRY(wf_buffer_reserve(text, PADDING, err));
    WF_TRY(wf_buffer_reserve(&chunk->tokens, (text->size + 1) / 2 * sizeof(uint32_t), err));
    memset(text->data + text->size, ' ', PADDING);

    uint32_t *tokens = WF_ITEMS(uint32_t, chunk->tokens);
    uint32_t n_tokens = 0, line = 0, last_word_line = 0;
    const bool knows_words = vocabulary->count > 0;

    for (const char *at = text->data, *end = at + text->size; at < end;) {
        wf_probe probes[LOOKAHEAD];
        uint32_t lines[LOOKAHEAD];
        int n = 0;
        for (; n < LOOKAHEAD && at < end; at++) {
            if (!is_space((unsigned char)*at)) {
                probes[n] = probe_word(at);
                if (knows_words)
                    __builtin_prefetch(
                        &vocabulary->slots[probes[n].hash & (vocabulary->n_slots - 1)]);
                at += probes[n].key.size;
                lines[n++] = line;
            }
            line += *at == '\n';
        }
        for (int i = 0; i < n; i++, n_tokens++) {
            const wf_key_slot *slot = knows_words ? wf_keys_slot(vocabulary, &probes[i]) : NULL;
            tokens[n_tokens] = lines[i] != last_word_line ? WF_TOKEN_STARTS_LINE : 0;
            last_word_line = lines[i];
            if (slot && slot->size) {
                tokens[n_tokens] |= slot->id;
                continue;
            }
            const wf_new_word word = {probes[i].key, n_tokens, lines[i]};
            WF_TRY(wf_buffer_append(&chunk->new_words, &word, sizeof word, err));
        }
    }
    chunk->tokens.size = n_tokens * sizeof *tokens;
    chunk->n_line_ends = line;
    chunk->ends_line = line != last_word_line;
    return WF_OK;
}

void wf_tokenize_chunk(wf_chunk *chunk, wf_tokenize mode, const wf_keys *vocabulary)
{
    const bool folds = mode == WF_TOKENIZE_WORDS;
    chunk->tokens.size = chunk->new_words.size = 0;
    chunk->bad.count = 0;
    chunk->error.status = folds ? fold_words(chunk, &chunk->error) : WF_OK;
    if (chunk->error.status == WF_OK)
        split_words(chunk, folds ? &chunk->folded : &chunk->text, vocabulary, &chunk->error);
}

void wf_chunk_free(wf_chunk *chunk)
{
    wf_buffer_free(&chunk->text);
    wf_buffer_free(&chunk->folded);
    wf_buffer_free(&chunk->tokens);
    wf_buffer_free(&chunk->new_words);
}
