#include "svm/basis.h"

#include "core/error.h"
#include "core/sort.h"

#include <math.h>
#include <stdlib.h>

#define PRIVATE UINT32_MAX

/* Gives a column to each feature that is not private, the commonest first, so that they share cache
 * lines. places has each feature's number of rows at first. */
static wf_status number_shared(uint32_t *places, uint32_t n_features, bool may_merge,
                               wf_svm_basis *b, wf_error *err)
{
    uint64_t *keys = malloc(2 * (size_t)n_features * sizeof *keys);
    if (!keys) return wf_fail_memory(err);
    for (uint32_t feature = 0; feature < n_features; feature++) {
        if (places[feature] > 1 || !may_merge)
            keys[b->n_rows++] = wf_pair(~places[feature], feature);
        places[feature] = PRIVATE;
    }
    wf_sort_keys(keys, keys + b->n_rows, b->n_rows, 4);
    for (uint32_t column = 0; column < b->n_rows; column++) {
        places[b->columns[column] = wf_low(keys[column])] = column;
        b->values[column] = 1;
        b->starts[column + 1] = column + 1;
    }
    free(keys);
    return WF_OK;
}

/* Makes a column of the basis's entries up to end. Returns the length that they had. */
static float close_column(wf_svm_basis *b, uint64_t end)
{
    double square = 0;
    for (uint64_t at = b->starts[b->n_rows]; at < end; at++)
        square += (double)b->values[at] * b->values[at];
    const double length = sqrt(square);
    for (uint64_t at = b->starts[b->n_rows]; at < end; at++)
        b->values[at] = (float)(b->values[at] / length);
    b->starts[++b->n_rows] = end;
    return (float)length;
}

/* Moves a row's entries from first to last back to a place. Returns where they then end. */
static uint64_t rewrite(wf_sparse_room rows, uint64_t first, uint64_t last, uint64_t to,
                        const uint32_t *places, wf_svm_basis *b)
{
    uint64_t end = b->starts[b->n_rows];
    for (uint64_t at = first; at < last; at++) {
        const uint32_t feature = rows.columns[at];
        if (places[feature] != PRIVATE) {
            if (rows.values) rows.values[to] = rows.values[at];
            rows.columns[to++] = places[feature];
        } else if (rows.values && rows.values[at] != 0) {
            b->values[end] = rows.values[at];
            b->columns[end++] = feature;
        }
    }
    if (!rows.values || end == b->starts[b->n_rows]) return to;
    rows.columns[to] = b->n_rows;
    rows.values[to] = close_column(b, end);
    return to + 1;
}

static void rewrite_rows(wf_sparse_room rows, const uint32_t *places, wf_svm_basis *b)
{
    for (uint64_t row = 0, first = 0; row < rows.n_rows; row++) {
        const uint64_t bias = rows.starts[row + 1] - 1;
        const uint64_t to = rewrite(rows, first, bias, rows.starts[row], places, b);
        if (rows.values) rows.values[to] = rows.values[bias];
        rows.starts[row + 1] = to + 1;
        first = bias + 1;
    }
    for (uint32_t row = 0; row < rows.n_rows; row++)
        rows.columns[rows.starts[row + 1] - 1] = b->n_rows;
}

wf_status wf_svm_find_basis(wf_sparse_room rows, uint32_t n_features, wf_svm_basis *basis,
                            wf_error *err)
{
    const size_t room = (size_t)n_features + 1;
    *basis =
        (wf_svm_basis){calloc(room, sizeof *basis->starts), malloc(room * sizeof *basis->columns),
                       malloc(room * sizeof *basis->values)};
    if (!basis->starts || !basis->columns || !basis->values) return wf_fail_memory(err);
    uint32_t *places = calloc(room, sizeof *places);
    if (!places) return wf_fail_memory(err);
    for (uint64_t at = 0; at < rows.starts[rows.n_rows]; at++)
        places[rows.columns[at]]++;
    const wf_status st = number_shared(places, n_features, rows.values != NULL, basis, err);
    if (st == WF_OK) rewrite_rows(rows, places, basis);
    free(places);
    return st;
}

void wf_svm_basis_free(wf_svm_basis *basis)
{
    free(basis->starts);
    free(basis->columns);
    free(basis->values);
}
