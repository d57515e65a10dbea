#include "train/checkpoint.h"

#include "core/error.h"
#include "core/size.h"

#include <stdlib.h>
#include <zlib.h>

#define BLOCK_BYTES (64 * WF_KIB)

static wf_span span_of(const void *data, size_t size)
{
    return (wf_span){data, size};
}

wf_status wf_inherit_resumed(wf_context *ctx, const char *kind, const wf_option_table *table,
                             void *opts, wf_error *err)
{
    WF_TRY(wf_check_checkpoint(ctx, err));
    if (!ctx->resumes) return WF_OK;
    wf_model_file file;
    const wf_status st = wf_model_file_load(ctx->checkpoint_path,
                                            (wf_model_format){kind, WF_RUN_VERSION}, &file, err);
    if (st == WF_OK) wf_settings_inherit(file.arrays + WF_RUN_SETTINGS, table, opts, false);
    wf_model_file_free(&file);
    return st;
}

wf_status wf_checkpointer_open(wf_checkpointer *c, const wf_context *ctx, wf_error *err)
{
    const wf_run_identity *run = c->identity;
    wf_settings_add_options(&c->settings, "", run->table, run->opts);
    wf_settings_add_options(&c->settings, "", &wf_context_table,
                            &(wf_context_options){.deterministic = ctx->is_deterministic});

    Bytef block[BLOCK_BYTES];
    uLong sum = crc32_z(0, (const Bytef *)run->words->text.data, run->words->text.size);
    if (run->counts)
        sum = crc32_z(sum, (const Bytef *)run->counts, run->words->count * sizeof *run->counts);
    for (size_t done = 0; done < run->input->size; done += BLOCK_BYTES) {
        const size_t n = WF_MIN(run->input->size - done, BLOCK_BYTES);
        WF_TRY(wf_store_read(run->input, done, block, n, err));
        sum = crc32_z(sum, block, n);
    }
    wf_settings_add_sum(&c->settings, "input", (uint32_t)sum);
    wf_settings_add_sum(&c->settings, "size", (uint32_t)run->size);
    wf_settings_add_sum(&c->settings, "ranks", c->n_ranks);
    return WF_OK;
}

static size_t part_bytes(wf_matrix part)
{
    return (size_t)part.n_rows * part.dim * sizeof(float);
}

wf_status wf_put_rows(wf_device *device, wf_matrix part, const float *rows, const wf_keys *words,
                      const wf_keys *earlier, wf_error *err)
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
    wf_span arrays[WF_RUN_PARTS + WF_MAX_STATE_PARTS] = {
        [WF_RUN_POSITION] = span_of(&at, sizeof at),
        [WF_RUN_LOSSES] = span_of(losses, at.epoch * sizeof *losses),
        [WF_RUN_WORDS] = WF_SPAN(words->text),
        [WF_RUN_WORD_ENDS] = WF_SPAN(words->ends),
        [WF_RUN_COUNTS] =
            span_of(c->identity->counts, c->identity->counts ? words->count * sizeof(uint64_t) : 0),
    };
    wf_settings_pack(&c->settings, arrays + WF_RUN_SETTINGS);
    wf_status st = WF_OK;
    wf_range_push("checkpoint");
    for (size_t i = 0; st == WF_OK && i < c->state.n_parts; i++) {
        float *rows;
        st = wf_copy_matrix(c->device, c->state.parts[i], &rows, err);
        arrays[WF_RUN_PARTS + i] = span_of(rows, part_bytes(c->state.parts[i]));
    }
    if (st == WF_OK)
        st = wf_model_file_save(c->path, (wf_model_format){c->identity->kind, WF_RUN_VERSION},
                                arrays, WF_RUN_PARTS + c->state.n_parts, err);
    wf_range_pop();
    for (size_t i = 0; i < c->state.n_parts; i++)
        free((char *)arrays[WF_RUN_PARTS + i].data);
    return st;
}

static bool is_stored(wf_span stored, const void *own, size_t n_bytes)
{
    return !own || (stored.size == n_bytes && memcmp(stored.data, own, n_bytes) == 0);
}

/* A rank sums only its share of the input. So where there are or were several, the words, their
 * counts and the input's size stand for that sum. */
static wf_status compare(const wf_checkpointer *c, const wf_span *arrays, wf_error *err)
{
    const wf_run_identity *run = c->identity;
    const wf_span *stored = arrays + WF_RUN_SETTINGS;
    const double size = (uint32_t)run->size;
    const bool is_shared = c->n_ranks > 1 || wf_settings_find(stored, "ranks", 1) > 1;
    const bool is_alike =
        is_shared && wf_settings_find(stored, "size", size) == size &&
        is_stored(arrays[WF_RUN_WORDS], run->words->text.data, run->words->text.size) &&
        is_stored(arrays[WF_RUN_COUNTS], run->counts, run->words->count * sizeof *run->counts);
    wf_settings compared = c->settings;
    compared.count -= 2 + is_alike;
    return wf_settings_compare(&compared, stored, c->path, err);
}

static wf_status restore(const wf_checkpointer *c, const wf_model_file *file, wf_position *at,
                         double *losses, wf_error *err)
{
    WF_TRY(compare(c, file->arrays, err));
    if (file->arrays[WF_RUN_POSITION].size != sizeof *at) return wf_model_file_refuse(c->path, err);
    memcpy(at, file->arrays[WF_RUN_POSITION].data, sizeof *at);
    if (at->epoch > c->n_epochs || file->arrays[WF_RUN_LOSSES].size != at->epoch * sizeof *losses)
        return wf_model_file_refuse(c->path, err);
    memcpy(losses, file->arrays[WF_RUN_LOSSES].data, file->arrays[WF_RUN_LOSSES].size);
    for (size_t i = 0; i < c->state.n_parts; i++) {
        const wf_span rows = file->arrays[WF_RUN_PARTS + i];
        if (rows.size != part_bytes(c->state.parts[i])) return wf_model_file_refuse(c->path, err);
        WF_TRY(wf_put_rows(c->device, c->state.parts[i], WF_ITEMS(const float, rows), NULL, NULL,
                           err));
    }
    return WF_OK;
}

wf_status wf_checkpoint_resume(const wf_checkpointer *c, wf_position *at, double *losses,
                               wf_error *err)
{
    wf_model_file file;
    wf_status st = wf_model_file_load(c->path, (wf_model_format){c->identity->kind, WF_RUN_VERSION},
                                      &file, err);
    if (st == WF_OK) st = restore(c, &file, at, losses, err);
    wf_model_file_free(&file);
    return st;
}
