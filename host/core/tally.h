/* A stable counting sort, shared among threads.
 *
 * The items are cut into parts, in order. Each part counts its items' keys in a row of its own. The
 * sum turns each count into the place of the part's first item with that key, and each part then
 * puts its items at row[key]++. */
#pragma once

#include "core/size.h"

typedef struct wf_tally {
    uint64_t *rows;
    size_t n_keys;
    int n_parts;
} wf_tally;

/* A tally that lacks only its rows. It has a part for each thread, or as many as fit, or one. */
wf_tally wf_tally_plan(size_t n_keys, int n_threads, size_t spare_bytes);

/* Rows share no cache line. */
static inline size_t wf_tally_stride(wf_tally tally)
{
    return wf_round_up(tally.n_keys + 1, 8);
}

static inline size_t wf_tally_bytes(wf_tally tally)
{
    return (size_t)tally.n_parts * wf_tally_stride(tally) * sizeof *tally.rows;
}

static inline uint64_t *wf_tally_row(wf_tally tally, int part)
{
    return tally.rows + (size_t)part * wf_tally_stride(tally);
}

/* Zeroes a part's row, and returns it. */
uint64_t *wf_tally_begin(wf_tally tally, int part);

/* Also writes where each key's items start, and where the last one's end. */
void wf_tally_sum(wf_tally tally, uint64_t *starts);

typedef struct wf_tally_run {
    size_t first, end;
} wf_tally_run;

/* A part's share of n items. */
wf_tally_run wf_tally_cut(wf_tally tally, size_t n, int part);

/* The same in whole rows of items, which have these starts, from 0. */
wf_tally_run wf_tally_cut_rows(wf_tally tally, const uint64_t *starts, uint32_t n_rows, int part);
