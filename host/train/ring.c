#include "train/ring.h"

wf_ring wf_ring_open(wf_device *device, int n_slots, int n_marks)
{
    wf_ring ring = {device, n_slots};
    for (int i = 0; i < n_slots * n_marks; i++)
        ring.marks[i / n_marks][i % n_marks] = device->runtime->event_create(device);
    return ring;
}

void wf_ring_close(wf_ring *ring)
{
    wf_device *device = ring->device;
    if (device) device->runtime->drain(device);
    for (int i = 0; device && i < ring->n_slots * WF_MAX_MARKS; i++)
        device->runtime->event_free(device, ring->marks[i / WF_MAX_MARKS][i % WF_MAX_MARKS]);
}

void wf_ring_mark(const wf_ring *ring, uint64_t turn, int mark, wf_stream stream)
{
    ring->device->runtime->record(ring->device, stream, wf_ring_event(ring, turn, mark));
}

void wf_ring_hold(const wf_ring *ring, uint64_t turn, int mark, wf_stream stream)
{
    ring->device->runtime->stream_wait(ring->device, stream, wf_ring_event(ring, turn, mark));
}

wf_status wf_ring_wait(const wf_ring *ring, uint64_t turn, int mark, wf_error *err)
{
    return wf_device_wait(ring->device, wf_ring_event(ring, turn, mark), err);
}

double wf_ring_seconds(const wf_ring *ring, uint64_t turn, int mark)
{
    return ring->device->runtime->seconds_between(ring->device, wf_ring_event(ring, turn, mark - 1),
                                                  wf_ring_event(ring, turn, mark));
}
