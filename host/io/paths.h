/* Turning the paths that a user gave into a list of files. */
#pragma once

#include "core/buffer.h"

#include <limits.h>

typedef struct wf_paths {
    wf_buffer names; /* char *, each owned. */
    size_t count;
} wf_paths;

/* A folder stands for the files under it, in byte order of their names, hidden ones left out.
 * Free *out even on failure. */
wf_status wf_paths_expand(const char *const *paths, size_t n_paths, wf_paths *out, wf_error *err);
void wf_paths_free(wf_paths *paths);

static inline const char *wf_paths_get(const wf_paths *paths, size_t index)
{
    return WF_ITEMS(char *, paths->names)[index];
}

/* Both ignore ASCII case. The second also allows .gz after the ending. */
bool wf_path_ends_with(const char *path, const char *suffix);
bool wf_path_is(const char *path, const char *ending);

/* The name of the keys that go with a NumPy file. One that is cut short is too long to open. */
typedef struct wf_keys_path {
    char text[PATH_MAX + 1];
} wf_keys_path;

wf_keys_path wf_npy_keys_path(const char *path);
