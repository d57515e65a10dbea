/* One entry of wf_graph_kernels, within one instruction set. */
#pragma once

#include "backend/graph.h"
#include "simd.h"

#define wf_cpu_walk WF_ISA(wf_cpu_walk)
void wf_cpu_walk(wf_device *device, wf_stream stream, const wf_walks *walks);
