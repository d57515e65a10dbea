#pragma once

#include "backend/matrix.h"

typedef struct wf_dense_kernels {
    int none;
} wf_dense_kernels;
