#include "io/number.h"

#include "core/size.h"

#include <endian.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* All exact in a double. */
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
enum { MAX_EXACT_POWER = WF_COUNT(powers_of_ten) - 1 };

static double times_power_of_ten(double value, int power)
{
    if (abs(power) > MAX_EXACT_POWER) return value * pow(10, power);
    return power < 0 ? value / powers_of_ten[-power] : value * powers_of_ten[power];
}

static char *put_digits(char *out, uint64_t digits, int n_digits)
{
    for (int i = n_digits; i-- > 0; digits /= 10)
        out[i] = (char)('0' + digits % 10);
    return out + n_digits;
}

/* Writes digits x 10^power, as printf's %g would. */
static char *put_decimal(char *out, uint64_t digits, int power)
{
    for (; digits % 10 == 0; digits /= 10)
        power++;
    int n_digits = 1;
    while ((double)digits >= powers_of_ten[n_digits])
        n_digits++;

    const int lead = power + n_digits - 1; /* The power of the first digit. */
    const bool is_plain = lead >= -4 && lead < 9;
    if (is_plain && power >= 0) return put_digits(put_digits(out, digits, n_digits), 0, power);

    const int n_decimals = is_plain ? -power : n_digits - 1;
    const uint64_t unit = (uint64_t)powers_of_ten[n_decimals];
    out = put_digits(out, digits / unit, WF_MAX(n_digits - n_decimals, 1));
    if (n_decimals > 0) *out++ = '.';
    out = put_digits(out, digits % unit, n_decimals);
    if (is_plain) return out;
    *out++ = 'e';
    *out++ = lead < 0 ? '-' : '+';
    return put_digits(out, (uint64_t)abs(lead), 2);
}

char *wf_format_float(char *out, float value)
{
    if (signbit(value)) *out++ = '-';
    const float size = fabsf(value);
    if (size == 0) return put_digits(out, 0, 1);

    /* Scale to nine or ten digits, which always suffice. A decimal reads back as this float if it
     * is nearer than half the gap to the one below; the margin covers our own rounding. */
    int power = (int)floor(ilogbf(size) * 0.30102999566398120) - 8;
    const double scaled = times_power_of_ten(size, -power);
    const double slack = 0.4999 * times_power_of_ten(size - nextafterf(size, 0), -power);

    uint64_t digits = (uint64_t)(scaled + 0.5);
    for (int n_dropped = 1; n_dropped <= 9; n_dropped++) {
        const double step = powers_of_ten[n_dropped];
        const uint64_t shorter = (uint64_t)(scaled / step + 0.5);
        if (shorter == 0 || fabs((double)shorter * step - scaled) >= slack) break;
        digits = shorter;
        power++;
    }
    return put_decimal(out, digits, power);
}

/* Appends a run of digits to a number. */
static inline const char *take_digits(const char *at, const char *end, uint64_t *number)
{
    for (; at < end && wf_is_digit(*at); at++)
        *number = *number * 10 + (uint64_t)(*at - '0');
    return at;
}

/* The same for a run that may be long, eight at a time while it can (Lemire 2021). */
static inline const char *take_many_digits(const char *at, const char *end, uint64_t *number)
{
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, sizeof word);
        word = le64toh(word) ^ 0x3030303030303030u;
        if (((word + 0x7676767676767676u) | word) & 0x8080808080808080u) break;
        word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffu;
        word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffu;
        *number = *number * 100000000 + (uint32_t)(word * 10000 + (word >> 32));
    }
    return take_digits(at, end, number);
}

/* Clinger's fast path: a product or quotient of two exact numbers is correctly rounded. Digits too
 * many for a double are exact in a long one, and rounding twice is safe unless it nears a tie. */
static inline bool scale_exactly(uint64_t digits, int power, double *value)
{
    if (abs(power) > MAX_EXACT_POWER) return false;
    if (digits >> DBL_MANT_DIG == 0) {
        *value = times_power_of_ten((double)digits, power);
        return true;
    }
    const long double unit = powers_of_ten[abs(power)];
    const long double size = power < 0 ? digits / unit : digits * unit;
    *value = (double)(size * (1 - LDBL_EPSILON));
    return LDBL_MANT_DIG >= 64 && *value == (double)(size * (1 + LDBL_EPSILON));
}

const char *wf_take_decimal(const char *at, const char *end, char mark, double *value)
{
    const bool is_negative = at < end && *at == '-';
    const char *first = at + is_negative;
    uint64_t digits = 0, exponent = 0;
    at = take_digits(first, end, &digits);
    const char *decimals = at < end && *at == mark ? at + 1 : NULL;
    if (decimals) at = take_many_digits(decimals, end, &digits);

    ptrdiff_t n_digits = at - first - (decimals != NULL), power = decimals ? decimals - at : 0;
    for (; n_digits > 19 && (*first == '0' || *first == mark); first++)
        n_digits -= *first == '0';
    if (n_digits < 1 || n_digits > 19 || power < -99) return NULL;
    if (end - at >= 4 && (*at == 'e' || *at == 'E') && (at[1] == '-' || at[1] == '+')) {
        if (take_digits(at + 2, end, &exponent) != at + 4) return NULL;
        power += at[1] == '-' ? -(int)exponent : (int)exponent;
        at += 4;
    }
    double size;
    if (!scale_exactly(digits, (int)power, &size)) return NULL;
    *value = is_negative ? -size : size;
    return at;
}

bool wf_parse_double(wf_span text, double *value)
{
    if (text.size == 0) return false;
    const char *text_end = text.data + text.size;
    if (wf_take_decimal(text.data, text_end, '.', value) == text_end) return true;
    char copy[400], *end;
    if (text.size >= sizeof copy) return false;
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* glibc allocates nothing. */
    *value = strtod_l(copy, &end, plain);
    freelocale(plain);
    return end == copy + text.size;
}

bool wf_parse_count(wf_span text, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!wf_is_digit(text.data[i])) return false;
        *value = wf_size_add(wf_size_mul(*value, 10), (size_t)(text.data[i] - '0'));
    }
    return text.size > 0;
}

wf_span wf_plain_integer(wf_span text)
{
    if (text.size == 0) return text;
    const char *end = text.data + text.size, *start = text.data + (*text.data == '+');
    const char *first = start + (*text.data == '-'), *dot = take_digits(first, end, &(uint64_t){0});
    bool is_whole = dot > first && (dot == end || *dot == '.');
    for (const char *at = dot; is_whole && ++at < end;)
        is_whole = *at == '0';
    return is_whole ? (wf_span){start, (size_t)(dot - start)} : text;
}

wf_span wf_next_field(wf_span *line)
{
    const char *at = line->data, *end = at + line->size;
    while (at < end && (*at == ' ' || *at == '\t'))
        at++;
    const char *start = at;
    while (at < end && *at != ' ' && *at != '\t')
        at++;
    *line = (wf_span){at, (size_t)(end - at)};
    return (wf_span){start, (size_t)(at - start)};
}
