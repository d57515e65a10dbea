/* The promises of warpfit.h that the command cannot show. */
#include "check.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void null_options_mean_the_defaults(void **state)
{
    static const char text[] = "a b a b a b a b a b a b\n";
    wf_context *ctx;
    wf_corpus *corpus;
    CHECK_OK(wf_context_create(NULL, &ctx, &err));
    CHECK_OK(wf_corpus_from_text(ctx, text, strlen(text), NULL, &corpus, &err));
    assert_int_equal(wf_corpus_vocabulary_size(corpus), 2);
    assert_int_equal(wf_corpus_length(corpus), 12);
    CHECK_OK(wf_word2vec_options_check(NULL, &err));
    wf_corpus_free(corpus);

    assert_int_equal(wf_corpus_from_text(ctx, NULL, 0, NULL, &corpus, NULL), WF_ERR_FORMAT);
    assert_null(corpus);
    wf_context_free(ctx);
}

static void options_of_an_unknown_size_are_refused(void **state)
{
    wf_word2vec_options opts = {0};
    CHECK_FAILS(wf_word2vec_options_check(&opts, &err), WF_ERR_ARGUMENT, "_init");
    wf_word2vec_options_init(&opts, sizeof opts);
    opts.size += 8;
    CHECK_FAILS(wf_word2vec_options_check(&opts, &err), WF_ERR_ARGUMENT, "unknown size");
}

static void vectors_from_memory_are_checked(void **state)
{
    wf_vectors *vectors;
    const float values[] = {1, 2}, not_finite[] = {1, NAN};
    CHECK_FAILS(wf_vectors_create((const char *[]){"a", "a"}, NULL, values, 2, 1, &vectors, &err),
                WF_ERR_ARGUMENT, "keys 0 and 1 are equal");
    CHECK_FAILS(wf_vectors_create((const char *[]){"a", ""}, NULL, values, 2, 1, &vectors, &err),
                WF_ERR_ARGUMENT, "key 1");
    CHECK_FAILS(
        wf_vectors_create((const char *[]){"a", "b"}, NULL, not_finite, 2, 1, &vectors, &err),
        WF_ERR_ARGUMENT, "row 1");
    assert_null(vectors);
}

/* Saves and loads, and returns the start of the file. */
static void check_round_trip(wf_context *ctx, const char *const *keys, const float *values,
                             uint32_t n_rows, char start[64])
{
    char path[] = "/tmp/warpfit-test-XXXXXX";
    close(mkstemp(path));
    wf_vectors *saved, *loaded;
    CHECK_OK(wf_vectors_create(keys, NULL, values, n_rows, 1, &saved, &err));
    CHECK_OK(wf_vectors_save(ctx, saved, path, &err));
    CHECK_OK(wf_vectors_load(ctx, path, &loaded, &err));
    assert_memory_equal(wf_vectors_values(loaded), values, n_rows * sizeof *values);
    for (uint32_t row = 0; row < n_rows; row++)
        assert_string_equal(wf_vectors_key(loaded, row, NULL), keys[row]);

    FILE *file = fopen(path, "r");
    start[fread(start, 1, 63, file)] = '\0';
    fclose(file);
    unlink(path);
    wf_vectors_free(saved);
    wf_vectors_free(loaded);
}

static void any_key_survives_a_file(void **state)
{
    const char *keys[] = {"\"new york\"@en",     "a\tb\r\nc", "a\u2420b", "a b",
                          "\u241b \u241b\u2420", "100%20"};
    char start[64];
    wf_context *ctx = context_for(state, NULL);
    check_round_trip(ctx, keys, (float[]){1, 2, 3, 4, 5, 6}, WF_COUNT(keys), start);
    check_contains(start, "\n\"new\u2420york\"@en 1\n");
    wf_context_free(ctx);
}

/* The build makes the locale, and LOCPATH names its folder. */
static void the_locale_is_ignored_and_left_alone(void **state)
{
    if (!setlocale(LC_ALL, "de_DE.UTF-8")) skip();
    assert_string_equal(localeconv()->decimal_point, ",");
    char start[64];
    wf_context *ctx = context_for(state, NULL);
    check_round_trip(ctx, (const char *[]){"a", "b"}, (float[]){0.5f, 1.25e-20f}, 2, start);
    assert_string_equal(start, "2 1\na 0.5\nb 1.25e-20\n");
    assert_string_equal(localeconv()->decimal_point, ",");
    wf_context_free(ctx);
    setlocale(LC_ALL, "C");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(null_options_mean_the_defaults),
        cmocka_unit_test(options_of_an_unknown_size_are_refused),
        cmocka_unit_test(vectors_from_memory_are_checked),
        cmocka_unit_test(any_key_survives_a_file),
        cmocka_unit_test(the_locale_is_ignored_and_left_alone),
    };
    return RUN_TESTS(tests);
}
