/* The defaults and limits of graph embedding. */
#pragma once

#include "warpfit.h"

/* Completes the caller's options, which may be NULL, with the defaults, and checks them. */
wf_status wf_graph_options_read(const wf_graph_options *given, wf_graph_options *opts,
                                wf_error *err);

wf_glove_options wf_graph_glove_options(const wf_graph_options *opts);
