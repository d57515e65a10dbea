/* The parts of the OpenMP backend. Streams here run their work as it is queued. */
#pragma once

#include "backend/glove.h"
#include "backend/matrix.h"
#include "backend/search.h"
#include "backend/word2vec.h"

extern const wf_matrix_kernels wf_cpu_matrix;
extern const wf_search_kernels wf_cpu_search;

/* The files that include simd.h are compiled once for each instruction set. */
extern const wf_word2vec_kernels wf_cpu_word2vec_baseline;
extern const wf_word2vec_kernels wf_cpu_word2vec_avx2;
extern const wf_word2vec_kernels wf_cpu_word2vec_avx512;
extern const wf_glove_kernels wf_cpu_glove_baseline;
extern const wf_glove_kernels wf_cpu_glove_avx2;
extern const wf_glove_kernels wf_cpu_glove_avx512;
