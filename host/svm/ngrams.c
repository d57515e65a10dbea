#include "svm/ngrams.h"

#include "core/error.h"

/* A key's text may yet move, so only its size is kept. */
static wf_status end_key(wf_ngram_cutter *c, const char *end, wf_error *err)
{
    const wf_probe probe = {.key.size = (size_t)(end - c->text.data) - c->text.size};
    c->text.size += probe.key.size;
    return wf_buffer_append(&c->probes, &probe, sizeof probe, err);
}

static wf_status add_run(wf_ngram_cutter *c, const wf_span *words, size_t n, wf_error *err)
{
    WF_TRY(wf_buffer_reserve(
        &c->text, (size_t)(words[n - 1].data - words->data) + words[n - 1].size + 1, err));
    char *to = c->text.data + c->text.size;
    for (size_t i = 0; i < n; i++) {
        to = mempcpy(to, words[i].data, words[i].size);
        *to++ = ' ';
    }
    return end_key(c, to - 1, err);
}

static size_t next_character(wf_span word, size_t at)
{
    while (++at < word.size && (word.data[at] & 0xc0) == 0x80)
        continue;
    return at;
}

/* An end of the word counts as a character, as in scikit-learn's char_wb. */
static wf_status add_pieces(wf_ngram_cutter *c, wf_span word, size_t start, uint32_t longest,
                            wf_error *err)
{
    for (size_t end = start, n_characters = start == 0; end < word.size;) {
        end = next_character(word, end);
        const size_t length = ++n_characters + (end == word.size);
        if (length > longest || end - start == word.size) break;
        if (length < 2) continue;
        WF_TRY(wf_buffer_reserve(&c->text, end - start + 2, err));
        char *to = c->text.data + c->text.size;
        if (start > 0) *to++ = '*';
        to = mempcpy(to, word.data + start, end - start);
        if (end < word.size) *to++ = '*';
        WF_TRY(end_key(c, to, err));
    }
    return WF_OK;
}

static wf_status list_words(wf_ngram_cutter *c, wf_span text, wf_error *err)
{
    for (size_t at = 0, start = 0; at <= text.size; at++) {
        if (at < text.size && text.data[at] != ' ' && text.data[at] != '\n') continue;
        const wf_span word = {text.data + start, at - start};
        if (word.size) WF_TRY(wf_buffer_append(&c->words, &word, sizeof word, err));
        start = at + 1;
    }
    return WF_OK;
}

wf_status wf_cut_ngrams(wf_ngram_cutter *c, wf_span text, const wf_svm_vocabulary *vocabulary,
                        wf_error *err)
{
    c->probes.size = c->text.size = c->words.size = 0;
    if (vocabulary->ngrams < 2 && vocabulary->char_ngrams < 2) return WF_OK;
    WF_TRY(list_words(c, text, err));
    const wf_span *words = WF_ITEMS(wf_span, c->words);
    for (size_t i = 0, n_words = WF_N_ITEMS(wf_span, c->words); i < n_words; i++) {
        for (size_t n = 2; n <= WF_MIN(vocabulary->ngrams, n_words - i); n++)
            WF_TRY(add_run(c, words + i, n, err));
        for (size_t at = 0; vocabulary->char_ngrams && at < words[i].size;
             at = next_character(words[i], at))
            WF_TRY(add_pieces(c, words[i], at, vocabulary->char_ngrams, err));
    }

    WF_TRY(
        wf_buffer_append(&c->text, (char[WF_KEY_HEAD_BYTES + 1]){0}, WF_KEY_HEAD_BYTES + 1, err));
    wf_probe *probes = WF_ITEMS(wf_probe, c->probes);
    const char *key = c->text.data;
    for (size_t i = 0; i < WF_N_ITEMS(wf_probe, c->probes); key += probes[i++].key.size)
        probes[i] = wf_probe_from((wf_span){key, probes[i].key.size}, key);
    return WF_OK;
}

void wf_ngram_cutter_free(wf_ngram_cutter *c)
{
    WF_FREE_BUFFERS(&c->probes, &c->text, &c->words);
}
