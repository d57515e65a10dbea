#pragma once

#include "backend/matrix.h"

typedef struct wf_sparse_kernels {
    int none;
} wf_sparse_kernels;
