#include "svm/solver.h"

#include "core/size.h"
#include "core/sort.h"

#define MAX_FETCH_BYTES (128 * WF_MIB)
#define SAMPLE_STEP 3 /* A prime, as rows may take their labels in turn. */
#define MIN_SAMPLED_ROWS 2000
#define RARE_SHARE 0.01
#define RARE_BIAS (-0.97f) /* Where it starts: nearly all the rows lie at their margin. */
#define BIAS_SHARE 0.045   /* Of a move, for each unit of curvature that the rest of a row has. */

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
    if (data->weights.size)
        pass->row_weights =
            wf_arena_view(arena, WF_FOR_INPUT, data->weights.data, data->weights.size);
    s->order = wf_take_twin(arena, WF_FOR_PLANS, n_rows, 2 * sizeof(uint32_t));
    s->problems = wf_take_twin(arena, WF_FOR_WORKSPACE, n_labels, sizeof(wf_svm_problem));
    pass->weights = wf_arena_take(arena, WF_FOR_MODEL, n_labels * pass->n_columns, sizeof(float));
    s->marks = wf_take_twin(arena, WF_FOR_WORKSPACE, n_tiles * n_rows, sizeof(wf_svm_marks));
    pass->alphas = wf_arena_take(arena, WF_FOR_WORKSPACE, n_labels * n_rows, sizeof(float));
    pass->lists = wf_arena_take(arena, WF_FOR_WORKSPACE,
                                2 * n_labels * wf_svm_set_room(data->n_rows), sizeof(uint32_t));
    pass->n_tiles = (uint32_t)n_tiles;
    pass->workspace =
        wf_arena_take(arena, WF_FOR_WORKSPACE, s->device->svm->workspace_bytes(s->device, pass), 1);
    if (wf_svm_has_folds(s->opts))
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

static wf_status order_labels(wf_svm_solver *s, wf_arena *arena, wf_error *err)
{
    const uint32_t n = s->n_trained;
    uint64_t *keys = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, n, 2 * sizeof *keys);
    s->labels = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, n, 2 * sizeof *s->labels);
    WF_TRY(wf_device_status(s->device, err));
    for (uint32_t label = 0; label < n; label++)
        keys[label] = wf_pair(~s->data->n_positives[label], label);
    wf_sort_keys(keys, keys + n, n, 0);
    s->places = s->labels + n;
    for (uint32_t i = 0; i < n; i++) {
        const bool is_own = wf_is_dealt_to(wf_team_place(s->team), i / s->pass.width);
        s->places[wf_low(keys[i])] = is_own ? s->n_own : UINT32_MAX;
        if (is_own) s->labels[s->n_own++] = wf_low(keys[i]);
    }
    return WF_OK;
}

wf_status wf_svm_solver_init(wf_svm_solver *s, wf_arena *arena, const wf_svm_dataset *data,
                             uint32_t n_labels, const wf_svm_options *opts, wf_team *team,
                             wf_error *err)
{
    wf_device *device = arena->device;
    const uint32_t n_columns = data->basis.n_rows + 1;
    *s = (wf_svm_solver){data,         opts,
                         device,       .pass = {.n_columns = n_columns, .width = 1},
                         .team = team, .n_trained = n_labels};
    for (uint32_t row = 0; row < data->n_rows; row++)
        s->mean_norm += (data->norms[row] - 1.0) / data->n_rows;
    size_t n_tiles;
    fit_tiles(s, arena, n_labels, &n_tiles, NULL);
    s->pass.width =
        device->svm->tile_width(device, (wf_svm_demand){n_labels, (uint32_t)n_tiles, n_columns});
    const size_t n_useful = WF_MIN(wf_div_up(n_labels, (size_t)s->pass.width * wf_team_size(team)),
                                   (size_t)WF_SVM_TILES_PER_PLANNER * device->n_planners);
    WF_TRY(fit_tiles(s, arena, n_useful, &n_tiles, err));
    reserve(s, arena, n_tiles);
    reserve_fetching(s, arena, n_tiles);
    if (wf_svm_has_folds(opts))
        s->folds = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, data->n_rows, 1);
    for (uint32_t row = 0; s->folds && row < data->n_rows; row++)
        s->folds[row] = (uint8_t)(wf_permute(row, data->n_rows, opts->seed) % WF_SVM_FOLDS);
    return order_labels(s, arena, err);
}

static bool is_rare(const wf_svm_solver *s, uint32_t label)
{
    const uint32_t n_rows = s->data->n_rows;
    return s->opts->loss != WF_SVM_LOGISTIC && s->opts->epochs > 2 && n_rows >= MIN_SAMPLED_ROWS &&
           s->data->n_positives[label] <= RARE_SHARE * n_rows;
}

/* A rare label's first pass has only its own rows, and a sample of the rest. */
static void mark_rows(wf_svm_solver *s)
{
    const wf_sparse labels = wf_svm_row_labels(s->data);
    const uint32_t width = s->pass.width, n_rows = labels.n_rows;
    wf_svm_marks *marks = s->marks.host;
    for (uint32_t first = 0; first < s->n_labels; first += width) {
        wf_svm_marks *tile = marks + (size_t)first / width * n_rows, usual = {0};
        for (uint32_t i = first; i < WF_MIN(first + width, s->n_labels); i++)
            usual.parked |= (uint16_t)(is_rare(s, s->labels[s->first_place + i]) << i % width);
        for (uint32_t row = 0; row < n_rows; row++)
            tile[row] = usual;
        for (uint32_t row = 0; row < n_rows; row += SAMPLE_STEP)
            tile[row].parked = 0;
    }
    for (uint32_t row = 0; row < n_rows; row++) {
        for (uint64_t at = labels.starts[row]; at < labels.starts[row + 1]; at++) {
            const uint32_t own = wf_svm_place_in_wave(s, labels.columns[at]);
            if (own >= s->n_labels) continue;
            wf_svm_marks *mark = &marks[(size_t)own / width * n_rows + row];
            mark->positive |= (uint16_t)(1 << own % width);
            mark->parked &= (uint16_t)~mark->positive;
        }
    }
    wf_twin_upload(s->device, WF_STREAM_0, s->marks,
                   (size_t)s->pass.n_tiles * n_rows * sizeof *marks);
}

/* Of two classes, the second's weight is that of the rows without the first. */
static wf_svm_problem pose_problem(const wf_svm_solver *s, uint32_t label, double cost)
{
    const wf_svm_dataset *data = s->data;
    const double share = data->shares[label];
    const bool is_balanced = s->opts->class_weight == WF_SVM_BALANCED && share > 0 && share < 1;
    const double positive = data->label_weights[label] / (is_balanced ? 2 * share : 1);
    const double negative =
        (data->is_two_class ? data->label_weights[1] : 1) / (is_balanced ? 2 - 2 * share : 1);
    wf_svm_problem p =
        wf_svm_new_problem((float)(cost * positive), (float)(cost * negative), s->opts->loss);
    if (is_rare(s, label))
        p.lag = (float)fmax(1 - BIAS_SHARE * (s->mean_norm + 0.5 / p.negative_cost), 0);
    p.offset = p.lag > 0 ? RARE_BIAS : 0;
    return p;
}

void wf_svm_solver_start(wf_svm_solver *s, uint32_t first_place, uint32_t fold, double cost)
{
    wf_device *device = s->device;
    wf_svm_pass *pass = &s->pass;
    s->first_place = first_place;
    s->n_labels = WF_MIN(s->wave_labels, s->n_own - first_place);
    s->n_passes = pass->n_visits = 0;
    pass->n_tiles = (uint32_t)wf_div_up(s->n_labels, pass->width);
    for (uint32_t row = 0; row < pass->rows.n_rows; row++)
        if (fold == WF_SVM_NO_FOLD || s->folds[row] != fold)
            ((uint32_t *)s->order.host)[pass->n_visits++] = row;
    memcpy((uint32_t *)s->order.host + pass->n_visits, s->order.host,
           pass->n_visits * sizeof(uint32_t));
    wf_twin_upload(device, WF_STREAM_0, s->order, 2 * sizeof(uint32_t) * pass->n_visits);
    pass->rising = pass->order + pass->n_visits;

    const size_t n_lanes = (size_t)pass->n_tiles * pass->width;
    wf_svm_problem *problems = s->problems.host;
    for (uint32_t i = 0; i < n_lanes; i++)
        problems[i] = i < s->n_labels ? pose_problem(s, s->labels[first_place + i], cost)
                                      : (wf_svm_problem){.is_solved = true};
    wf_twin_upload(device, WF_STREAM_0, s->problems, n_lanes * sizeof *problems);
    mark_rows(s);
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
    device->svm->sweep(device, WF_STREAM_0, &s->pass);
    wf_twin_download(device, WF_STREAM_0, s->problems, s->n_labels * sizeof(wf_svm_problem));
    return wf_device_drain(device, err);
}

wf_status wf_svm_solver_fetch(wf_svm_solver *s, wf_svm_tile_fn *on_tile, void *user, int n_threads,
                              wf_error *err)
{
    const uint32_t width = s->pass.width;
    const wf_svm_problem *problems = s->problems.host;
    wf_error failure = {WF_OK};
    for (size_t first = 0; first < s->pass.n_tiles; first += s->n_fetched) {
        const size_t n_tiles = WF_MIN(s->pass.n_tiles - first, s->n_fetched);
        float *d_tiles = s->pass.weights + first * tile_floats(s);
        const wf_twin tiles = {s->fetched ? s->fetched : d_tiles, d_tiles};
        wf_twin_download(s->device, WF_STREAM_0, tiles, n_tiles * tile_floats(s) * sizeof(float));
        WF_TRY(wf_device_drain(s->device, err));

#pragma omp parallel for schedule(dynamic) num_threads(n_threads)
        for (size_t i = 0; i < n_tiles; i++) {
            const uint32_t n_before = (uint32_t)(first + i) * width;
            const wf_matrix weights = {(float *)tiles.host + i * tile_floats(s), s->pass.n_columns,
                                       WF_MIN(s->n_labels - n_before, width), width};
            for (uint32_t lane = 0; lane < weights.dim; lane++)
                wf_row(weights, weights.n_rows - 1)[lane] += problems[n_before + lane].offset;
            wf_error own;
            if (on_tile(user, (wf_svm_tile){weights, s->labels + s->first_place + n_before},
                        &own) == WF_OK)
                continue;
#pragma omp critical(wf_svm_fetch)
            failure = own;
        }
        WF_TRY(wf_pass_on(&failure, err));
    }
    return WF_OK;
}
