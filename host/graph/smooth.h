/* Drawing each node's vector towards those of its neighbours. */
#pragma once

#include "graph/embed.h"

/* Replaces a solver's rows. A node's gains each neighbour's, times their edge's weight over the
 * geometric mean of all the weight at each end. It then has length 1, or is zero. */
wf_status wf_smooth_rows(const wf_embedding *e, float **rows, wf_error *err);
