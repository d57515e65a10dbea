/* Putting records in the order in which every epoch trains on them.
 *
 * The items are shuffled, and cut into units. For a collision-free schedule, each unit is followed
 * by the lists that share out its records. A unit holds only a little of any word or context, so
 * even one that is in every row is split among many phases. */
#pragma once

#include "glove/records.h"

typedef struct wf_glove_units {
    uint32_t n_items; /* In a unit. */
    size_t n_lists;   /* Phases x workers; 0 if the schedule has none. */
    size_t n_listed;  /* Room for records in them. */
    size_t n_bytes;
} wf_glove_units;

wf_glove_units wf_glove_units_of(const wf_glove_model *model, uint32_t n_items);
wf_glove_lists wf_glove_lists_at(const wf_glove_units *units, const void *unit);

/* Free *out even on failure. The order does not depend on the memory limit. */
wf_status wf_glove_arrange(const wf_host *host, const wf_records *records,
                           const wf_glove_model *model, const wf_glove_units *units, uint64_t seed,
                           wf_store *out, wf_error *err);
