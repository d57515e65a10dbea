/* Mirrors cuda/svm_train.cu. A thread owns a tile of 16 labels, whose weights for a column fill a
 * cache line. Misses decide the speed, so a row costs little more for all 16 than for one. */
#include "core/size.h"
#include "svm.h"

enum { WIDE = 16, N_VECS = WIDE / WF_LANES, AHEAD = 8 };

/* A float for each label of a tile. */
typedef union lanes {
    wf_vec vecs[N_VECS];
    float each[WIDE];
} lanes;

typedef struct sparse_row {
    const uint32_t *columns;
    const float *values;
    size_t n;
} sparse_row;

/* How wide a tile is, and whether rows have values. Constant in each copy of the loop. */
typedef struct variant {
    size_t width;
    bool has_values;
} variant;

WF_INLINE float value_at(sparse_row row, size_t i, variant v)
{
    return v.has_values ? row.values[i] : 1;
}

WF_INLINE void add_scaled(lanes *to, float scale, const lanes *from)
{
    WF_UNROLL
    for (size_t i = 0; i < N_VECS; i++)
        to->vecs[i] += scale * from->vecs[i];
}

WF_INLINE void dot_wide(sparse_row row, const lanes *weights, lanes *scores, variant v)
{
    lanes even = {0}, odd = {0};
    for (size_t i = 0; i + 1 < row.n; i += 2) {
        add_scaled(&even, value_at(row, i, v), &weights[row.columns[i]]);
        add_scaled(&odd, value_at(row, i + 1, v), &weights[row.columns[i + 1]]);
    }
    if (row.n % 2) add_scaled(&even, value_at(row, row.n - 1, v), &weights[row.columns[row.n - 1]]);
    WF_UNROLL
    for (size_t i = 0; i < N_VECS; i++)
        scores->vecs[i] = even.vecs[i] + odd.vecs[i];
}

WF_INLINE float dot_narrow(sparse_row row, const float *weights, variant v)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < row.n; i++)
        sum += value_at(row, i, v) * weights[row.columns[i]];
    return sum;
}

WF_INLINE void add_row(sparse_row row, lanes changes, float *weights, variant v)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < row.n; i++) {
        if (v.width == 1)
            weights[row.columns[i]] += value_at(row, i, v) * changes.each[0];
        else
            add_scaled((lanes *)weights + row.columns[i], value_at(row, i, v), &changes);
    }
}

WF_INLINE sparse_row row_at(const wf_sparse *rows, uint32_t row, variant v)
{
    const uint64_t start = rows->starts[row];
    return (sparse_row){rows->columns + start, v.has_values ? rows->values + start : NULL,
                        rows->starts[row + 1] - start};
}

WF_INLINE void prefetch_row(sparse_row row, variant v)
{
    for (size_t i = 0; i < 64; i += 16) { /* The hardware follows a longer one. */
        __builtin_prefetch(row.columns + i);
        if (v.has_values) __builtin_prefetch(row.values + i);
    }
}

/* One tile's part of a pass. */
typedef struct tile {
    wf_svm_problem problems[WIDE]; /* A copy, so that no two threads write one cache line. */
    float *weights;
    float *alphas;
    wf_svm_marks *marks;
    unsigned unsolved; /* A bit for each label. */
    unsigned checking;
} tile;

WF_INLINE unsigned labels_to_visit(const tile *t, uint32_t row)
{
    return t->checking | (t->unsolved & ~(unsigned)t->marks[row].parked);
}

WF_INLINE void visit(const wf_svm_pass *pass, tile *t, uint32_t index, variant v)
{
    const sparse_row row = row_at(&pass->rows, index, v);
    lanes scores, changes = {0};
    if (v.width == 1)
        scores.each[0] = dot_narrow(row, t->weights, v);
    else
        dot_wide(row, (const lanes *)t->weights, &scores, v);

    const unsigned labels = labels_to_visit(t, index), positive = t->marks[index].positive;
    unsigned parked = t->marks[index].parked & ~labels;
    float *alphas = t->alphas + index * v.width;
    bool has_changes = false;
    for (unsigned left = labels; left; left &= left - 1) {
        const int lane = __builtin_ctz(left);
        const wf_svm_step step = wf_svm_visit(&t->problems[lane], positive >> lane & 1,
                                              scores.each[lane], alphas[lane], pass->norms[index]);
        parked |= (unsigned)step.parks << lane;
        if (step.change == 0) continue;
        alphas[lane] = step.alpha;
        changes.each[lane] = step.change;
        has_changes = true;
    }
    t->marks[index].parked = (uint16_t)parked;
    if (has_changes) add_row(row, changes, t->weights, v);
}

/* Rows are listed some at a time, which takes no branches, and lets each be fetched early. */
WF_INLINE void visit_all(const wf_svm_pass *pass, tile *t, variant v)
{
    uint32_t list[512] = {0};
    for (uint32_t next = 0; next < pass->n_visits;) {
        size_t n = 0;
        for (; next < pass->n_visits && n < WF_COUNT(list); next++) {
            list[n] = pass->order[next];
            n += labels_to_visit(t, list[n]) != 0;
        }
        for (size_t i = 0; i < n; i++) {
            if (i + AHEAD < n) {
                __builtin_prefetch(pass->rows.starts + list[i + AHEAD]);
                __builtin_prefetch(pass->norms + list[i + AHEAD]);
                __builtin_prefetch(t->alphas + list[i + AHEAD] * v.width);
            }
            if (i + 2 < n) prefetch_row(row_at(&pass->rows, list[i + 2], v), v);
            visit(pass, t, list[i], v);
        }
    }
}

static void train_tile(const wf_svm_pass *pass, size_t index)
{
    const size_t width = pass->width, n_rows = pass->rows.n_rows;
    wf_svm_problem *problems = pass->problems + index * width;
    tile t = {.weights = pass->weights + index * pass->n_columns * width,
              .alphas = pass->alphas + index * n_rows * width,
              .marks = pass->marks + index * n_rows};
    for (unsigned lane = 0; lane < width; lane++) {
        if (problems[lane].is_solved) continue;
        t.problems[lane] = problems[lane];
        wf_svm_begin_pass(&t.problems[lane]);
        t.unsolved |= 1u << lane;
        t.checking |= (unsigned)problems[lane].is_checking << lane;
    }
    if (!t.unsolved) return;

    if (width == 1)
        pass->rows.values ? visit_all(pass, &t, (variant){1, true})
                          : visit_all(pass, &t, (variant){1, false});
    else
        pass->rows.values ? visit_all(pass, &t, (variant){WIDE, true})
                          : visit_all(pass, &t, (variant){WIDE, false});

    for (unsigned lane = 0; lane < width; lane++) {
        if (problems[lane].is_solved) continue;
        wf_svm_end_pass(&t.problems[lane]);
        problems[lane] = t.problems[lane];
    }
}

/* The two widths add in different orders, so memory has no say. */
uint32_t WF_ISA(wf_cpu_svm_tile_width)(const wf_device *device, wf_svm_demand demand)
{
    return demand.n_labels < 4 ? 1 : WIDE;
}

void WF_ISA(wf_cpu_svm_pass)(wf_device *device, wf_stream stream, const wf_svm_pass *pass)
{
#pragma omp parallel for schedule(dynamic) num_threads(device->n_threads) if (pass->n_tiles > 1)
    for (uint32_t index = 0; index < pass->n_tiles; index++)
        train_tile(pass, index);
}
