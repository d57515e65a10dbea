/* The defaults and limits of graph embedding. */
#pragma once

#include "warpfit.h"

/* These complete the caller's options, which may be NULL, with the defaults, and check them. A
 * solver that is still to be chosen becomes the SVD. */
wf_status wf_graph_read_options_read(const wf_graph_read_options *given,
                                     wf_graph_read_options *opts, wf_error *err);
wf_status wf_graph_options_read(const wf_graph_options *given, wf_graph_options *opts,
                                wf_error *err);

wf_glove_options wf_graph_glove_options(const wf_graph_options *opts);
