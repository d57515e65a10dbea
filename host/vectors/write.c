/* Choosing a vector file's format by its name, and writing its rows on all threads. */
#include "vectors/file.h"

#include "core/error.h"
#include "core/size.h"
#include "io/paths.h"

#include <stdio.h>

#define BLOCK_VALUES 32768   /* What a thread formats at a time. */
#define BLOCKS_PER_REPORT 16 /* For each thread. */

static const wf_vector_format text = {wf_format_word2vec_header, wf_format_text_row, 11};
static const wf_vector_format binary = {wf_format_word2vec_header, wf_format_binary_row, 4};
static const wf_vector_format npy = {wf_format_npy_header, wf_format_npy_row, 4, true};
static const wf_vector_format npy_keys = {NULL, wf_format_key_row, 0};

const wf_vector_format *wf_vector_format_of(const char *path)
{
    return wf_path_is(path, ".bin") ? &binary : wf_path_is(path, ".npy") ? &npy : &text;
}

size_t wf_format_word2vec_header(const wf_keyed_rows *rows, char header[WF_HEADER_BYTES])
{
    return (size_t)snprintf(header, WF_HEADER_BYTES, "%u %u\n", rows->keys.count, rows->dim);
}

/* While one thread writes its block, the others format theirs. */
static wf_status write_blocks(const wf_host *host, const wf_keyed_rows *rows,
                              const wf_vector_format *how, wf_output *output, wf_error *err)
{
    const double began = wf_now();
    const size_t n_rows = rows->keys.count, block_rows = wf_div_up(BLOCK_VALUES, rows->dim);
    const size_t n_blocks = BLOCKS_PER_REPORT * (size_t)host->n_threads;

    for (size_t done = 0; done < n_rows;) {
        const size_t end = WF_MIN(done + n_blocks * block_rows, n_rows);
        wf_status st = WF_OK;
#pragma omp parallel num_threads(host->n_threads)
        {
            wf_buffer block = {0};
#pragma omp for ordered schedule(dynamic) nowait
            for (size_t first = done; first < end; first += block_rows) {
                bool is_whole = true;
                block.size = 0;
                for (size_t row = first; row < WF_MIN(first + block_rows, end) && is_whole; row++)
                    is_whole = how->row(rows, (uint32_t)row, &block, NULL) == WF_OK;
#pragma omp ordered
                if (st == WF_OK)
                    st = is_whole ? wf_output_write(output, block.data, block.size, err)
                                  : wf_fail_memory(err);
            }
            wf_buffer_free(&block);
        }
        WF_TRY(st);

        done = end;
        const wf_progress progress = {
            .stage = "write", .unit = "rows", .done = done, .total = n_rows};
        if (how != &npy_keys) WF_TRY(wf_tell_progress(host, progress, began, err));
    }
    return WF_OK;
}

/* Leaves the file finished, but not published. */
static wf_status write_file(const wf_host *host, const char *path, const wf_keyed_rows *rows,
                            const wf_vector_format *how, wf_output **output, wf_error *err)
{
    char header[WF_HEADER_BYTES];
    WF_TRY(wf_output_open(path, output, err));
    if (how->header) WF_TRY(wf_output_write(*output, header, how->header(rows, header), err));
    WF_TRY(write_blocks(host, rows, how, *output, err));
    return wf_output_finish(*output, err);
}

wf_status wf_write_vector_file(const wf_host *host, const char *path, const wf_keyed_rows *rows,
                               wf_error *err)
{
    const wf_vector_format *how = wf_vector_format_of(path);
    wf_output *output = NULL, *keys = NULL;
    const wf_keys_path keys_path = wf_npy_keys_path(path);
    wf_status st = write_file(host, path, rows, how, &output, err);
    if (st == WF_OK && how->has_keys_apart)
        st = write_file(host, keys_path.text, rows, &npy_keys, &keys, err);
    if (st == WF_OK)
        st = keys ? wf_output_publish_pair(keys, output, err) : wf_output_publish(output, err);

    wf_output_free(output);
    wf_output_free(keys);
    return st;
}

wf_status wf_vectors_check_output(const char *path, uint32_t n_rows, uint32_t dim,
                                  const char *const *inputs, size_t n_inputs, wf_error *err)
{
    const wf_vector_format *how = wf_vector_format_of(path);
    const size_t n_bytes = wf_size_mul((size_t)n_rows * dim, how->value_bytes);
    WF_TRY(wf_output_check(path, wf_path_ends_with(path, ".gz") ? n_bytes / 3 : n_bytes, inputs,
                           n_inputs, err));
    return how->has_keys_apart ? wf_check_output(wf_npy_keys_path(path).text, inputs, n_inputs, err)
                               : WF_OK;
}
