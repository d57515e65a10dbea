/* Co-occurrence records as GloVe trains on them: packed into items, each of one word. */
#pragma once

#include "backend/glove.h"
#include "core/keys.h"
#include "io/store.h"

struct wf_records {
    wf_keys words;
    wf_store items; /* wf_glove_item; unused places are zero. */
    uint64_t count;
};

static inline uint64_t wf_records_n_items(const wf_records *records)
{
    return records->items.size / sizeof(wf_glove_item);
}
