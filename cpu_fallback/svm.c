#include "backend/svm.h"
#include "cpu.h"
#include "simd.h"

const wf_svm_kernels WF_ISA(wf_cpu_svm) = {0};
