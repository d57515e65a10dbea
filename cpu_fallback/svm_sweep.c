/* Mirrors cuda/svm_sweep.cu. A thread owns a tile, and takes its labels in turn. A working set and
 * its weights then stay in the core's own cache for all the sweeps, but only if the weights lie
 * side by side. So a tile with much to do is turned, into a row of weights for each label. */
#include "core/size.h"
#include "svm_row.h"

#include <omp.h>

enum { AHEAD = 8, WIDE = WF_SVM_WIDE };
enum { COLUMNS_PER_ROW = 32 }; /* Turning so many there and back costs what a row gains from it. */

typedef struct label {
    float *weights;
    float *alphas;
    const wf_svm_marks *marks;
    size_t index, lane;
} label;

/* Returns how many rows it leaves in the list. */
WF_INLINE uint32_t sweep(const wf_svm_pass *pass, label own, wf_svm_problem *shared, uint32_t *list,
                         uint32_t n_listed, wf_svm_variant v)
{
    const wf_sparse rows = pass->rows;
    const size_t width = pass->width;
    wf_svm_problem problem = *shared;
    uint32_t n_kept = 0;
    for (uint32_t i = 0; i < n_listed; i++) {
        if (i + AHEAD < n_listed) {
            __builtin_prefetch(rows.starts + list[i + AHEAD]);
            __builtin_prefetch(own.alphas + list[i + AHEAD] * width);
            __builtin_prefetch(pass->norms + list[i + AHEAD]);
            __builtin_prefetch(own.marks + list[i + AHEAD]);
            wf_prefetch_entries(wf_entries_of(&rows, list[i + AHEAD / 2], v), v);
        }
        const uint32_t index = list[i];
        const wf_svm_entries row = wf_entries_of(&rows, index, v);
        const wf_svm_example example = {
            own.marks[index].positive >> own.lane & 1, wf_dot_alone(row, own.weights, v),
            own.alphas[index * width], pass->norms[index], wf_svm_row_weight(pass, index)};
        const wf_svm_step step = wf_svm_visit(&problem, example);
        list[n_kept] = index;
        n_kept += !step.parks;
        if (step.change == 0) continue;
        own.alphas[index * width] = step.alpha;
        wf_add_alone(row, step.change, own.weights, v);
    }
    *shared = problem;
    return n_kept;
}

static void sweep_label(const wf_svm_pass *pass, label own, size_t spacing, uint32_t n_listed)
{
    wf_svm_sweeps s = wf_svm_start_sweeps(pass->problems[own.index], pass->n_visits);
    while (wf_svm_begin_sweep(&s, n_listed)) {
        const uint32_t *last = wf_svm_list(pass, own.index, s.n_sweeps - 1);
        uint32_t *list = wf_svm_list(pass, own.index, s.n_sweeps);
        for (uint32_t i = 0; i < n_listed; i++)
            list[i] = last[wf_svm_sweep_place(i, n_listed)];
        n_listed =
            WF_FOR_VARIANT(spacing, pass->rows, sweep, pass, own, &s.problem, list, n_listed);
    }
    wf_svm_end_sweeps(&s, &pass->problems[own.index]);
}

/* An odd number of cache lines, so that the labels' rows do not fight for the same sets. */
static size_t turned_stride(uint32_t n_columns)
{
    return wf_round_up(n_columns, 2 * WIDE) + WIDE;
}

WF_INLINE void turn_square(const float *from, size_t from_stride, float *to, size_t to_stride)
{
#define LOW(lane, unused) ((lane) / 2 + (lane) % 2 * WF_LANES)
#define HIGH(lane, unused) (LOW(lane, 0) + WF_LANES / 2)
    wf_vec rows[WF_LANES], zipped[WF_LANES];
    WF_UNROLL
    for (size_t i = 0; i < WF_LANES; i++)
        rows[i] = *(const wf_vec *)(from + i * from_stride);
    WF_UNROLL
    for (int step = 1; step < WF_LANES; step *= 2) {
        WF_UNROLL
        for (size_t i = 0; i < WF_LANES / 2; i++) {
            const wf_vec a = rows[i], b = rows[i + WF_LANES / 2];
            zipped[2 * i] = __builtin_shufflevector(a, b, WF_EACH_LANE(LOW, 0));
            zipped[2 * i + 1] = __builtin_shufflevector(a, b, WF_EACH_LANE(HIGH, 0));
        }
        memcpy(rows, zipped, sizeof rows);
    }
    WF_UNROLL
    for (size_t i = 0; i < WF_LANES; i++)
        *(wf_vec *)(to + i * to_stride) = rows[i];
}

WF_INLINE void turn(float *tile, float *turned, uint32_t n_columns, bool is_back)
{
    const size_t stride = turned_stride(n_columns);
    size_t column = 0;
    for (; column + WIDE <= n_columns; column += WIDE) {
        for (size_t lane = 0; lane < WIDE; lane += WF_LANES) {
            for (size_t at = column; at < column + WIDE; at += WF_LANES) {
                float *a = tile + at * WIDE + lane, *b = turned + lane * stride + at;
                is_back ? turn_square(b, stride, a, WIDE) : turn_square(a, WIDE, b, stride);
            }
        }
    }
    for (size_t i = column * WIDE; i < (size_t)n_columns * WIDE; i++) {
        float *a = tile + i, *b = turned + i % WIDE * stride + i / WIDE;
        *(is_back ? a : b) = *(is_back ? b : a);
    }
}

static void sweep_tile(const wf_svm_pass *pass, size_t tile, float *turned)
{
    const size_t first = tile * pass->width;
    unsigned labels = 0;
    for (unsigned lane = 0; lane < pass->width; lane++)
        labels |= (unsigned)pass->problems[first + lane].has_working_set << lane;

    const wf_svm_marks *marks = pass->marks + tile * pass->rows.n_rows;
    uint32_t n_listed[WIDE] = {0};
    size_t n_all = 0;
    for (uint32_t i = 0; labels && i < pass->n_visits; i++) {
        const uint32_t row = pass->order[i];
        for (unsigned left = labels & ~(unsigned)marks[row].parked; left;
             left &= left - 1, n_all++) {
            const size_t lane = (size_t)__builtin_ctz(left);
            wf_svm_list(pass, first + lane, 0)[n_listed[lane]++] = row;
        }
    }

    float *weights = pass->weights + first * pass->n_columns;
    const bool turns = pass->width == WIDE && COLUMNS_PER_ROW * n_all > pass->n_columns;
    if (turns) turn(weights, turned, pass->n_columns, false);
    for (size_t lane = 0; lane < pass->width; lane++) {
        const label own = {turns ? turned + lane * turned_stride(pass->n_columns) : weights + lane,
                           pass->alphas + first * pass->rows.n_rows + lane, marks, first + lane,
                           lane};
        if (labels >> lane & 1) sweep_label(pass, own, turns ? 1 : pass->width, n_listed[lane]);
    }
    if (turns) turn(weights, turned, pass->n_columns, true);
}

size_t WF_ISA(wf_cpu_svm_workspace_bytes)(const wf_device *device, const wf_svm_pass *pass)
{
    const size_t n_threads = WF_MIN((size_t)device->n_threads, pass->n_tiles);
    return pass->width == WIDE ? n_threads * WIDE * turned_stride(pass->n_columns) * sizeof(float)
                               : 0;
}

void WF_ISA(wf_cpu_svm_sweep)(wf_device *device, wf_stream stream, const wf_svm_pass *pass)
{
    const size_t n_own = pass->width == WIDE ? WIDE * turned_stride(pass->n_columns) : 0;
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(WF_MIN((uint32_t)device->n_threads, pass->n_tiles))
    for (uint32_t tile = 0; tile < pass->n_tiles; tile++)
        sweep_tile(pass, tile,
                   n_own ? pass->workspace + (size_t)omp_get_thread_num() * n_own : NULL);
}
