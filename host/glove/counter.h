/* Counting a corpus's co-occurrences on one device. */
#pragma once

#include "glove/count_memory.h"
#include "glove/records.h"

#define WF_MAX_COUNT_WINDOW 1000

typedef struct wf_counting {
    const wf_host *host;
    const wf_corpus *corpus;
    uint32_t window;
    wf_run_sink *sink;
    void *user;

    /* If a device fails, another can go on from here. */
    uint32_t next_word; /* The sink has had the rows before it. */
    bool has_records;
    wf_error sink_failure;
} wf_counting;

/* The sizes are wf_plan_counting's for the arena. */
wf_status wf_count(wf_counting *job, wf_arena *arena, const wf_count_sizes *sizes, wf_error *err);
