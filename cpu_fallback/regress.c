#include "backend/regress.h"
#include "cpu.h"
#include "simd.h"

const wf_regress_kernels WF_ISA(wf_cpu_regress) = {0};
