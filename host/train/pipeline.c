/* A batch goes through four steps:
 *
 *   read     store -> the slot's host buffer, on a helper thread   (streamed input only)
 *   stage    host buffer -> device, then the trainer's prepare
 *   launch   the trainer's train, and its sync if one is due
 *   finish   the host waits for it, and collects its loss
 *
 * The serial pipeline does them in turn. The other two keep three batches moving: while batch n
 * trains, n + 1 is staged and n + 2 is read. They differ only in which stream gets which step. */
#include "train/pipeline.h"

#include "core/error.h"
#include "core/size.h"

#include <pthread.h>

#define N_MOVING 4 /* Batches from the one that is finished to the one that is read. */

enum { STAGE_BEGAN, COPIED, PREPARED, TRAIN_BEGAN, TRAINED, N_MARKS };

typedef struct pipeline {
    const wf_trainer *trainer;
    const wf_layout *layout;
    wf_course course;
    wf_loop_seconds *seconds;

    wf_ring ring;
    wf_input_room room;
    uint64_t n_elements, sync_elements;
    wf_position next; /* Where the next batch is cut. */
    wf_batch batches[N_MOVING];
    uint64_t n_cut, n_launched, n_finished;

    pthread_t reader;
    bool is_reading;
    wf_error read_error;
} pipeline;

static const wf_batch *batch_at(const pipeline *p, uint64_t n)
{
    return &p->batches[n % N_MOVING];
}

/* A batch ends where it is full, at a sync, or with its epoch. */
static void cut_batch(pipeline *p)
{
    const uint64_t first = p->next.n_elements;
    const size_t capacity = p->layout->batch_units * p->trainer->unit_elements;
    const uint64_t end = WF_MIN(wf_round_up(first + 1, p->sync_elements), p->n_elements);
    const int slot = wf_ring_slot(&p->ring, p->n_cut);
    p->batches[p->n_cut++ % N_MOVING] =
        (wf_batch){(uint32_t)p->next.epoch, first, WF_MIN(end - first, capacity),
                   p->layout->is_resident ? p->room.d_whole + first * p->trainer->element_bytes
                                          : p->room.d_buffers[slot],
                   slot};
    p->next.n_elements = WF_MIN(first + capacity, end) % p->n_elements;
    p->next.epoch += p->next.n_elements == 0;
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
    const wf_batch *batch = batch_at(p, p->n_cut - 1);
    const size_t size = p->trainer->element_bytes;
    wf_range_push("read batch");
    p->read_error.status =
        wf_store_read(p->trainer->input, batch->first * size, p->room.buffers[batch->slot],
                      batch->n_elements * size, &p->read_error);
    wf_range_pop();
    return NULL;
}

/* Cuts the next batch, if there is one. Its slot's last copy must be over. */
static void start_reading(pipeline *p)
{
    if (p->next.epoch == p->trainer->n_epochs) return;
    cut_batch(p);
    if (p->layout->is_resident) return;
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
    if (n >= p->n_cut) return WF_OK;
    WF_TRY(finish_reading(p, err));
    wf_device *device = p->ring.device;
    const wf_batch *batch = batch_at(p, n);
    const wf_stream stream = stage_stream(p, n);

    /* The slot's last batch may still be training from its buffers. */
    if (n >= (uint64_t)p->ring.n_slots) wf_ring_hold(&p->ring, n, TRAINED, stream);
    wf_ring_mark(&p->ring, n, STAGE_BEGAN, stream);
    if (!p->layout->is_resident) {
        wf_range_push("copy batch");
        device->runtime->upload(device, stream, p->room.d_buffers[batch->slot],
                                p->room.buffers[batch->slot],
                                batch->n_elements * p->trainer->element_bytes);
        wf_range_pop();
    }
    wf_ring_mark(&p->ring, n, COPIED, stream);
    wf_range_push("prepare batch");
    if (p->trainer->prepare) p->trainer->prepare(p->trainer->self, batch, stream);
    wf_range_pop();
    wf_ring_mark(&p->ring, n, PREPARED, stream);
    return WF_OK;
}

/* The seconds of the step that ended at a mark. */
static double time_step(const pipeline *p, uint64_t n, int mark, wf_activity activity)
{
    return wf_timeline_add(p->course.timeline, p->ring.device, activity,
                           activity == WF_TRAINING ? train_stream(p, n) : stage_stream(p, n),
                           wf_ring_event(&p->ring, n, mark - 1), wf_ring_event(&p->ring, n, mark));
}

/* The host waits, because how much a trainer launches may depend on what it prepared. In the
 * overlapped pipelines the device is training the batch before meanwhile. */
static wf_status await_staged(pipeline *p, uint64_t n, wf_error *err)
{
    WF_TRY(wf_ring_wait(&p->ring, n, PREPARED, err));
    p->seconds->copy += time_step(p, n, COPIED, WF_COPYING);
    p->seconds->prepare += time_step(p, n, PREPARED, WF_PLANNING);
    return wf_device_status(p->ring.device, err);
}

static wf_status launch(pipeline *p, uint64_t n, wf_error *err)
{
    const wf_trainer *trainer = p->trainer;
    const wf_batch *batch = batch_at(p, n);
    const wf_stream stream = train_stream(p, n);
    const uint64_t end = batch->first + batch->n_elements;

    /* Batches train one after another, whichever streams they are on. */
    if (n > 0) wf_ring_hold(&p->ring, n - 1, TRAINED, stream);
    wf_ring_mark(&p->ring, n, TRAIN_BEGAN, stream);
    wf_range_push("train batch");
    trainer->train(trainer->self, batch, stream);
    wf_range_pop();
    if (p->course.on_sync && (end % p->sync_elements == 0 || end == p->n_elements))
        WF_TRY(p->course.on_sync(p->course.user, batch, stream, err));
    wf_ring_mark(&p->ring, n, TRAINED, stream);
    p->n_launched++;
    return WF_OK;
}

static wf_status finish_before(pipeline *p, uint64_t end, wf_error *err)
{
    while (p->n_finished < end) {
        const uint64_t n = p->n_finished++;
        WF_TRY(wf_ring_wait(&p->ring, n, TRAINED, err));
        p->seconds->train += time_step(p, n, TRAINED, WF_TRAINING);
        WF_TRY(p->course.on_done(p->course.user, batch_at(p, n), err));
    }
    return WF_OK;
}

static wf_status run_serial(pipeline *p, wf_error *err)
{
    for (uint64_t n = 0; start_reading(p), n < p->n_cut; n++) {
        WF_TRY(stage(p, n, err));
        WF_TRY(await_staged(p, n, err));
        WF_TRY(launch(p, n, err));
        WF_TRY(finish_before(p, n + 1, err));
    }
    return WF_OK;
}

static wf_status run_overlapped(pipeline *p, wf_error *err)
{
    /* A device that runs ahead gets the next batch before the host waits for the last. */
    const uint64_t lag = !p->ring.device->is_synchronous;
    start_reading(p);
    WF_TRY(stage(p, 0, err));
    start_reading(p);
    for (uint64_t n = 0; n < p->n_cut; n++) {
        WF_TRY(stage(p, n + 1, err));
        WF_TRY(await_staged(p, n, err));
        start_reading(p);
        if (p->course.rests_between_epochs && batch_at(p, n)->first == 0)
            WF_TRY(finish_before(p, n, err));
        WF_TRY(launch(p, n, err));
        WF_TRY(finish_before(p, n + 1 - lag, err));
    }
    return finish_before(p, p->n_cut, err);
}

wf_status wf_run_pipeline(const wf_trainer *trainer, wf_arena *arena, const wf_layout *layout,
                          const wf_course *course, wf_loop_seconds *seconds, wf_error *err)
{
    wf_device *device = arena->device;
    if (course->start.epoch == trainer->n_epochs) return WF_OK;
    pipeline p = {trainer, layout, *course, seconds, .next = course->start};
    p.n_elements = trainer->input->size / trainer->element_bytes;
    p.sync_elements = course->on_sync ? trainer->sync_units * trainer->unit_elements : p.n_elements;
    p.room = wf_reserve_batches(trainer, layout, arena);
    p.ring = wf_ring_open(device, layout->n_slots, N_MARKS);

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
    wf_ring_close(&p.ring);
    device->runtime->event_free(device, origin);
    return st;
}
