#include "svm/scorer.h"

#include "core/host.h"
#include "core/size.h"

/* A batch has about this much for each planner, up to a limit. */
#define PLANNER_ROWS 1024
#define MAX_ROWS 16384
#define ENTRIES_PER_ROW 256
#define MAX_RESULT_BYTES (32 * WF_MIB)

static bool takes_label_rows(const wf_svm_scorer *s)
{
    return s->decider->kernel == WF_SVM_PER_LABEL || s->decider->kernel == WF_SVM_PER_PAIR;
}

static wf_matrix take_transposed(wf_arena *arena, wf_matrix from)
{
    const size_t n = (size_t)from.dim * from.n_rows;
    const wf_twin twin = wf_take_twin(arena, WF_FOR_MODEL, n, sizeof(float));
    const wf_matrix to = {twin.host, from.dim, from.n_rows, from.n_rows};
    for (uint32_t row = 0; to.values && row < from.n_rows; row++)
        for (uint32_t label = 0; label < from.dim; label++)
            wf_row(to, label)[row] = wf_row(from, row)[label];
    if (twin.host) wf_twin_upload(arena->device, WF_STREAM_0, twin, n * sizeof(float));
    return (wf_matrix){twin.device, to.n_rows, to.dim, to.stride};
}

static void reserve(wf_svm_scorer *s, wf_arena *arena)
{
    const wf_svm *svm = s->decider->svm;
    wf_matrix weights = svm->weights;
    const size_t label_bytes = weights.dim * sizeof(float);
    if (takes_label_rows(s))
        weights = take_transposed(arena, weights);
    else
        weights.values =
            (float *)wf_arena_view(arena, WF_FOR_MODEL, weights.values,
                                   (size_t)weights.n_rows * weights.stride * sizeof(float));
    s->scoring = (wf_svm_scoring){
        .weights = weights,
        .biases = wf_arena_view(arena, WF_FOR_MODEL, wf_svm_biases(svm), label_bytes),
        .thresholds = wf_arena_view(arena, WF_FOR_MODEL, s->decider->thresholds, label_bytes)};

    /* A row has each column at most once, so the longest possible one fits. */
    s->max_entries = WF_MAX((size_t)s->max_rows * ENTRIES_PER_ROW, svm->vocabulary.count);
    for (wf_svm_batch *batch = s->batches; batch < s->batches + s->n_batches; batch++) {
        batch->starts = wf_take_twin(arena, WF_FOR_INPUT, s->max_rows + 1, sizeof(uint64_t));
        batch->columns = wf_take_twin(arena, WF_FOR_INPUT, s->max_entries, sizeof(uint32_t));
        batch->values = wf_take_twin(arena, WF_FOR_INPUT, s->max_entries, sizeof(float));
        batch->results = wf_take_twin(arena, WF_FOR_WORKSPACE, s->max_rows, s->result_bytes);
    }
}

static wf_arena measure(wf_svm_scorer *s)
{
    wf_arena arena = {.device = s->device, .only_measures = true};
    reserve(s, &arena);
    return arena;
}

/* Once a batch is down to the room of the longest possible row, fewer rows would save the host
 * little, and pageable memory costs less than they would. */
static bool is_too_large(wf_svm_scorer *s, const wf_arena *arena)
{
    const wf_arena needs = measure(s);
    return s->max_rows * s->result_bytes > MAX_RESULT_BYTES ||
           wf_arena_total(&needs) > arena->budget_bytes ||
           (needs.pinned_bytes > wf_arena_host_budget(arena) &&
            s->max_entries > s->decider->svm->vocabulary.count);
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
    wf_device *device = s->device = arena->device;
    const wf_matrix weights = s->decider->svm->weights;
    if (s->decider->kernel == WF_SVM_CUSPARSE && !device->svm->score_cusparse)
        return wf_fail(err, WF_ERR_ARGUMENT, "the kernel cusparse needs the device cuda");
    s->n_batches = overlaps && !device->is_synchronous ? WF_N_STREAMS : 1;
    s->result_bytes = s->decider->needs_products
                          ? weights.stride * sizeof(float)
                          : wf_svm_n_verdicts(weights.dim) * sizeof(wf_svm_verdict);
    s->max_rows = WF_MIN(PLANNER_ROWS * device->n_planners, MAX_ROWS);
    while (s->max_rows > 1 && is_too_large(s, arena))
        s->max_rows /= 2;
    const wf_arena needs = measure(s);
    const size_t n_bytes = wf_arena_total(&needs);
    if (n_bytes > arena->budget_bytes) return wf_arena_refuse(arena, n_bytes, err);

    reserve(s, arena);
    for (int i = 0; i < s->n_batches * WF_SVM_N_EVENTS; i++)
        s->batches[i / WF_SVM_N_EVENTS].events[i % WF_SVM_N_EVENTS] =
            device->runtime->event_create(device);
    WF_TRY(wf_device_drain(device, err)); /* Both streams may now use the model. */
    for (int i = 0; i < s->n_batches; i++)
        empty_batch(s, &s->batches[i]);
    return WF_OK;
}

void wf_svm_scorer_close(wf_svm_scorer *s)
{
    wf_device *device = s->device;
    device->runtime->drain(device);
    for (wf_svm_batch *batch = s->batches; batch < s->batches + s->n_batches; batch++) {
        wf_buffer_free(&batch->names);
        for (int event = 0; event < WF_SVM_N_EVENTS; event++)
            device->runtime->event_free(device, batch->events[event]);
        if (batch->cusparse) device->svm->close_cusparse(device, batch->cusparse);
    }
}

static size_t n_entries_of(const wf_svm_batch *batch)
{
    return ((const uint64_t *)batch->starts.host)[batch->n_rows];
}

static void launch(wf_svm_scorer *s, wf_svm_batch *batch, wf_stream stream)
{
    const wf_svm_kernels *kernels = s->device->svm;
    const wf_matrix weights = s->decider->svm->weights;
    wf_svm_scoring scoring = s->scoring;
    scoring.rows = (wf_sparse){batch->starts.device, batch->columns.device,
                               batch->has_values ? batch->values.device : NULL, batch->n_rows};
    scoring.n_entries = n_entries_of(batch);
    if (s->decider->needs_products)
        scoring.products =
            (wf_matrix){batch->results.device, batch->n_rows, weights.dim, weights.stride};
    else
        scoring.verdicts = batch->results.device;

    switch (s->decider->kernel) {
    case WF_SVM_TILES:
        kernels->score(s->device, stream, &scoring);
        break;
    case WF_SVM_PER_LABEL:
        kernels->score_per_label(s->device, stream, &scoring);
        break;
    case WF_SVM_PER_PAIR:
        kernels->score_per_pair(s->device, stream, &scoring);
        break;
    case WF_SVM_CUSPARSE:
        kernels->score_cusparse(s->device, stream, &scoring, &batch->cusparse);
        break;
    }
}

static void queue(wf_svm_scorer *s, wf_svm_batch *batch, wf_stream stream)
{
    wf_device *device = s->device;
    const size_t n_entries = n_entries_of(batch);
    wf_range_push("score batch");
    device->runtime->record(device, stream, batch->events[WF_SVM_BEGAN]);
    wf_twin_upload(device, stream, batch->starts, (batch->n_rows + 1) * sizeof(uint64_t));
    wf_twin_upload(device, stream, batch->columns, n_entries * sizeof(uint32_t));
    wf_twin_upload(device, stream, batch->values, batch->has_values * n_entries * sizeof(float));
    device->runtime->record(device, stream, batch->events[WF_SVM_COPIED]);
    launch(s, batch, stream);
    device->runtime->record(device, stream, batch->events[WF_SVM_SCORED]);
    wf_twin_download(device, stream, batch->results, batch->n_rows * s->result_bytes);
    device->runtime->record(device, stream, batch->events[WF_SVM_FETCHED]);
    wf_range_pop();
    batch->is_queued = true;
}

static double seconds_until(const wf_svm_scorer *s, const wf_svm_batch *batch, int event)
{
    return s->device->runtime->seconds_between(s->device, batch->events[event - 1],
                                               batch->events[event]);
}

static wf_status deliver(wf_svm_scorer *s, wf_svm_batch *batch, wf_error *err)
{
    WF_TRY(wf_device_wait(s->device, batch->events[WF_SVM_FETCHED], err));
    s->copy_seconds +=
        seconds_until(s, batch, WF_SVM_COPIED) + seconds_until(s, batch, WF_SVM_FETCHED);
    s->score_seconds += seconds_until(s, batch, WF_SVM_SCORED);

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
        WF_TRY(s->on_tagged(s->user, s->decider, id, (wf_span){id + sizes[0], sizes[1]}, err));
        names = id + sizes[0] + sizes[1];
    }
    empty_batch(s, batch);
    return WF_OK;
}

/* Sends off the batch that was being filled, and frees the one that has been away longest. */
static wf_status turn(wf_svm_scorer *s, wf_error *err)
{
    const double began = wf_now();
    wf_svm_batch *full = &s->batches[s->filling];
    if (full->n_rows > 0) queue(s, full, (wf_stream)s->filling);
    s->filling = (s->filling + 1) % s->n_batches;
    if (s->batches[s->filling].is_queued) WF_TRY(deliver(s, &s->batches[s->filling], err));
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
        const wf_svm_batch *batch = &s->batches[s->filling];
        if (batch->n_rows == s->max_rows || n_entries_of(batch) + row.n_entries > s->max_entries)
            WF_TRY(turn(s, err));
        WF_TRY(add_row(&s->batches[s->filling], row, chunk->has_only_ones, err));
    }
    return WF_OK;
}

wf_status wf_svm_scorer_flush(wf_svm_scorer *s, wf_error *err)
{
    for (int i = 0; i < s->n_batches; i++)
        WF_TRY(turn(s, err));
    return WF_OK;
}
