#include "io/model_file.h"

#include "core/error.h"
#include "core/pages.h"
#include "core/size.h"
#include "io/output.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define MAGIC "\x89warpfit"
#define ALIGNMENT 64

typedef struct header {
    char magic[8];
    char kind[16];
    uint32_t version;
    uint32_t n_arrays;
    uint64_t sizes[WF_MODEL_FILE_ARRAYS];
    uint32_t body_crc;
    uint32_t own_crc; /* Apart, so that a damaged size is never allocated. */
} header;

static_assert(sizeof(header) == 256, "the layout is part of the format");

static uint32_t add_to_crc(uint32_t crc, wf_span bytes)
{
    return bytes.size ? (uint32_t)crc32_z(crc, (const Bytef *)bytes.data, bytes.size) : crc;
}

static uint32_t crc_of(const header *head)
{
    return add_to_crc(0, (wf_span){(const char *)head, offsetof(header, own_crc)});
}

static wf_span padding_after(size_t n_bytes)
{
    static const char zeros[ALIGNMENT];
    return (wf_span){zeros, -n_bytes % ALIGNMENT};
}

static wf_status write_all(wf_output *out, const header *head, const wf_span *arrays, wf_error *err)
{
    WF_TRY(wf_output_write(out, head, sizeof *head, err));
    for (size_t i = 0; i < head->n_arrays; i++) {
        const wf_span padding = padding_after(arrays[i].size);
        WF_TRY(wf_output_write(out, arrays[i].data, arrays[i].size, err));
        WF_TRY(wf_output_write(out, padding.data, padding.size, err));
    }
    WF_TRY(wf_output_finish(out, err));
    return wf_output_publish(out, err);
}

wf_status wf_model_file_save(const char *path, wf_model_format format, const wf_span *arrays,
                             size_t n_arrays, wf_error *err)
{
    header head = {.version = format.version, .n_arrays = (uint32_t)n_arrays};
    memcpy(head.magic, MAGIC, sizeof head.magic);
    assert(n_arrays <= WF_MODEL_FILE_ARRAYS && strlen(format.kind) < sizeof head.kind);
    memcpy(head.kind, format.kind, strlen(format.kind));
    for (size_t i = 0; i < n_arrays; i++) {
        head.sizes[i] = arrays[i].size;
        head.body_crc =
            add_to_crc(add_to_crc(head.body_crc, arrays[i]), padding_after(arrays[i].size));
    }
    head.own_crc = crc_of(&head);

    wf_output *out;
    WF_TRY(wf_output_open(path, &out, err));
    const wf_status st = write_all(out, &head, arrays, err);
    wf_output_free(out);
    return st;
}

bool wf_is_model_file(wf_span start)
{
    return start.size > 0 && memcmp(start.data, MAGIC, WF_MIN(start.size, strlen(MAGIC))) == 0;
}

bool wf_model_file_is(const char *path, const char *ending)
{
    wf_input *in;
    wf_span start = {0};
    char kind[sizeof(header){0}.kind + 1] = "";
    if (wf_input_open(path, &in, NULL) == WF_OK) wf_input_peek(in, sizeof(header), &start, NULL);
    if (wf_is_model_file(start) && start.size >= offsetof(header, version))
        memcpy(kind, start.data + offsetof(header, kind), sizeof kind - 1);
    wf_input_free(in);
    return *kind && wf_path_ends_with(kind, ending);
}

static wf_status refuse(const wf_input *in, const char *fault, wf_error *err)
{
    return wf_fail(err, WF_ERR_FORMAT, "%s: the file is %s", wf_input_name(in), fault);
}

static bool is_kind(const char *text, size_t size)
{
    for (size_t i = 0; i < size && text[i]; i++)
        if (text[i] < ' ' || text[i] > '~') return false;
    return true;
}

static wf_status read_header(wf_input *in, wf_model_format format, header *head, wf_error *err)
{
    const char *name = wf_input_name(in);
    wf_span start;
    WF_TRY(wf_input_peek(in, sizeof *head, &start, err));
    if (!wf_is_model_file(start))
        return wf_fail(err, WF_ERR_FORMAT, "%s: this is not a warpfit %s", name, format.kind);
    if (start.size < sizeof *head) return refuse(in, "cut off", err);
    memcpy(head, start.data, sizeof *head);
    wf_input_skip(in, sizeof *head);

    if (head->own_crc != crc_of(head) || !is_kind(head->kind, sizeof head->kind))
        return refuse(in, "damaged", err);
    if (strncmp(head->kind, format.kind, sizeof head->kind) != 0)
        return wf_fail(err, WF_ERR_FORMAT, "%s: this is a warpfit %.16s, not a warpfit %s", name,
                       head->kind, format.kind);
    if (head->version > format.version)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s: its format is version %u, and this warpfit reads up to %u; upgrade it",
                       name, head->version, format.version);
    return WF_OK;
}

static wf_status read_body(wf_input *in, char *to, size_t n_bytes, uint32_t expected_crc,
                           wf_error *err)
{
    uint32_t crc = 0;
    for (wf_span block;; to += block.size, n_bytes -= block.size) {
        WF_TRY(wf_input_peek(in, 1, &block, err));
        if (block.size > n_bytes) return refuse(in, "damaged: something follows its end", err);
        if (block.size == 0) break;
        memcpy(to, block.data, block.size);
        crc = add_to_crc(crc, block);
        wf_input_skip(in, block.size);
    }
    if (n_bytes > 0) return refuse(in, "cut off", err);
    return crc == expected_crc ? WF_OK : refuse(in, "damaged", err);
}

wf_status wf_model_file_read(wf_input *in, wf_model_format format, wf_model_file *file,
                             wf_error *err)
{
    header head;
    *file = (wf_model_file){.name = wf_input_name(in)};
    WF_TRY(read_header(in, format, &head, err));

    size_t starts[WF_MODEL_FILE_ARRAYS], n_bytes = 0;
    for (size_t i = 0; i < WF_MODEL_FILE_ARRAYS; i++) {
        starts[i] = n_bytes;
        n_bytes =
            wf_size_add(n_bytes, wf_size_add(head.sizes[i], padding_after(head.sizes[i]).size));
    }
    if (n_bytes > wf_input_most_bytes(in)) return refuse(in, "cut off", err);
    char *memory = file->memory = wf_pages_alloc(n_bytes);
    if (!memory)
        return wf_fail(err, WF_ERR_MEMORY, "%s: out of memory: it needs %s", wf_input_name(in),
                       wf_phrase_bytes(n_bytes).text);
    file->version = head.version;
    for (size_t i = 0; i < WF_MODEL_FILE_ARRAYS; i++)
        file->arrays[i] = (wf_span){memory + starts[i], head.sizes[i]};
    return read_body(in, memory, n_bytes, head.body_crc, err);
}

wf_status wf_model_file_load(const char *path, wf_model_format format, wf_model_file *file,
                             wf_error *err)
{
    wf_input *in;
    *file = (wf_model_file){0};
    WF_TRY(wf_input_open(path, &in, err));
    const wf_status st = wf_model_file_read(in, format, file, err);
    wf_input_free(in);
    return st;
}

void wf_model_file_free(wf_model_file *file)
{
    free(file->memory);
    *file = (wf_model_file){0};
}

wf_status wf_model_file_refuse(const char *name, wf_error *err)
{
    return wf_fail(err, WF_ERR_FORMAT, "%s: the file is damaged: its parts disagree", name);
}
