#include "word2vec_copies.h"

#include <string.h>

enum { ROWS_AHEAD = 4, LINE_FLOATS = 16 };

/* Each copy has a second, of the row as it was at the last merge. */
static float *base_of(const wf_copies *copies, uint32_t word)
{
    return wf_row(copies->out, copies->first + copies->count + word);
}

wf_copies wf_take_copies(const wf_w2v_model *model, uint32_t thread, uint32_t count)
{
    const wf_matrix out = model->out;
    const wf_copies copies = {out, count, out.n_rows + wf_w2v_copy_rows(model, thread)};
    const size_t n_bytes = (size_t)count * out.stride * sizeof *out.values;
    memcpy(wf_row(out, copies.first), out.values, n_bytes);
    memcpy(base_of(&copies, 0), wf_row(out, copies.first), n_bytes);
    return copies;
}

/* Threads that start from one row make much the same change to it, and the sum of many would
 * diverge. So the other threads' change is added less the share of it that this thread has made
 * too. Like the overlap rule, that leaves unrelated changes whole, and makes one of equal ones, but
 * it need not wait for them all. */
static void merge_row(float *shared, float *copy, float *base, size_t dim)
{
    float in_common = 0, square = 0;
#pragma omp simd reduction(+ : in_common, square)
    for (size_t i = 0; i < dim; i++) {
        const float others = shared[i] - base[i];
        in_common += others * (copy[i] - base[i]);
        square += others * others;
    }
    const float share = in_common <= 0 ? 1 : in_common >= square ? 0 : 1 - in_common / square;
#pragma omp simd
    for (size_t i = 0; i < dim; i++)
        shared[i] = base[i] = copy[i] += share * (shared[i] - base[i]);
}

void wf_merge_copies(const wf_copies *copies)
{
    const wf_matrix out = copies->out;
    for (uint32_t word = 0; word < copies->count; word++) {
        for (size_t at = 0; word + ROWS_AHEAD < copies->count && at < out.dim; at += LINE_FLOATS)
            __builtin_prefetch(wf_row(out, word + ROWS_AHEAD) + at, 1);
        merge_row(wf_row(out, word), wf_row(out, copies->first + word), base_of(copies, word),
                  out.dim);
    }
}
