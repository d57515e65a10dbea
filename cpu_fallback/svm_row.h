/* A row against one label's weights, which lie a tile's width apart. */
#pragma once

#include "svm.h"

typedef struct wf_svm_entries {
    const uint32_t *columns;
    const float *values;
    size_t n;
} wf_svm_entries;

/* How wide a tile is, and whether rows have values. Constant in each copy of a loop. */
typedef struct wf_svm_variant {
    size_t width;
    bool has_values;
} wf_svm_variant;

enum { WF_SVM_WIDE = 16 };

/* Calls an inline function, with the variant as its last argument. */
#define WF_FOR_VARIANT(width, rows, function, ...)                                                 \
    ((width) == 1 ? ((rows).values ? function(__VA_ARGS__, (wf_svm_variant){1, true})              \
                                   : function(__VA_ARGS__, (wf_svm_variant){1, false}))            \
                  : ((rows).values ? function(__VA_ARGS__, (wf_svm_variant){WF_SVM_WIDE, true})    \
                                   : function(__VA_ARGS__, (wf_svm_variant){WF_SVM_WIDE, false})))

WF_INLINE wf_svm_entries wf_entries_of(const wf_sparse *rows, uint32_t row, wf_svm_variant v)
{
    const uint64_t start = rows->starts[row];
    return (wf_svm_entries){rows->columns + start, v.has_values ? rows->values + start : NULL,
                            rows->starts[row + 1] - start};
}

WF_INLINE float wf_value_at(wf_svm_entries row, size_t i, wf_svm_variant v)
{
    return v.has_values ? row.values[i] : 1;
}

WF_INLINE void wf_prefetch_entries(wf_svm_entries row, wf_svm_variant v)
{
    for (size_t i = 0; i < 64; i += 16) { /* The hardware follows a longer one. */
        __builtin_prefetch(row.columns + i);
        if (v.has_values) __builtin_prefetch(row.values + i);
    }
}

WF_INLINE float wf_dot_alone(wf_svm_entries row, const float *weights, wf_svm_variant v)
{
    float sums[4] = {0};
    size_t at = 0;
    for (; at + 4 <= row.n; at += 4)
        for (size_t i = 0; i < 4; i++)
            sums[i] += wf_value_at(row, at + i, v) * weights[row.columns[at + i] * v.width];
    for (; at < row.n; at++)
        sums[0] += wf_value_at(row, at, v) * weights[row.columns[at] * v.width];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

WF_INLINE void wf_add_alone(wf_svm_entries row, float change, float *weights, wf_svm_variant v)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < row.n; i++)
        weights[row.columns[i] * v.width] += wf_value_at(row, i, v) * change;
}
