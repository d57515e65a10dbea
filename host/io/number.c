#include "io/number.h"

#include "core/size.h"
#include "io/decimal.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static double times_power_of_ten(double value, int power)
{
    if (abs(power) > WF_MAX_EXACT_POWER) return value * pow(10, power);
    return power < 0 ? value / wf_powers_of_ten[-power] : value * wf_powers_of_ten[power];
}

/* The digits of a number under 10^8, a byte each, the first lowest. A step halves every field. */
static uint64_t spread_digits(uint64_t number)
{
    const uint64_t fours = number / 10000 | number % 10000 << 32;
    const uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007fu;
    const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    const uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000fu;
    return tens | (twos - 10 * tens) << 8;
}

/* Writes nine or ten digits x 10^power, as printf's %g would. All sixteen places are made at once,
 * and pieces of one size are copied from them, so that no branch turns on the number's length. */
static char *put_decimal(char *out, uint64_t digits, int power)
{
    enum { N_PLACES = 16 };
    const uint64_t high = spread_digits(digits / 100000000),
                   low = spread_digits(digits % 100000000);
    const uint64_t zeros = 0x3030303030303030u, text[4] = {high | zeros, low | zeros};
    const char *places = (const char *)text;
    const int first = __builtin_ctzll(high) / 8;
    const int end = low ? N_PLACES - __builtin_clzll(low) / 8 : 8 - __builtin_clzll(high) / 8;

    const int lead = power + N_PLACES - 1 - first; /* The power of the first digit. */
    const bool is_plain = lead >= -4 && lead < 9;
    const int point = is_plain ? N_PLACES + power : first + 1, start = WF_MIN(first, point - 1);
    memcpy(out, places + start, N_PLACES);
    out += point - start;
    *out = '.';
    memcpy(out + 1, places + point, N_PLACES);
    out += end > point ? 1 + end - point : 0;
    if (is_plain) return out;
    *out++ = 'e';
    *out++ = lead < 0 ? '-' : '+';
    *out++ = (char)('0' + abs(lead) / 10);
    *out++ = (char)('0' + abs(lead) % 10);
    return out;
}

char *wf_format_float(char *out, float value)
{
    *out = '-';
    out += signbit(value) != 0;
    const float size = fabsf(value);
    if (size == 0) return mempcpy(out, "0", 1);
    uint32_t bits;
    float below;
    memcpy(&bits, &size, sizeof bits);
    memcpy(&below, &(uint32_t){bits - 1}, sizeof below);

    /* Scale to nine or ten digits, which always suffice; 78913 / 2^18 is log10(2). A decimal reads
     * back as this float if it is nearer than half the gap to the one below; the margin covers our
     * own rounding. */
    const int power = ((bits >> 23 ? (int)(bits >> 23) - 127 : ilogbf(size)) * 78913 >> 18) - 8;
    const double scaled = times_power_of_ten(size, -power);
    const double slack = 0.4999 * times_power_of_ten(size - below, -power);

    /* Nearly all can lose one to three digits, so those are tried without a branch. */
    int64_t digits = (int64_t)(scaled + 0.5);
    bool is_near = true;
    for (int n_dropped = 1; n_dropped <= 3 || (is_near && n_dropped <= 9); n_dropped++) {
        const double step = wf_powers_of_ten[n_dropped];
        const int64_t shorter = (int64_t)(scaled / step + 0.5) * (int64_t)step;
        is_near &= fabs((double)shorter - scaled) < slack;
        digits += (shorter - digits) * is_near;
    }
    return put_decimal(out, (uint64_t)digits, power);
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
    const char *first = start + (*text.data == '-');
    const char *dot = wf_take_digits(first, end, &(uint64_t){0});
    bool is_whole = dot > first;
    for (const char *at = dot; is_whole && at < end; at++)
        is_whole = *at == (at == dot ? '.' : '0');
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
