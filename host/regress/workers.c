#include "regress/workers.h"

#include "core/size.h"

#include <string.h>

enum { MAX_TIMED_STEPS = 64 };

static uint32_t n_weight_rows(const wf_descent *d)
{
    return d->design == WF_REGRESS_BATCH || d->design == WF_REGRESS_SAMPLES ? 1 : d->n_workers;
}

static void reserve(void *self, wf_arena *arena, size_t unused)
{
    wf_workers *w = self;
    const wf_points *points = w->points;
    wf_descent *d = &w->descent;
    const size_t row_bytes = d->width * sizeof(double);
    const size_t point_bytes = (size_t)d->n_points * d->width * sizeof(float);
    w->d_row = wf_arena_take(arena, WF_FOR_WORKSPACE, 1, row_bytes);
    w->host_row = wf_arena_take_host(arena, WF_PINNED_MEMORY, 1, row_bytes);
    d->weights = wf_arena_take_filled(arena, WF_FOR_MODEL, n_weight_rows(d), row_bytes, 0);
    if (n_weight_rows(d) == 1)
        d->sums = wf_arena_take(arena, WF_FOR_WORKSPACE, d->n_workers, row_bytes);
    if (d->design == WF_REGRESS_EPOCH)
        d->copies = wf_arena_take(arena, WF_FOR_PLANS, d->n_workers, point_bytes);
    if (w->expanded) {
        d->points = wf_arena_view(arena, WF_FOR_INPUT, w->expanded, point_bytes);
        return;
    }
    w->slices = (wf_slices){
        .rows = wf_arena_view(arena, WF_FOR_INPUT, points->rows.data, points->rows.size),
        .terms = wf_arena_view(arena, WF_FOR_TABLES, w->basis->terms, d->width * sizeof(wf_term)),
        .target = w->basis->target,
        .weights = d->weights,
        .sums = d->sums,
        .n_rows = points->n_rows,
        .row_size = points->x.count + 1,
        .width = d->width,
        .n_workers = d->n_workers,
    };
}

wf_status wf_workers_open(wf_workers *w, wf_arena *arena, const wf_points *points,
                          const float *expanded, const wf_basis *basis, const wf_descent *descent,
                          wf_error *err)
{
    *w = (wf_workers){arena->device, points, expanded, basis, *descent};
    wf_error refusal; /* It may be one run of many, so say which. */
    if (wf_fit(arena, reserve, w, 1, 1, &(size_t){0}, &refusal) != WF_OK)
        return wf_fail(err, refusal.status, "%s (%s with %u workers)", refusal.message,
                       wf_design_name(descent->design), descent->n_workers);
    reserve(w, arena, 1);
    return wf_device_drain(w->device, err);
}

wf_status wf_workers_shuffle(wf_workers *w, wf_error *err)
{
    if (w->descent.copies) w->device->regress->shuffle(w->device, WF_STREAM_0, &w->descent);
    return wf_device_drain(w->device, err);
}

/* Leaves scale x the sum of some rows in host_row. */
static wf_status fetch_sum(wf_workers *w, const double *d_rows, uint32_t n_rows, double scale,
                           wf_error *err)
{
    wf_device *device = w->device;
    const uint32_t width = w->descent.width;
    device->runtime->fill(device, WF_STREAM_0, w->d_row, 0, width * sizeof(double));
    device->regress->add_rows(device, WF_STREAM_0, d_rows, n_rows, width, scale, w->d_row);
    device->runtime->download(device, WF_STREAM_0, w->host_row, w->d_row, width * sizeof(double));
    return wf_device_drain(device, err);
}

/* The change of basis is linear, so it is made once for the step, not once for each row. */
static wf_status step_on_all_rows(wf_workers *w, wf_error *err)
{
    wf_device *device = w->device;
    const wf_descent *d = &w->descent;
    memcpy(w->host_row, w->weights, d->width * sizeof(double));
    wf_basis_weights_out(w->basis, w->host_row);
    device->runtime->upload(device, WF_STREAM_0, d->weights, w->host_row,
                            d->width * sizeof(double));
    device->regress->sum_slices(device, WF_STREAM_0, &w->slices);
    WF_TRY(fetch_sum(w, d->sums, d->n_workers, 2.0 / d->n_points, err));
    wf_basis_gradient_in(w->basis, w->host_row);
    for (size_t i = 0; i < w->basis->n_terms; i++)
        w->weights[i] -= d->rate * w->host_row[i];
    return WF_OK;
}

wf_status wf_workers_step(wf_workers *w, uint64_t first, uint64_t end, wf_error *err)
{
    if (w->descent.design != WF_REGRESS_BATCH)
        w->device->regress->descend(w->device, WF_STREAM_0, &w->descent, first, end);
    else
        for (; first < end; first++)
            WF_TRY(step_on_all_rows(w, err));
    return wf_device_drain(w->device, err);
}

wf_status wf_workers_average(wf_workers *w, wf_error *err)
{
    const wf_descent *d = &w->descent;
    if (d->design == WF_REGRESS_BATCH) return WF_OK;
    WF_TRY(fetch_sum(w, d->weights, n_weight_rows(d), 1.0 / n_weight_rows(d), err));
    memcpy(w->weights, w->host_row, d->width * sizeof(double));
    return WF_OK;
}

wf_status wf_workers_time_meetings(const wf_workers *workers, uint64_t n_steps, double *seconds,
                                   wf_error *err)
{
    wf_workers idle = *workers;
    const wf_regress_design design = idle.descent.design;
    const bool meet_each_step =
        design == WF_REGRESS_BATCH || design == WF_REGRESS_SAMPLES || design == WF_REGRESS_BLOCK;
    const uint64_t n_timed = WF_MIN(n_steps, MAX_TIMED_STEPS);
    idle.descent.n_draws = idle.slices.n_rows = 0;

    const double began = wf_now();
    if (meet_each_step) WF_TRY(wf_workers_step(&idle, 0, n_timed, err));
    const double stepped = wf_now();
    WF_TRY(wf_workers_average(&idle, err));
    *seconds = wf_now() - stepped;
    if (meet_each_step) *seconds += (stepped - began) * (double)n_steps / (double)n_timed;
    return WF_OK;
}
