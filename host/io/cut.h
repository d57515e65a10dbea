/* Taking text apart, where no quote can hide a separator. */
#pragma once

#include "core/buffer.h"

/* Takes what comes before the first separator off the front, and drops that. Without one, all. */
static inline wf_span wf_cut(wf_span *text, char separator)
{
    const char *found = memchr(text->data, separator, text->size);
    const wf_span piece = {text->data, found ? (size_t)(found - text->data) : text->size};
    const size_t n_taken = piece.size + (found != NULL);
    *text = wf_span_after(*text, n_taken);
    return piece;
}

/* Without the quotes round it, if it holds no others. */
static inline wf_span wf_unquote(wf_span text)
{
    const bool is_quoted = text.size > 2 && text.data[0] == '"' &&
                           memchr(text.data + 1, '"', text.size - 1) == text.data + text.size - 1;
    return is_quoted ? (wf_span){text.data + 1, text.size - 2} : text;
}

/* An IRI as people may type it, with or without angle brackets. */
static inline wf_span wf_without_brackets(wf_span iri)
{
    const bool has_them = iri.size > 2 && iri.data[0] == '<' && iri.data[iri.size - 1] == '>';
    return has_them ? (wf_span){iri.data + 1, iri.size - 2} : iri;
}

typedef enum wf_json_kind { WF_NO_JSON, WF_JSON_LINES, WF_JSON_DOCUMENT } wf_json_kind;

/* Whether a text starts with a JSON object: on one line, or in an array or over several lines. */
static inline wf_json_kind wf_json_kind_of(wf_span text)
{
    bool has_brace = false, is_nested = false;
    size_t at = 0;
    for (; at < text.size && text.data[at] && strchr("[{ \t\n", text.data[at]); at++) {
        is_nested |= text.data[at] == '[' || (has_brace && text.data[at] == '\n');
        has_brace |= text.data[at] == '{';
    }
    if (!has_brace || (at < text.size && text.data[at] != '"')) return WF_NO_JSON;
    return is_nested ? WF_JSON_DOCUMENT : WF_JSON_LINES;
}
