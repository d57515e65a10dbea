/* When each stream copied, planned and trained, by the device's own events. */
#pragma once

#include "backend/device.h"

#define WF_TIMELINE_BATCHES 100 /* Later ones would be too thin to see. */

typedef enum wf_activity { WF_COPYING, WF_PLANNING, WF_TRAINING, WF_N_ACTIVITIES } wf_activity;

typedef struct wf_timeline {
    wf_event *origin;
    double ms[WF_N_ACTIVITIES][2 * WF_TIMELINE_BATCHES]; /* Each span's start, and its end. */
    double streams[WF_N_ACTIVITIES][2 * WF_TIMELINE_BATCHES];
    size_t counts[WF_N_ACTIVITIES];
} wf_timeline;

/* Both events must be over. Returns the seconds between them. timeline may be NULL. */
double wf_timeline_add(wf_timeline *timeline, wf_device *device, wf_activity activity,
                       wf_stream stream, wf_event *start, wf_event *end);

wf_status wf_timeline_draw(const wf_timeline *timeline, const wf_device *device, const char *path,
                           wf_error *err);
