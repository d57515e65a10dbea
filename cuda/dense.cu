#include "backend/dense.h"
#include "device.cuh"

const wf_dense_kernels wf::cuda_dense = {};
