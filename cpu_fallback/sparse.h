/* What the CPU's sparse kernels share, within one instruction set. */
#pragma once

#include "backend/sparse.h"
#include "simd.h"

/* Writes the product with b's columns from left up to right, both multiples of 16. It must be
 * aligned as a matrix's rows are. */
#define wf_cpu_multiply_tile WF_ISA(wf_cpu_multiply_tile)
void wf_cpu_multiply_tile(const wf_sparse *a, uint32_t row, wf_matrix b, size_t left, size_t right,
                          float *product);

static inline void wf_cpu_multiply_row(const wf_sparse *a, uint32_t row, wf_matrix b,
                                       float *product)
{
    wf_cpu_multiply_tile(a, row, b, 0, b.stride, product);
}

#define wf_cpu_take_changes WF_ISA(wf_cpu_take_changes)
#define wf_cpu_merge_changes WF_ISA(wf_cpu_merge_changes)
void wf_cpu_take_changes(wf_device *device, wf_stream stream, wf_matrix now, wf_matrix before,
                         float *squares);
void wf_cpu_merge_changes(wf_device *device, wf_stream stream, wf_sparse a, wf_matrix changes,
                          const float *squares, wf_matrix rows);
