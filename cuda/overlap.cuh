/* Two entries of wf_sparse_kernels. */
#pragma once

#include "backend/sparse.h"

namespace wf
{

void take_changes(wf_device *device, wf_stream stream, wf_matrix now, wf_matrix before,
                  float *squares);
void merge_changes(wf_device *device, wf_stream stream, wf_sparse a, wf_matrix changes,
                   const float *squares, wf_matrix rows);

} // namespace wf
