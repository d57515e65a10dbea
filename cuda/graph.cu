#include "backend/graph.h"
#include "device.cuh"

const wf_graph_kernels wf::cuda_graph = {};
