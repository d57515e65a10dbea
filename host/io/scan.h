/* Scanning lines of numbers in one pass. Each line must be followed by a LF, which stands in for
 * every check of its length. A # ends a field too. */
#pragma once

#include "io/number.h"

#include <math.h>

#define WF_MAX_DIGITS 19 /* What 64 bits always hold. */

static inline bool wf_is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

static inline bool wf_ends_field(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '#';
}

static inline const char *wf_skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

static inline wf_span wf_field_at(const char *start)
{
    const char *end = start;
    while (!wf_ends_field(*end))
        end++;
    return (wf_span){start, (size_t)(end - start)};
}

/* These two return where what they took ends. */
static inline const char *wf_take_digits(const char *at, uint64_t *digits)
{
    for (; wf_is_digit(*at); at++)
        *digits = 10 * *digits + (uint64_t)(*at - '0');
    return at;
}

/* Takes a field, and gives NaN if it is no number. Plain decimals, which are nearly all, need no
 * help: a float has no use for their digits past the twelfth. */
static inline const char *wf_take_float(const char *start, float *value)
{
    const char *first = start + (*start == '-');
    uint64_t digits = 0;
    double unit = first == start ? 1 : -1;
    const char *end = wf_take_digits(first, &digits);
    const bool is_plain = end > first && end - first < WF_MAX_DIGITS;
    if (*end == '.') {
        for (end++; wf_is_digit(*end) && digits < 100000000000; end++, unit *= 10)
            digits = 10 * digits + (uint64_t)(*end - '0');
        while (wf_is_digit(*end))
            end++;
    }
    if (is_plain && wf_ends_field(*end)) {
        *value = (float)((double)digits / unit);
        return end;
    }
    const wf_span field = wf_field_at(start);
    *value = wf_parse_double(field, &unit) ? (float)unit : NAN;
    return start + field.size;
}
