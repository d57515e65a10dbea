/* Mirrors cuda/matrix.cu; a thread owns a contiguous run of rows. */
#include "cpu.h"

static void init(wf_device *device, wf_stream stream, wf_matrix matrix, uint64_t seed, float scale)
{
#pragma omp parallel for schedule(static) num_threads(device->n_threads)
    for (uint32_t row = 0; row < matrix.n_rows; row++)
        for (uint32_t column = 0; column < matrix.stride; column++)
            wf_row(matrix, row)[column] = wf_initial_value(matrix, row, column, seed, scale);
}

const wf_matrix_kernels wf_cpu_matrix = {.init = init};
