#include "reference_walks.h"

static double odds(const reference_walks *w, int before, int node, int next)
{
    const double weight = w->weights[node][next];
    if (before < 0) return weight;
    if (next == before) return weight / w->p;
    return w->weights[next][before] > 0 ? weight : weight / w->q;
}

double reference_chance(const reference_walks *walks, int before, int node, int next)
{
    double total = 0;
    for (int other = 0; other < REFERENCE_NODES; other++)
        total += odds(walks, before, node, other);
    return odds(walks, before, node, next) / total;
}
