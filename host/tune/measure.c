/* Scoring one run of a search. */
#include "core/error.h"
#include "tune/tuner.h"

#include <math.h>

wf_status wf_tuner_measure(const wf_tuner *tuner, const wf_vectors *vectors,
                           const wf_eval_options *opts, double measures[WF_N_MEASURES],
                           wf_error *err)
{
    const size_t n_classes = tuner->opts.n_classes, n_targets = tuner->opts.n_targets;
    double sums[WF_N_MEASURES] = {0};
    for (size_t i = 0; i < n_classes + n_targets; i++) {
        wf_evaluation result;
        WF_TRY((i < n_classes ? wf_eval_classify : wf_eval_regress)(
            tuner->ctx, vectors, wf_tuner_labels(tuner, i), NULL, opts, &result, err));
        for (size_t m = 0; m < WF_N_MEASURES; m++)
            if ((m < WF_N_ACCURACIES) == (i < n_classes)) sums[m] += result.measures[m];
    }
    for (size_t m = 0; m < WF_N_MEASURES; m++) {
        const size_t n = m < WF_N_ACCURACIES ? n_classes : n_targets;
        measures[m] = n ? sums[m] / (double)n : NAN;
    }
    return WF_OK;
}
