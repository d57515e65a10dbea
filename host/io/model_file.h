/* The container of warpfit's own binary formats: some arrays, which are used where they are read.
 *
 * A header of 256 bytes holds "\x89warpfit", the kind (16 bytes, padded with NUL), the kind's
 * format version and the number of arrays (32 bits each), 27 sizes in bytes (64 bits each), and the
 * CRC-32 of the rest of the file and of the header so far. Each array is padded with zeros to a
 * multiple of 64 bytes. Numbers are little-endian. */
#pragma once

#include "io/input.h"

#define WF_MODEL_FILE_ARRAYS 27

typedef struct wf_model_format {
    const char *kind; /* Such as "SVM model"; under 16 bytes. */
    uint32_t version; /* The one that is written, and the newest that is read. */
} wf_model_format;

typedef struct wf_model_file {
    const char *name; /* For messages. It lives as long as the path. */
    uint32_t version;
    wf_span arrays[WF_MODEL_FILE_ARRAYS]; /* Each starts a cache line. Those not saved are empty. */
    void *memory;
} wf_model_file;

/* A failure leaves an old file whole. */
wf_status wf_model_file_save(const char *path, wf_model_format format, const wf_span *arrays,
                             size_t n_arrays, wf_error *err);

/* Whether a file that starts with these bytes is meant to be such a container. */
bool wf_is_model_file(wf_span start);

/* Whether a file starts like a container whose kind ends so, however damaged the rest is. */
bool wf_model_file_is(const char *path, const char *ending);

/* Refuses a file that is cut, damaged, newer or of another kind. The caller checks that the arrays
 * agree with each other. Free *file even on failure. */
wf_status wf_model_file_read(wf_input *in, wf_model_format format, wf_model_file *file,
                             wf_error *err);
wf_status wf_model_file_load(const char *path, wf_model_format format, wf_model_file *file,
                             wf_error *err);
void wf_model_file_free(wf_model_file *file);

/* Fails, saying that the arrays of a file which was read do not agree. */
wf_status wf_model_file_refuse(const char *name, wf_error *err);
