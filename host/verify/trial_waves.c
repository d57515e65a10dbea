/* A wave of labels whose weights fit no GPU's shared memory. A run takes the widest tiles only with
 * thousands of labels, so this sets up a small wave by hand, and calls the kernel itself. */
#include "verify/trials.h"

#include "backend/svm.h"
#include "core/random.h"
#include "core/size.h"

enum { N_LABELS = 11, N_ROWS = 40, MAX_LENGTH = 160, N_COLUMNS = 60000 };
enum { N_USED = 300, SPACING = N_COLUMNS / N_USED }; /* Rows share few columns, so they interact. */
enum { MAX_LANES = 16 };                             /* The labels, in whole tiles. */

typedef struct wave {
    uint64_t starts[N_ROWS + 1];
    uint32_t columns[N_ROWS * MAX_LENGTH];
    float values[N_ROWS * MAX_LENGTH];
    float norms[N_ROWS];
    uint32_t order[N_ROWS];
    wf_svm_problem problems[MAX_LANES];
    wf_svm_marks marks[N_LABELS * N_ROWS];
    uint32_t lists[2 * MAX_LANES * N_ROWS];
} wave;

static void draw_rows(wave *w)
{
    for (uint32_t row = 0, at = 0; row < N_ROWS; row++) {
        const uint32_t length = 1 + wf_below(wf_wang_hash(row), MAX_LENGTH);
        for (uint32_t i = 0; i < length; i++, at++) {
            w->columns[at] = (uint32_t)wf_permute(i, N_USED, row) * SPACING;
            w->values[at] = (float)(1 + wf_below(wf_wang_hash(at), 16)) / 64;
            w->norms[row] += w->values[at] * w->values[at];
        }
        w->starts[row + 1] = at;
        w->order[row] = (uint32_t)wf_permute(row, N_ROWS, 1);
    }
}

/* Labels differ in their rows, their costs and their loss, and in their lag. That is negative,
 * as these rows have no bias for it to hold back. */
static void pose_problems(wave *w, uint32_t width)
{
    for (uint32_t label = 0; label < MAX_LANES; label++) {
        w->problems[label] =
            wf_svm_new_problem((float)(1 + label % 3), 1, (wf_svm_loss)(label % 3));
        w->problems[label].lag = w->problems[label].loss == WF_SVM_SQUARED_HINGE ? -0.25f : 0;
        w->problems[label].offset = -w->problems[label].lag;
        w->problems[label].is_solved = label >= N_LABELS;
        for (uint32_t row = 0; label < N_LABELS && row < N_ROWS; row++)
            if (wf_wang_hash(label * N_ROWS + row) % 3 == 0)
                w->marks[label / width * N_ROWS + row].positive |= (uint16_t)(1 << label % width);
    }
}

/* So large a dual makes the first sweep the last, whatever the rounding. */
static void choose_working_sets(wave *w, uint32_t width)
{
    for (uint32_t label = 0; label < N_LABELS; label++) {
        w->problems[label].has_working_set = w->problems[label].loss != WF_SVM_LOGISTIC;
        w->problems[label].dual = 1e9;
        for (uint32_t row = 0; row < N_ROWS; row++)
            if ((row + label) % N_ROWS >= wf_svm_set_room(N_ROWS))
                w->marks[label / width * N_ROWS + row].parked |= (uint16_t)(1 << label % width);
    }
}

/* The caller must check the device. */
static wf_svm_pass send(wave *w, uint32_t width, wf_arena *arena)
{
    wave *d_wave = (wave *)wf_arena_view(arena, WF_FOR_INPUT, w, sizeof *w);
    if (!d_wave) return (wf_svm_pass){0};
    const size_t n_tiles = wf_div_up(N_LABELS, width), lane_bytes = n_tiles * width * sizeof(float);
    return (wf_svm_pass){.rows = {d_wave->starts, d_wave->columns, d_wave->values, N_ROWS},
                         .norms = d_wave->norms,
                         .order = d_wave->order,
                         .rising = d_wave->order,
                         .n_visits = N_ROWS,
                         .n_columns = N_COLUMNS,
                         .n_tiles = (uint32_t)n_tiles,
                         .width = width,
                         .problems = d_wave->problems,
                         .weights =
                             wf_arena_take_filled(arena, WF_FOR_MODEL, N_COLUMNS, lane_bytes, 0),
                         .alphas = wf_arena_take_filled(arena, WF_FOR_MODEL, N_ROWS, lane_bytes, 0),
                         .marks = d_wave->marks,
                         .lists = d_wave->lists};
}

/* Two passes: from the third on, rounding could change which rows are passed over. */
wf_status wf_try_svm_wave(wf_trial *trial, wf_error *err)
{
    wf_arena *arena = trial->arena;
    wf_device *device = arena->device;
    const uint32_t n_claimed = trial->variant == WF_NARROW_TILES ? 1 : UINT32_MAX;
    const size_t width =
        device->svm->tile_width(device, (wf_svm_demand){n_claimed, n_claimed, N_COLUMNS});
    const size_t n_weights = wf_round_up(N_LABELS, width) * N_COLUMNS;
    wave *w = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, 1, sizeof *w);
    float *weights = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, n_weights, sizeof *weights);
    WF_TRY(wf_device_status(device, err));
    memset(w, 0, sizeof *w);
    draw_rows(w);
    pose_problems(w, (uint32_t)width);
    if (trial->variant == WF_SWEPT_TILES) choose_working_sets(w, (uint32_t)width);
    wf_svm_pass pass = send(w, (uint32_t)width, arena);
    pass.workspace =
        wf_arena_take(arena, WF_FOR_WORKSPACE, device->svm->workspace_bytes(device, &pass), 1);
    WF_TRY(wf_device_status(device, err));

    if (trial->variant == WF_SWEPT_TILES) device->svm->sweep(device, WF_STREAM_0, &pass);
    for (int i = 0; i < 2 && trial->variant != WF_SWEPT_TILES; i++)
        device->svm->pass(device, WF_STREAM_0, &pass);
    device->runtime->download(device, WF_STREAM_0, weights, pass.weights,
                              n_weights * sizeof *weights);
    WF_TRY(wf_device_drain(device, err));
    for (size_t label = 0; label < N_LABELS; label++) {
        const float *own = weights + label / width * width * N_COLUMNS + label % width;
        for (size_t column = 0; column < N_COLUMNS; column += SPACING)
            WF_TRY(wf_trial_add(trial, own[column * width], err));
    }
    return WF_OK;
}
