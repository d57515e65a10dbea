#include "backend/graph.h"
#include "cpu.h"
#include "simd.h"

const wf_graph_kernels WF_ISA(wf_cpu_graph) = {0};
