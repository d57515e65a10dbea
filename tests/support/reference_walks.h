/* node2vec's steps as published: each is drawn from the whole list of its chances. It shares no
 * code with the library. */
#pragma once

#define REFERENCE_NODES 6

typedef struct reference_walks {
    double weights[REFERENCE_NODES][REFERENCE_NODES]; /* From each node to each; 0 for no edge. */
    double p, q;
} reference_walks;

/* Of a step from a node to the next. before is -1 for a walk's first step. */
double reference_chance(const reference_walks *walks, int before, int node, int next);
