#include "core/error.h"

#include "core/size.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <utf8proc.h>

void wf_error_set(wf_error *err, wf_status status, const char *format, ...)
{
    if (!err) return;
    va_list args;
    va_start(args, format);
    err->status = status;
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
}

wf_status wf_check_range(const char *name, double value, double low, double high, wf_error *err)
{
    if (value >= low && value <= high) return WF_OK;
    return wf_fail(err, WF_ERR_ARGUMENT, "%s is %.12g, but its limits are %.12g to %.12g", name,
                   value, low, high);
}

wf_phrase wf_phrase_bytes(uint64_t n_bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    wf_phrase phrase;
    if (n_bytes < 1024) {
        snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 " bytes", n_bytes);
        return phrase;
    }
    size_t unit = 0;
    double value = (double)n_bytes / 1024;
    for (; value >= 1024; unit++)
        value /= 1024;
    uint64_t tenths = (uint64_t)(value * 10 + 0.5);
    snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 ".%" PRIu64 " %s", tenths / 10,
             tenths % 10, units[unit]);
    return phrase;
}

wf_phrase wf_phrase_quote(wf_span text)
{
    const size_t length = text.size;
    enum { SHOWN_BYTES = 48 };
    wf_phrase phrase = {"\""};
    char *out = phrase.text + 1;
    size_t at = 0;
    while (at < WF_MIN(length, SHOWN_BYTES)) {
        utf8proc_int32_t code;
        ssize_t n =
            utf8proc_iterate((const uint8_t *)text.data + at, (ssize_t)(length - at), &code);
        out += utf8proc_encode_char(n < 0 || code < ' ' ? '?' : code, (uint8_t *)out);
        at += n < 0 ? 1 : (size_t)n;
    }
    snprintf(out, 5, "%s\"", at < length ? "..." : "");
    return phrase;
}
