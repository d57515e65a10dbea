/* One entry of wf_graph_kernels. */
#pragma once

#include "backend/graph.h"

namespace wf
{

void walk(wf_device *device, wf_stream stream, const wf_walks *walks);

} // namespace wf
