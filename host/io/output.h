/* Safe writes: a file is written under a temporary name, and takes its own only when it is whole.
 * A name ending in .gz is compressed. "-" (standard output), pipes and devices are written as they
 * are. */
#pragma once

#include "core/buffer.h"

typedef struct wf_output wf_output;

wf_status wf_output_open(const char *path, wf_output **out, wf_error *err);
wf_status wf_output_write(wf_output *output, const void *bytes, size_t n_bytes, wf_error *err);

/* For a reader that is waiting on the other side of a pipe. */
wf_status wf_output_flush(wf_output *output, wf_error *err);

/* Puts all the bytes on the disk. Files that belong together are all finished before any is
 * published. */
wf_status wf_output_finish(wf_output *output, wf_error *err);
wf_status wf_output_publish(wf_output *output, wf_error *err);

/* Publishes both, or if the second fails puts the first back. */
wf_status wf_output_publish_pair(wf_output *first, wf_output *second, wf_error *err);

/* All of that, for a file that is in memory. */
wf_status wf_output_whole(const char *path, wf_span bytes, wf_error *err);

/* Removes the temporary file, if it was not published. */
void wf_output_free(wf_output *output);

/* Fails if n_bytes could not be written there, or would replace one of the inputs. */
wf_status wf_output_check(const char *path, uint64_t n_bytes, const char *const *inputs,
                          size_t n_inputs, wf_error *err);
