/* Vectors of length 1. */
#pragma once

#include <math.h>
#include <stddef.h>

/* One that is zero stays so. to may be from. */
static inline void wf_make_unit(float *to, const float *from, size_t dim)
{
    double square = 0;
    for (size_t i = 0; i < dim; i++)
        square += (double)from[i] * from[i];
    const double length = square > 0 ? sqrt(square) : 1;
    for (size_t i = 0; i < dim; i++)
        to[i] = (float)(from[i] / length);
}
