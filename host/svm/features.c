#include "svm/features.h"

#include "core/error.h"
#include "core/size.h"
#include "core/sort.h"

#include <math.h>
#include <stdlib.h>

uint32_t wf_svm_index_of(const wf_svm_vocabulary *vocabulary, uint32_t column)
{
    uint32_t index = column;
    if (vocabulary->keys.count > 0)
        memcpy(&index, wf_keys_get(&vocabulary->keys, column).data, sizeof index);
    return index;
}

static wf_status add_keys(wf_keys *keys, const uint64_t *is_used, size_t n_words, wf_error *err)
{
    for (size_t word = 0; word < n_words; word++) {
        for (uint64_t left = is_used[word]; left; left &= left - 1) {
            uint32_t index = (uint32_t)(64 * word) + (uint32_t)__builtin_ctzll(left), column;
            WF_TRY(wf_keys_add(keys, (wf_span){(const char *)&index, sizeof index}, &column, err));
        }
    }
    return WF_OK;
}

static wf_status adopt_by_sorting(wf_svm_vocabulary *vocabulary, const uint32_t *indices, size_t n,
                                  wf_error *err)
{
    uint64_t *sorted = malloc(2 * n * sizeof *sorted);
    if (!sorted) return wf_fail_memory(err);
    for (size_t i = 0; i < n; i++)
        sorted[i] = indices[i];
    wf_sort_keys(sorted, sorted + n, n, 0);
    wf_status st = WF_OK;
    for (size_t i = 0; st == WF_OK && i < n && sorted[i] != WF_NO_KEY; i++) {
        uint32_t index = (uint32_t)sorted[i], column;
        st = wf_keys_add(&vocabulary->keys, (wf_span){(const char *)&index, sizeof index}, &column,
                         err);
    }
    vocabulary->count = vocabulary->keys.count;
    free(sorted);
    return st;
}

wf_status wf_svm_adopt_indices(wf_svm_vocabulary *vocabulary, const uint32_t *indices, size_t n,
                               wf_error *err)
{
    uint32_t end = 0; /* WF_NO_KEY + 1 is 0. */
    for (size_t i = 0; i < n; i++)
        end = WF_MAX(end, indices[i] + 1);

    /* A bit for each possible index, unless that would outweigh the data. */
    const size_t n_words = end / 64 + 1;
    if (n > 0 && n_words > 2 * n) return adopt_by_sorting(vocabulary, indices, n, err);
    uint64_t *is_used = calloc(n_words, sizeof *is_used);
    if (!is_used) return wf_fail_memory(err);
    size_t n_used = 0;
    for (size_t i = 0; i < n; i++) {
        if (indices[i] == WF_NO_KEY || is_used[indices[i] / 64] >> indices[i] % 64 & 1) continue;
        is_used[indices[i] / 64] |= (uint64_t)1 << indices[i] % 64;
        n_used++;
    }

    /* Looking each index up is worth it only if that halves the model. */
    const bool is_dense = end <= 2 * n_used + 1;
    const wf_status st = is_dense ? WF_OK : add_keys(&vocabulary->keys, is_used, n_words, err);
    vocabulary->count = is_dense ? end : vocabulary->keys.count;
    free(is_used);
    return st;
}

/* 0 for a feature that training never saw, which must not count towards a row's length. */
float wf_svm_idf(size_t n_rows, size_t n_rows_with_feature)
{
    if (n_rows_with_feature == 0) return 0;
    return (float)(1 + log((double)(1 + n_rows) / (double)(1 + n_rows_with_feature)));
}

void wf_svm_weigh(const wf_svm_vocabulary *vocabulary, const uint32_t *columns, float *values,
                  size_t n)
{
    for (size_t i = 0; vocabulary->weighting == WF_SVM_BINARY && i < n; i++)
        values[i] = 1;
    if (vocabulary->weighting != WF_SVM_TFIDF) return;

    double squares = 0;
    for (size_t i = 0; i < n; i++) {
        values[i] = (values[i] == 1 ? 1 : 1 + logf(values[i])) * vocabulary->idf[columns[i]];
        squares += values[i] * values[i];
    }
    const float scale = squares > 0 ? (float)(1 / sqrt(squares)) : 0;
    for (size_t i = 0; i < n; i++)
        values[i] *= scale;
}
