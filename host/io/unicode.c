#include "io/unicode.h"

#include "core/error.h"

#include <inttypes.h>
#include <string.h>
#include <utf8proc.h>

/* The size of the character at an offset, or a negative number if the bytes are not UTF-8. */
static ssize_t decode(wf_span text, size_t at, utf8proc_int32_t *code)
{
    return utf8proc_iterate((const uint8_t *)text.data + at, (ssize_t)(text.size - at), code);
}

static size_t valid_prefix(wf_span text)
{
    size_t at = 0;
    for (utf8proc_int32_t code; at < text.size;) {
        ssize_t n = (unsigned char)text.data[at] < 0x80 ? 1 : decode(text, at, &code);
        if (n < 0) break;
        at += (size_t)n;
    }
    return at;
}

bool wf_utf8_is_valid(wf_span text)
{
    return valid_prefix(text) == text.size;
}

wf_status wf_utf8_repair(wf_span text, wf_buffer *out, uint64_t *n_bad, wf_error *err)
{
    for (;;) {
        const size_t n = valid_prefix(text);
        WF_TRY(wf_buffer_append(out, text.data, n, err));
        if (n == text.size) return WF_OK;
        WF_TRY(wf_buffer_append(out, "\xef\xbf\xbd", 3, err));
        ++*n_bad;
        text = (wf_span){text.data + n + 1, text.size - n - 1};
    }
}

static wf_status map(wf_span text, utf8proc_option_t how, wf_buffer *out, wf_error *err)
{
    /* utf8proc works in code points, in place, past the end of the buffer. No byte of text becomes
     * more than two of them. */
    const size_t start = (out->size + 3) / 4 * 4, room = 2 * text.size + 1;
    WF_TRY(wf_buffer_reserve(out, 3 + 4 * (room + 1), err));
    utf8proc_int32_t *codes = (void *)(out->data + start);
    ssize_t n = utf8proc_decompose((const uint8_t *)text.data, (ssize_t)text.size, codes,
                                   (ssize_t)room, how);
    if (n < 0 || (size_t)n > room)
        return wf_fail(err, WF_ERR_FORMAT, "cannot fold the case of %s", wf_quoted(text));
    n = utf8proc_reencode(codes, n, how);
    memmove(out->data + out->size, codes, (size_t)n);
    out->size += (size_t)n;
    return WF_OK;
}

wf_status wf_utf8_fold(wf_span text, wf_buffer *out, wf_error *err)
{
    return map(text, UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE | UTF8PROC_STABLE, out, err);
}

wf_status wf_utf8_compose(wf_span text, wf_buffer *out, wf_error *err)
{
    return map(text, UTF8PROC_COMPOSE | UTF8PROC_STABLE, out, err);
}

bool wf_utf8_is_clause(wf_span word)
{
    size_t n_ideographs = 0, n_letters = 0;
    utf8proc_int32_t c;
    for (ssize_t n; word.size && (n = decode(word, 0, &c)) > 0;
         word = wf_span_after(word, (size_t)n)) {
        n_ideographs +=
            (c >= 0x3400 && c <= 0x9fff) || (c >= 0x3041 && c <= 0x309f); /* And hiragana. */
        n_letters += (c >= 0xe00 && c <= 0x109f) ||
                     (c >= 0x1780 && c <= 0x17ff); /* Thai to Burmese; Khmer. */
    }
    return n_ideographs >= 5 || n_letters >= 16;
}

wf_char_kind wf_utf8_classify(wf_span text, size_t *n_bytes)
{
    utf8proc_int32_t code;
    const ssize_t n = decode(text, 0, &code);
    *n_bytes = n < 0 ? 1 : (size_t)n;
    if (n < 0) return WF_CHAR_BAD;
    if (code == 0xad || code == 0x200c || code == 0x200d || code == 0x2060) return WF_CHAR_JOINER;
    const utf8proc_category_t category = utf8proc_category(code); /* L*, M* and N* are adjacent. */
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO ? WF_CHAR_WORD
                                                                                : WF_CHAR_OTHER;
}

void wf_bad_bytes_add(wf_bad_bytes *bad, uint64_t count, const char *file, uint64_t line)
{
    if (bad->count == 0) *bad = (wf_bad_bytes){.first_file = file, .first_line = line};
    bad->count += count;
}

void wf_bad_bytes_warn(const wf_bad_bytes *bad, const wf_host *host)
{
    if (bad->count == 0) return;
    wf_warn_at(host, bad->first_file, bad->first_line,
               "not UTF-8 (%" PRIu64 " bad byte%s in all, read as U+FFFD); if the text has another "
               "encoding, convert it with iconv",
               bad->count, bad->count == 1 ? "" : "s");
}
