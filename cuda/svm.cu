#include "backend/svm.h"
#include "device.cuh"

const wf_svm_kernels wf::cuda_svm = {};
