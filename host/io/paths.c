#include "io/paths.h"

#include "core/error.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static wf_status add_path(wf_paths *paths, const char *path, wf_error *err)
{
    WF_TRY(wf_buffer_reserve(&paths->names, sizeof(char *), err));
    char *copy = strdup(path);
    if (!copy) return wf_fail_memory(err);
    WF_ITEMS(char *, paths->names)[paths->count++] = copy;
    paths->names.size += sizeof copy;
    return WF_OK;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static wf_status add_tree(wf_paths *paths, const char *root, wf_error *err)
{
    char *roots[] = {(char *)root, NULL};
    FTS *tree = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree) return wf_fail_errno(err, root, "open");

    const size_t n_before = paths->count;
    wf_status st = WF_OK;
    for (FTSENT *entry; st == WF_OK && (entry = fts_read(tree));) {
        const int kind = entry->fts_info;
        const bool is_root = entry->fts_level == FTS_ROOTLEVEL;
        if (!is_root && entry->fts_name[0] == '.') {
            fts_set(tree, entry, FTS_SKIP);
        } else if (kind == FTS_F || (is_root && kind == FTS_DEFAULT)) { /* The latter: a pipe. */
            st = add_path(paths, entry->fts_path, err);
        } else if (kind == FTS_NS || kind == FTS_DNR || kind == FTS_ERR || kind == FTS_SLNONE) {
            errno = kind == FTS_SLNONE ? ENOENT : entry->fts_errno;
            st = wf_fail_errno(err, entry->fts_path, "open");
        }
    }
    fts_close(tree);
    if (st == WF_OK && paths->count == n_before)
        return wf_fail(err, WF_ERR_FORMAT, "%s: the folder holds no files", root);
    return st;
}

wf_status wf_paths_expand(const char *const *paths, size_t n_paths, wf_paths *out, wf_error *err)
{
    for (size_t i = 0; i < n_paths; i++)
        WF_TRY(strcmp(paths[i], "-") == 0 ? add_path(out, "-", err) : add_tree(out, paths[i], err));
    return WF_OK;
}

void wf_paths_free(wf_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(WF_ITEMS(char *, paths->names)[i]);
    wf_buffer_free(&paths->names);
    paths->count = 0;
}

bool wf_path_ends_with(const char *path, const char *suffix)
{
    const size_t length = strlen(path), n = strlen(suffix);
    if (length < n) return false;
    for (size_t i = 0; i < n; i++) {
        char c = path[length - n + i];
        if ((c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) != suffix[i]) return false;
    }
    return true;
}

bool wf_path_is(const char *path, const char *ending)
{
    char packed[16];
    snprintf(packed, sizeof packed, "%s.gz", ending);
    return wf_path_ends_with(path, ending) || wf_path_ends_with(path, packed);
}

wf_keys_path wf_npy_keys_path(const char *path)
{
    wf_keys_path keys;
    const size_t suffix = wf_path_ends_with(path, ".npy") ? 4 : 0;
    snprintf(keys.text, sizeof keys.text, "%.*s.keys.txt", (int)(strlen(path) - suffix), path);
    return keys;
}
