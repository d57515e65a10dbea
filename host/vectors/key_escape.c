#include "vectors/key_escape.h"

#include "core/error.h"
#include "io/unicode.h"

#define ESC 0x1b

static bool is_separator(int c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

/* The character whose picture is at an offset, if it is a separator or ESC; otherwise 0. */
static int pictured_at(wf_span key, size_t at)
{
    if (at + 3 > key.size || key.data[at] != '\xe2' || key.data[at + 1] != '\x90') return 0;
    const int c = (unsigned char)key.data[at + 2] - 0x80;
    return is_separator(c) || c == ESC ? c : 0;
}

static char *put_picture(char *to, int c)
{
    *to++ = '\xe2';
    *to++ = '\x90';
    *to++ = (char)(0x80 + c);
    return to;
}

wf_status wf_key_escape(wf_span key, wf_buffer *out, wf_error *err)
{
    WF_TRY(wf_buffer_reserve(out, 3 * key.size, err));
    char *to = out->data + out->size;
    for (size_t at = 0; at < key.size; at++) {
        if (pictured_at(key, at)) to = put_picture(to, ESC);
        if (is_separator(key.data[at]))
            to = put_picture(to, key.data[at]);
        else
            *to++ = key.data[at];
    }
    out->size = (size_t)(to - out->data);
    return WF_OK;
}

wf_status wf_key_escape_first(wf_span key, wf_buffer *out, wf_error *err)
{
    if (key.size >= 3 && memcmp(key.data, "\xef\xbb\xbf", 3) == 0)
        WF_TRY(wf_buffer_append(out, key.data, 3, err));
    return wf_key_escape(key, out, err);
}

wf_status wf_key_read(wf_span written, wf_buffer *out, uint64_t *n_bad, wf_error *err)
{
    out->size = 0;
    WF_TRY(wf_utf8_repair(written, out, n_bad, err));
    const wf_span key = {out->data, out->size};
    char *to = out->data; /* In place: it only shrinks. */
    for (size_t at = 0; at < key.size;) {
        const int c = pictured_at(key, at);
        if (c == ESC && pictured_at(key, at + 3)) {
            to = put_picture(to, pictured_at(key, at + 3));
            at += 6;
        } else if (is_separator(c)) {
            *to++ = (char)c;
            at += 3;
        } else {
            *to++ = key.data[at++];
        }
    }
    out->size = (size_t)(to - out->data);
    return WF_OK;
}
