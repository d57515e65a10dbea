/* The memory planner: decides, without allocating, how a trainer's input reaches its device. */
#pragma once

#include "train/trainer.h"

typedef struct wf_layout {
    bool is_resident;   /* The whole input is on the device; otherwise batches stream. */
    int n_slots;        /* 1 for the serial pipeline. */
    size_t batch_units; /* The most in a batch. */
    wf_arena needs;     /* As measured. */
} wf_layout;

/* Fails, giving the bytes needed and free, if the model and one unit in each slot do not fit. */
wf_status wf_plan_memory(const wf_trainer *trainer, const wf_arena *arena, wf_pipeline pipeline,
                         wf_layout *layout, wf_error *err);

/* Where a run's input lies: whole on the device, or else a batch in each slot's two buffers. */
typedef struct wf_input_room {
    const char *d_whole;
    void *buffers[WF_N_SLOTS], *d_buffers[WF_N_SLOTS];
} wf_input_room;

/* Takes that, and what the trainer's slots need. */
wf_input_room wf_reserve_batches(const wf_trainer *trainer, const wf_layout *layout,
                                 wf_arena *arena);

/* Tells the user what goes where. */
void wf_describe_layout(const wf_layout *layout, const wf_host *host);
