/* The size of the successive method's tiles and pools. */
#pragma once

#include "train/context.h"

/* Replaces a tile or pool of 0 by a resumed run's own, or else by one that suits the other options.
 * The method must be chosen already. A pool is ample if it is as large as one that we would choose.
 */
wf_status wf_w2v_choose_tiles(const wf_context *ctx, const wf_corpus *corpus,
                              wf_word2vec_options *opts, bool *has_ample_pool, wf_error *err);
