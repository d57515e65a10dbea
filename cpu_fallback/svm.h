/* The entries of the SVM's table. */
#pragma once

#include "backend/svm.h"
#include "simd.h"

uint32_t WF_ISA(wf_cpu_svm_tile_width)(const wf_device *device, wf_svm_demand demand);
void WF_ISA(wf_cpu_svm_pass)(wf_device *device, wf_stream stream, const wf_svm_pass *pass);
size_t WF_ISA(wf_cpu_svm_workspace_bytes)(const wf_device *device, const wf_svm_pass *pass);
void WF_ISA(wf_cpu_svm_sweep)(wf_device *device, wf_stream stream, const wf_svm_pass *pass);
void WF_ISA(wf_cpu_svm_score_sparse)(wf_device *device, wf_stream stream,
                                     const wf_svm_scoring *scoring);
void WF_ISA(wf_cpu_svm_score)(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring);
void WF_ISA(wf_cpu_svm_score_paper)(wf_device *device, wf_stream stream,
                                    const wf_svm_scoring *scoring);
