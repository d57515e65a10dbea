/* The inside of a wf_context, and the choice of a device for a job. */
#pragma once

#include "core/host.h"
#include "team/team.h"
#include "train/arena.h"

struct wf_context {
    wf_host host;
    wf_team *team; /* May be NULL. */
    wf_dialect last_dialect;
    wf_pipeline pipeline;
    size_t device_memory_bytes; /* SIZE_MAX if there is no limit. */

    bool is_deterministic;
    bool may_resume, may_overwrite;
    bool resumes;                          /* The run at hand does. */
    char *checkpoint_path, *timeline_path; /* Either may be NULL. */

    bool is_auto;
    double thread_flops; /* What one CPU thread is taken to do in a second. */
    bool has_warned_of_gpu;
    wf_device *cpu;
    wf_device *gpu;             /* With "auto", opened when a job first wants it. */
    const wf_device *announced; /* The last one that the user was told of. */
};

/* A context for runs within a job, on one device. It says nothing, keeps no checkpoint, and must
 * not be freed. */
wf_context wf_inner_context(const wf_context *ctx, wf_device *device);

/* Fails if the checkpoint would replace a file that it must not, and notes whether there is a run
 * to resume. */
wf_status wf_check_checkpoint(wf_context *ctx, wf_error *err);

/* Opens the GPU that this rank is to take, if the user named none. */
wf_status wf_open_own_gpu(const wf_context *ctx, wf_device **gpu, wf_error *err);

/* Roughly what the CPU would take over this many floating-point operations. */
double wf_cpu_seconds(const wf_context *ctx, double n_flops);

/* Whether "auto" would give such a job to a GPU. Pass 0 for one that is too serial at any size. */
bool wf_suits_gpu(const wf_context *ctx, double n_flops);

/* Does its work on arena->device. */
typedef wf_status wf_job_fn(void *job, wf_arena *arena, wf_error *err);

/* Picks the device for a job of about this many floating-point operations, tells the user which and
 * why, and runs the job in a new arena. With "auto", a job that fails on the GPU, or that it
 * lacks the memory or the libraries for, is run again on the CPU. */
wf_status wf_context_run(wf_context *ctx, double n_flops, wf_job_fn *run, void *job, wf_error *err);
