/* A lock-free tile of skip-gram whose products are of bfloat16, for a CPU that has them. */
#pragma once

#include "word2vec_tile.h"

enum { WF_MAX_BFLOAT16_TILE = 12 };

typedef struct wf_bfloat16_tile {
    wf_w2v_tile span;
    wf_tile_rows own, columns; /* With room for a vector more. It finds their loads. */
    wf_lookahead *in_ahead, *out_ahead;
    void *scratch;
} wf_bfloat16_tile;

size_t wf_cpu_w2v_bfloat16_bytes(const wf_w2v_setup *setup, const wf_w2v_model *model);
void wf_cpu_w2v_train_bfloat16(wf_w2v_worker *worker, wf_bfloat16_tile tile);
