/* Taking each label's weights as it finishes, and making a model's of them all. A large model
 * drops those that hardly matter, so the whole matrix never exists. */
#pragma once

#include "svm/solver.h"

typedef struct wf_svm_keeper {
    wf_svm *svm;
    const wf_svm_basis *basis;
    struct wf_svm_footprint *footprints; /* Of each feature; NULL if nothing is pruned. */
    wf_buffer *entries;                  /* For each label. The last is the bias. */
} wf_svm_keeper;

/* Free it even on failure. */
wf_status wf_svm_keeper_init(wf_svm_keeper *keeper, wf_svm *svm, const wf_svm_dataset *data,
                             bool may_prune, wf_error *err);
void wf_svm_keeper_free(wf_svm_keeper *keeper);

wf_svm_tile_fn wf_svm_keep_tile;

/* Gives each rank the labels that the others have kept. */
wf_status wf_svm_keeper_pool(wf_svm_keeper *keeper, wf_team *team, wf_error *err);

/* Of two classes, the second gets the opposite of the first. *n_kept leaves out the biases. */
wf_status wf_svm_keeper_finish(wf_svm_keeper *keeper, bool is_two_class, size_t *n_kept,
                               wf_error *err);
