/* A graph's random walks, made on a device. */
#pragma once

#include "graph/colour.h"
#include "io/store.h"

/* Appends a line of tokens (backend/token.h) for each walk that takes a step, and counts each
 * token. Nodes are their own tokens, and any predicates follow them. The walks depend on neither
 * device nor threads. */
wf_status wf_make_walks(wf_context *ctx, const wf_graph *graph, const wf_graph_options *opts,
                        wf_sources sources, wf_store *tokens, uint64_t *counts, wf_error *err);
