#include "backend/regress.h"
#include "device.cuh"

const wf_regress_kernels wf::cuda_regress = {};
