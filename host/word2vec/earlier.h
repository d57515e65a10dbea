/* What a run with init starts from: an earlier run's checkpoint, or any file of vectors. */
#pragma once

#include "corpus/earlier_run.h"
#include "vectors/vectors.h"

/* Zeroed, it is nothing to start from. */
typedef struct wf_w2v_earlier {
    wf_vectors vectors; /* The rows of in. */
    const float *out;   /* NULL unless it is a checkpoint. */
    wf_earlier_run run;
} wf_w2v_earlier;

/* Free *earlier even on failure. */
wf_status wf_w2v_earlier_load(const wf_host *host, const wf_word2vec_options *opts,
                              const wf_keys *words, wf_w2v_earlier *earlier, wf_error *err);
void wf_w2v_earlier_free(wf_w2v_earlier *earlier);
