#include "svm.h"

#include "cpu.h"

const wf_svm_kernels WF_ISA(wf_cpu_svm) = {
    .tile_width = WF_ISA(wf_cpu_svm_tile_width),
    .pass = WF_ISA(wf_cpu_svm_pass),
    .workspace_bytes = WF_ISA(wf_cpu_svm_workspace_bytes),
    .sweep = WF_ISA(wf_cpu_svm_sweep),
    .score = WF_ISA(wf_cpu_svm_score),
    .score_sparse = WF_ISA(wf_cpu_svm_score_sparse),
    .score_per_label = WF_ISA(wf_cpu_svm_score_paper),
    .score_per_pair = WF_ISA(wf_cpu_svm_score_paper),
};
