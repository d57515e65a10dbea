/* What a device can do, whatever it trains: the experiments of Altabba's thesis among them. */
#include "backend/probe.h"
#include "core/size.h"
#include "verify/bench.h"
#include "verify/samples.h"

#include <stdio.h>
#include <string.h>

#define N_TRIES 4 /* The fastest counts. */
#define N_ADDITIONS (1 << 20)
#define MODEL_ROWS 1000000
#define VOCABULARY_ROWS 100000
#define MAX_ROUNDS 1000

typedef struct rig {
    wf_device *device;
    wf_event *events[2];
    wf_matrix from, to;
    void *on_host;
    wf_cell_type type;
    bool is_atomic;
    uint32_t n_additions;
    uint64_t n_products;
    wf_matrix words; /* Some of to. */
} rig;

static size_t bytes_of(wf_matrix matrix)
{
    return sizeof(float) * matrix.n_rows * matrix.stride;
}

static void initialize(const rig *r)
{
    r->device->matrix->init(r->device, WF_STREAM_0, r->from, 1, 1);
}

static void copy(const rig *r)
{
    r->device->probe->copy(r->device, WF_STREAM_0, r->to.values, r->from.values,
                           bytes_of(r->to) / sizeof(float));
}

static void upload(const rig *r)
{
    r->device->runtime->upload(r->device, WF_STREAM_0, r->to.values, r->on_host, bytes_of(r->to));
}

static void add(const rig *r)
{
    r->device->runtime->fill(r->device, WF_STREAM_0, r->to.values, 0, sizeof(double));
    r->device->probe->add_ones(r->device, WF_STREAM_0, r->to.values, r->type, r->is_atomic,
                               r->n_additions);
}

static void add_to_rows(const rig *r)
{
    r->device->probe->add_to_rows(r->device, WF_STREAM_0, r->words, r->n_additions);
}

static void multiply(const rig *r)
{
    r->device->probe->multiply_add(r->device, WF_STREAM_0, r->to.values, r->n_products);
}

/* Lowers seconds to the time between the events, if that is less. */
static wf_status keep_fastest(const rig *r, double *seconds, wf_error *err)
{
    wf_device *device = r->device;
    WF_TRY(wf_device_drain(device, err));
    *seconds = fmin(*seconds, device->runtime->seconds_between(device, r->events[0], r->events[1]));
    return WF_OK;
}

static wf_status time_work(const rig *r, void (*queue)(const rig *), double *seconds, wf_error *err)
{
    const wf_runtime *runtime = r->device->runtime;
    *seconds = INFINITY;
    for (int i = 0; i < N_TRIES; i++) {
        runtime->record(r->device, WF_STREAM_0, r->events[0]);
        queue(r);
        runtime->record(r->device, WF_STREAM_0, r->events[1]);
        WF_TRY(keep_fastest(r, seconds, err));
    }
    return WF_OK;
}

static wf_status time_memory(wf_meter *meter, rig *r, wf_error *err)
{
    const double n_bytes = (double)bytes_of(r->to);
    double to_initialize, seconds;
    WF_TRY(time_work(r, initialize, &to_initialize, err));
    WF_TRY(time_work(r, copy, &seconds, err));
    meter->bandwidth = 2 * n_bytes / seconds;
    wf_meter_tell(meter, "memory.bandwidth", meter->bandwidth, "B/s", 1);

    for (wf_memory kind = WF_PINNED_MEMORY;
         !r->device->sees_host_memory && wf_meter_wants(meter, "copy.") &&
         kind <= WF_PAGEABLE_MEMORY;
         kind++) {
        r->on_host = wf_arena_take_host(meter->arena, kind, bytes_of(r->to), 1);
        WF_TRY(wf_device_status(r->device, err));
        memset(r->on_host, 0, bytes_of(r->to));
        WF_TRY(time_work(r, upload, &seconds, err));
        wf_meter_tell(meter, kind == WF_PINNED_MEMORY ? "copy.pinned" : "copy.pageable",
                      n_bytes / seconds, "B/s", NAN);
    }
    wf_meter_tell(meter, "init.matrix", n_bytes / sizeof(float) / to_initialize, "values/s",
                  sizeof(float));
    return WF_OK;
}

static wf_status time_arithmetic(wf_meter *meter, rig *r, wf_error *err)
{
    double seconds;
    r->n_products = (uint64_t)wf_scaled(meter, 4e6, 64) * 1024;
    WF_TRY(time_work(r, multiply, &seconds, err));
    wf_meter_tell(meter, "arithmetic.peak", 2 * (double)r->n_products / seconds, "FLOP/s", NAN);
    return WF_OK;
}

static wf_status time_additions(wf_meter *meter, rig *r, wf_error *err)
{
    static const char *const types[] = {"int", "float", "double"};
    r->n_additions = WF_MIN(wf_scaled(meter, N_ADDITIONS, 1024), N_ADDITIONS);
    for (unsigned i = 0; i < 2 * WF_COUNT(types); i++) {
        r->type = i / 2;
        r->is_atomic = i % 2 == 0;
        double seconds;
        union {
            int whole;
            float single;
            double wide;
        } cell;
        WF_TRY(time_work(r, add, &seconds, err));
        r->device->runtime->download(r->device, WF_STREAM_0, &cell, r->to.values, sizeof cell);
        WF_TRY(wf_device_drain(r->device, err));

        char name[40];
        const int length =
            sprintf(name, "add.%s_%s", types[r->type], r->is_atomic ? "atomic" : "plain");
        wf_meter_tell(meter, name, r->n_additions / seconds, "additions/s", NAN);
        const double total = r->type == WF_CELL_INT     ? cell.whole
                             : r->type == WF_CELL_FLOAT ? (double)cell.single
                                                        : cell.wide;
        sprintf(name + length, "_kept");
        wf_meter_tell(meter, name, total / r->n_additions, "of the additions", NAN);
    }
    return WF_OK;
}

static wf_status time_row_additions(wf_meter *meter, rig *r, const char *name, uint32_t n_rows,
                                    wf_error *err)
{
    double seconds;
    r->words = wf_rows_of(r->to, 0, WF_MIN(n_rows, r->to.n_rows));
    r->words.dim = WF_SAMPLE_DIM;
    r->n_additions = wf_scaled(meter, 5e4, 16);
    WF_TRY(time_work(r, add_to_rows, &seconds, err));
    wf_meter_tell(meter, name, r->n_additions * (WF_SAMPLE_DIM / 4.0) / seconds, "quads/s",
                  8 * sizeof(float));
    return WF_OK;
}

static wf_status time_empty_rounds(wf_meter *meter, const rig *r, wf_error *err)
{
    static const char *const names[] = {"round.launches", "round.overlapped", "round.graph"};
    wf_device *device = r->device;
    wf_empty_rounds rounds = {.n_rounds = WF_MIN(wf_scaled(meter, MAX_ROUNDS, 2), MAX_ROUNDS),
                              .count = (void *)r->to.values,
                              .began = r->events[0],
                              .ended = r->events[1]};
    for (; rounds.launching < WF_COUNT(names); rounds.launching++) {
        if (!wf_meter_wants(meter, names[rounds.launching])) continue;
        double seconds = INFINITY;
        for (int i = 0; i < N_TRIES; i++) {
            device->probe->run_empty_rounds(device, WF_STREAM_0, &rounds);
            WF_TRY(keep_fastest(r, &seconds, err));
        }
        wf_meter_tell(meter, names[rounds.launching], rounds.n_rounds / seconds, "rounds/s", NAN);
    }
    return WF_OK;
}

/* That some two workers have the same of a million rows: 1 - v! / (v^t (v - t)!). */
static void tell_collisions(wf_meter *meter)
{
    double log_of_none = 0;
    for (uint32_t n_workers = 1, next = 16; next <= 16384; n_workers++) {
        log_of_none += log1p(-(n_workers - 1.0) / MODEL_ROWS);
        if (n_workers < next) continue;
        char name[40];
        sprintf(name, "collision.%u_workers", n_workers);
        wf_meter_tell(meter, name, -expm1(log_of_none), "chance, in 1M rows", NAN);
        next *= 4;
    }
}

static wf_status take_readings(wf_meter *meter, rig *r, wf_error *err)
{
    WF_TRY(wf_device_status(r->device, err));
    WF_TRY(time_memory(meter, r, err));
    if (wf_meter_wants(meter, "arithmetic.")) WF_TRY(time_arithmetic(meter, r, err));
    if (wf_meter_wants(meter, "add.")) {
        WF_TRY(time_additions(meter, r, err));
        WF_TRY(time_row_additions(meter, r, "add.scattered_rows", VOCABULARY_ROWS, err));
        WF_TRY(time_row_additions(meter, r, "add.hot_row", 1, err));
    }
    tell_collisions(meter);
    return time_empty_rounds(meter, r, err);
}

wf_status wf_measure_device(wf_meter *meter, wf_error *err)
{
    wf_device *device = meter->arena->device;
    const size_t row_bytes = 128 * sizeof(float);
    const uint32_t n_rows = (uint32_t)WF_MIN(wf_scaled(meter, MODEL_ROWS, 16),
                                             meter->arena->budget_bytes / 4 / row_bytes + 1);
    rig r = {device,
             {device->runtime->event_create(device), device->runtime->event_create(device)}};
    r.from = wf_arena_take_matrix(meter->arena, n_rows, 128);
    r.to = wf_arena_take_matrix(meter->arena, n_rows, 128);
    const wf_status st = take_readings(meter, &r, err);
    wf_arena_free(meter->arena);
    device->runtime->event_free(device, r.events[0]);
    device->runtime->event_free(device, r.events[1]);
    return st;
}
