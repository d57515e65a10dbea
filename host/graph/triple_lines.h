/* Graph formats with a triple on each line, read by all threads.
 *
 * Threads take the usual lines. They stop at any other and leave it in the input for the format's
 * full reader, which so keeps the rare rules and words every error. */
#pragma once

#include "graph/triples.h"

/* Whole lines, for one thread and one part of the sink. */
typedef struct wf_lines {
    size_t part;
    wf_span text; /* Those not yet taken. */
    size_t n_taken;
} wf_lines;

/* The first line, without the LF that follows it. */
static inline wf_span wf_first_line(const wf_lines *lines)
{
    const char *end = memchr(lines->text.data, '\n', lines->text.size);
    return (wf_span){lines->text.data, (size_t)(end - lines->text.data)};
}

static inline void wf_drop_line(wf_lines *lines, wf_span first)
{
    lines->text = (wf_span){first.data + first.size + 1, lines->text.size - first.size - 1};
    lines->n_taken++;
}

typedef struct wf_line_reader {
    wf_input *in;
    wf_triple_sink *sink;

    /* Gives the sink lines until one is not usual, which is WF_ERR_FORMAT, or memory runs out. */
    wf_status (*parse)(void *user, wf_lines *lines);
    /* Hears, in order, of each part whose lines came before any such line. It may be NULL. */
    void (*keep)(void *user, size_t part);
    void *user;

    /* Met while reading ahead. It counts only once the text before it has been found good. */
    wf_error read_failure;
} wf_line_reader;

/* Consumes the usual lines at the front of the input. */
wf_status wf_read_usual_lines(wf_line_reader *reader, wf_error *err);
