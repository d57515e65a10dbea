/* The fast path of wf_parse_double. It is inline for the readers that spend their time in it. */
#pragma once

#include "core/size.h"
#include "io/number.h"

#include <endian.h>
#include <float.h>
#include <stdlib.h>

/* All exact in a double. */
static const double wf_powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                          1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                          1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
enum { WF_MAX_EXACT_POWER = WF_COUNT(wf_powers_of_ten) - 1 };

/* Appends a run of digits to a number. */
static inline const char *wf_take_digits(const char *at, const char *end, uint64_t *number)
{
    for (; at < end && wf_is_digit(*at); at++)
        *number = *number * 10 + (uint64_t)(*at - '0');
    return at;
}

/* The same for a run that may be long, eight at a time while it can (Lemire 2021). */
static inline const char *wf_take_many_digits(const char *at, const char *end, uint64_t *number)
{
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, sizeof word);
        word = le64toh(word) ^ 0x3030303030303030u;
        if (((word + 0x7676767676767676u) | word) & 0x8080808080808080u) break;
        word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffu;
        word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffu;
        *number = *number * 100000000 + (uint32_t)(word * 10000 + (word >> 32));
    }
    return wf_take_digits(at, end, number);
}

/* Clinger's fast path: a product or quotient of two exact numbers is correctly rounded. Digits too
 * many for a double are exact in a long one, and rounding twice is safe unless it nears a tie. */
static inline bool wf_scale_exactly(uint64_t digits, int power, double *value)
{
    if (abs(power) > WF_MAX_EXACT_POWER) return false;
    if (digits >> DBL_MANT_DIG == 0) {
        const double unit = wf_powers_of_ten[abs(power)];
        *value = power < 0 ? (double)digits / unit : (double)digits * unit;
        return true;
    }
    const long double unit = wf_powers_of_ten[abs(power)];
    const long double size = power < 0 ? digits / unit : digits * unit;
    *value = (double)(size * (1 - LDBL_EPSILON));
    return LDBL_MANT_DIG >= 64 && *value == (double)(size * (1 + LDBL_EPSILON));
}

/* Returns the end of the finite number that the text starts with, or NULL if there is none or it
 * has a rare form. The decimal mark may be any. */
static inline const char *wf_take_decimal(const char *at, const char *end, char mark, double *value)
{
    const bool is_negative = at < end && *at == '-';
    const char *first = at + is_negative;
    uint64_t digits = 0, exponent = 0;
    at = wf_take_digits(first, end, &digits);
    const char *decimals = at < end && *at == mark ? at + 1 : NULL;
    if (decimals) at = wf_take_many_digits(decimals, end, &digits);

    ptrdiff_t n_digits = at - first - (decimals != NULL), power = decimals ? decimals - at : 0;
    for (; n_digits > 19 && (*first == '0' || *first == mark); first++)
        n_digits -= *first == '0';
    if (n_digits < 1 || n_digits > 19 || power < -99) return NULL;
    if (end - at >= 4 && (*at == 'e' || *at == 'E') && (at[1] == '-' || at[1] == '+')) {
        if (wf_take_digits(at + 2, end, &exponent) != at + 4) return NULL;
        power += at[1] == '-' ? -(int)exponent : (int)exponent;
        at += 4;
    }
    double size;
    if (!wf_scale_exactly(digits, (int)power, &size)) return NULL;
    *value = is_negative ? -size : size;
    return at;
}
