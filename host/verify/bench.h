/* What wf_bench's two halves share. */
#pragma once

#include "train/context.h"

#include "core/size.h"

#include <math.h>

typedef struct wf_meter {
    wf_context *ctx; /* Of the one device. */
    wf_arena *arena;
    const char *only; /* What the wanted readings' names start with; may be empty. */
    double scale;
    double bandwidth; /* Bytes a second, read and written. */
    wf_reading_fn *on_reading;
    void *user;
    uint32_t n_told;
} wf_meter;

/* At least a few. */
static inline uint32_t wf_scaled(const wf_meter *meter, double size, uint32_t least)
{
    return (uint32_t)fmax(size * meter->scale, least);
}

/* Whether a reading whose name starts so may be wanted. */
static inline bool wf_meter_wants(const wf_meter *meter, const char *start)
{
    return strncmp(start, meter->only, WF_MIN(strlen(start), strlen(meter->only))) == 0;
}

/* bytes_each is what one of the unit must move, or NaN. */
static inline void wf_meter_tell(wf_meter *meter, const char *name, double value, const char *unit,
                                 double bytes_each)
{
    if (strncmp(name, meter->only, strlen(meter->only)) != 0) return;
    meter->n_told++;
    meter->on_reading(meter->user, &(wf_reading){name, value, unit, value * bytes_each,
                                                 value * bytes_each / meter->bandwidth});
}

/* Sets the bandwidth, and times copies, arithmetic, additions, launches and the initialiser. */
wf_status wf_measure_device(wf_meter *meter, wf_error *err);
