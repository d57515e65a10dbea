/* Numbers as text, against libc. */
#include "check.h"

#include "io/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check_round_trip(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    if (!isfinite(value)) return;
    char text[WF_FLOAT_TEXT_BYTES + 1];
    char *end = wf_format_float(text, value);
    *end = '\0';

    double parsed;
    assert_true(wf_parse_double((wf_span){text, (size_t)(end - text)}, &parsed));
    const float read_back[] = {strtof(text, NULL), (float)strtod(text, NULL), (float)parsed};
    for (size_t i = 0; i < WF_COUNT(read_back); i++)
        if (read_back[i] != value || !signbit(read_back[i]) != !signbit(value))
            fail_msg("%a was written as %s", value, text);
}

static void floats_read_back_bit_for_bit(void **state)
{
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 9973)
        check_round_trip((uint32_t)bits);
    for (uint32_t sign_and_power = 0; sign_and_power < 512; sign_and_power++)
        for (uint32_t step = 0; step < 3; step++)
            check_round_trip((sign_and_power << 23) + step - 1);
}

static void floats_are_written_briefly(void **state)
{
    static const char *const texts[] = {"0",     "-0",     "1",     "0.1",   "-0.418", "1500",
                                        "12.75", "0.0001", "1e-05", "1e+09", "2.5e+30"};
    for (size_t i = 0; i < WF_COUNT(texts); i++) {
        char text[WF_FLOAT_TEXT_BYTES + 1];
        *wf_format_float(text, strtof(texts[i], NULL)) = '\0';
        assert_string_equal(text, texts[i]);
    }
}

static void only_whole_numbers_parse(void **state)
{
    static const char *const bad[] = {"", "-", ".", "1,5", "1.2.3", "1e", "12a", "--1", "1 2"};
    static const char *const good[] = {"+1", "-.5", "7.", "1E-07", "0.12345678901234567890"};
    double value;
    for (size_t i = 0; i < WF_COUNT(bad); i++)
        assert_false(wf_parse_double((wf_span){bad[i], strlen(bad[i])}, &value));
    for (size_t i = 0; i < WF_COUNT(good); i++) {
        assert_true(wf_parse_double((wf_span){good[i], strlen(good[i])}, &value));
        check_close(good[i], i, value, strtod(good[i], NULL), 0);
    }
}

static void check_against_libc(const char *text)
{
    double value;
    assert_true(wf_parse_double((wf_span){text, strlen(text)}, &value));
    check_close(text, 0, value, strtod(text, NULL), 0);
}

static void long_decimals_round_as_in_libc(void **state)
{
    uint64_t seed = 1;
    char text[80];
    for (int i = 0; i < 100000; i++) {
        const double value = (next_uniform(&seed) - 0.5) * pow(10, i % 31 - 12);
        const long double tie = ((long double)value + nextafter(value, 0)) / 2;
        snprintf(text, sizeof text, "%.*g", 1 + i % 21, value);
        check_against_libc(text);
        snprintf(text, sizeof text, i % 2 ? "%.18Le" : "%.19Lg", tie);
        check_against_libc(text);
    }
    check_against_libc("9007199254740993");
    check_against_libc("18446744073709551617");
    check_against_libc("000000000000000000000.00000000000000000000000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_read_back_bit_for_bit),
        cmocka_unit_test(floats_are_written_briefly),
        cmocka_unit_test(only_whole_numbers_parse),
        cmocka_unit_test(long_decimals_round_as_in_libc),
    };
    return RUN_TESTS(tests);
}
