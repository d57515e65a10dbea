/* Mirrors both kernels of cuda/svm_paper.cu with that paper's own CPU method: each label gathers
 * its weights for each document. A thread owns some labels. */
#include "svm.h"

void WF_ISA(wf_cpu_svm_score_paper)(wf_device *device, wf_stream stream,
                                    const wf_svm_scoring *scoring)
{
#pragma omp parallel for num_threads(device->n_threads)
    for (uint32_t label = 0; label < scoring->weights.n_rows; label++)
        for (uint32_t row = 0; row < scoring->rows.n_rows; row++)
            wf_row(scoring->products, row)[label] = wf_svm_gather(scoring, row, label, 0, 1);
}
