/* GloVe stated once more, naively and in double precision, from docs/glove.md. It shares no code
 * with the backends, and both are checked against it. */
#pragma once

#include "warpfit.h"

typedef struct ref_record {
    int item; /* Its item's place in the shuffled order. */
    int word;
    int context;
    double count;
} ref_record;

typedef struct ref_glove {
    wf_glove_options opts; /* With no default left to settle. */
    int n_words;
    int unit_items;
    int n_records;
    const ref_record *records; /* In the order of training. */

    /* Words, then contexts: a vector and a bias each. The caller sets the start. */
    double *values;
    double loss; /* The last epoch's mean. */
    int n_damped;
} ref_glove;

/* Plain and atomic are taken to have one worker. */
void ref_glove_train(ref_glove *glove);
