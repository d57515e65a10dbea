/* Contexts, which own the devices and the callbacks. */
#pragma once

#include "options.h"
#include "team.h"

const char *wf_version(void);

/* Owns the devices, the thread count, the memory limits and the callbacks. */
typedef struct wf_context wf_context;

/* How batches reach the device. The result is the same for each. */
typedef enum wf_pipeline {
    WF_PIPELINE_SPLIT = 0,     /* One stream copies and plans while the other trains. */
    WF_PIPELINE_PING_PONG = 1, /* Batch n is copied, planned and trained on stream n mod 2. */
    WF_PIPELINE_SERIAL = 2,    /* Copy, then train; nothing overlaps. */
} wf_pipeline;

typedef enum wf_format {
    WF_FORMAT_AUTO = 0,
    WF_FORMAT_TABLE = 1,
    WF_FORMAT_TEXT = 2, /* A document on each line, with any labels as __label__ words. */
    WF_FORMAT_JSONL = 3,
    WF_FORMAT_LIBSVM = 4,
    WF_FORMAT_EDGES = 5, /* A table that starts with the two ends of an edge. */
    WF_FORMAT_TRIPLES = 6,
    WF_FORMAT_ADJLIST = 7,
    WF_FORMAT_MTX = 8,
    WF_FORMAT_NTRIPLES = 9,
    WF_FORMAT_TURTLE = 10,
    WF_FORMAT_NQUADS = 11,
    WF_FORMAT_TRIG = 12,
} wf_format;

typedef enum wf_header { WF_HEADER_AUTO = 0, WF_HEADER_YES = 1, WF_HEADER_NO = 2 } wf_header;

/* How the files that a context reads are laid out. What is left at zero is guessed. */
typedef struct wf_dialect {
    wf_format format;
    wf_header header;
    char separator, decimal;
    uint32_t skip_rows;
} wf_dialect;

typedef enum wf_level { WF_NOTE = 0, WF_WARNING = 1 } wf_level;

/* Owned by the library, and valid during the callback. */
typedef struct wf_progress {
    const char *stage; /* Such as "read", "train" or "write". */
    const char *unit;  /* What done and total count, such as "words". */
    uint64_t done;
    uint64_t total;  /* 0 while unknown. Equals done in a stage's last report. */
    double seconds;  /* Since the stage began. */
    uint32_t epoch;  /* From 1; 0 outside training. */
    uint32_t epochs; /* 0 outside training. */
    double loss;     /* The mean so far in this epoch. */
    bool epoch_done;
} wf_progress;

/* Both run on the thread that called the library. Returning false cancels the call. */
typedef bool wf_progress_fn(void *user, const wf_progress *progress);
typedef void wf_message_fn(void *user, wf_level level, const char *text);

typedef struct wf_context_options {
    uint32_t size;
    uint32_t threads;
    const char *device; /* "auto" or NULL, "cpu", "cuda" or "cuda:N". */
    const char *temp_dir;
    uint64_t memory_bytes, device_memory_bytes;
    wf_pipeline pipeline;
    bool deterministic;
    wf_dialect dialect;

    /* These serve word2vec and GloVe, also as a graph's solver. */
    bool resume, overwrite;
    const char *checkpoint_path, *timeline_path;

    wf_team *team; /* May be NULL. It must outlive the context, and its corpora and records. */

    wf_progress_fn *on_progress;
    wf_message_fn *on_message;
    void *user;
} wf_context_options;

extern const wf_option_table wf_context_table;
void wf_context_options_init(wf_context_options *opts, size_t size);
wf_status wf_context_create(const wf_context_options *opts, wf_context **out, wf_error *err);
void wf_context_free(wf_context *ctx);

/* That of the last table that the context read; all zero if it has read none. */
wf_dialect wf_context_dialect(const wf_context *ctx);

typedef struct wf_device_info {
    char id[16];           /* What wf_context_options.device takes: "cpu" or "cuda:N". */
    char description[240]; /* Such as "AVX2+FMA, 8 threads". */
    uint64_t memory_bytes;
} wf_device_info;

/* Lists the CPU, then each GPU. Fills at most capacity entries, and returns how many exist.
 * If there is no GPU, *why_no_gpu (may be NULL) says why. */
size_t wf_devices(wf_device_info *devices, size_t capacity, wf_error *why_no_gpu);
