/* A map of vectors, on which those that are alike lie close together. */
#pragma once

#include "eval.h"

typedef enum wf_projection {
    WF_PROJECTION_AUTO = 0,
    WF_PROJECTION_PCA = 1,  /* It keeps directions, such as that from a country to its capital. */
    WF_PROJECTION_TSNE = 2, /* It keeps neighbours, and so shows clusters. */
} wf_projection;

typedef struct wf_map_options {
    uint32_t size;
    wf_projection projection;
    uint32_t top, neighbours;

    /* What to draw: these keys, or else the labelled names, or else the first rows. */
    const char *const *keys;
    size_t n_keys;
    const wf_labels *labels; /* Their classes give the colours. */
} wf_map_options;

extern const wf_option_table wf_map_table;
void wf_map_options_init(wf_map_options *opts, size_t size);

/* Writes SVG. */
wf_status wf_vectors_plot(wf_context *ctx, const wf_vectors *vectors, const wf_map_options *opts,
                          const char *path, wf_error *err);
