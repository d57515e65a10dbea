/* A stash holds what is worked out for one item of a round before the model changes. It is several
 * arrays, each on cache lines of its own. */
#pragma once

#include "core/size.h"

#define WF_MAX_STASH_PARTS 6

typedef struct wf_stash_layout {
    size_t starts[WF_MAX_STASH_PARTS];
    size_t n_bytes;
} wf_stash_layout;

static inline wf_stash_layout wf_stash_lay_out(const size_t part_bytes[WF_MAX_STASH_PARTS])
{
    wf_stash_layout layout = {{0}, 0};
    for (size_t part = 0; part < WF_MAX_STASH_PARTS; part++) {
        layout.starts[part] = layout.n_bytes;
        layout.n_bytes += wf_round_up(part_bytes[part], 64);
    }
    return layout;
}

static inline WF_HD void *wf_stash_part(const wf_stash_layout *layout, char *stash, size_t part)
{
    return stash + layout->starts[part];
}
