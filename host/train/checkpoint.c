#include "train/checkpoint.h"

#include "core/error.h"
#include "core/size.h"
#include "io/unicode.h"

#include <stdlib.h>
#include <zlib.h>

#define VERSION 1
#define BLOCK_BYTES (64 * WF_KIB)
#define MAX_COUNT ((uint64_t)1 << 53) /* Of a word. */

enum { POSITION, NAMES, VALUES, LOSSES, WORDS, WORD_ENDS, COUNTS, FIRST_PART };

static wf_span span_of(const void *data, size_t size)
{
    return (wf_span){data, size};
}

/* ---- Settings -------------------------------------------------------------------------------- */

static wf_status add_setting(wf_checkpointer *c, const char *name, double value, wf_error *err)
{
    WF_TRY(wf_buffer_append(&c->names, name, strlen(name) + 1, err));
    return wf_buffer_append(&c->values, &value, sizeof value, err);
}

wf_status wf_checkpointer_open(wf_checkpointer *c, wf_error *err)
{
    const wf_run_identity *run = c->identity;
    for (const wf_setting *setting = run->settings; setting->name; setting++)
        WF_TRY(add_setting(c, setting->name, setting->value, err));
    WF_TRY(add_setting(c, "epochs", c->n_epochs, err));
    WF_TRY(add_setting(c, "deterministic", c->device->is_deterministic, err));
    WF_TRY(add_setting(c, "seed", (double)run->seed, err));
    WF_TRY(add_setting(c, "seed's low half", (uint32_t)run->seed, err));

    Bytef block[BLOCK_BYTES];
    uLong sum = crc32_z(0, (const Bytef *)run->words->text.data, run->words->text.size);
    if (run->counts)
        sum = crc32_z(sum, (const Bytef *)run->counts, run->words->count * sizeof *run->counts);
    for (size_t done = 0; done < run->input->size; done += BLOCK_BYTES) {
        const size_t n = WF_MIN(run->input->size - done, BLOCK_BYTES);
        WF_TRY(wf_store_read(run->input, done, block, n, err));
        sum = crc32_z(sum, block, n);
    }
    return add_setting(c, "input", (double)sum, err);
}

void wf_checkpointer_close(wf_checkpointer *c)
{
    wf_buffer_free(&c->names);
    wf_buffer_free(&c->values);
}

static wf_status refuse_setting(const wf_checkpointer *c, size_t index, const char *name,
                                double then, wf_error *err)
{
    const wf_setting *own = &c->identity->settings[index < WF_MAX_SETTINGS ? index : 0];
    if (strcmp(name, "input") == 0)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s: its run had other input, or other options for reading or counting it",
                       c->path);
    if (own->is_code || strcmp(name, "deterministic") == 0)
        return wf_fail(err, WF_ERR_FORMAT, "%s: its run had another choice of %s", c->path, name);
    return wf_fail(err, WF_ERR_FORMAT, "%s: its run had %s %.15g, not %.15g", c->path, name, then,
                   WF_ITEMS(double, c->values)[index]);
}

/* False if the names have no such one, or there is no value for it. The last name must end. */
static bool find_setting(wf_span names, wf_span values, const char *name, size_t *index)
{
    *index = 0;
    for (size_t at = 0; at < names.size; at += strlen(names.data + at) + 1, ++*index)
        if (strcmp(names.data + at, name) == 0) return *index < WF_N_ITEMS(double, values);
    return false;
}

static bool are_whole(wf_span names)
{
    return names.size > 0 && names.data[names.size - 1] == '\0';
}

/* By name, so that a later release can add settings. */
static wf_status compare_settings(const wf_checkpointer *c, const wf_model_file *file,
                                  wf_error *err)
{
    const wf_span names = file->arrays[NAMES], values = file->arrays[VALUES];
    const wf_span own_names = span_of(c->names.data, c->names.size);
    const wf_span own_values = span_of(c->values.data, c->values.size);
    if (!are_whole(names)) return wf_model_file_refuse(c->path, err);
    size_t place = 0, own;
    for (const char *name = names.data; name < names.data + names.size;
         name += strlen(name) + 1, place++) {
        if (place >= WF_N_ITEMS(double, values)) return wf_model_file_refuse(c->path, err);
        const double then = WF_ITEMS(const double, values)[place];
        if (find_setting(own_names, own_values, name, &own) &&
            WF_ITEMS(double, c->values)[own] != then)
            return refuse_setting(c, own, name, then, err);
    }
    return WF_OK;
}

void wf_checkpoint_setting(const char *path, const char *kind, const char *name, double *value)
{
    wf_input *in;
    wf_span arrays[VALUES + 1];
    size_t index;
    if (wf_input_open(path, &in, NULL) != WF_OK) return;
    if (wf_model_file_peek(in, (wf_model_format){kind, VERSION}, arrays, WF_COUNT(arrays), NULL) ==
            WF_OK &&
        are_whole(arrays[NAMES]) && find_setting(arrays[NAMES], arrays[VALUES], name, &index))
        memcpy(value, arrays[VALUES].data + index * sizeof *value, sizeof *value);
    wf_input_free(in);
}

/* ---- The state ------------------------------------------------------------------------------- */

static size_t part_bytes(wf_matrix part)
{
    return (size_t)part.n_rows * part.dim * sizeof(float);
}

/* Replaces rows, and keeps whatever lies between them. With earlier words, it goes by key. */
static wf_status put_rows(wf_device *device, wf_matrix part, const float *rows,
                          const wf_keys *words, const wf_keys *earlier, wf_error *err)
{
    const size_t n_bytes = ((size_t)(part.n_rows - 1) * part.stride + part.dim) * sizeof(float);
    float *copy = malloc(n_bytes);
    if (!copy) return wf_fail_memory(err);
    device->runtime->download(device, WF_STREAM_0, copy, part.values, n_bytes);
    wf_status st = wf_device_drain(device, err);
    for (uint32_t row = 0; st == WF_OK && row < part.n_rows; row++) {
        const size_t from = earlier ? wf_keys_find(earlier, wf_keys_get(words, row)) : row;
        if (from != WF_NO_KEY)
            memcpy(copy + (size_t)row * part.stride, rows + from * part.dim,
                   part.dim * sizeof *rows);
    }
    if (st == WF_OK) device->runtime->upload(device, WF_STREAM_0, part.values, copy, n_bytes);
    if (st == WF_OK) st = wf_device_drain(device, err);
    free(copy);
    return st;
}

wf_status wf_checkpoint_save(const wf_checkpointer *c, wf_position at, const double *losses,
                             wf_error *err)
{
    const wf_keys *words = c->identity->words;
    wf_span arrays[FIRST_PART + WF_MAX_STATE_PARTS] = {
        [POSITION] = span_of(&at, sizeof at),
        [NAMES] = span_of(c->names.data, c->names.size),
        [VALUES] = span_of(c->values.data, c->values.size),
        [LOSSES] = span_of(losses, at.epoch * sizeof *losses),
        [WORDS] = span_of(words->text.data, words->text.size),
        [WORD_ENDS] = span_of(words->ends.data, words->ends.size),
        [COUNTS] =
            span_of(c->identity->counts, c->identity->counts ? words->count * sizeof(uint64_t) : 0),
    };
    wf_status st = WF_OK;
    wf_range_push("checkpoint");
    for (size_t i = 0; st == WF_OK && i < c->state.n_parts; i++) {
        float *rows;
        st = wf_copy_matrix(c->device, c->state.parts[i], &rows, err);
        arrays[FIRST_PART + i] = span_of(rows, part_bytes(c->state.parts[i]));
    }
    if (st == WF_OK)
        st = wf_model_file_save(c->path, (wf_model_format){c->identity->kind, VERSION}, arrays,
                                FIRST_PART + c->state.n_parts, err);
    wf_range_pop();
    for (size_t i = 0; i < c->state.n_parts; i++)
        free((char *)arrays[FIRST_PART + i].data);
    return st;
}

static wf_status restore(const wf_checkpointer *c, const wf_model_file *file, wf_position *at,
                         double *losses, wf_error *err)
{
    WF_TRY(compare_settings(c, file, err));
    if (file->arrays[POSITION].size != sizeof *at) return wf_model_file_refuse(c->path, err);
    memcpy(at, file->arrays[POSITION].data, sizeof *at);
    if (at->epoch > c->n_epochs || file->arrays[LOSSES].size != at->epoch * sizeof *losses)
        return wf_model_file_refuse(c->path, err);
    memcpy(losses, file->arrays[LOSSES].data, file->arrays[LOSSES].size);
    for (size_t i = 0; i < c->state.n_parts; i++) {
        const wf_span rows = file->arrays[FIRST_PART + i];
        if (rows.size != part_bytes(c->state.parts[i])) return wf_model_file_refuse(c->path, err);
        WF_TRY(
            put_rows(c->device, c->state.parts[i], WF_ITEMS(const float, rows), NULL, NULL, err));
    }
    return WF_OK;
}

wf_status wf_checkpoint_resume(const wf_checkpointer *c, wf_position *at, double *losses,
                               wf_error *err)
{
    wf_model_file file;
    wf_status st =
        wf_model_file_load(c->path, (wf_model_format){c->identity->kind, VERSION}, &file, err);
    if (st == WF_OK) st = restore(c, &file, at, losses, err);
    wf_model_file_free(&file);
    return st;
}

/* ---- Earlier runs ---------------------------------------------------------------------------- */

wf_status wf_earlier_run_load(const char *path, wf_earlier_run *run, wf_error *err)
{
    *run = (wf_earlier_run){0};
    WF_TRY(wf_model_file_load(path, (wf_model_format){WF_WORD2VEC_RUN, VERSION}, &run->file, err));
    const wf_span text = run->file.arrays[WORDS], ends = run->file.arrays[WORD_ENDS];
    if (ends.size < sizeof(uint64_t) || run->file.arrays[COUNTS].size != ends.size)
        return wf_model_file_refuse(path, err);
    run->counts = WF_ITEMS(const uint64_t, run->file.arrays[COUNTS]);
    for (size_t i = 0, start = 0; i < WF_N_ITEMS(uint64_t, ends);
         start = WF_ITEMS(const uint64_t, ends)[i++]) {
        const uint64_t end = WF_ITEMS(const uint64_t, ends)[i];
        uint32_t id;
        if (end < start + 2 || end > text.size) return wf_model_file_refuse(path, err);
        WF_TRY(wf_keys_add(&run->words, span_of(text.data + start, end - start - 1), &id, err));
        if (id != i || !wf_utf8_is_valid(wf_keys_get(&run->words, id)) || run->counts[i] < 1 ||
            run->counts[i] > MAX_COUNT)
            return wf_model_file_refuse(path, err);
    }
    return WF_OK;
}

void wf_earlier_run_free(wf_earlier_run *run)
{
    wf_model_file_free(&run->file);
    wf_keys_free(&run->words);
}

wf_status wf_take_earlier_rows(const char *path, const wf_keys *words, wf_device *device,
                               wf_state state, wf_error *err)
{
    wf_earlier_run run;
    wf_status st = wf_earlier_run_load(path, &run, err);
    for (size_t i = 0; st == WF_OK && i < state.n_parts; i++) {
        const wf_span rows = run.file.arrays[FIRST_PART + i];
        const size_t dim = WF_N_ITEMS(float, rows) / run.words.count;
        st = dim == state.parts[i].dim
                 ? put_rows(device, state.parts[i], WF_ITEMS(const float, rows), words, &run.words,
                            err)
                 : wf_fail(err, WF_ERR_FORMAT, "%s: its run had dim %zu, not %u", path, dim,
                           state.parts[i].dim);
    }
    wf_earlier_run_free(&run);
    return st;
}
