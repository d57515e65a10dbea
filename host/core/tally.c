#include "core/tally.h"

#include "core/sort.h"

wf_tally wf_tally_plan(size_t n_keys, int n_threads, size_t spare_bytes)
{
    wf_tally tally = {.n_keys = n_keys, .n_parts = 1};
    const size_t n_fitting = WF_MIN(spare_bytes / wf_tally_bytes(tally), (size_t)n_threads);
    tally.n_parts = (int)WF_MAX(n_fitting, 1);
    return tally;
}

uint64_t *wf_tally_begin(wf_tally tally, int part)
{
    return memset(wf_tally_row(tally, part), 0, tally.n_keys * sizeof *tally.rows);
}

void wf_tally_sum(wf_tally tally, uint64_t *starts)
{
    const size_t stride = wf_tally_stride(tally);
    starts[0] = 0;
#pragma omp parallel num_threads(tally.n_parts)
    {
#pragma omp for
        for (size_t key = 0; key < tally.n_keys; key++) {
            uint64_t n = 0;
            for (size_t part = 0; part < (size_t)tally.n_parts; part++)
                n += tally.rows[part * stride + key];
            starts[key + 1] = n;
        }
#pragma omp single
        for (size_t key = 0; key < tally.n_keys; key++)
            starts[key + 1] += starts[key];
#pragma omp for nowait
        for (size_t key = 0; key < tally.n_keys; key++) {
            uint64_t place = starts[key + 1];
            for (size_t part = (size_t)tally.n_parts; part--;)
                place = tally.rows[part * stride + key] = place - tally.rows[part * stride + key];
        }
    }
}

wf_tally_run wf_tally_cut(wf_tally tally, size_t n, int part)
{
    const size_t own = (size_t)part, n_parts = (size_t)tally.n_parts;
    return (wf_tally_run){n * own / n_parts, n * (own + 1) / n_parts};
}

wf_tally_run wf_tally_cut_rows(wf_tally tally, const uint64_t *starts, uint32_t n_rows, int part)
{
    const wf_tally_run items = wf_tally_cut(tally, starts[n_rows], part);
    return (wf_tally_run){wf_count_below(starts, n_rows, items.first),
                          wf_count_below(starts, n_rows, items.end)};
}
