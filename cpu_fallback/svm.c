#include "svm.h"

#include "cpu.h"

const wf_svm_kernels WF_ISA(wf_cpu_svm) = {
    .tile_width = WF_ISA(wf_cpu_svm_tile_width),
    .pass = WF_ISA(wf_cpu_svm_pass),
    .score = WF_ISA(wf_cpu_svm_score),
    .score_per_label = WF_ISA(wf_cpu_svm_score_paper),
    .score_per_pair = WF_ISA(wf_cpu_svm_score_paper),
};
