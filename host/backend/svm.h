#pragma once

#include "backend/matrix.h"

typedef struct wf_svm_kernels {
    int none;
} wf_svm_kernels;
