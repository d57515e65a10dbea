#include "svm.cuh"

namespace wf
{
namespace
{

/* A GPU has warps enough to give each label its own. */
uint32_t tile_width(uint32_t n_labels)
{
    return 1;
}

} // namespace

const wf_svm_kernels cuda_svm = {tile_width,          svm_pass,           svm_score,
                                 svm_score_per_label, svm_score_per_pair, cusparse_score,
                                 cusparse_close};

} // namespace wf
