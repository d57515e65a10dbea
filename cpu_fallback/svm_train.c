/* Mirrors cuda/svm_train.cu. A thread owns a tile of 16 labels, whose weights for a column fill a
 * cache line. Misses decide the speed, so a row costs little more for all 16 than for one. */
#include "core/size.h"
#include "svm_row.h"

enum { WIDE = WF_SVM_WIDE, N_VECS = WIDE / WF_LANES, AHEAD = 8 };

/* A float for each label of a tile. */
typedef union lanes {
    wf_vec vecs[N_VECS];
    float each[WIDE];
} lanes;

WF_INLINE void add_scaled(lanes *to, float scale, const lanes *from)
{
    WF_UNROLL
    for (size_t i = 0; i < N_VECS; i++)
        to->vecs[i] += scale * from->vecs[i];
}

WF_INLINE void dot_wide(wf_svm_entries row, const lanes *weights, lanes *scores, wf_svm_variant v)
{
    lanes even = {0}, odd = {0};
    for (size_t i = 0; i + 1 < row.n; i += 2) {
        add_scaled(&even, wf_value_at(row, i, v), &weights[row.columns[i]]);
        add_scaled(&odd, wf_value_at(row, i + 1, v), &weights[row.columns[i + 1]]);
    }
    if (row.n % 2)
        add_scaled(&even, wf_value_at(row, row.n - 1, v), &weights[row.columns[row.n - 1]]);
    WF_UNROLL
    for (size_t i = 0; i < N_VECS; i++)
        scores->vecs[i] = even.vecs[i] + odd.vecs[i];
}

WF_INLINE void add_wide(wf_svm_entries row, lanes changes, lanes *weights, wf_svm_variant v)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < row.n; i++)
        add_scaled(weights + row.columns[i], wf_value_at(row, i, v), &changes);
}

WF_INLINE void prefetch_weights(wf_svm_entries row, const lanes *weights)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < row.n; i++)
        __builtin_prefetch(weights + row.columns[i], 0, 2);
}

/* One tile's part of a pass. */
typedef struct tile {
    wf_svm_problem problems[WIDE]; /* A copy, so that no two threads write one cache line. */
    lanes offsets;                 /* Those of the problems. */
    lanes park_above;              /* Infinite for a label that parks no row. */
    const uint32_t *order;
    float *weights;
    float *alphas;
    wf_svm_marks *marks;
    unsigned unsolved; /* A bit for each label. */
    unsigned visiting_all;
} tile;

WF_INLINE unsigned labels_to_visit(const tile *t, uint32_t row)
{
    return t->visiting_all | (t->unsolved & ~(unsigned)t->marks[row].parked);
}

/* The labels whose visit would only park the row, if it is not theirs. For rare labels, that is
 * nearly all there is to do. */
WF_INLINE unsigned far_labels(const tile *t, const lanes *scores, const lanes *alphas)
{
    unsigned far = 0;
    WF_UNROLL
    for (size_t i = 0; i < N_VECS; i++) {
        const wf_vec slack = 1 + (scores->vecs[i] + t->offsets.vecs[i]);
        far |= wf_bits_of((-slack > t->park_above.vecs[i]) & (alphas->vecs[i] == 0))
               << i * WF_LANES;
    }
    return far;
}

WF_INLINE void visit(const wf_svm_pass *pass, tile *t, uint32_t index, wf_svm_variant v)
{
    const wf_svm_entries row = wf_entries_of(&pass->rows, index, v);
    const unsigned labels = labels_to_visit(t, index), positive = t->marks[index].positive;
    float *alphas = t->alphas + index * v.width;
    lanes scores, changes = {0};
    unsigned far = 0;
    if (v.width == 1) {
        scores.each[0] = wf_dot_alone(row, t->weights, v);
    } else {
        dot_wide(row, (const lanes *)t->weights, &scores, v);
        far = far_labels(t, &scores, (const lanes *)alphas) & labels & ~positive;
    }

    unsigned parked = (t->marks[index].parked & ~labels) | far;
    bool has_changes = false;
    for (unsigned left = labels & ~far; left; left &= left - 1) {
        const int lane = __builtin_ctz(left);
        const wf_svm_example example = {positive >> lane & 1, scores.each[lane], alphas[lane],
                                        pass->norms[index], wf_svm_row_weight(pass, index)};
        const wf_svm_step step = wf_svm_visit(&t->problems[lane], example);
        parked |= (unsigned)step.parks << lane;
        if (step.change == 0) continue;
        alphas[lane] = step.alpha;
        t->offsets.each[lane] = t->problems[lane].offset;
        changes.each[lane] = step.change;
        has_changes = true;
    }
    t->marks[index].parked = (uint16_t)parked;
    if (has_changes && v.width == 1) wf_add_alone(row, changes.each[0], t->weights, v);
    if (has_changes && v.width > 1) add_wide(row, changes, (lanes *)t->weights, v);
}

/* Rows are listed some at a time, which takes no branches, and lets each be fetched early. */
WF_INLINE void visit_all(const wf_svm_pass *pass, tile *t, wf_svm_variant v)
{
    uint32_t list[512] = {0};
    for (uint32_t next = 0; next < pass->n_visits;) {
        size_t n = 0;
        for (; next < pass->n_visits && n < WF_COUNT(list); next++) {
            list[n] = t->order[next];
            n += labels_to_visit(t, list[n]) != 0;
        }
        for (size_t i = 0; i < n; i++) {
            if (i + AHEAD < n) {
                __builtin_prefetch(pass->rows.starts + list[i + AHEAD]);
                __builtin_prefetch(pass->norms + list[i + AHEAD]);
                __builtin_prefetch(t->alphas + list[i + AHEAD] * v.width);
            }
            if (i + AHEAD / 2 < n)
                wf_prefetch_entries(wf_entries_of(&pass->rows, list[i + AHEAD / 2], v), v);
            if (i + 1 < n && v.width > 1)
                prefetch_weights(wf_entries_of(&pass->rows, list[i + 1], v), (lanes *)t->weights);
            visit(pass, t, list[i], v);
        }
    }
}

static void train_tile(const wf_svm_pass *pass, size_t index)
{
    const size_t width = pass->width, n_rows = pass->rows.n_rows;
    wf_svm_problem *problems = pass->problems + index * width;
    tile t = {.order = pass->rising, /* It is faster, and will do as long as no label moves. */
              .weights = pass->weights + index * pass->n_columns * width,
              .alphas = pass->alphas + index * n_rows * width,
              .marks = pass->marks + index * n_rows};
    for (unsigned lane = 0; lane < width; lane++) {
        const wf_svm_problem *own = &problems[lane];
        if (own->is_solved) continue;
        t.problems[lane] = *own;
        wf_svm_begin_pass(&t.problems[lane]);
        t.offsets.each[lane] = own->offset;
        t.park_above.each[lane] = own->loss == WF_SVM_LOGISTIC ? INFINITY : own->park_above;
        if (!own->is_checking) t.order = pass->order;
        t.unsolved |= 1u << lane;
        t.visiting_all |= (unsigned)own->visits_all << lane;
    }
    if (!t.unsolved) return;

    WF_FOR_VARIANT(width, pass->rows, visit_all, pass, &t);
    for (unsigned lane = 0; lane < width; lane++) {
        if (problems[lane].is_solved) continue;
        wf_svm_end_pass(&t.problems[lane], pass->n_visits);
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
