/* What predicting and testing share: the whole way from documents to their tags. */
#pragma once

#include "svm/scorer.h"

typedef struct wf_svm_listener {
    wf_svm_tagged_fn *on_tagged;
    void *user;
    uint32_t n_leaders;                               /* That it wants of the decider. */
    wf_status (*on_pause)(void *user, wf_error *err); /* Before a wait for a pipe; may be NULL. */
} wf_svm_listener;

/* report may be NULL. */
wf_status wf_svm_tag_all(wf_context *ctx, const wf_svm *svm, const wf_svm_request *request,
                         const wf_svm_predict_options *opts, wf_svm_listener listener,
                         wf_report **report, wf_error *err);
