/* The GloVe kernels and their arguments. docs/glove.md explains the optimisers and schedules. */
#pragma once

#include "backend/glove_count.h"
#include "backend/matrix.h"

WF_BEGIN_C

#define WF_GLOVE_ITEM_RECORDS 32
#define WF_GLOVE_MAX_DIM 2000u /* A row and its state must fit in a block's shared memory. */

/* Some records of one word. */
typedef struct wf_glove_item {
    uint32_t word;
    uint32_t n_records;
    uint32_t contexts[WF_GLOVE_ITEM_RECORDS];
    float log_counts[WF_GLOVE_ITEM_RECORDS];
} wf_glove_item;

/* Adam's two decay rates, to the power of a row's number of steps. */
typedef struct __attribute__((aligned(8))) wf_glove_decay {
    float first;
    float second;
} wf_glove_decay;

/* A row is its values, then the optimiser's state, in parts of equal width.
 *
 *   a word's values      vector, bias, 1, padding
 *   a context's values   vector, 1, bias, padding
 *
 * So one dot product adds both biases, and one product gives every gradient. A gain of 0 keeps the
 * ones and the padding as they are. */
typedef struct wf_glove_model {
    wf_matrix rows;         /* n_words words, then as many contexts. Its dim is the vectors'. */
    wf_glove_decay *decays; /* For each row, with Adam. */
    const float *gains;     /* What gradients are multiplied by: a word's part, then a context's. */

    /* For rounds, and zero between them. */
    wf_matrix sums; /* What will change each row's first two parts; with Adam, its gradients. */
    float *loads;
    char *workspace; /* workspace_bytes of it, zero at first, for the backend's own use. */

    uint32_t n_words;
    uint32_t width; /* Of a part. */
    wf_glove_optimizer optimizer;
    wf_glove_schedule schedule; /* Never auto. */
    uint32_t in_flight;         /* Items in a round, or workers. */
    uint32_t thread_per_record;
    float step; /* The share of the learning rate that the gains leave out. */
    float log_x_max;
} wf_glove_model;

/* Items, with the records of each worker in each phase of a collision-free schedule. The arrays
 * follow one another in the input. */
typedef struct wf_glove_lists {
    const wf_glove_item *items;
    const uint32_t *starts;  /* Worker k in phase s has records from starts[s x in_flight + k]. */
    const uint32_t *records; /* Each is item x WF_GLOVE_ITEM_RECORDS + its place in the item. */
} wf_glove_lists;

/* Each training kernel adds the sum of f d^2 / 2 over its records to *loss. */
typedef struct wf_glove_kernels {
    uint32_t width_align; /* A part's width is a multiple of this. */
    size_t (*workspace_bytes)(const wf_device *device, const wf_glove_model *model);

    /* Sets every row to wf_glove_initial_value, and every decay to 1. */
    void (*init)(wf_device *device, wf_stream stream, const wf_glove_model *model, uint64_t seed,
                 float scale);

    /* The plain and atomic schedules. */
    void (*train_freely)(wf_device *device, wf_stream stream, const wf_glove_model *model,
                         const wf_glove_item *items, uint32_t n_items, double *loss);

    void (*train_round)(wf_device *device, wf_stream stream, const wf_glove_model *model,
                        const wf_glove_item *items, uint32_t n_items, double *loss);

    /* Every phase of the rotating or alternating schedule. */
    void (*train_lists)(wf_device *device, wf_stream stream, const wf_glove_model *model,
                        wf_glove_lists lists, double *loss);

    /* Adds the weight of each context in the windows of some rows' words to those rows' earlier
     * cells. The tasks are in host memory, and have their n_results when this returns. */
    size_t (*count_workspace_bytes)(const wf_device *device, const wf_glove_slab *slab);
    void (*count_rows)(wf_device *device, wf_stream stream, const wf_glove_slab *slab,
                       wf_glove_rows *tasks, uint32_t n_tasks);
} wf_glove_kernels;

WF_END_C
