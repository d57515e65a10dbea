/* A graph's matrix, made by colouring from each source on a device. */
#pragma once

#include "backend/sparse.h"
#include "graph/weigh.h"

/* The nodes that get rows, in rising order. */
typedef struct wf_sources {
    uint32_t *nodes;
    uint32_t count;
} wf_sources;

/* Fails if the graph has no edges, or no entity where only they are wanted. Free out->nodes. */
wf_status wf_choose_sources(const wf_graph *graph, const wf_graph_options *opts, wf_sources *out,
                            wf_error *err);

/* Some sources' rows, each sorted by column. A sink may overwrite all but the nodes. */
typedef struct wf_rows {
    const uint32_t *nodes;
    uint32_t count;
    uint64_t *starts;
    uint32_t *columns;
    float *values;
} wf_rows;

typedef wf_status wf_rows_sink(void *user, wf_rows rows, wf_error *err);

typedef struct wf_colour_seconds {
    double weigh;
    double colour; /* With the sink's time. */
} wf_colour_seconds;

/* Gives the sink every source's row, in order. They depend on neither device nor threads. */
wf_status wf_colour(wf_context *ctx, const wf_graph *graph, const wf_graph_options *opts,
                    wf_sources sources, wf_rows_sink *sink, void *user, wf_colour_seconds *seconds,
                    wf_error *err);
