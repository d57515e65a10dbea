#include "backend/sparse.h"
#include "cpu.h"
#include "simd.h"

const wf_sparse_kernels WF_ISA(wf_cpu_sparse) = {0};
