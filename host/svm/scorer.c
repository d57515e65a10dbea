#include "svm/scorer.h"

#include "core/host.h"
#include "core/size.h"

/* A batch has about this much for each planner, up to a limit. */
#define PLANNER_ROWS 1024
#define MAX_ROWS 16384
#define ENTRIES_PER_ROW 256
#define MAX_RESULT_BYTES (32 * WF_MIB)

enum { BEGAN, COPIED, SCORED, FETCHED, N_MARKS };

static bool takes_label_rows(const wf_svm_scorer *s)
{
    return s->decider->kernel == WF_SVM_PER_LABEL || s->decider->kernel == WF_SVM_PER_PAIR;
}

static bool takes_sparse_weights(const wf_svm_scorer *s)
{
    return s->decider->kernel == WF_SVM_TILES && !s->decider->svm->weights.values;
}

/* The baselines have only dense weights, in their own layout. */
static wf_matrix take_expanded(wf_arena *arena, const wf_svm *svm, bool is_transposed)
{
    const wf_matrix from = svm->weights;
    wf_matrix to = is_transposed ? (wf_matrix){NULL, from.dim, from.n_rows, from.n_rows} : from;
    const size_t n = (size_t)to.n_rows * to.stride;
    const wf_twin twin = wf_take_twin(arena, WF_FOR_MODEL, n, sizeof(float));
    to.values = twin.host ? memset(twin.host, 0, n * sizeof(float)) : NULL;
    for (uint32_t row = 0; to.values && row < from.n_rows; row++) {
        const wf_svm_column own = wf_svm_column_at(svm, row);
        for (uint32_t i = 0; i < own.count; i++) {
            const uint32_t label = own.labels ? own.labels[i] : i;
            *(is_transposed ? &wf_row(to, label)[row] : &wf_row(to, row)[label]) = own.values[i];
        }
    }
    if (twin.host) wf_twin_upload(arena->device, WF_STREAM_0, twin, n * sizeof(float));
    to.values = twin.device;
    return to;
}

static void reserve_model(wf_svm_scorer *s, wf_arena *arena)
{
    const wf_svm *svm = s->decider->svm;
    const wf_matrix dense = svm->weights;
    const wf_sparse sparse = svm->sparse_weights;
    const size_t label_bytes = dense.dim * sizeof(float);
    s->scoring = (wf_svm_scoring){
        .weights = dense,
        .biases = wf_arena_view(arena, WF_FOR_MODEL, svm->biases, label_bytes),
        .thresholds = wf_arena_view(arena, WF_FOR_MODEL, s->decider->thresholds, label_bytes)};
    if (takes_sparse_weights(s)) {
        const size_t n = sparse.starts[sparse.n_rows];
        s->scoring.sparse_weights = (wf_sparse){
            wf_arena_view(arena, WF_FOR_MODEL, sparse.starts,
                          (sparse.n_rows + 1ull) * sizeof(uint64_t)),
            wf_arena_view(arena, WF_FOR_MODEL, sparse.columns, n * sizeof(uint32_t)),
            wf_arena_view(arena, WF_FOR_MODEL, sparse.values, n * sizeof(float)), sparse.n_rows};
    } else if (takes_label_rows(s) || !dense.values) {
        s->scoring.weights = take_expanded(arena, svm, takes_label_rows(s));
    } else {
        s->scoring.weights.values = (float *)wf_arena_view(
            arena, WF_FOR_MODEL, dense.values, (size_t)dense.n_rows * dense.stride * sizeof(float));
    }
}

static size_t product_bytes(const wf_svm_scorer *s)
{
    const bool has_products = s->decider->needs_products || takes_sparse_weights(s);
    return has_products ? s->decider->svm->weights.stride * sizeof(float) : 0;
}

static void reserve(void *self, wf_arena *arena, size_t n_rows)
{
    wf_svm_scorer *s = self;
    const wf_svm *svm = s->decider->svm;
    reserve_model(s, arena);

    /* A row has each column at most once, so the longest possible one fits. */
    s->max_entries = WF_MAX(n_rows * ENTRIES_PER_ROW, svm->vocabulary.count);
    s->max_rows = (uint32_t)n_rows;
    for (wf_svm_batch *batch = s->batches; batch < s->batches + s->ring.n_slots; batch++) {
        batch->starts = wf_take_twin(arena, WF_FOR_INPUT, s->max_rows + 1, sizeof(uint64_t));
        batch->columns = wf_take_twin(arena, WF_FOR_INPUT, s->max_entries, sizeof(uint32_t));
        batch->values = wf_take_twin(arena, WF_FOR_INPUT, s->max_entries, sizeof(float));
        batch->results = wf_take_twin(arena, WF_FOR_WORKSPACE, s->max_rows, s->result_bytes);
        batch->products = s->decider->needs_products ? batch->results.device
                                                     : wf_arena_take(arena, WF_FOR_WORKSPACE,
                                                                     s->max_rows, product_bytes(s));
    }
}

/* Once a batch is down to the room of the longest possible row, fewer rows would save the host
 * little, and pageable memory costs less than they would. So only the device can ask for fewer. */
static wf_status fit_rows(wf_svm_scorer *s, const wf_arena *arena, size_t *n_rows, wf_error *err)
{
    const size_t useful = WF_MIN(PLANNER_ROWS * arena->device->n_planners, MAX_ROWS);
    const size_t enough = wf_div_up(s->decider->svm->vocabulary.count, ENTRIES_PER_ROW);
    const wf_arena only_device = {.device = arena->device, .budget_bytes = arena->budget_bytes};
    const size_t row_bytes = WF_MAX(s->result_bytes, product_bytes(s));
    const size_t most = WF_MIN(useful, MAX_RESULT_BYTES / WF_MAX(row_bytes, 1));
    WF_TRY(wf_fit(&only_device, reserve, s, 1, most, n_rows, err));
    return wf_fit(arena, reserve, s, WF_MAX(WF_MIN(enough, *n_rows), 1), *n_rows, n_rows, err);
}

static void empty_batch(const wf_svm_scorer *s, wf_svm_batch *batch)
{
    *(uint64_t *)batch->starts.host = 0;
    batch->names.size = batch->n_rows = 0;
    batch->has_values = s->decider->kernel == WF_SVM_CUSPARSE;
    batch->is_queued = false;
}

wf_status wf_svm_scorer_open(wf_svm_scorer *s, wf_arena *arena, bool overlaps, wf_error *err)
{
    wf_device *device = arena->device;
    const wf_matrix weights = s->decider->svm->weights;
    if (s->decider->kernel == WF_SVM_CUSPARSE && !device->svm->score_cusparse)
        return wf_fail(err, WF_ERR_ARGUMENT, "the kernel cusparse needs the device cuda");
    s->ring = wf_ring_open(device, overlaps && !device->is_synchronous ? WF_N_SLOTS : 1, N_MARKS);
    s->result_bytes = s->decider->needs_products
                          ? product_bytes(s)
                          : wf_svm_n_verdicts(weights.dim) * sizeof(wf_svm_verdict);
    size_t n_rows;
    WF_TRY(fit_rows(s, arena, &n_rows, err));
    reserve(s, arena, n_rows);
    WF_TRY(wf_device_drain(device, err)); /* Both streams may now use the model. */
    for (int i = 0; i < s->ring.n_slots; i++)
        empty_batch(s, &s->batches[i]);
    return WF_OK;
}

void wf_svm_scorer_close(wf_svm_scorer *s)
{
    wf_device *device = s->ring.device;
    wf_ring_close(&s->ring);
    for (wf_svm_batch *batch = s->batches; batch < s->batches + s->ring.n_slots; batch++) {
        wf_buffer_free(&batch->names);
        if (batch->cusparse) device->svm->close_cusparse(device, batch->cusparse);
    }
}

static size_t n_entries_of(const wf_svm_batch *batch)
{
    return ((const uint64_t *)batch->starts.host)[batch->n_rows];
}

static void launch(wf_svm_scorer *s, wf_svm_batch *batch, wf_stream stream)
{
    const wf_svm_kernels *kernels = s->ring.device->svm;
    const wf_matrix weights = s->decider->svm->weights;
    wf_svm_scoring scoring = s->scoring;
    scoring.rows = (wf_sparse){batch->starts.device, batch->columns.device,
                               batch->has_values ? batch->values.device : NULL, batch->n_rows};
    scoring.n_entries = n_entries_of(batch);
    scoring.products = (wf_matrix){batch->products, batch->n_rows, weights.dim, weights.stride};
    scoring.verdicts = s->decider->needs_products ? NULL : batch->results.device;

    switch (s->decider->kernel) {
    case WF_SVM_TILES:
        (takes_sparse_weights(s) ? kernels->score_sparse : kernels->score)(s->ring.device, stream,
                                                                           &scoring);
        break;
    case WF_SVM_PER_LABEL:
        kernels->score_per_label(s->ring.device, stream, &scoring);
        break;
    case WF_SVM_PER_PAIR:
        kernels->score_per_pair(s->ring.device, stream, &scoring);
        break;
    case WF_SVM_CUSPARSE:
        kernels->score_cusparse(s->ring.device, stream, &scoring, &batch->cusparse);
        break;
    }
}

static void queue(wf_svm_scorer *s, wf_svm_batch *batch, wf_stream stream)
{
    wf_device *device = s->ring.device;
    const size_t n_entries = n_entries_of(batch);
    wf_range_push("score batch");
    wf_ring_mark(&s->ring, s->n_turns, BEGAN, stream);
    wf_twin_upload(device, stream, batch->starts, (batch->n_rows + 1) * sizeof(uint64_t));
    wf_twin_upload(device, stream, batch->columns, n_entries * sizeof(uint32_t));
    wf_twin_upload(device, stream, batch->values, batch->has_values * n_entries * sizeof(float));
    wf_ring_mark(&s->ring, s->n_turns, COPIED, stream);
    launch(s, batch, stream);
    wf_ring_mark(&s->ring, s->n_turns, SCORED, stream);
    wf_twin_download(device, stream, batch->results, batch->n_rows * s->result_bytes);
    wf_ring_mark(&s->ring, s->n_turns, FETCHED, stream);
    wf_range_pop();
    batch->is_queued = true;
}

static wf_status deliver(wf_svm_scorer *s, wf_svm_batch *batch, wf_error *err)
{
    const uint64_t n = s->n_turns;
    WF_TRY(wf_ring_wait(&s->ring, n, FETCHED, err));
    s->copy_seconds += wf_ring_seconds(&s->ring, n, COPIED) + wf_ring_seconds(&s->ring, n, FETCHED);
    s->score_seconds += wf_ring_seconds(&s->ring, n, SCORED);

    const char *names = batch->names.data;
    for (uint32_t row = 0; row < batch->n_rows; row++) {
        const void *result = (const char *)batch->results.host + row * s->result_bytes;
        if (s->decider->needs_products)
            wf_svm_decide_by_products(s->decider, result);
        else
            wf_svm_decide_by_verdicts(s->decider, result);
        size_t sizes[2];
        memcpy(sizes, names, sizeof sizes);
        const char *id = names + sizeof sizes;
        const uint64_t *starts = (const uint64_t *)batch->starts.host + row;
        const wf_svm_row own = {(uint32_t *)batch->columns.host + *starts,
                                batch->has_values ? (float *)batch->values.host + *starts : NULL,
                                starts[1] - *starts,
                                {id + sizes[0], sizes[1]},
                                {id, sizes[0]}};
        WF_TRY(s->on_tagged(s->user, s->decider, own, err));
        names = id + sizes[0] + sizes[1];
    }
    empty_batch(s, batch);
    return WF_OK;
}

static wf_svm_batch *filling(wf_svm_scorer *s)
{
    return &s->batches[wf_ring_slot(&s->ring, s->n_turns)];
}

/* Sends off the batch that was being filled, and frees the one that has been away longest. */
static wf_status turn(wf_svm_scorer *s, wf_error *err)
{
    const double began = wf_now();
    if (filling(s)->n_rows > 0) queue(s, filling(s), (wf_stream)wf_ring_slot(&s->ring, s->n_turns));
    s->n_turns++;
    if (filling(s)->is_queued) WF_TRY(deliver(s, filling(s), err));
    s->host_seconds += wf_now() - began;
    return WF_OK;
}

/* Values are left out until a row has one that is not 1. */
static wf_status add_row(wf_svm_batch *batch, wf_svm_row row, bool has_only_ones, wf_error *err)
{
    const size_t start = n_entries_of(batch), sizes[] = {row.id.size, row.labels.size};
    float *values = batch->values.host;
    if (!has_only_ones && !batch->has_values) {
        for (size_t i = 0; i < start; i++)
            values[i] = 1;
        batch->has_values = true;
    }
    if (batch->has_values) memcpy(values + start, row.values, row.n_entries * sizeof(float));
    memcpy((uint32_t *)batch->columns.host + start, row.columns, row.n_entries * sizeof(uint32_t));
    ((uint64_t *)batch->starts.host)[++batch->n_rows] = start + row.n_entries;
    WF_TRY(wf_buffer_append(&batch->names, sizes, sizeof sizes, err));
    WF_TRY(wf_buffer_append(&batch->names, row.id.data, row.id.size, err));
    return wf_buffer_append(&batch->names, row.labels.data, row.labels.size, err);
}

wf_status wf_svm_scorer_add(wf_svm_scorer *s, const wf_svm_chunk *chunk, wf_error *err)
{
    for (size_t i = 0; i < wf_svm_n_rows(chunk); i++, s->n_rows++) {
        const wf_svm_row row = wf_svm_row_at(chunk, i);
        const wf_svm_batch *batch = filling(s);
        if (batch->n_rows == s->max_rows || n_entries_of(batch) + row.n_entries > s->max_entries)
            WF_TRY(turn(s, err));
        WF_TRY(add_row(filling(s), row, chunk->has_only_ones, err));
    }
    return WF_OK;
}

wf_status wf_svm_scorer_flush(wf_svm_scorer *s, wf_error *err)
{
    for (int i = 0; i < s->ring.n_slots; i++)
        WF_TRY(turn(s, err));
    return WF_OK;
}
