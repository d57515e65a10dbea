/* Buffered reading from a file, standard input or memory, with gzip undone. Switched to text, it
 * gives UTF-8 whose lines end in LF, however they were saved. */
#pragma once

#include "io/paths.h"

typedef struct wf_input wf_input;

/* Bytes in memory, and then those that next gives, unless it is NULL. */
typedef struct wf_pieces {
    wf_span bytes;
    wf_piece_fn *next;
    void *user;
} wf_pieces;

wf_status wf_input_open(const char *path, wf_input **out, wf_error *err);

/* If that is a pipe, its writer may wait for an answer to each line. So once a whole line has come
 * and the writer pauses, a peek shows what there is. */
wf_status wf_input_open_live(const char *path, wf_input **out, wf_error *err);

/* Whether a live input has no line to give yet, but for blank ones. */
bool wf_input_would_wait(wf_input *in);

wf_status wf_input_from_memory(wf_span bytes, const char *name, wf_input **out, wf_error *err);
wf_status wf_input_from_pieces(wf_pieces pieces, const char *name, wf_input **out, wf_error *err);
void wf_input_free(wf_input *in);

/* Reads the rest as text. Call it before consuming anything. */
wf_status wf_input_as_text(wf_input *in, wf_error *err);

/* Whether it is a file whose bytes are its text. Then it can be made to give just those from one
 * offset up to another. */
bool wf_input_can_seek(const wf_input *in);
wf_status wf_input_seek(wf_input *in, uint64_t first, uint64_t end, wf_error *err);

/* Shows at least n_bytes without consuming them; fewer only at the end. The bytes are valid until
 * the next peek. */
wf_status wf_input_peek(wf_input *in, size_t n_bytes, wf_span *bytes, wf_error *err);
void wf_input_skip(wf_input *in, size_t n_bytes);

/* Consumes a line of text. It comes without its LF, and data is NULL at the end. */
wf_status wf_input_line(wf_input *in, wf_span *line, wf_error *err);

/* Consumes those before this one, counting from 1. */
wf_status wf_input_skip_to_line(wf_input *in, uint64_t line, wf_error *err);

/* Consumes whole lines that were peeked at. */
void wf_input_skip_lines(wf_input *in, size_t n_bytes, size_t n_lines);

const char *wf_input_name(const wf_input *in);
uint64_t wf_input_line_number(const wf_input *in); /* Of the last line consumed. */
bool wf_input_ended_line(const wf_input *in);      /* Whether that had a line end. */
uint64_t wf_input_offset(const wf_input *in);      /* How much of the file on disk has been read. */

/* No more than this can come from it as bytes, whatever a header claims. A pipe has no bound. */
uint64_t wf_input_most_bytes(const wf_input *in);

/* The files' size on disk, or 0 if one is a pipe. */
uint64_t wf_input_total_bytes(const wf_paths *files);
