/* From text to tokens. */
#include "check.h"

#include "backend/token.h"
#include "corpus/corpus.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Frees the corpus, and returns its words, each after a space or a LF. */
static char *write_back(wf_corpus *corpus)
{
    char *result;
    size_t size;
    FILE *out = open_memstream(&result, &size);
    for (size_t i = 0; i < wf_corpus_length(corpus); i++) {
        uint32_t token;
        CHECK_OK(wf_store_read(&corpus->tokens, i * sizeof token, &token, sizeof token, &err));
        fprintf(out, "%c%s", token & WF_TOKEN_STARTS_LINE ? '\n' : ' ',
                wf_keys_get(&corpus->words, token & WF_TOKEN_WORD).data);
    }
    fclose(out);
    wf_corpus_free(corpus);
    return result;
}

static char *read_back(wf_context *ctx, const char *text, wf_corpus_options opts)
{
    wf_corpus *corpus;
    opts.size = sizeof opts;
    CHECK_OK(wf_corpus_from_text(ctx, text, strlen(text), &opts, &corpus, &err));
    return write_back(corpus);
}

static void check_read(void **state, const char *text, wf_corpus_options opts, const char *expected)
{
    wf_context *ctx = context_for(state, NULL);
    char *got = read_back(ctx, text, opts);
    assert_string_equal(got, expected);
    free(got);
    wf_context_free(ctx);
}

static void whitespace_leaves_words_as_they_are(void **state)
{
    check_read(state, "  The\tend.\v\1x\f \r\n\r\n<unk> a\u00a0b\rlast", (wf_corpus_options){0},
               "\nThe end. \1x\n<unk> a\u00a0b\nlast");
}

static void words_are_folded_and_split(void **state)
{
    check_read(state, "It's 3.5%—ÉTÉ e\u0301te\u0301\nΟΔΟΣ,Straße;हिन्दी caf\xe9s",
               (wf_corpus_options){.tokenize = WF_TOKENIZE_WORDS},
               "\nit s 3 5 été été\nοδοσ strasse हिन्दी caf s");
}

static void a_dropped_word_leaves_its_line_break(void **state)
{
    const char *text = "a b x\ny a b\nz\nb c c";
    check_read(state, text, (wf_corpus_options){.min_count = 2}, "\na b\na b\nb c c");
    check_read(state, text, (wf_corpus_options){.max_vocab = 2}, "\na b\na b\nb");
}

/* Several sets of chunks, with words and line ends across their edges. */
static char *long_text(void)
{
    char *text;
    size_t size;
    uint64_t random = 1;
    FILE *out = open_memstream(&text, &size);
    for (int i = 0; i < 400000; i++) {
        const int word = (int)(50000 * next_uniform(&random) * next_uniform(&random));
        fprintf(out, "%c%.*s%d", i == 0 || next_uniform(&random) < 0.3 ? '\n' : ' ', word % 5 * 4,
                "éééééééé", word);
    }
    fclose(out);
    return text;
}

static void threads_and_spilling_change_nothing(void **state)
{
    char *text = long_text();
    for (uint32_t threads = 1; threads <= 3; threads++) {
        wf_context_options opts;
        wf_context_options_init(&opts, sizeof opts);
        opts.threads = threads;
        opts.memory_bytes = threads == 2 ? WF_MIB : 0;
        wf_context *ctx = context_for(state, &opts);
        char *got = read_back(ctx, text, (wf_corpus_options){.tokenize = threads % 2});
        assert_true(strcmp(got, text) == 0);
        free(got);
        wf_context_free(ctx);
    }
    free(text);
}

typedef struct cutter {
    wf_span left;
    size_t piece_bytes;
    bool cancels_at_end, has_ended;
    pthread_t caller;
} cutter;

static bool cut_piece(void *user, const char **bytes, size_t *n_bytes)
{
    cutter *c = user;
    if (c->has_ended || !pthread_equal(pthread_self(), c->caller)) return false;
    *bytes = c->left.data;
    *n_bytes = WF_MIN(c->left.size, c->piece_bytes);
    c->left = (wf_span){c->left.data + *n_bytes, c->left.size - *n_bytes};
    c->has_ended = *n_bytes == 0;
    return !(c->has_ended && c->cancels_at_end);
}

static void pieces_may_be_cut_anywhere(void **state)
{
    char *text = long_text();
    wf_context *ctx = context_for(state, NULL);
    const wf_corpus_options opts = {.size = sizeof opts};
    for (size_t piece_bytes = 1; piece_bytes < 8 * WF_MIB; piece_bytes *= 50) {
        cutter c = {.left = wf_span_of(text), .piece_bytes = piece_bytes, .caller = pthread_self()};
        wf_corpus *corpus;
        CHECK_OK(wf_corpus_from_pieces(ctx, cut_piece, &c, &opts, &corpus, &err));
        char *got = write_back(corpus);
        assert_true(strcmp(got, text) == 0);
        free(got);
    }
    wf_context_free(ctx);
    free(text);
}

static void the_giver_of_pieces_can_cancel(void **state)
{
    char *text = long_text();
    wf_context *ctx = context_for(state, NULL);
    cutter c = {wf_span_of(text), WF_MIB, .cancels_at_end = true, .caller = pthread_self()};
    wf_corpus *corpus;
    assert_int_equal(wf_corpus_from_pieces(ctx, cut_piece, &c, NULL, &corpus, NULL),
                     WF_ERR_CANCELLED);
    assert_true(c.has_ended);
    assert_null(corpus);
    wf_context_free(ctx);
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whitespace_leaves_words_as_they_are),
        cmocka_unit_test(words_are_folded_and_split),
        cmocka_unit_test(a_dropped_word_leaves_its_line_break),
        cmocka_unit_test(threads_and_spilling_change_nothing),
        cmocka_unit_test(pieces_may_be_cut_anywhere),
        cmocka_unit_test(the_giver_of_pieces_can_cancel),
    };
    return RUN_TESTS(tests);
}
