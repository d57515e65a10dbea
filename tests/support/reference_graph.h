/* Bookmark colouring as published: wettest node first, in double precision, with the default
 * weighers. It shares no code with the library. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct reference_edge {
    int from, predicate, to;
} reference_edge;

typedef struct reference_graph {
    const reference_edge *edges; /* Distinct. */
    int n_edges, n_nodes, n_predicates;
} reference_graph;

/* Adds a source's paint to a row with a column for each node and predicate. Forward, edges weigh
 * the same; in reverse, the inverse of the number that lead to the same node. Returns the paint
 * that was not passed on for being under epsilon. */
double reference_colour(reference_graph graph, int source, bool is_reverse, double alpha,
                        double epsilon, double *row);
