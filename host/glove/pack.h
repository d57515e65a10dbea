/* Packing records into items, on all threads.
 *
 * An item takes its place when its last record arrives. Those that never fill up come at the end,
 * by word. So the items depend on the order of the records alone, and not on how they are cut. */
#pragma once

#include "glove/records.h"

typedef struct wf_packer {
    const wf_host *host;
    wf_records *records;
    wf_glove_item *open; /* Records may come in any order, so each word has an item being filled. */
    uint8_t *n_open;     /* How full each is, apart from the items so as to stay in cache. */
    wf_buffer places;
} wf_packer;

/* Takes over the words, which the records' ids index. Free the packer even on failure. */
wf_status wf_packer_open(wf_packer *packer, const wf_host *host, wf_keys *words, wf_error *err);

/* The user of both is a wf_packer. The latter works alone, which spares it finding the runs. */
wf_run_sink wf_pack_runs;
wf_record_sink wf_pack_records;

wf_status wf_packer_finish(wf_packer *packer, wf_records **out, wf_error *err);
void wf_packer_free(wf_packer *packer);
