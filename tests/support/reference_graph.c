#include "reference_graph.h"

#include <stdlib.h>

static reference_edge edge_of(reference_graph graph, int i, bool is_reverse)
{
    const reference_edge edge = graph.edges[i];
    return is_reverse ? (reference_edge){edge.to, edge.predicate, edge.from} : edge;
}

static double *weigh(reference_graph graph, bool is_reverse)
{
    double *weights = calloc((size_t)graph.n_edges, sizeof *weights);
    double *arrivals = calloc((size_t)graph.n_nodes, sizeof *arrivals);
    double *totals = calloc((size_t)graph.n_nodes, sizeof *totals);
    for (int i = 0; i < graph.n_edges; i++)
        arrivals[edge_of(graph, i, is_reverse).to]++;
    for (int i = 0; i < graph.n_edges; i++) {
        const reference_edge edge = edge_of(graph, i, is_reverse);
        weights[i] = is_reverse ? 1 / arrivals[edge.to] : 1;
        totals[edge.from] += weights[i];
    }
    for (int i = 0; i < graph.n_edges; i++)
        weights[i] /= totals[edge_of(graph, i, is_reverse).from];
    free(arrivals);
    free(totals);
    return weights;
}

double reference_colour(reference_graph graph, int source, bool is_reverse, double alpha,
                        double epsilon, double *row)
{
    double *weights = weigh(graph, is_reverse), *wet = calloc((size_t)graph.n_nodes, sizeof *wet),
           lost = 0;
    wet[source] = 1;
    for (;;) {
        int wettest = 0;
        for (int node = 1; node < graph.n_nodes; node++)
            if (wet[node] > wet[wettest]) wettest = node;
        const double paint = wet[wettest];
        if (paint == 0) break;
        wet[wettest] = 0;
        row[wettest] += alpha * paint;
        lost += paint < epsilon ? paint : 0;
        for (int i = 0; paint >= epsilon && i < graph.n_edges; i++) {
            const reference_edge edge = edge_of(graph, i, is_reverse);
            if (edge.from != wettest) continue;
            const double share = (1 - alpha) * paint * weights[i];
            wet[edge.to] += share;
            row[graph.n_nodes + edge.predicate] += alpha * share;
        }
    }
    free(weights);
    free(wet);
    return lost;
}
