/* The per-word tables that word2vec draws from. */
#pragma once

#include "core/alias.h"

typedef struct wf_w2v_tables {
    uint32_t *keep_up_to; /* As in wf_w2v_setup. */
    wf_alias *noise;
    float *paces;
    double n_kept;     /* Expected in an epoch. */
    uint32_t n_common; /* Words that are kept often enough to have their rate lowered. */
} wf_w2v_tables;

/* Free *tables even on failure. */
wf_status wf_w2v_tables_build(const wf_corpus *corpus, const wf_word2vec_options *opts,
                              wf_w2v_tables *tables, wf_error *err);
void wf_w2v_tables_free(wf_w2v_tables *tables);
