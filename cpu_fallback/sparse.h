/* One sparse row times a dense matrix. */
#pragma once

#include "backend/sparse.h"
#include "simd.h"

/* Writes b.stride floats, which must be aligned as a matrix's rows are. */
#define wf_cpu_multiply_row WF_ISA(wf_cpu_multiply_row)
void wf_cpu_multiply_row(const wf_sparse *a, uint32_t row, wf_matrix b, float *product);
