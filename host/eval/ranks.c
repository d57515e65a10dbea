#include "eval/ranks.h"

#include "core/error.h"

#include <stdlib.h>

static int by_value(const void *a, const void *b)
{
    const double x = **(double *const *)a, y = **(double *const *)b;
    return (x > y) - (x < y);
}

wf_status wf_rank_values(double *values, size_t n, size_t stride, wf_error *err)
{
    double **order = calloc(n + 1, sizeof *order);
    if (!order) return wf_fail_memory(err);
    for (size_t i = 0; i < n; i++)
        order[i] = values + i * stride;
    qsort(order, n, sizeof *order, by_value);
    for (size_t first = 0, end; first < n; first = end) {
        for (end = first + 1; end < n && *order[end] == *order[first];)
            end++;
        for (size_t i = first; i < end; i++)
            *order[i] = (double)(first + end + 1) / 2;
    }
    free(order);
    return WF_OK;
}
