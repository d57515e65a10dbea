#include "io/input.h"

#include "core/bounds.h"
#include "core/error.h"

#include <errno.h>
#include <iconv.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#ifndef WF_INPUT_BLOCK_BYTES
#define WF_INPUT_BLOCK_BYTES (128 * WF_KIB)
#endif

#define UTF8_MARK "\xef\xbb\xbf"
#define MAGIC_BYTES 512 /* Enough to tell any archive. */
#define PATIENCE_MS                                                                                \
    100 /* With a live writer's first pause, as more lines make for better guesses. */

struct wf_input {
    const char *name;
    FILE *file; /* NULL if the pieces stand for it. */
    wf_pieces pieces;
    uint64_t file_offset, promised_bytes; /* The latter were there when it was opened. */
    uint64_t end_offset;                  /* Of the part that is read; 0 for all. */
    bool at_end;
    bool is_live, has_paused;

    /* Not gzread, which would silently drop text that follows a gzip member. */
    bool is_gzip;
    bool is_in_member;
    z_stream inflater;
    wf_buffer packed;

    wf_buffer ready; /* What peek shows, from n_skipped on. */
    size_t n_skipped;
    uint64_t line_number;
    bool has_ended_line;

    bool is_text;
    bool after_cr; /* The last byte of text was CR, so a LF that follows ends no line. */
    bool is_utf16;
    iconv_t decoder;
    wf_buffer undecoded;
};

static wf_status copy_pieces(wf_pieces *pieces, char *block, size_t *n_copied, wf_error *err)
{
    wf_span *left = &pieces->bytes;
    while (*n_copied < WF_INPUT_BLOCK_BYTES) {
        if (left->size == 0 && pieces->next &&
            !pieces->next(pieces->user, &left->data, &left->size))
            return wf_fail(err, WF_ERR_CANCELLED, "cancelled");
        if (left->size == 0) {
            pieces->next = NULL;
            break;
        }
        const size_t n = WF_MIN(left->size, WF_INPUT_BLOCK_BYTES - *n_copied);
        memcpy(block + *n_copied, left->data, n);
        *left = wf_span_after(*left, n);
        *n_copied += n;
    }
    return WF_OK;
}

/* Appends a block of the file, or what has come of a live one; nothing at its end. */
static wf_status read_file(wf_input *in, wf_buffer *to, wf_error *err)
{
    WF_TRY(wf_buffer_reserve(to, WF_INPUT_BLOCK_BYTES, err));
    size_t n = 0;
    if (in->is_live) {
        const ssize_t n_read = read(fileno(in->file), to->data + to->size, WF_INPUT_BLOCK_BYTES);
        if (n_read < 0) return wf_fail_errno(err, in->name, "read");
        n = (size_t)n_read;
    } else if (in->file) {
        const size_t n_left = in->end_offset ? in->end_offset - in->file_offset : SIZE_MAX;
        n = fread(to->data + to->size, 1, WF_MIN(n_left, WF_INPUT_BLOCK_BYTES), in->file);
        if (ferror(in->file)) return wf_fail_errno(err, in->name, "read");
        if (n < WF_INPUT_BLOCK_BYTES && in->file_offset + n < in->promised_bytes)
            return wf_fail(err, WF_ERR_IO, "%s: the file shrank while it was read", in->name);
    } else {
        WF_TRY(copy_pieces(&in->pieces, to->data + to->size, &n, err));
    }
    to->size += n;
    in->file_offset += n;
    return WF_OK;
}

static wf_status inflate_block(wf_input *in, wf_buffer *to, wf_error *err)
{
    z_stream *z = &in->inflater;
    WF_TRY(wf_buffer_reserve(to, WF_INPUT_BLOCK_BYTES, err));
    z->next_out = (Bytef *)to->data + to->size;
    for (z->avail_out = WF_INPUT_BLOCK_BYTES; z->avail_out > 0;) {
        if (z->avail_in == 0) {
            in->packed.size = 0;
            WF_TRY(read_file(in, &in->packed, err));
            z->next_in = (Bytef *)in->packed.data;
            z->avail_in = (uInt)in->packed.size;
        }
        if (!in->is_in_member && z->avail_in == 0) break;
        if (!in->is_in_member && *z->next_in == 0) { /* Padding, as on a tape. */
            z->next_in++;
            z->avail_in--;
            continue;
        }
        const int result = inflate(z, Z_NO_FLUSH);
        if (result == Z_MEM_ERROR) return wf_fail_memory(err);
        if (result != Z_OK && result != Z_STREAM_END)
            return wf_fail(err, WF_ERR_FORMAT, "%s: the gzip data is %s", in->name,
                           result == Z_BUF_ERROR ? "cut off"
                           : z->total_out        ? "damaged"
                                                 : "damaged, or followed by something else");
        in->is_in_member = result != Z_STREAM_END;
        if (!in->is_in_member) inflateReset(z);
    }
    to->size += WF_INPUT_BLOCK_BYTES - z->avail_out;
    return WF_OK;
}

static wf_status read_block(wf_input *in, wf_buffer *to, wf_error *err)
{
    const size_t before = to->size;
    WF_TRY(in->is_gzip ? inflate_block(in, to, err) : read_file(in, to, err));
    in->at_end = to->size - before < (in->is_live ? 1 : WF_INPUT_BLOCK_BYTES);
    return WF_OK;
}

static wf_status decode_utf16(wf_input *in, wf_error *err)
{
    size_t n_left = in->undecoded.size, room = 2 * n_left;
    WF_TRY(wf_buffer_reserve(&in->ready, room, err));
    char *from = in->undecoded.data, *to = in->ready.data + in->ready.size;
    if (iconv(in->decoder, &from, &n_left, &to, &room) == (size_t)-1 &&
        (errno != EINVAL || in->at_end))
        return wf_fail(err, WF_ERR_FORMAT, "%s: starts as UTF-16, but %s", in->name,
                       errno == EINVAL ? "ends inside a character" : "holds a broken character");
    in->ready.size = (size_t)(to - in->ready.data);
    wf_buffer_shift(&in->undecoded, in->undecoded.size - n_left);
    return WF_OK;
}

/* Turns CRLF and CR into LF, in the ready bytes from start on. */
static void unify_line_ends(wf_input *in, size_t start)
{
    char *from = in->ready.data + start, *to = from, *end = in->ready.data + in->ready.size;
    if (!in->after_cr && !memchr(from, '\r', (size_t)(end - from))) return;
    for (; from < end; from++) {
        const char c = *from;
        if (c != '\n' || !in->after_cr) *to++ = (char)(c == '\r' ? '\n' : c);
        in->after_cr = c == '\r';
    }
    in->ready.size = (size_t)(to - in->ready.data);
}

static wf_status read_more(wf_input *in, wf_error *err)
{
    wf_buffer_shift(&in->ready, in->n_skipped);
    in->n_skipped = 0;
    const size_t start = in->ready.size;
    WF_TRY(read_block(in, in->is_utf16 ? &in->undecoded : &in->ready, err));
    if (in->is_utf16) WF_TRY(decode_utf16(in, err));
    if (in->is_text) unify_line_ends(in, start);
    return WF_OK;
}

static bool ends_line_after(const wf_input *in, size_t at)
{
    return at < in->ready.size && memchr(in->ready.data + at, '\n', in->ready.size - at);
}

static bool is_silent(const wf_input *in, int ms)
{
    return poll(&(struct pollfd){fileno(in->file), POLLIN}, 1, ms) == 0;
}

static bool pauses_after_line(wf_input *in)
{
    if (!in->is_live || !ends_line_after(in, in->n_skipped)) return false;
    if (!is_silent(in, in->has_paused ? 0 : PATIENCE_MS)) return false;
    return in->has_paused = true;
}

bool wf_input_would_wait(wf_input *in)
{
    if (!in->is_live || in->at_end) return false;
    size_t at = in->n_skipped;
    while (at < in->ready.size && strchr(" \t\n", in->ready.data[at]))
        at++;
    return !ends_line_after(in, at) && is_silent(in, 0);
}

wf_status wf_input_peek(wf_input *in, size_t n_bytes, wf_span *bytes, wf_error *err)
{
    while (in->ready.size - in->n_skipped < n_bytes && !in->at_end && !pauses_after_line(in))
        WF_TRY(read_more(in, err));
    *bytes = (wf_span){in->ready.data + in->n_skipped, in->ready.size - in->n_skipped};
    return WF_OK;
}

void wf_input_skip(wf_input *in, size_t n_bytes)
{
    in->n_skipped += n_bytes;
}

static wf_status start_inflating(wf_input *in, wf_error *err)
{
    wf_span start;
    WF_TRY(wf_input_peek(in, MAGIC_BYTES, &start, err));
    if (!wf_starts_with(start, "\x1f\x8b")) return WF_OK;
    in->packed = in->ready;
    in->ready = (wf_buffer){0};
    in->at_end = false;
    in->inflater = (z_stream){.next_in = (Bytef *)in->packed.data, .avail_in = (uInt)start.size};
    in->is_gzip = inflateInit2(&in->inflater, 16 + MAX_WBITS) == Z_OK;
    return in->is_gzip ? WF_OK : wf_fail_memory(err);
}

/* Other archives would pass for text full of bad UTF-8, so name them. */
static wf_status refuse_archives(wf_input *in, wf_error *err)
{
    static const struct {
        size_t offset;
        const char *magic, *kind, *command;
    } archives[] = {
        {4, "1AY&SY", "bzip2", "bzip2 -dc"},    {0, "\3757zXZ", "xz", "xz -dc"},
        {0, "PK\3\4", "zip", "unzip -p"},       {0, "\x28\xb5\x2f\xfd", "zstd", "zstd -dc"},
        {0, "7z\xbc\xaf", "7-Zip", "7z x -so"}, {257, "ustar", "tar", "tar -xOf"},
    };
    wf_span start;
    WF_TRY(wf_input_peek(in, 1, &start, err));
    for (size_t i = 0; i < WF_COUNT(archives); i++) {
        /* A tar file's magic could be part of a word, but for the NUL before it. */
        if (!wf_starts_with(wf_span_after(start, WF_MIN(archives[i].offset, start.size)),
                            archives[i].magic) ||
            (archives[i].offset == 257 && start.data[256] != '\0'))
            continue;
        return wf_fail(err, WF_ERR_FORMAT, "%s: this is a %s file; unpack it with: %s %s", in->name,
                       archives[i].kind, archives[i].command, in->name);
    }
    return WF_OK;
}

/* Takes over the source's file, if it has one. */
static wf_status start_input(wf_input source, wf_input **out, wf_error *err)
{
    *out = NULL;
    wf_input *in = malloc(sizeof *in);
    if (!in) {
        if (source.file) fclose(source.file);
        return wf_fail_memory(err);
    }
    *in = source;
    wf_status st = start_inflating(in, err);
    if (st == WF_OK) st = refuse_archives(in, err);
    if (st == WF_OK)
        *out = in;
    else
        wf_input_free(in);
    return st;
}

static wf_status open_file(const char *path, bool may_be_live, wf_input **out, wf_error *err)
{
    *out = NULL;
    const bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "standard input" : path;
    FILE *file = is_stdin ? fdopen(dup(STDIN_FILENO), "r") : fopen(path, "re");
    if (!file) return wf_fail_errno(err, name, "open");
    struct stat info; /* Files of the kernel's own making have no blocks, and no true size. */
    const bool is_regular = fstat(fileno(file), &info) == 0 && S_ISREG(info.st_mode);
    const off_t n_left =
        is_regular && info.st_blocks ? info.st_size - lseek(fileno(file), 0, SEEK_CUR) : 0;
    return start_input((wf_input){name, file, .promised_bytes = (uint64_t)WF_MAX(n_left, 0),
                                  .is_live = may_be_live && !is_regular},
                       out, err);
}

wf_status wf_input_open(const char *path, wf_input **out, wf_error *err)
{
    return open_file(path, false, out, err);
}

wf_status wf_input_open_live(const char *path, wf_input **out, wf_error *err)
{
    return open_file(path, true, out, err);
}

wf_status wf_input_from_memory(wf_span bytes, const char *name, wf_input **out, wf_error *err)
{
    return wf_input_from_pieces((wf_pieces){.bytes = bytes}, name, out, err);
}

wf_status wf_input_from_pieces(wf_pieces pieces, const char *name, wf_input **out, wf_error *err)
{
    return start_input((wf_input){.name = name, .pieces = pieces}, out, err);
}

void wf_input_free(wf_input *in)
{
    if (!in) return;
    if (in->file) fclose(in->file);
    if (in->is_gzip) inflateEnd(&in->inflater);
    wf_buffer_free(&in->packed);
    if (in->is_utf16) iconv_close(in->decoder);
    WF_FREE_BUFFERS(&in->ready, &in->undecoded);
    free(in);
}

wf_status wf_input_as_text(wf_input *in, wf_error *err)
{
    const wf_span start = {in->ready.data, in->ready.size};
    in->is_text = true;
    if (wf_starts_with(start, UTF8_MARK)) {
        in->n_skipped = strlen(UTF8_MARK);
    } else if (wf_starts_with(start, "\xff\xfe") || wf_starts_with(start, "\xfe\xff")) {
        in->decoder = iconv_open("UTF-8", "UTF-16");
        if ((intptr_t)in->decoder == -1) return wf_fail_errno(err, in->name, "decode UTF-16");
        in->is_utf16 = true;
        in->undecoded = in->ready;
        in->ready = (wf_buffer){0};
        WF_TRY(decode_utf16(in, err));
    }
    size_t n_nuls = 0, n_seen = WF_MIN(in->ready.size, 4096);
    for (size_t i = 0; i < n_seen; i++)
        n_nuls += in->ready.data[i] == '\0';
    if (n_nuls >= 4 && 12 * n_nuls > n_seen)
        return wf_fail_at(err, in->name, 1,
                          "this is not UTF-8 text, as it is full of NUL bytes; if it is UTF-16 "
                          "without a byte-order mark, convert it with: iconv -f UTF-16LE -t UTF-8");
    unify_line_ends(in, in->n_skipped);
    return WF_OK;
}

bool wf_input_can_seek(const wf_input *in)
{
    return in->promised_bytes && !in->is_gzip && !in->is_utf16;
}

wf_status wf_input_seek(wf_input *in, uint64_t first, uint64_t end, wf_error *err)
{
    if (fseeko(in->file, (off_t)first, SEEK_SET) != 0) return wf_fail_errno(err, in->name, "seek");
    in->file_offset = first;
    in->promised_bytes = in->end_offset = end;
    in->ready.size = in->n_skipped = 0;
    in->after_cr = false;
    in->at_end = first == end;
    wf_span start;
    WF_TRY(wf_input_peek(in, 1, &start, err));
    if (first == 0 && wf_starts_with(start, UTF8_MARK)) in->n_skipped = strlen(UTF8_MARK);
    return WF_OK;
}

wf_status wf_input_line(wf_input *in, wf_span *line, wf_error *err)
{
    in->line_number++;
    for (size_t n_searched = 0; n_searched <= WF_MAX_LINE_BYTES;) {
        wf_span rest;
        WF_TRY(wf_input_peek(in, n_searched + 1, &rest, err));
        const char *end = memchr(rest.data + n_searched, '\n', rest.size - n_searched);
        const bool is_whole = end || rest.size == n_searched;
        n_searched = end ? (size_t)(end - rest.data) : rest.size;
        if (!is_whole || n_searched > WF_MAX_LINE_BYTES) continue;
        *line = (wf_span){rest.size ? rest.data : NULL, n_searched};
        in->has_ended_line = end != NULL;
        wf_input_skip(in, n_searched + in->has_ended_line);
        return WF_OK;
    }
    return wf_fail_at(err, in->name, in->line_number, "the line is longer than the limit of %s",
                      wf_phrase_bytes(WF_MAX_LINE_BYTES).text);
}

wf_status wf_input_skip_to_line(wf_input *in, uint64_t line, wf_error *err)
{
    for (wf_span text = {""}; text.data && wf_input_line_number(in) + 1 < line;)
        WF_TRY(wf_input_line(in, &text, err));
    return WF_OK;
}

void wf_input_skip_lines(wf_input *in, size_t n_bytes, size_t n_lines)
{
    wf_input_skip(in, n_bytes);
    in->line_number += n_lines;
}

const char *wf_input_name(const wf_input *in)
{
    return in->name;
}

uint64_t wf_input_line_number(const wf_input *in)
{
    return in->line_number;
}

bool wf_input_ended_line(const wf_input *in)
{
    return in->has_ended_line;
}

uint64_t wf_input_offset(const wf_input *in)
{
    return in->file_offset;
}

uint64_t wf_input_most_bytes(const wf_input *in)
{
    enum { MOST_INFLATION = 1032 };
    struct stat info;
    if (!in->file || fstat(fileno(in->file), &info) != 0 || !S_ISREG(info.st_mode))
        return UINT64_MAX;
    return wf_size_mul((size_t)info.st_size, in->is_gzip ? MOST_INFLATION : 1);
}

uint64_t wf_input_total_bytes(const wf_paths *files)
{
    uint64_t total = 0;
    for (size_t i = 0; i < files->count; i++) {
        struct stat info;
        if (stat(wf_paths_get(files, i), &info) != 0 || !S_ISREG(info.st_mode)) return 0;
        total += (uint64_t)info.st_size;
    }
    return total;
}
