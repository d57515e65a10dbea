/* Turning a graph's edges, in one direction, into the steps that paint takes. */
#pragma once

#include "backend/graph.h"
#include "graph/graph.h"

/* Columns are the nodes, and then the predicates if they are painted. */
static inline uint32_t wf_n_columns(const wf_graph *graph, const wf_graph_options *opts)
{
    return graph->nodes.count + (opts->predicates ? graph->predicates.count : 0);
}

/* Makes the forward flow and the reverse one. Free both even on failure. */
wf_status wf_weigh(const wf_host *host, const wf_graph *graph, const wf_graph_options *opts,
                   wf_flow flows[2], wf_error *err);
void wf_flow_free(wf_flow *flow);

/* Of the forward graph, with damping 0.85 and mean at most 1. NULL if there is no memory. */
double *wf_pagerank(const wf_host *host, const wf_graph *graph);
