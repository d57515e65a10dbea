/* PageRank, in 40 synchronous rounds. A node without edges loses what it has. */
#include "core/sort.h"
#include "graph/weigh.h"

#include <stdlib.h>

#define N_ROUNDS 40
#define DAMPING 0.85

double *wf_pagerank(const wf_host *host, const wf_graph *graph)
{
    const uint32_t n_nodes = graph->nodes.count;
    double *ranks = malloc(2 * (size_t)n_nodes * sizeof *ranks);
    if (!ranks) return NULL;
    double *shares = ranks + n_nodes;
#pragma omp parallel num_threads(host->n_threads)
    for (int round = 0; round < N_ROUNDS; round++) {
#pragma omp for
        for (uint32_t node = 0; node < n_nodes; node++)
            if (wf_degree(graph->out, node))
                shares[node] = (round ? ranks[node] : 1) / (double)wf_degree(graph->out, node);
#pragma omp for schedule(dynamic, 1024)
        for (uint32_t node = 0; node < n_nodes; node++) {
            double sum = 0;
            for (uint64_t at = graph->in.starts[node]; at < graph->in.starts[node + 1]; at++)
                sum += shares[wf_high(graph->in.edges[at])];
            ranks[node] = 1 - DAMPING + DAMPING * sum;
        }
    }
    return ranks;
}
