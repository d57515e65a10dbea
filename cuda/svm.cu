#include "svm.cuh"

namespace wf
{

static size_t no_workspace(const wf_device *, const wf_svm_pass *)
{
    return 0;
}

const wf_svm_kernels cuda_svm = {svm_tile_width,      svm_pass,           no_workspace,
                                 svm_sweep,           svm_score,          svm_score_sparse,
                                 svm_score_per_label, svm_score_per_pair, cusparse_score,
                                 cusparse_close};

} // namespace wf
