#include "vectors/ngrams.h"

#include "core/error.h"

#include <stdlib.h>

#define FNV_START 2166136261u
#define FNV_PRIME 16777619u

/* A byte of the word between < and >. */
static char wrapped(wf_span word, size_t at)
{
    return (char)(at == 0 ? '<' : at > word.size ? '>' : word.data[at - 1]);
}

static bool is_inside_character(wf_span word, size_t at)
{
    return (wrapped(word, at) & 0xC0) == 0x80;
}

wf_status wf_list_buckets(const wf_ngrams *ngrams, wf_span word, wf_buffer *buckets, wf_error *err)
{
    buckets->size = 0;
    if (ngrams->n_buckets == 0 || wf_span_is(word, "</s>")) return WF_OK;
    const size_t size = word.size + 2;
    for (size_t start = 0; start < size; start++) {
        if (is_inside_character(word, start)) continue;
        uint32_t hash = FNV_START;
        for (size_t end = start, n = 1; end < size && n <= ngrams->max_n; n++) {
            do {
                const uint32_t byte = (unsigned char)wrapped(word, end++);
                hash =
                    (hash ^ (byte < 0x80 ? byte : byte | ~0xFFu)) * FNV_PRIME; /* Sign-extended. */
            } while (is_inside_character(word, end));
            if (n < ngrams->min_n || (n == 1 && (start == 0 || end == size))) continue;
            WF_TRY(
                wf_buffer_append(buckets, &(uint32_t){hash % ngrams->n_buckets}, sizeof hash, err));
        }
    }
    return WF_OK;
}

void wf_add_buckets(const wf_ngrams *ngrams, uint32_t dim, const wf_buffer *buckets, float factor,
                    float *row)
{
    for (size_t i = 0; i < WF_N_ITEMS(uint32_t, *buckets); i++) {
        const float *values = wf_bucket_values(ngrams, dim, WF_ITEMS(uint32_t, *buckets)[i]);
        for (uint32_t at = 0; values && at < dim; at++)
            row[at] += factor * values[at];
    }
}

void wf_own_row_to_vector(const wf_ngrams *ngrams, uint32_t dim, const wf_buffer *buckets,
                          float *row)
{
    const size_t n_parts = 1 + WF_N_ITEMS(uint32_t, *buckets);
    wf_add_buckets(ngrams, dim, buckets, 1, row);
    for (uint32_t at = 0; at < dim; at++)
        row[at] /= (float)n_parts;
}

void wf_vector_to_own_row(const wf_ngrams *ngrams, uint32_t dim, const wf_buffer *buckets,
                          float *row)
{
    const size_t n_parts = 1 + WF_N_ITEMS(uint32_t, *buckets);
    for (uint32_t at = 0; at < dim; at++)
        row[at] *= (float)n_parts;
    wf_add_buckets(ngrams, dim, buckets, -1, row);
}

void wf_ngrams_free(wf_ngrams *ngrams)
{
    free((void *)ngrams->rows);
    free((void *)ngrams->values);
    *ngrams = (wf_ngrams){0};
}
