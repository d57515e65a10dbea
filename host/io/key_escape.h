/* Keys in a vector file cannot hold a space, tab, LF or CR. They are written as Unicode's pictures
 * of them (U+2420, 2409, 240A, 240D), so that other tools load the file and every ordinary key,
 * with its % and \ signs, stays as it is. A real picture is written after U+241B, that of ESC. */
#pragma once

#include "core/buffer.h"

/* Both append. */
wf_status wf_key_escape(wf_span key, wf_buffer *out, wf_error *err);
wf_status wf_key_unescape(wf_span key, wf_buffer *out, wf_error *err);
