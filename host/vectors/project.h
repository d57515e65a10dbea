/* Placing vectors on a plane. The result does not depend on the threads. */
#pragma once

#include "plot/map.h"

/* rows is n x dim. They are scaled to length 1, and centred, where they lie. */
wf_status wf_project(float *rows, uint32_t n, uint32_t dim, bool keeps_neighbours, int n_threads,
                     wf_map_point *points, wf_error *err);
