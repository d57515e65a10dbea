#include "svm/solver.h"

#include "core/size.h"

#define MAX_FETCH_BYTES (128 * WF_MIB)

static void reserve(void *self, wf_arena *arena, size_t n_tiles)
{
    wf_svm_solver *s = self;
    const wf_svm_dataset *data = s->data;
    wf_svm_pass *pass = &s->pass;
    const size_t n_rows = data->n_rows, n_labels = n_tiles * pass->width;
    pass->rows = (wf_sparse){
        wf_arena_view(arena, WF_FOR_INPUT, data->starts.data, data->starts.size),
        wf_arena_view(arena, WF_FOR_INPUT, data->columns.data, data->columns.size),
        wf_arena_view(arena, WF_FOR_INPUT, data->values.data, data->values.size), data->n_rows};
    pass->norms = wf_arena_view(arena, WF_FOR_INPUT, data->norms, n_rows * sizeof(float));
    s->order = wf_take_twin(arena, WF_FOR_PLANS, n_rows, sizeof(uint32_t));
    s->problems = wf_take_twin(arena, WF_FOR_WORKSPACE, n_labels, sizeof(wf_svm_problem));
    pass->weights = wf_arena_take(arena, WF_FOR_MODEL, n_labels * pass->n_columns, sizeof(float));
    s->marks = wf_take_twin(arena, WF_FOR_WORKSPACE, n_tiles * n_rows, sizeof(wf_svm_marks));
    pass->alphas = wf_arena_take(arena, WF_FOR_WORKSPACE, n_labels * n_rows, sizeof(float));
    if (s->opts->tune_thresholds)
        s->fold_scores =
            wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, n_labels * n_rows, sizeof(float));
    pass->order = s->order.device;
    pass->problems = s->problems.device;
    pass->marks = s->marks.device;
    s->wave_labels = (uint32_t)n_labels;
}

/* One tile, and as many more as fit in half of what is left. The other half is for the model where
 * the device is the host, and otherwise for fetching it. */
static wf_status fit_tiles(wf_svm_solver *s, const wf_arena *arena, size_t most, size_t *n_tiles,
                           wf_error *err)
{
    const wf_status st = wf_fit(arena, reserve, s, 1, 2 * most - 1, n_tiles, err);
    *n_tiles = (*n_tiles + 1) / 2;
    return st;
}

static size_t tile_floats(const wf_svm_solver *s)
{
    return (size_t)s->pass.n_columns * s->pass.width;
}

/* Weights are fetched once a wave, which does not repay pinning room for them all. */
static void reserve_fetching(wf_svm_solver *s, wf_arena *arena, size_t n_tiles)
{
    s->n_fetched = n_tiles;
    if (s->device->sees_host_memory) return;
    const size_t budget_bytes = wf_arena_host_budget(arena);
    const size_t left_bytes = budget_bytes - WF_MIN(wf_arena_host_total(arena), budget_bytes);
    const size_t tile_bytes = tile_floats(s) * sizeof(float);
    const size_t n_affordable = WF_MIN(left_bytes, MAX_FETCH_BYTES) / tile_bytes;
    s->n_fetched = WF_MIN(n_tiles, WF_MAX(n_affordable, 1));
    s->fetched = wf_arena_take_host(arena, WF_PINNED_MEMORY, s->n_fetched, tile_bytes);
}

wf_status wf_svm_solver_init(wf_svm_solver *s, wf_arena *arena, const wf_svm_dataset *data,
                             uint32_t n_columns, uint32_t n_labels, const wf_svm_options *opts,
                             wf_error *err)
{
    wf_device *device = arena->device;
    *s = (wf_svm_solver){data, opts, device, .pass = {.n_columns = n_columns, .width = 1}};
    size_t n_tiles;
    fit_tiles(s, arena, n_labels, &n_tiles, NULL);
    s->pass.width =
        device->svm->tile_width(device, (wf_svm_demand){n_labels, (uint32_t)n_tiles, n_columns});
    const size_t n_useful = WF_MIN(wf_div_up(n_labels, s->pass.width),
                                   (size_t)WF_SVM_TILES_PER_PLANNER * device->n_planners);
    WF_TRY(fit_tiles(s, arena, n_useful, &n_tiles, err));
    reserve(s, arena, n_tiles);
    reserve_fetching(s, arena, n_tiles);
    return wf_device_status(device, err);
}

uint32_t wf_svm_fold_of(const wf_svm_solver *s, uint32_t row)
{
    return (uint32_t)wf_permute(row, s->data->n_rows, s->opts->seed) % WF_SVM_FOLDS;
}

static void mark_positives(wf_svm_solver *s)
{
    const wf_sparse labels = wf_svm_row_labels(s->data);
    const size_t width = s->pass.width;
    wf_svm_marks *marks = s->marks.host;
    const size_t n_bytes = (size_t)s->pass.n_tiles * labels.n_rows * sizeof *marks;
    memset(marks, 0, n_bytes);
    for (uint32_t row = 0; row < labels.n_rows; row++) {
        for (uint64_t at = labels.starts[row]; at < labels.starts[row + 1]; at++) {
            const uint32_t own = labels.columns[at] - s->first_label;
            if (own < s->n_labels)
                marks[own / width * labels.n_rows + row].positive |= (uint16_t)(1 << own % width);
        }
    }
    wf_twin_upload(s->device, WF_STREAM_0, s->marks, n_bytes);
}

static wf_svm_problem pose_problem(const wf_svm_solver *s, uint32_t label)
{
    const double n_rows = s->data->n_rows, n_positive = s->data->n_positives[label];
    const bool is_balanced = s->opts->class_weight == WF_SVM_BALANCED && n_positive < n_rows;
    const double positive_share = is_balanced ? n_positive / n_rows : 0.5;
    return wf_svm_new_problem((float)(s->opts->cost / (2 * positive_share)),
                              (float)(s->opts->cost / (2 - 2 * positive_share)),
                              s->opts->loss == WF_SVM_SQUARED_HINGE);
}

void wf_svm_solver_start(wf_svm_solver *s, uint32_t first_label, uint32_t n_labels, uint32_t fold)
{
    wf_device *device = s->device;
    wf_svm_pass *pass = &s->pass;
    s->first_label = first_label;
    s->n_labels = n_labels;
    s->n_passes = pass->n_visits = 0;
    pass->n_tiles = (uint32_t)wf_div_up(n_labels, pass->width);
    for (uint32_t row = 0; row < pass->rows.n_rows; row++)
        if (fold == WF_SVM_NO_FOLD || wf_svm_fold_of(s, row) != fold)
            ((uint32_t *)s->order.host)[pass->n_visits++] = row;

    const size_t n_lanes = (size_t)pass->n_tiles * pass->width;
    wf_svm_problem *problems = s->problems.host;
    for (uint32_t i = 0; i < n_lanes; i++)
        problems[i] =
            i < n_labels ? pose_problem(s, first_label + i) : (wf_svm_problem){.is_solved = true};
    wf_twin_upload(device, WF_STREAM_0, s->problems, n_lanes * sizeof *problems);
    mark_positives(s);
    device->runtime->fill(device, WF_STREAM_0, pass->weights, 0,
                          n_lanes * pass->n_columns * sizeof(float));
    device->runtime->fill(device, WF_STREAM_0, pass->alphas, 0,
                          n_lanes * pass->rows.n_rows * sizeof(float));
}

/* Fisher and Yates's. wf_permute would cost more than a late pass, which visits few rows. */
static void shuffle(uint32_t *order, uint32_t n, uint64_t seed, uint32_t pass)
{
    const uint32_t key = wf_philox((wf_bits){{pass}}, seed).word[0];
    for (uint32_t i = 1; i < n; i++) {
        const uint32_t other = wf_below(wf_wang_hash(key + i), i + 1), row = order[i];
        order[i] = order[other];
        order[other] = row;
    }
}

wf_status wf_svm_solver_pass(wf_svm_solver *s, wf_error *err)
{
    wf_device *device = s->device;
    shuffle(s->order.host, s->pass.n_visits, s->opts->seed, s->n_passes++);
    wf_twin_upload(device, WF_STREAM_0, s->order, s->pass.n_visits * sizeof(uint32_t));
    device->svm->pass(device, WF_STREAM_0, &s->pass);
    wf_twin_download(device, WF_STREAM_0, s->problems, s->n_labels * sizeof(wf_svm_problem));
    return wf_device_drain(device, err);
}

/* Copies n_labels out of their tiles, into the first columns. False if any is not finite. */
static bool untile(const wf_svm_solver *s, const float *tiles, size_t n_labels, wf_matrix weights,
                   int n_threads)
{
    enum { BLOCK = 64 }; /* Columns, whose rows then stay in cache for all the tiles. */
    const size_t width = s->pass.width, n_columns = s->pass.n_columns;
    int has_bad = 0;
#pragma omp parallel for reduction(| : has_bad) num_threads(n_threads)
    for (size_t first = 0; first < n_columns; first += BLOCK) {
        for (size_t i = 0; i < n_labels; i++) {
            const float *own = tiles + i / width * n_columns * width + i % width;
            for (size_t column = first; column < WF_MIN(first + BLOCK, n_columns); column++) {
                wf_row(weights, (uint32_t)column)[i] = own[column * width];
                has_bad |= !isfinite(own[column * width]);
            }
        }
    }
    return !has_bad;
}

wf_status wf_svm_solver_fetch(wf_svm_solver *s, wf_matrix weights, int n_threads, wf_error *err)
{
    const size_t width = s->pass.width, step = s->n_fetched * width;
    for (size_t first = 0; first < s->n_labels; first += step) {
        const size_t n_labels = WF_MIN(s->n_labels - first, step);
        float *d_tiles = s->pass.weights + first * s->pass.n_columns;
        const wf_twin tiles = {s->fetched ? s->fetched : d_tiles, d_tiles};
        wf_twin_download(s->device, WF_STREAM_0, tiles,
                         wf_div_up(n_labels, width) * tile_floats(s) * sizeof(float));
        WF_TRY(wf_device_drain(s->device, err));

        wf_matrix columns = weights;
        columns.values += s->first_label + first;
        if (!untile(s, tiles.host, n_labels, columns, n_threads))
            return wf_fail(err, WF_ERR_DIVERGED,
                           "training overflowed; scale the features, or lower the cost (c)");
    }
    return WF_OK;
}
