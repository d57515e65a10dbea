/* The entries of the SVM's table. */
#pragma once

#include "backend/svm.h"
#include "device.cuh"

namespace wf
{

uint32_t svm_tile_width(const wf_device *device, wf_svm_demand demand);
void svm_pass(wf_device *device, wf_stream stream, const wf_svm_pass *pass);
void svm_sweep(wf_device *device, wf_stream stream, const wf_svm_pass *pass);
void svm_score_sparse(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring);
void svm_score(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring);
void svm_score_per_label(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring);
void svm_score_per_pair(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring);
void cusparse_score(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring,
                    wf_cusparse **state);
void cusparse_close(wf_device *device, wf_cusparse *state);

} // namespace wf
