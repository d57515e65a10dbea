/* From the labels that a document names to those that a model learns: through a map, if there is
 * one, and then up a tree of dotted paths, in which C02.782 is also C02. */
#pragma once

#include "core/host.h"
#include "core/keys.h"

typedef struct wf_svm_labeler {
    uint32_t depth;      /* The most levels; 0 if labels are not paths. */
    bool keeps_spelling; /* If not, an unknown label is looked for in its plain spelling. */
    wf_keys names;       /* Case-folded. */
    wf_buffer firsts;
    wf_buffer links;
    wf_keys paths; /* The map's, with their ancestors. Each stands for itself. */
    wf_buffer folded, composed;
    wf_keys unmapped;
} wf_svm_labeler;

/* map is from wf_label_map_read, or empty; it must outlive the labeler. With a map, depth 0 means
 * all levels. Free the labeler even on failure. */
wf_status wf_svm_labeler_init(wf_svm_labeler *labeler, wf_span map, uint32_t depth, wf_error *err);
void wf_svm_labeler_free(wf_svm_labeler *labeler);

/* Appends a uint32_t for each distinct label of a document: its number in known, to which it is
 * added if need be. */
wf_status wf_svm_find_labels(wf_svm_labeler *labeler, wf_span names, wf_keys *known, wf_buffer *ids,
                             wf_error *err);

/* Replaces a label by its plain spelling, which may last only until the labeler is next used. That
 * is composed (NFC), and if numbers are alike, +1 and 1.0 are 1. */
wf_status wf_svm_spell_plainly(wf_svm_labeler *labeler, bool are_numbers_alike, wf_span *name,
                               wf_error *err);

/* Tells the user of the names that the map lacks, which were left out. */
void wf_svm_labeler_warn(const wf_svm_labeler *labeler, const wf_host *host);

/* Finds a model's label as a user names it: with spaces or _, and with or without __label__. */
wf_status wf_svm_find_label(const wf_keys *labels, wf_span name, uint32_t *label, wf_error *err);
