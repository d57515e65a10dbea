/* The entries of GloVe's table that count. */
#pragma once

#include "device.cuh"

namespace wf
{

size_t count_workspace_bytes(const wf_device *device, const wf_glove_slab *slab);
void count_rows(wf_device *device, wf_stream stream, const wf_glove_slab *slab,
                wf_glove_rows *tasks, uint32_t n_tasks);

} // namespace wf
