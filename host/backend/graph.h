#pragma once

#include "backend/matrix.h"

typedef struct wf_graph_kernels {
    int none;
} wf_graph_kernels;
