#include "glove/record_file.h"

#include "core/error.h"
#include "core/size.h"
#include "io/input.h"
#include "io/number.h"
#include "io/unicode.h"
#include "vectors/key_escape.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define BLOCK_RECORDS 4096

static wf_status check_record(wf_record record, uint32_t n_words, const char *file, uint64_t number,
                              wf_error *err)
{
    const uint32_t id = record.word - 1 >= n_words ? record.word : record.context;
    if (id - 1 >= n_words)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s: record %" PRIu64 ": the id is %d, but the vocabulary has 1 to %u", file,
                       number, (int32_t)id, n_words);
    if (record.value > 0 && isfinite(record.value)) return WF_OK;
    return wf_fail(err, WF_ERR_FORMAT,
                   "%s: record %" PRIu64 ": the value is %g, but must be positive and finite", file,
                   number, record.value);
}

static wf_status read_blocks(const wf_host *host, wf_input *in, uint32_t n_words,
                             wf_record_sink *sink, void *user, wf_error *err)
{
    const char *file = wf_input_name(in);
    const double began = wf_now();
    wf_progress progress = {.stage = "read", .unit = "records"};
    wf_record block[BLOCK_RECORDS];
    while (progress.total == 0) {
        wf_span bytes;
        WF_TRY(wf_input_peek(in, sizeof block, &bytes, err));
        const size_t n = WF_MIN(bytes.size / sizeof *block, BLOCK_RECORDS);
        if (n == 0 && bytes.size > 0)
            return wf_fail(err, WF_ERR_FORMAT,
                           "%s: record %" PRIu64 " is cut off: it has %zu of its 16 bytes", file,
                           progress.done + 1, bytes.size);
        if (n == 0 && progress.done == 0)
            return wf_fail(err, WF_ERR_FORMAT, "%s: empty: no records", file);
        if (n == 0) progress.total = progress.done;

        memcpy(block, bytes.data, n * sizeof *block);
        wf_input_skip(in, n * sizeof *block);
        for (size_t i = 0; i < n; i++) {
            WF_TRY(check_record(block[i], n_words, file, ++progress.done, err));
            block[i].word--;
            block[i].context--;
        }
        WF_TRY(sink(user, block, n, err));
        WF_TRY(wf_tell_progress(host, progress, began, err));
    }
    return WF_OK;
}

wf_status wf_read_records(const wf_host *host, const char *path, uint32_t n_words,
                          wf_record_sink *sink, void *user, wf_error *err)
{
    wf_input *in;
    WF_TRY(wf_input_open(path, &in, err));
    const wf_status st = read_blocks(host, in, n_words, sink, user, err);
    wf_input_free(in);
    return st;
}

wf_status wf_write_records(void *user, wf_record *records, size_t n_records, wf_error *err)
{
    for (size_t i = 0; i < n_records; i++) {
        records[i].word++;
        records[i].context++;
    }
    return wf_output_write(user, records, n_records * sizeof *records, err);
}

/* A word's id is its line, so no line may be skipped but blank ones at the end. */
static wf_status read_words(const wf_host *host, wf_input *in, wf_keys *words, wf_buffer *key,
                            wf_error *err)
{
    const char *file = wf_input_name(in);
    wf_bad_bytes bad = {0};
    WF_TRY(wf_input_as_text(in, err));
    for (;;) {
        wf_span line;
        uint64_t count, n_bad = 0;
        uint32_t id;
        WF_TRY(wf_input_line(in, &line, err));
        if (!line.data) break;
        const uint64_t number = wf_input_line_number(in);
        const wf_span word = wf_next_field(&line);
        if (word.size == 0) continue;
        if (number != (uint64_t)words->count + 1 || !wf_parse_count(wf_next_field(&line), &count) ||
            wf_next_field(&line).size)
            return wf_fail(err, WF_ERR_FORMAT, "%s:%u: not a word and its count", file,
                           words->count + 1);

        WF_TRY(wf_key_read(word, key, &n_bad, err));
        wf_bad_bytes_add(&bad, n_bad, file, number);
        WF_TRY(wf_keys_add(words, (wf_span){key->data, key->size}, &id, err));
        if (id + 1 != number)
            return wf_fail_at(err, file, number, "%s is also on line %u%s", wf_quoted(word), id + 1,
                              n_bad ? ", but for bytes that are not UTF-8" : "");
    }
    wf_bad_bytes_warn(&bad, host);
    return words->count ? WF_OK : wf_fail(err, WF_ERR_FORMAT, "%s: empty: no words", file);
}

wf_status wf_read_vocabulary(const wf_host *host, const char *path, wf_keys *words, wf_error *err)
{
    wf_input *in;
    wf_buffer key = {0};
    WF_TRY(wf_input_open(path, &in, err));
    const wf_status st = read_words(host, in, words, &key, err);
    wf_buffer_free(&key);
    wf_input_free(in);
    return st;
}

wf_status wf_write_vocabulary(wf_output *output, const wf_keys *words, const uint64_t *counts,
                              wf_error *err)
{
    wf_buffer line = {0};
    wf_status st = WF_OK;
    for (uint32_t id = 0; st == WF_OK && id < words->count; id++) {
        char count[24];
        const int length = snprintf(count, sizeof count, " %" PRIu64 "\n", counts ? counts[id] : 1);
        line.size = 0;
        st = (id ? wf_key_escape : wf_key_escape_first)(wf_keys_get(words, id), &line, err);
        if (st == WF_OK) st = wf_buffer_append(&line, count, (size_t)length, err);
        if (st == WF_OK) st = wf_output_write(output, line.data, line.size, err);
    }
    wf_buffer_free(&line);
    return st;
}
