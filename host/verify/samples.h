/* Made-up input of every kind, the same on every machine. All counts follow Zipf's law. */
#pragma once

#include "core/buffer.h"

typedef struct wf_sample_sizes {
    uint32_t n_tokens, n_words, window;
    uint32_t n_nodes; /* With 8 edges each. */
    uint32_t n_points;
    uint32_t n_documents, n_labels, document_length;
    uint32_t n_vectors; /* Of WF_SAMPLE_DIM values. */
} wf_sample_sizes;

#define WF_SAMPLE_DIM 100

typedef struct wf_samples {
    const wf_corpus *corpus;
    const wf_graph *graph;
    const wf_points *points;
    const wf_documents *documents;
    const wf_vectors *vectors;
    wf_records *records; /* Of the corpus. */

    struct {
        wf_corpus *corpus;
        wf_graph *graph;
        wf_points *points;
        wf_vectors *vectors;
        wf_documents documents;
        wf_buffer starts, indices, labels, label_names;
    } own;
} wf_samples;

/* Makes whichever of the six are NULL, but for those whose size (for records, window) is 0. It must
 * not move afterwards. Free it even on failure. */
wf_status wf_samples_complete(wf_samples *samples, wf_context *ctx, wf_sample_sizes sizes,
                              wf_error *err);
void wf_samples_free(wf_samples *samples);
