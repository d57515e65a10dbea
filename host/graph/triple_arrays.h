/* The caller's arrays of names, as a stream of triples. */
#pragma once

#include "graph/triples.h"

#define WF_TRIPLE_ARRAYS "the edges" /* What messages call them. A line is an edge, from 1. */

/* predicates may be NULL. */
wf_status wf_read_triple_arrays(const char *const *subjects, const char *const *predicates,
                                const char *const *objects, size_t n, wf_triple_sink *sink,
                                wf_error *err);
