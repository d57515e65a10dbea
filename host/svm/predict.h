/* What predicting and testing share: the whole way from documents to their tags. */
#pragma once

#include "svm/scorer.h"

/* report may be NULL. */
wf_status wf_svm_tag_all(wf_context *ctx, const wf_svm *svm, const wf_svm_request *request,
                         const wf_svm_predict_options *opts, wf_svm_tagged_fn *on_tagged,
                         void *user, wf_report **report, wf_error *err);
