/* The memory planner: decides, without allocating, how a trainer's input reaches its device. */
#pragma once

#include "train/trainer.h"

typedef struct wf_layout {
    bool is_resident;   /* The whole input is on the device; otherwise batches stream. */
    int n_slots;        /* 1 for the serial pipeline. */
    size_t batch_units; /* The most in a batch. */
    size_t bytes[WF_N_USES];
    size_t host_bytes; /* Of the buffers that copies go through. */
} wf_layout;

/* Fails, giving the bytes needed and free, if the model and one unit in each slot do not fit. */
wf_status wf_plan_memory(const wf_trainer *trainer, wf_device *device, wf_pipeline pipeline,
                         size_t budget_bytes, wf_layout *layout, wf_error *err);

/* Shrinks a layout's batches until its buffers on the host fit too, or to one unit. */
void wf_fit_host_buffers(const wf_trainer *trainer, wf_device *device, size_t budget_bytes,
                         wf_layout *layout);

/* Tells the user what goes where. */
void wf_describe_layout(const wf_layout *layout, const wf_host *host);
