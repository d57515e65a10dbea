/* A batch goes through four steps:
 *
 *   read     store -> the slot's host buffer, on a helper thread   (streamed input only)
 *   stage    host buffer -> device, then the trainer's prepare
 *   launch   the trainer's train
 *   finish   the host waits for it, and collects its loss
 *
 * The serial pipeline does them in turn. The other two keep three batches moving: while batch n
 * trains, n + 1 is staged and n + 2 is read. They differ only in which stream gets which step. */
#include "train/pipeline.h"

#include "core/error.h"
#include "core/size.h"

#include <pthread.h>

enum { STAGE_BEGAN, COPIED, PREPARED, TRAIN_BEGAN, TRAINED, N_EVENTS };

typedef struct slot {
    void *host_buffer;
    void *d_buffer;
    wf_event *events[N_EVENTS];
} slot;

typedef struct pipeline {
    const wf_trainer *trainer;
    const wf_layout *layout;
    wf_device *device;
    wf_course course;
    wf_loop_seconds *seconds;

    const char *d_input; /* If it is resident. */
    slot slots[WF_N_SLOTS];
    uint64_t n_elements;
    uint64_t batches_per_epoch;
    uint64_t n_head_batches; /* Those left of the first epoch. */
    uint64_t n_batches, n_launched, n_finished;

    pthread_t reader;
    bool is_reading;
    wf_batch being_read;
    wf_error read_error;
} pipeline;

static wf_batch batch_at(const pipeline *p, uint64_t n)
{
    const size_t capacity = p->layout->batch_units * p->trainer->unit_elements;
    const wf_position start = p->course.start;
    const uint64_t after = n - p->n_head_batches;
    const bool is_head = n < p->n_head_batches;
    wf_batch batch = {
        .epoch = (uint32_t)(start.epoch + (is_head ? 0 : 1 + after / p->batches_per_epoch)),
        .first =
            is_head ? start.n_elements + n * capacity : after % p->batches_per_epoch * capacity,
        .slot = (int)(n % (uint64_t)p->layout->n_slots)};
    batch.n_elements = WF_MIN(p->n_elements - batch.first, capacity);
    batch.d_elements = p->layout->is_resident ? p->d_input + batch.first * p->trainer->element_bytes
                                              : p->slots[batch.slot].d_buffer;
    return batch;
}

static wf_event *const *events_of(const pipeline *p, uint64_t n)
{
    return p->slots[n % (uint64_t)p->layout->n_slots].events;
}

static wf_stream train_stream(const pipeline *p, uint64_t n)
{
    return p->course.kind == WF_PIPELINE_PING_PONG && n % 2 ? WF_STREAM_1 : WF_STREAM_0;
}

static wf_stream stage_stream(const pipeline *p, uint64_t n)
{
    return p->course.kind == WF_PIPELINE_SPLIT ? WF_STREAM_1 : train_stream(p, n);
}

static void *read_batch(void *self)
{
    pipeline *p = self;
    const wf_batch *batch = &p->being_read;
    const size_t size = p->trainer->element_bytes;
    wf_range_push("read batch");
    p->read_error.status =
        wf_store_read(p->trainer->input, batch->first * size, p->slots[batch->slot].host_buffer,
                      batch->n_elements * size, &p->read_error);
    wf_range_pop();
    return NULL;
}

/* The slot's last copy must be over. */
static void start_reading(pipeline *p, uint64_t n)
{
    if (p->layout->is_resident || n >= p->n_batches) return;
    p->being_read = batch_at(p, n);
    p->is_reading = pthread_create(&p->reader, NULL, read_batch, p) == 0;
    if (!p->is_reading) wf_error_set(&p->read_error, WF_ERR_MEMORY, "cannot start a thread");
}

static wf_status finish_reading(pipeline *p, wf_error *err)
{
    if (p->is_reading) pthread_join(p->reader, NULL);
    p->is_reading = false;
    return wf_pass_on(&p->read_error, err);
}

static wf_status stage(pipeline *p, uint64_t n, wf_error *err)
{
    if (n >= p->n_batches) return WF_OK;
    WF_TRY(finish_reading(p, err));
    wf_device *device = p->device;
    const wf_runtime *runtime = device->runtime;
    const wf_batch batch = batch_at(p, n);
    const slot *own = &p->slots[batch.slot];
    const wf_stream stream = stage_stream(p, n);

    /* The slot's last batch may still be training from its buffers. */
    if (n >= (uint64_t)p->layout->n_slots)
        runtime->stream_wait(device, stream, own->events[TRAINED]);
    runtime->record(device, stream, own->events[STAGE_BEGAN]);
    if (!p->layout->is_resident) {
        wf_range_push("copy batch");
        runtime->upload(device, stream, own->d_buffer, own->host_buffer,
                        batch.n_elements * p->trainer->element_bytes);
        wf_range_pop();
    }
    runtime->record(device, stream, own->events[COPIED]);
    wf_range_push("prepare batch");
    if (p->trainer->prepare) p->trainer->prepare(p->trainer->self, &batch, stream);
    wf_range_pop();
    runtime->record(device, stream, own->events[PREPARED]);
    return WF_OK;
}

/* The host waits, because how much a trainer launches may depend on what it prepared. In the
 * overlapped pipelines the device is training the batch before meanwhile. */
static wf_status await_staged(pipeline *p, uint64_t n, wf_error *err)
{
    wf_device *device = p->device;
    wf_event *const *events = events_of(p, n);
    WF_TRY(wf_device_wait(device, events[PREPARED], err));
    const wf_stream stream = stage_stream(p, n);
    p->seconds->copy += wf_timeline_add(p->course.timeline, device, WF_COPYING, stream,
                                        events[STAGE_BEGAN], events[COPIED]);
    p->seconds->prepare += wf_timeline_add(p->course.timeline, device, WF_PLANNING, stream,
                                           events[COPIED], events[PREPARED]);
    return wf_device_status(device, err);
}

static void launch(pipeline *p, uint64_t n)
{
    wf_device *device = p->device;
    const wf_batch batch = batch_at(p, n);
    const wf_stream stream = train_stream(p, n);

    /* Batches train one after another, whichever streams they are on. */
    if (n > 0) device->runtime->stream_wait(device, stream, events_of(p, n - 1)[TRAINED]);
    device->runtime->record(device, stream, events_of(p, n)[TRAIN_BEGAN]);
    wf_range_push("train batch");
    p->trainer->train(p->trainer->self, &batch, stream);
    wf_range_pop();
    device->runtime->record(device, stream, events_of(p, n)[TRAINED]);
    p->n_launched++;
}

static wf_status finish(pipeline *p, uint64_t n, wf_error *err)
{
    wf_device *device = p->device;
    wf_event *const *events = events_of(p, n);
    const wf_batch batch = batch_at(p, n);
    WF_TRY(wf_device_wait(device, events[TRAINED], err));
    p->seconds->train += wf_timeline_add(p->course.timeline, device, WF_TRAINING,
                                         train_stream(p, n), events[TRAIN_BEGAN], events[TRAINED]);
    return p->course.on_done(p->course.user, &batch, err);
}

static wf_status finish_before(pipeline *p, uint64_t end, wf_error *err)
{
    while (p->n_finished < end)
        WF_TRY(finish(p, p->n_finished++, err));
    return WF_OK;
}

static wf_status run_serial(pipeline *p, wf_error *err)
{
    for (uint64_t n = 0; n < p->n_batches; n++) {
        start_reading(p, n);
        WF_TRY(stage(p, n, err));
        WF_TRY(await_staged(p, n, err));
        launch(p, n);
        WF_TRY(finish_before(p, n + 1, err));
    }
    return WF_OK;
}

static wf_status run_overlapped(pipeline *p, wf_error *err)
{
    /* A device that runs ahead gets the next batch before the host waits for the last. */
    const uint64_t lag = !p->device->is_synchronous;
    start_reading(p, 0);
    WF_TRY(stage(p, 0, err));
    start_reading(p, 1);
    for (uint64_t n = 0; n < p->n_batches; n++) {
        WF_TRY(stage(p, n + 1, err));
        WF_TRY(await_staged(p, n, err));
        start_reading(p, n + 2);
        if (p->course.rests_between_epochs && batch_at(p, n).first == 0)
            WF_TRY(finish_before(p, n, err));
        launch(p, n);
        WF_TRY(finish_before(p, n + 1 - lag, err));
    }
    return finish_before(p, p->n_batches, err);
}

static void reserve(pipeline *p, wf_arena *arena)
{
    const wf_trainer *trainer = p->trainer;
    const size_t capacity = p->layout->batch_units * trainer->unit_elements;
    const wf_memory staging =
        p->course.kind == WF_PIPELINE_SERIAL ? WF_PAGEABLE_MEMORY : WF_PINNED_MEMORY;
    if (p->layout->is_resident)
        p->d_input =
            wf_arena_view(arena, WF_FOR_INPUT, wf_store_view(trainer->input), trainer->input->size);

    for (int i = 0; i < p->layout->n_slots; i++) {
        slot *own = &p->slots[i];
        trainer->reserve_slot(trainer->self, arena, i, p->layout->batch_units);
        for (int event = 0; event < N_EVENTS; event++)
            own->events[event] = p->device->runtime->event_create(p->device);
        if (p->layout->is_resident) continue;
        own->host_buffer = wf_arena_take_host(arena, staging, capacity, trainer->element_bytes);
        own->d_buffer = wf_arena_take(arena, WF_FOR_INPUT, capacity, trainer->element_bytes);
    }
}

wf_status wf_run_pipeline(const wf_trainer *trainer, wf_arena *arena, const wf_layout *layout,
                          const wf_course *course, wf_loop_seconds *seconds, wf_error *err)
{
    wf_device *device = arena->device;
    const size_t capacity = layout->batch_units * trainer->unit_elements;
    if (course->start.epoch == trainer->n_epochs) return WF_OK;
    pipeline p = {trainer, layout,  device,
                  *course, seconds, .n_elements = trainer->input->size / trainer->element_bytes};
    p.batches_per_epoch = wf_div_up(p.n_elements, capacity);
    p.n_head_batches = wf_div_up(p.n_elements - course->start.n_elements, capacity);
    p.n_batches =
        p.n_head_batches + p.batches_per_epoch * (trainer->n_epochs - course->start.epoch - 1);

    reserve(&p, arena);
    wf_event *origin =
        course->timeline ? course->timeline->origin = device->runtime->event_create(device) : NULL;
    if (origin) device->runtime->record(device, WF_STREAM_0, origin);
    wf_status st = wf_device_drain(device, err); /* Both streams may now use what was set up. */
    if (st == WF_OK)
        st = course->kind == WF_PIPELINE_SERIAL ? run_serial(&p, err) : run_overlapped(&p, err);
    if (st == WF_ERR_CANCELLED) {
        const wf_status last = finish_before(&p, p.n_launched, err);
        if (last != WF_OK) st = last;
    }

    finish_reading(&p, NULL);
    device->runtime->drain(device);
    device->runtime->event_free(device, origin);
    for (int i = 0; i < layout->n_slots; i++)
        for (int event = 0; event < N_EVENTS; event++)
            device->runtime->event_free(device, p.slots[i].events[event]);
    return st;
}
