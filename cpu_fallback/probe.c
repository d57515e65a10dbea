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

static void add_to_rows(wf_device *device, wf_stream stream, wf_matrix matrix, uint32_t n_draws)
{
#pragma omp parallel for num_threads(device->n_threads)
    for (uint32_t draw = 0; draw < n_draws; draw++) {
        float *row = wf_row(matrix, wf_scattered_row(matrix, draw));
        for (uint32_t i = 0; i < matrix.dim; i++)
            add_atomically(row + i, WF_CELL_FLOAT);
    }
}

/* A launch is a parallel region, or else a barrier within the one region that serves them all. */
static void run_empty_rounds(wf_device *device, wf_stream stream, const wf_empty_rounds *rounds)
{
    const uint32_t n_launches = 2 * rounds->n_rounds;
    const uint32_t n_per_region = rounds->launching == WF_LAUNCH_IN_TURN ? 1 : n_launches;
    device->runtime->record(device, stream, rounds->began);
    for (uint32_t first = 0; first < n_launches; first += n_per_region) {
#pragma omp parallel num_threads(device->n_threads)
        for (uint32_t i = 0; i < n_per_region; i++) {
#pragma omp single
            ++*rounds->count;
        }
    }
    device->runtime->record(device, stream, rounds->ended);
}

const wf_probe_kernels WF_ISA(wf_cpu_probe) = {.copy = copy,
                                               .add_ones = add_ones,
                                               .multiply_add = multiply_add,
                                               .add_to_rows = add_to_rows,
                                               .run_empty_rounds = run_empty_rounds};
