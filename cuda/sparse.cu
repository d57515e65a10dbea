#include "backend/sparse.h"
#include "device.cuh"

const wf_sparse_kernels wf::cuda_sparse = {};
