/* Which labels a model takes for which. Each true label of a document counts once: for itself if
 * the document got it, or else for the best wrong label that it got, or else for none. */
#pragma once

#include "svm/decide.h"

/* Zeroed, it is empty. */
typedef struct wf_confusion {
    wf_keys pairs;    /* Two uint32_t: the true label, and the one that it was taken for. */
    wf_buffer counts; /* uint64_t, for each pair. */
} wf_confusion;

/* A true label past the model's is passed over. is_true has a place for each of the model's. */
wf_status wf_confusion_add(wf_confusion *confusion, const wf_svm_decider *decider,
                           const uint32_t *truth, size_t n_true, const bool *is_true,
                           wf_error *err);

/* Draws the most frequent labels, as SVG. */
wf_status wf_confusion_draw(const wf_confusion *confusion, const wf_keys *labels, const char *path,
                            wf_error *err);
void wf_confusion_free(wf_confusion *confusion);
