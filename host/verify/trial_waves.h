/* The trial of an SVM's kernels for many labels and features. */
#pragma once

#include "verify/trials.h"

/* Its variants: a device's narrowest tiles, or its widest. */
enum { WF_NARROW_TILES, WF_WIDE_TILES };

wf_trial_fn wf_try_svm_wave;
