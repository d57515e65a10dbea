/* Keys in vector and vocabulary files cannot hold a space, tab, LF or CR. They are written as
 * Unicode's pictures of them (U+2420, 2409, 240A, 240D), so that other tools load the file and
 * every ordinary key, with its % and \ signs, stays as it is. A real picture is written after
 * U+241B, that of ESC. */
#pragma once

#include "core/buffer.h"

/* Appends a key as it is written. */
wf_status wf_key_escape(wf_span key, wf_buffer *out, wf_error *err);

/* The same for a key that starts a file. If it starts with U+FEFF, which a reader drops as a
 * byte-order mark, it gets another. */
wf_status wf_key_escape_first(wf_span key, wf_buffer *out, wf_error *err);

/* Replaces *out with the key that was written so, as valid UTF-8. *n_bad grows by the bytes that
 * were not. */
wf_status wf_key_read(wf_span written, wf_buffer *out, uint64_t *n_bad, wf_error *err);
