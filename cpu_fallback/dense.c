#include "backend/dense.h"
#include "cpu.h"

const wf_dense_kernels wf_cpu_dense = {0};
