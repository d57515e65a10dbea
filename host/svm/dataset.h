/* Documents as the solver sees them. */
#pragma once

#include "svm/basis.h"
#include "svm/model.h"
#include "svm/reader.h"

typedef struct wf_svm_dataset {
    wf_buffer starts;  /* uint64_t */
    wf_buffer columns; /* uint32_t. Each row ends with the bias, the column past the basis. */
    wf_buffer values;  /* float; empty if all are 1. */
    wf_svm_basis basis;
    float *norms;
    wf_buffer weights;      /* float, above 0; empty if all are 1. */
    wf_buffer label_starts; /* uint64_t */
    wf_buffer labels;       /* uint32_t */
    uint32_t *n_positives;  /* Rows with each label. */
    double *shares;         /* Those, as a share of the weight of all the rows. */
    double *label_weights;
    uint32_t n_rows;
    bool is_two_class; /* There are two labels, and each row has one: either's model negates the
                          other's. */
} wf_svm_dataset;

/* Reads the documents. The model, whose weighting and label map are set, gets their vocabulary and
 * labels, but no weights. Free *data even on failure. */
wf_status wf_svm_dataset_read(const wf_host *host, wf_svm_request request, wf_svm *svm,
                              wf_svm_dataset *data, wf_error *err);

/* Fills in the shares and the weights of its labels. */
wf_status wf_svm_weigh_labels(wf_svm_dataset *data, const wf_svm *svm, const wf_svm_options *opts,
                              wf_error *err);
void wf_svm_dataset_free(wf_svm_dataset *data);

static inline wf_sparse wf_svm_rows(const wf_svm_dataset *data)
{
    return (wf_sparse){WF_ITEMS(uint64_t, data->starts), WF_ITEMS(uint32_t, data->columns),
                       WF_ITEMS(float, data->values), data->n_rows};
}

static inline wf_sparse wf_svm_row_labels(const wf_svm_dataset *data)
{
    return (wf_sparse){WF_ITEMS(uint64_t, data->label_starts), WF_ITEMS(uint32_t, data->labels),
                       NULL, data->n_rows};
}
