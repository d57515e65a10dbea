#include "word2vec/subwords.h"

#include "core/bounds.h"
#include "core/error.h"
#include "train/checkpoint.h"
#include "vectors/ngrams.h"
#include "vectors/vectors.h"

#include <stdlib.h>

static wf_status add_word(wf_subwords *s, uint32_t *rows, const wf_buffer *buckets, wf_error *err)
{
    const size_t n_buckets = WF_N_ITEMS(uint32_t, *buckets);
    const float share = 1 / (float)(n_buckets + 1);
    for (size_t i = 0; i <= n_buckets; i++) {
        uint32_t own = WF_NO_ROW, *part = i ? &rows[WF_ITEMS(uint32_t, *buckets)[i - 1]] : &own;
        if (*part == WF_NO_ROW) *part = s->ngrams.n_rows++;
        WF_TRY(wf_buffer_append(&s->parts, part, sizeof *part, err));
        WF_TRY(wf_buffer_append(&s->shares, &share, sizeof share, err));
    }
    return wf_buffer_append(&s->word_starts, &(uint64_t){WF_N_ITEMS(uint32_t, s->parts)},
                            sizeof(uint64_t), err);
}

static wf_status list_words_of_parts(wf_subwords *s, uint32_t n_words, wf_error *err)
{
    const uint32_t *parts = WF_ITEMS(uint32_t, s->parts);
    const uint64_t *starts = WF_ITEMS(uint64_t, s->word_starts);
    s->part_starts = calloc((size_t)s->ngrams.n_rows + 2, sizeof *s->part_starts);
    s->words = malloc(s->parts.size);
    if (!s->part_starts || !s->words) return wf_fail_memory(err);
    uint64_t *next = s->part_starts + 1; /* Once a part is filled, it is the start of the next. */
    for (uint64_t at = 0; at < starts[n_words]; at++)
        next[parts[at] + 1]++;
    for (uint32_t part = 0; part < s->ngrams.n_rows; part++)
        next[part + 1] += next[part];
    for (uint32_t word = 0; word < n_words; word++)
        for (uint64_t at = starts[word]; at < starts[word + 1]; at++)
            s->words[next[parts[at]]++] = word;
    return WF_OK;
}

wf_status wf_subwords_build(const wf_keys *words, const wf_word2vec_options *opts, wf_subwords *s,
                            wf_error *err)
{
    uint32_t *rows = malloc(opts->buckets * sizeof *rows);
    *s = (wf_subwords){{opts->min_n, opts->max_n, opts->buckets, .rows = rows}};
    if (!rows) return wf_fail_memory(err);
    memset(rows, 0xff, opts->buckets * sizeof *rows);

    wf_buffer buckets = {0};
    wf_status st = wf_buffer_append(&s->word_starts, &(uint64_t){0}, sizeof(uint64_t), err);
    for (uint32_t word = 0; st == WF_OK && word < words->count; word++) {
        st = wf_list_buckets(&s->ngrams, wf_keys_get(words, word), &buckets, err);
        if (st == WF_OK) st = add_word(s, rows, &buckets, err);
    }
    wf_buffer_free(&buckets);
    return st == WF_OK ? list_words_of_parts(s, words->count, err) : st;
}

void wf_subwords_free(wf_subwords *s)
{
    wf_ngrams_free(&s->ngrams);
    WF_FREE_BUFFERS(&s->word_starts, &s->parts, &s->shares);
    free(s->part_starts);
    free(s->words);
}

static const void *view(wf_arena *arena, const void *array, size_t n_bytes)
{
    return wf_arena_view(arena, WF_FOR_TABLES, array, n_bytes);
}

wf_subword_model wf_subwords_reserve(const wf_subwords *s, wf_arena *arena, wf_matrix in)
{
    const uint32_t n_parts = s->ngrams.n_rows;
    wf_subword_model model = {.of_words.n_rows = in.n_rows, .of_parts.n_rows = n_parts};
    model.of_words.starts = view(arena, s->word_starts.data, s->word_starts.size);
    model.of_words.columns = view(arena, s->parts.data, s->parts.size);
    model.of_words.values = view(arena, s->shares.data, s->shares.size);
    model.of_parts.starts = view(arena, s->part_starts, (n_parts + 1ul) * sizeof *s->part_starts);
    model.of_parts.columns = view(arena, s->words, s->parts.size);
    model.parts = wf_arena_take_matrix(arena, n_parts, in.dim);
    model.before = wf_arena_take_matrix(arena, in.n_rows, in.dim);
    model.squares = wf_arena_take(arena, WF_FOR_WORKSPACE, in.n_rows, sizeof *model.squares);
    return model;
}

/* What changes from zero is a copy. */
static void compose(wf_device *device, wf_stream stream, const wf_subword_model *model,
                    wf_matrix in)
{
    device->sparse->multiply(device, stream, model->of_words, model->parts, in);
    wf_clear_matrix(device, stream, model->before);
    device->sparse->take_changes(device, stream, in, model->before, model->squares);
}

/* Each part starts as the mean of its words. Training undoes a word's random start in all its parts
 * alike, so parts that began at zero would end with that noise, and hand it to unknown words. */
static void average_words(const wf_subwords *s, wf_matrix in, float *parts)
{
    for (size_t part = 0; part < s->ngrams.n_rows; part++) {
        const uint64_t first = s->part_starts[part], end = s->part_starts[part + 1];
        const float share = 1 / (float)(end - first);
        for (uint64_t at = first; at < end; at++)
            for (uint32_t i = 0; i < in.dim; i++)
                parts[part * in.dim + i] += share * wf_row(in, s->words[at])[i];
    }
}

static wf_status fill_parts(const wf_subwords *s, const wf_keys *words, const wf_vectors *earlier,
                            wf_matrix in, float *parts, wf_error *err)
{
    const wf_ngrams *then = &earlier->ngrams;
    const size_t row_bytes = in.dim * sizeof *parts;
    wf_ngrams now = s->ngrams;
    now.values = parts;
    const bool are_alike =
        then->n_buckets == now.n_buckets && then->min_n == now.min_n && then->max_n == now.max_n;
    if (!are_alike) average_words(s, in, parts);
    for (uint32_t bucket = 0; are_alike && bucket < now.n_buckets; bucket++)
        if (now.rows[bucket] != WF_NO_ROW && wf_bucket_values(then, in.dim, bucket))
            memcpy(parts + (size_t)now.rows[bucket] * in.dim,
                   wf_bucket_values(then, in.dim, bucket), row_bytes);

    wf_buffer buckets = {0};
    wf_status st = WF_OK;
    for (uint32_t word = 0; st == WF_OK && word < words->count; word++) {
        const uint64_t first = WF_ITEMS(uint64_t, s->word_starts)[word];
        float *own = parts + (size_t)WF_ITEMS(uint32_t, s->parts)[first] * in.dim;
        memcpy(own, wf_row(in, word), row_bytes);
        if (are_alike && wf_keys_find(&earlier->rows.keys, wf_keys_get(words, word)) == WF_NO_KEY)
            continue;
        st = wf_list_buckets(&now, wf_keys_get(words, word), &buckets, err);
        wf_vector_to_own_row(&now, in.dim, &buckets, own);
    }
    wf_buffer_free(&buckets);
    return st;
}

wf_status wf_subwords_start(const wf_subwords *s, const wf_keys *words, const wf_vectors *earlier,
                            wf_device *device, const wf_subword_model *model, wf_matrix in,
                            wf_error *err)
{
    wf_matrix copy = {NULL, in.n_rows, in.dim, in.dim};
    WF_TRY(wf_copy_matrix(device, in, &copy.values, err));
    float *parts = calloc(model->parts.n_rows, in.dim * sizeof *parts);
    wf_clear_matrix(device, WF_STREAM_0, model->parts);
    wf_status st = parts ? fill_parts(s, words, earlier, copy, parts, err) : wf_fail_memory(err);
    if (st == WF_OK) st = wf_put_rows(device, model->parts, parts, NULL, NULL, err);
    if (st == WF_OK) compose(device, WF_STREAM_0, model, in);
    free(copy.values);
    free(parts);
    return st;
}

void wf_subwords_sync(wf_device *device, wf_stream stream, const wf_subword_model *model,
                      wf_matrix in)
{
    wf_range_push("sync subwords");
    device->sparse->take_changes(device, stream, in, model->before, model->squares);
    device->sparse->merge_changes(device, stream, model->of_parts, model->before, model->squares,
                                  model->parts);
    compose(device, stream, model, in);
    wf_range_pop();
}
