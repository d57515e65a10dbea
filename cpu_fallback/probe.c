/* Mirrors cuda/probe.cu; a thread owns a contiguous share of the work. */
#include "backend/probe.h"

#include "core/size.h"
#include "cpu.h"
#include "simd.h"

#include <string.h>

static void copy(wf_device *device, wf_stream stream, float *to, const float *from, size_t n_floats)
{
    const size_t share = wf_div_up(n_floats, device->n_threads);
#pragma omp parallel for num_threads(device->n_threads)
    for (size_t first = 0; first < n_floats; first += share)
        memcpy(to + first, from + first, WF_MIN(share, n_floats - first) * sizeof *to);
}

static void add_atomically(void *cell, wf_cell_type type)
{
    if (type == WF_CELL_INT) {
#pragma omp atomic
        *(int *)cell += 1;
    } else if (type == WF_CELL_FLOAT) {
#pragma omp atomic
        *(float *)cell += 1;
    } else {
#pragma omp atomic
        *(double *)cell += 1;
    }
}

static void add_plainly(volatile void *cell, wf_cell_type type)
{
    if (type == WF_CELL_INT) *(volatile int *)cell += 1;
    if (type == WF_CELL_FLOAT) *(volatile float *)cell += 1;
    if (type == WF_CELL_DOUBLE) *(volatile double *)cell += 1;
}

static void add_ones(wf_device *device, wf_stream stream, void *cell, wf_cell_type type,
                     bool is_atomic, uint32_t n)
{
#pragma omp parallel for num_threads(device->n_threads)
    for (uint32_t i = 0; i < n; i++)
        is_atomic ? add_atomically(cell, type) : add_plainly(cell, type);
}

static void multiply_add(wf_device *device, wf_stream stream, float *cell, uint64_t n)
{
    enum { N_CHAINS = 12 }; /* Independent, so that both FMA pipes stay full. */
    float total = 0;
#pragma omp parallel num_threads(device->n_threads) reduction(+ : total)
    {
        const wf_vec half = wf_splat(0.5f);
        wf_vec chains[N_CHAINS];
        WF_UNROLL
        for (size_t i = 0; i < N_CHAINS; i++)
            chains[i] = wf_splat((float)i + 2);
#pragma omp for
        for (uint64_t step = 0; step < n / N_CHAINS / WF_LANES; step++) {
            WF_UNROLL
            for (size_t i = 0; i < N_CHAINS; i++)
                chains[i] = chains[i] * half + half;
        }
        WF_UNROLL
        for (size_t i = 0; i < N_CHAINS; i++)
            total += wf_sum(chains[i]);
    }
    *cell = total;
}

const wf_probe_kernels WF_ISA(wf_cpu_probe) = {
    .copy = copy, .add_ones = add_ones, .multiply_add = multiply_add};
