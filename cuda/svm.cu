#include "svm.cuh"

namespace wf
{

const wf_svm_kernels cuda_svm = {svm_tile_width,      svm_pass,           svm_score,
                                 svm_score_per_label, svm_score_per_pair, cusparse_score,
                                 cusparse_close};

} // namespace wf
