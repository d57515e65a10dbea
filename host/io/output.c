#include "io/output.h"

#include "core/error.h"
#include "core/size.h"
#include "io/number.h"
#include "io/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zlib.h>

#define FLUSH_BYTES (4 * WF_MIB)
#define MAX_LINKS 40

struct wf_output {
    const char *path;
    char *final_path; /* With links followed, so that a link stays one. */
    char *temp_path;  /* NULL when there is nothing to rename or remove. */
    bool is_copied;   /* Over the old file, whose owner we may not give to a new one. */
    int fd;
    gzFile stream;
    size_t new_bytes; /* Since the disk was last given work. */
};

/* The descriptor that a path names, or -1. Opening it anew would lose its place, as after >>. */
static int descriptor_of(const char *path)
{
    static const char *const starts[] = {"/dev/fd/", "/proc/self/fd/"};
    uint64_t fd;
    for (size_t i = 0; i < WF_COUNT(starts); i++)
        if (wf_starts_with(wf_span_of(path), starts[i]) &&
            wf_parse_count(wf_span_of(path + strlen(starts[i])), &fd))
            return (int)WF_MIN(fd, INT_MAX);
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) return STDOUT_FILENO;
    return strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO : -1;
}

/* Whether the path names something that cannot be replaced by renaming. */
static bool is_written_in_place(const char *path)
{
    struct stat info;
    return descriptor_of(path) >= 0 ||
           (stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode));
}

static int stat_folder(const char *path, struct stat *info)
{
    const char *slash = strrchr(path, '/');
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
    return stat(folder, info);
}

/* Where links lead, even if nothing is there yet. NULL on failure. */
static char *follow_links(const char *path)
{
    char *place = strdup(path), target[PATH_MAX];
    for (ssize_t n, n_links = 0; place && (n = readlink(place, target, sizeof target)) > 0;
         n_links++) {
        const char *slash = *target == '/' ? NULL : strrchr(place, '/');
        char *next;
        errno = ELOOP;
        if (n_links == MAX_LINKS ||
            asprintf(&next, "%.*s%.*s", slash ? (int)(slash + 1 - place) : 0, place, (int)n,
                     target) < 0)
            next = NULL;
        free(place);
        place = next;
    }
    return place;
}

/* In a sticky folder, such as /tmp, only its owner and the file's may replace a file. */
static bool is_held_by_folder(const char *path, const struct stat *old)
{
    struct stat folder;
    const uid_t user = geteuid();
    return stat_folder(path, &folder) == 0 && folder.st_mode & S_ISVTX && user != 0 &&
           user != old->st_uid && user != folder.st_uid;
}

static wf_status open_temporary(wf_output *output, wf_error *err)
{
    const char *path = output->path;
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && S_ISDIR(old.st_mode)) errno = EISDIR;
    if (exists && (S_ISDIR(old.st_mode) || access(path, W_OK) != 0))
        return wf_fail_errno(err, path, "write");
    output->final_path = follow_links(path);
    if (!output->final_path) return wf_fail_errno(err, path, "write");
    if (exists && is_held_by_folder(output->final_path, &old))
        return wf_fail(err, WF_ERR_IO,
                       "%s: cannot replace: it is another user's, in a sticky folder", path);

    for (unsigned attempt = 0; output->fd < 0; attempt++) {
        char *name;
        if (asprintf(&name, "%s.%d-%u.tmp", output->final_path, (int)getpid(), attempt) < 0)
            return wf_fail_memory(err);
        output->fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (output->fd >= 0)
            output->temp_path = name;
        else
            free(name);
        if (output->fd < 0 && errno == ENOENT)
            return wf_fail(err, WF_ERR_IO, "%s: cannot write: its folder does not exist", path);
        if (output->fd < 0 && errno != EEXIST) return wf_fail_errno(err, path, "write");
    }
    output->is_copied = exists && fchown(output->fd, old.st_uid, old.st_gid) != 0;
    if (exists) fchmod(output->fd, old.st_mode & 0777);
    return WF_OK;
}

static wf_status open_output(wf_output *output, wf_error *err)
{
    const char *path = output->path;
    if (!*path) return wf_fail(err, WF_ERR_ARGUMENT, "the output's name is empty");
    for (const char *const *other = WF_CHOICES(".bz2", ".xz", ".zst", ".zip", ".7z", ".lz4");
         *other; other++)
        if (wf_path_ends_with(path, *other))
            return wf_fail(err, WF_ERR_IO, "%s: cannot compress as %s; name it .gz instead", path,
                           *other);
    if (is_written_in_place(path))
        output->fd =
            descriptor_of(path) >= 0 ? dup(descriptor_of(path)) : open(path, O_WRONLY | O_CLOEXEC);
    else
        WF_TRY(open_temporary(output, err));
    if (output->fd < 0) return wf_fail_errno(err, path, "write");

    /* zlib closes its own descriptor; ours outlives it for fsync. */
    output->stream = gzdopen(dup(output->fd), wf_path_ends_with(path, ".gz") ? "wb1" : "wbT");
    return output->stream ? WF_OK : wf_fail_errno(err, path, "write");
}

wf_status wf_output_open(const char *path, wf_output **out, wf_error *err)
{
    *out = NULL;
    wf_output *output = malloc(sizeof *output);
    if (!output) return wf_fail_memory(err);
    *output = (wf_output){.path = path, .fd = -1};
    wf_status st = open_output(output, err);
    if (st == WF_OK)
        *out = output;
    else
        wf_output_free(output);
    return st;
}

wf_status wf_output_write(wf_output *output, const void *bytes, size_t n_bytes, wf_error *err)
{
    if (gzfwrite(bytes, 1, n_bytes, output->stream) != n_bytes)
        return wf_fail_errno(err, output->path, "write");

    /* The disk would otherwise be idle until the fsync, which also reports what fails here. */
    if (output->temp_path && (output->new_bytes += n_bytes) >= FLUSH_BYTES) {
        sync_file_range(output->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
        output->new_bytes = 0;
    }
    return WF_OK;
}

wf_status wf_output_flush(wf_output *output, wf_error *err)
{
    if (output->temp_path || gzflush(output->stream, Z_SYNC_FLUSH) == Z_OK) return WF_OK;
    return wf_fail_errno(err, output->path, "write");
}

wf_status wf_output_finish(wf_output *output, wf_error *err)
{
    int closed = gzclose(output->stream);
    output->stream = NULL;
    if (closed != Z_OK || (output->temp_path && fsync(output->fd) != 0))
        return wf_fail_errno(err, output->path, "write");
    return WF_OK;
}

/* A failure would leave neither file whole, so the new one then stays, under its temporary name. */
static wf_status copy_over(wf_output *output, wf_error *err)
{
    const int fd = open(output->final_path, O_WRONLY | O_CLOEXEC);
    off_t size = 0;
    ssize_t n = fd;
    while (fd >= 0 && (n = sendfile(fd, output->fd, &size, FLUSH_BYTES)) > 0)
        continue;
    const bool is_whole = n == 0 && ftruncate(fd, size) == 0 && fsync(fd) == 0;
    if (!is_whole)
        wf_error_set(err, WF_ERR_IO, "%s: cannot replace: %m; the new file is %s", output->path,
                     output->temp_path);
    if (fd >= 0) close(fd);
    if (is_whole) unlink(output->temp_path);
    return is_whole ? WF_OK : WF_ERR_IO;
}

wf_status wf_output_publish(wf_output *output, wf_error *err)
{
    if (!output->temp_path) return WF_OK;
    if (!output->is_copied && rename(output->temp_path, output->final_path) != 0)
        return wf_fail_errno(err, output->path, "replace");
    const wf_status st = output->is_copied ? copy_over(output, err) : WF_OK;
    free(output->temp_path);
    output->temp_path = NULL;
    return st;
}

static bool exchange(const wf_output *output)
{
    return output->temp_path && !output->is_copied &&
           renameat2(AT_FDCWD, output->temp_path, AT_FDCWD, output->final_path, RENAME_EXCHANGE) ==
               0;
}

wf_status wf_output_publish_pair(wf_output *first, wf_output *second, wf_error *err)
{
    const bool is_new = access(first->path, F_OK) != 0, is_exchanged = exchange(first);
    if (!is_exchanged) WF_TRY(wf_output_publish(first, err));
    const wf_status st = wf_output_publish(second, err);
    if (st != WF_OK && is_exchanged) exchange(first);
    if (st != WF_OK && is_new && first->final_path) unlink(first->final_path);
    return st;
}

void wf_output_free(wf_output *output)
{
    if (!output) return;
    if (output->stream) gzclose(output->stream);
    if (output->fd >= 0) close(output->fd);
    if (output->temp_path) unlink(output->temp_path);
    free(output->temp_path);
    free(output->final_path);
    free(output);
}

static wf_status check_not(const char *path, const struct stat *target, const char *input,
                           wf_error *err)
{
    struct stat info;
    const int missing = strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &info) : stat(input, &info);
    if (missing || info.st_dev != target->st_dev || info.st_ino != target->st_ino) return WF_OK;
    return wf_fail(err, WF_ERR_IO, "%s: writing here would replace the input %s", path, input);
}

/* The keys beside a NumPy file are input too. */
static wf_status check_not_an_input(const char *path, const char *const *inputs, size_t n_inputs,
                                    wf_error *err)
{
    struct stat target;
    if (stat(path, &target) != 0) return WF_OK;

    wf_paths files = {0};
    wf_status st = wf_paths_expand(inputs, n_inputs, &files, err);
    for (size_t i = 0; st == WF_OK && i < files.count; i++) {
        const char *input = wf_paths_get(&files, i);
        st = check_not(path, &target, input, err);
        if (st == WF_OK && wf_path_is(input, ".npy"))
            st = check_not(path, &target, wf_npy_keys_path(input).text, err);
    }
    wf_paths_free(&files);
    return st;
}

wf_status wf_output_check(const char *path, uint64_t n_bytes, const char *const *inputs,
                          size_t n_inputs, wf_error *err)
{
    if (is_written_in_place(path)) return WF_OK;
    WF_TRY(check_not_an_input(path, inputs, n_inputs, err));

    wf_output *trial;
    WF_TRY(wf_output_open(path, &trial, err));
    struct statvfs disk;
    const bool is_known = fstatvfs(trial->fd, &disk) == 0 && disk.f_blocks > 0;
    wf_output_free(trial);
    if (!is_known) return WF_OK;

    uint64_t free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    if (free_bytes >= n_bytes) return WF_OK;
    return wf_fail(err, WF_ERR_IO, "%s: needs about %s, but its disk has %s free", path,
                   wf_phrase_bytes(n_bytes).text, wf_phrase_bytes(free_bytes).text);
}

wf_status wf_check_output(const char *path, const char *const *inputs, size_t n_inputs,
                          wf_error *err)
{
    return wf_output_check(path, 0, inputs, n_inputs, err);
}

/* Whether two paths have the same name in the same folder, however that is spelt. */
static bool is_same_place(const char *a, const char *b)
{
    struct stat folders[2];
    const char *names[2];
    for (int i = 0; i < 2; i++) {
        const char *path = i ? b : a, *slash = strrchr(path, '/');
        names[i] = slash ? slash + 1 : path;
        if (stat_folder(path, &folders[i]) != 0) return false;
    }
    return strcmp(names[0], names[1]) == 0 && strcmp(a, "/dev/null") != 0 &&
           folders[0].st_dev == folders[1].st_dev && folders[0].st_ino == folders[1].st_ino;
}

static wf_status check_differs(const char *path, const char *const *others, size_t n_others,
                               wf_error *err)
{
    for (size_t i = 0; path && i < n_others; i++)
        if (others[i] && is_same_place(path, others[i]))
            return wf_fail(err, WF_ERR_ARGUMENT, "two outputs are both %s", others[i]);
    return WF_OK;
}

wf_status wf_check_outputs_differ(const char *vectors_path, const char *const *others,
                                  size_t n_others, wf_error *err)
{
    for (size_t i = 0; i < n_others; i++)
        WF_TRY(check_differs(others[i], others + i + 1, n_others - i - 1, err));
    WF_TRY(check_differs(vectors_path, others, n_others, err));
    if (!vectors_path || !wf_path_is(vectors_path, ".npy")) return WF_OK;
    return check_differs(wf_npy_keys_path(vectors_path).text, others, n_others, err);
}

wf_status wf_output_whole(const char *path, wf_span bytes, wf_error *err)
{
    wf_output *output = NULL;
    wf_status st = wf_output_open(path, &output, err);
    if (st == WF_OK && bytes.size) st = wf_output_write(output, bytes.data, bytes.size, err);
    if (st == WF_OK) st = wf_output_finish(output, err);
    if (st == WF_OK) st = wf_output_publish(output, err);
    wf_output_free(output);
    return st;
}
