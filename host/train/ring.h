/* Slots that take turns on a device, so that one is filled or copied while the other is worked on.
 *
 * Turn n uses slot n mod n_slots. Each slot has the same few marks, which its user numbers: points
 * in a stream that the host, or the other stream, can wait for. */
#pragma once

#include "backend/device.h"

#define WF_N_SLOTS WF_N_STREAMS
#define WF_MAX_MARKS 5

typedef struct wf_ring {
    wf_device *device;
    int n_slots;
    wf_event *marks[WF_N_SLOTS][WF_MAX_MARKS];
} wf_ring;

/* A failure is left in the device. Closing waits for it, and accepts a zeroed ring. */
wf_ring wf_ring_open(wf_device *device, int n_slots, int n_marks);
void wf_ring_close(wf_ring *ring);

static inline int wf_ring_slot(const wf_ring *ring, uint64_t turn)
{
    return (int)(turn % (uint64_t)ring->n_slots);
}

static inline wf_event *wf_ring_event(const wf_ring *ring, uint64_t turn, int mark)
{
    return ring->marks[wf_ring_slot(ring, turn)][mark];
}

void wf_ring_mark(const wf_ring *ring, uint64_t turn, int mark, wf_stream stream);

/* The first makes a stream wait for a mark, and the second the host. */
void wf_ring_hold(const wf_ring *ring, uint64_t turn, int mark, wf_stream stream);
wf_status wf_ring_wait(const wf_ring *ring, uint64_t turn, int mark, wf_error *err);

/* From the mark before this one. Both must be past. */
double wf_ring_seconds(const wf_ring *ring, uint64_t turn, int mark);
