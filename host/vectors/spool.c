#include "vectors/spool.h"

#include "core/bounds.h"
#include "core/error.h"
#include "core/random.h"

#include <stdlib.h>

#define BLOCK_BYTES (64 * WF_KIB)
#define KEYS_AT_ONCE (1u << 15)

wf_status wf_spool_open(wf_vector_spool *spool, const wf_host *host, const char *path,
                        wf_error *err)
{
    *spool = (wf_vector_spool){path};
    WF_TRY(wf_store_spill(&spool->rows, host, err));
    return wf_store_spill(&spool->keys, host, err);
}

static wf_status add_rows(wf_vector_spool *spool, const wf_host *host, const wf_keyed_rows *rows,
                          wf_row_format_fn *format, wf_store *to, wf_error *err)
{
    for (uint32_t row = 0; row < rows->keys.count; row++) {
        WF_TRY(format(rows, row, &spool->block, err));
        if (spool->block.size < BLOCK_BYTES && row + 1 < rows->keys.count) continue;
        WF_TRY(wf_store_append(to, host, spool->block.data, spool->block.size, err));
        spool->block.size = 0;
    }
    return WF_OK;
}

wf_status wf_spool_add(wf_vector_spool *spool, const wf_host *host, const wf_keyed_rows *rows,
                       wf_error *err)
{
    spool->shape.dim = rows->dim;
    spool->shape.keys.count += rows->keys.count;
    WF_TRY(wf_check_range("the number of rows", spool->shape.keys.count, 0, WF_MAX_KEYS, err));
    WF_TRY(add_rows(spool, host, rows, wf_vector_format_of(spool->path)->row, &spool->rows, err));
    return add_rows(spool, host, rows, wf_format_key_row, &spool->keys, err);
}

typedef struct store_reader {
    const wf_store *store;
    size_t offset;
    char block[BLOCK_BYTES];
} store_reader;

static bool read_piece(void *user, const char **bytes, size_t *n_bytes)
{
    store_reader *r = user;
    *bytes = r->block;
    *n_bytes = WF_MIN(r->store->size - r->offset, BLOCK_BYTES);
    r->offset += *n_bytes;
    return wf_store_read(r->store, r->offset - *n_bytes, r->block, *n_bytes, NULL) == WF_OK;
}

/* Looks only at the keys whose hash falls in one part. */
static wf_status check_part(wf_input *in, uint32_t part, uint32_t n_parts, wf_keys *seen,
                            const char *input, wf_error *err)
{
    for (wf_span key;;) {
        WF_TRY(wf_input_line(in, &key, err));
        if (!key.data) return WF_OK;
        uint64_t hash = 0;
        for (size_t at = 0; at < key.size; at++)
            hash = wf_keys_mix(hash + (unsigned char)key.data[at]);
        if (wf_below((uint32_t)hash, n_parts) != part) continue;
        if (wf_keys_find(seen, key) != WF_NO_KEY)
            return wf_fail(err, WF_ERR_FORMAT,
                           "%s: document %" PRIu64 " has the id %s, as an earlier one does", input,
                           wf_input_line_number(in), wf_quoted(key));
        WF_TRY(wf_keys_add(seen, key, &(uint32_t){0}, err));
    }
}

wf_status wf_spool_check_keys(const wf_vector_spool *spool, const char *input, wf_error *err)
{
    /* Every part reads all the keys, so with very many the parts grow after all. */
    const uint32_t n_parts = (uint32_t)WF_MIN(wf_div_up(spool->shape.keys.count, KEYS_AT_ONCE), 64);
    wf_status st = WF_OK;
    for (uint32_t part = 0; st == WF_OK && part < n_parts; part++) {
        store_reader reader = {&spool->keys};
        wf_keys seen = {0};
        wf_input *in = NULL;
        st =
            wf_input_from_pieces((wf_pieces){.next = read_piece, .user = &reader}, input, &in, err);
        if (st == WF_OK) st = check_part(in, part, n_parts, &seen, input, err);
        wf_input_free(in);
        wf_keys_free(&seen);
    }
    return st;
}

static wf_status copy_out(const wf_store *store, const char *path, wf_span header,
                          wf_output **output, wf_error *err)
{
    char block[BLOCK_BYTES];
    WF_TRY(wf_output_open(path, output, err));
    WF_TRY(wf_output_write(*output, header.data, header.size, err));
    for (size_t done = 0; done < store->size; done += BLOCK_BYTES) {
        const size_t n = WF_MIN(store->size - done, BLOCK_BYTES);
        WF_TRY(wf_store_read(store, done, block, n, err));
        WF_TRY(wf_output_write(*output, block, n, err));
    }
    return wf_output_finish(*output, err);
}

wf_status wf_spool_save(wf_vector_spool *spool, wf_error *err)
{
    const wf_vector_format *format = wf_vector_format_of(spool->path);
    const wf_keys_path keys_path = wf_npy_keys_path(spool->path);
    wf_output *output = NULL, *keys = NULL;
    char header[WF_HEADER_BYTES];
    wf_status st = copy_out(&spool->rows, spool->path,
                            (wf_span){header, format->header(&spool->shape, header)}, &output, err);
    if (st == WF_OK && format->has_keys_apart)
        st = copy_out(&spool->keys, keys_path.text, wf_span_of(""), &keys, err);
    if (st == WF_OK)
        st = keys ? wf_output_publish_pair(keys, output, err) : wf_output_publish(output, err);
    wf_output_free(output);
    wf_output_free(keys);
    return st;
}

void wf_spool_free(wf_vector_spool *spool)
{
    wf_store_free(&spool->rows);
    wf_store_free(&spool->keys);
    wf_buffer_free(&spool->block);
}
