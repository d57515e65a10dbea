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
    while ((double)digits >= wf_powers_of_ten[n_digits])
        n_digits++;

    const int lead = power + n_digits - 1; /* The power of the first digit. */
    const bool is_plain = lead >= -4 && lead < 9;
    if (is_plain && power >= 0) return put_digits(put_digits(out, digits, n_digits), 0, power);

    const int n_decimals = is_plain ? -power : n_digits - 1;
    const uint64_t unit = (uint64_t)wf_powers_of_ten[n_decimals];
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
        const double step = wf_powers_of_ten[n_dropped];
        const uint64_t shorter = (uint64_t)(scaled / step + 0.5);
        if (shorter == 0 || fabs((double)shorter * step - scaled) >= slack) break;
        digits = shorter;
        power++;
    }
    return put_decimal(out, digits, power);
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
