#pragma once

#include "backend/matrix.h"

typedef struct wf_regress_kernels {
    int none;
} wf_regress_kernels;
