/* The size of the successive method's tiles and pools. */
#pragma once

#include "core/host.h"

/* Replaces a tile or pool of 0 by one that suits the other options. A pool is ample if it is as
 * large as one that we would choose. */
wf_status wf_w2v_choose_tiles(const wf_host *host, const wf_corpus *corpus,
                              wf_word2vec_options *opts, bool *has_ample_pool, wf_error *err);
