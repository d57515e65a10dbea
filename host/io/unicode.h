/* What warpfit asks of Unicode, answered by utf8proc. */
#pragma once

#include "core/buffer.h"
#include "core/host.h"

bool wf_utf8_is_valid(wf_span text);

/* Appends the text, with U+FFFD for each byte that is not UTF-8. *n_bad grows by their number. */
wf_status wf_utf8_repair(wf_span text, wf_buffer *out, uint64_t *n_bad, wf_error *err);

/* Appends valid text, case-folded and composed (NFC). */
wf_status wf_utf8_fold(wf_span text, wf_buffer *out, wf_error *err);

/* Appends valid text, composed (NFC). */
wf_status wf_utf8_compose(wf_span text, wf_buffer *out, wf_error *err);

/* A joiner is an invisible character that may stand inside a word, such as a soft hyphen. */
typedef enum wf_char_kind { WF_CHAR_WORD, WF_CHAR_JOINER, WF_CHAR_OTHER, WF_CHAR_BAD } wf_char_kind;

/* Says whether text starts with a letter, mark or digit, and how many bytes that character has. */
wf_char_kind wf_utf8_classify(wf_span text, size_t *n_bytes);

/* Whether it is too long for one word, in a script that puts no spaces between words. */
bool wf_utf8_is_clause(wf_span word);

/* The bad bytes met while reading, for one warning at the end. */
typedef struct wf_bad_bytes {
    uint64_t count;
    const char *first_file;
    uint64_t first_line;
} wf_bad_bytes;

void wf_bad_bytes_add(wf_bad_bytes *bad, uint64_t count, const char *file, uint64_t line);
void wf_bad_bytes_warn(const wf_bad_bytes *bad, const wf_host *host);
