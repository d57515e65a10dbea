/* The parts of the OpenMP backend. Streams here run their work as it is queued. */
#pragma once

#include "backend/glove.h"
#include "backend/matrix.h"
#include "backend/search.h"
#include "backend/word2vec.h"

extern const wf_matrix_kernels wf_cpu_matrix;
extern const wf_search_kernels wf_cpu_search;
extern const struct wf_dense_kernels wf_cpu_dense;

/* The other families are compiled once for each instruction set. */
#define WF_DECLARE_FAMILY(name)                                                                    \
    extern const struct wf_##name##_kernels wf_cpu_##name##_baseline, wf_cpu_##name##_avx2,        \
        wf_cpu_##name##_avx512

WF_DECLARE_FAMILY(word2vec);
WF_DECLARE_FAMILY(glove);
WF_DECLARE_FAMILY(sparse);
WF_DECLARE_FAMILY(graph);
WF_DECLARE_FAMILY(regress);
WF_DECLARE_FAMILY(svm);
WF_DECLARE_FAMILY(probe);
