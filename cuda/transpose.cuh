/* The entries of wf_sparse_kernels that transpose. */
#pragma once

#include "backend/sparse.h"

namespace wf
{

size_t transpose_bytes(const wf_device *device, uint64_t n_entries, uint32_t n_columns);
void transpose(wf_device *device, wf_stream stream, wf_sparse a, uint64_t n_entries,
               wf_sparse_room out, void *scratch);

} // namespace wf
