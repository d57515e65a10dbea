/* Numbers as text, with a dot in every locale. A vector file holds millions of them, and libc
 * would take longer over them than a GPU takes to train them. C++'s from_chars reads a table 11% to
 * 42% slower than this, and to_chars writes vectors 12% slower. */
#pragma once

#include "core/buffer.h"

#define WF_FLOAT_TEXT_BYTES 32 /* The room that writing one needs. It keeps at most half. */

static inline bool wf_is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

/* Writes a finite value in few digits that read back as the same bits. Returns their end. */
char *wf_format_float(char *out, float value);

/* Each is true if the whole text is one number. "nan" and "inf" are numbers here. */
bool wf_parse_double(wf_span text, double *value);
bool wf_parse_count(wf_span text, uint64_t *value);

/* The 1 in +1 or 1.0, as labels are spelt by tools that hold them as floats. Any other text comes
 * back whole. */
wf_span wf_plain_integer(wf_span text);

/* Takes the next run of bytes other than space and tab off the front; empty at the end. */
wf_span wf_next_field(wf_span *line);
