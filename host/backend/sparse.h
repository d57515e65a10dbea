/* Sparse matrices: their products with dense ones, their transposes, and merging changes. */
#pragma once

#include "backend/matrix.h"

WF_BEGIN_C

/* Compressed rows. starts need not begin at 0, so some rows of a matrix are a matrix too. */
typedef struct wf_sparse {
    const uint64_t *starts; /* Row i has the entries from starts[i] up to starts[i + 1]. */
    const uint32_t *columns;
    const float *values; /* NULL if all are 1. */
    uint32_t n_rows;
    bool is_sorted; /* Each row, by column. It makes a product faster, and changes no bit. */
} wf_sparse;

/* The same, to be written. */
typedef struct wf_sparse_room {
    uint64_t *starts;
    uint32_t *columns;
    float *values;
    uint32_t n_rows;
} wf_sparse_room;

/* A row is summed in runs of this many entries, so that a hub's million terms keep their digits. */
#define WF_SPARSE_RUN 1024u

typedef struct wf_sparse_kernels {
    /* Sets the first a.n_rows rows of product, which is as wide as b, to a b. */
    void (*multiply)(wf_device *device, wf_stream stream, wf_sparse a, wf_matrix b,
                     wf_matrix product);

    /* The scratch that transpose needs; SIZE_MAX if the matrix is too large for it. */
    size_t (*transpose_bytes)(const wf_device *device, uint64_t n_entries, uint32_t n_columns);

    /* a has values, and starts at 0. The rows of both are sorted by column. */
    void (*transpose)(wf_device *device, wf_stream stream, wf_sparse a, uint64_t n_entries,
                      wf_sparse_room out, void *scratch);

    /* Replaces before by now - before, and gives the square of each of those rows' lengths. */
    void (*take_changes)(wf_device *device, wf_stream stream, wf_matrix now, wf_matrix before,
                         float *squares);

    /* Adds to each row, by the overlap rule, the changes that a lists for it without values. */
    void (*merge_changes)(wf_device *device, wf_stream stream, wf_sparse a, wf_matrix changes,
                          const float *squares, wf_matrix rows);
} wf_sparse_kernels;

/* Several writers each bring a change to one row. Their sum would diverge where they agree, and
 * their mean would learn slowly where they do not. This scale of the sum leaves unrelated changes
 * whole, and makes one of equal ones. */
static inline WF_HD float wf_overlap_scale(float sum_of_squares, float square_of_sum)
{
    return square_of_sum > sum_of_squares ? sum_of_squares / square_of_sum : 1;
}

WF_END_C
