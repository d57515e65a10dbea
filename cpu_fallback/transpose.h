/* The entries of wf_sparse_kernels that no instruction set speeds up. */
#pragma once

#include "backend/sparse.h"

size_t wf_cpu_transpose_bytes(const wf_device *device, uint64_t n_entries, uint32_t n_columns);
void wf_cpu_transpose(wf_device *device, wf_stream stream, wf_sparse a, uint64_t n_entries,
                      wf_sparse_room out, void *scratch);
