/* Labelled vectors, ready to learn from. */
#pragma once

#include "table/csv_writer.h"
#include "table/label_file.h"
#include "vectors/vectors.h"

#define WF_MAX_CLASSES 1000

/* The training set comes first, sorted by class and then row, so that the order of a label file's
 * lines changes nothing. */
typedef struct wf_examples {
    uint32_t count;
    uint32_t n_train;
    uint32_t dim;
    uint32_t n_classes; /* 0 for regression. */

    float *values;          /* count x dim */
    double *truths;         /* A number, or a class's place in class_names. */
    uint32_t *rows;         /* Of the vectors. */
    uint32_t *class_starts; /* Of each example's classes, and one more. */
    uint32_t *classes;      /* Rising, so an example's first is its truth. */
    bool has_several;       /* Some example has more than one. */
    wf_buffer class_names;  /* wf_span, in byte order. */
    wf_score coverage;      /* Of the test set, or else of the training set. */
} wf_examples;

/* test may be NULL. Free *out even on failure. */
wf_status wf_examples_gather(const wf_host *host, const wf_vectors *vectors,
                             const wf_labels *labels, const wf_labels *test, bool are_classes,
                             bool normalize, wf_examples *out, wf_error *err);
void wf_examples_free(wf_examples *examples);

/* Makes these rows of the vectors the test set. They have values, but neither truths nor rows. */
wf_status wf_examples_ask(wf_examples *examples, const wf_vectors *vectors, const uint32_t *rows,
                          uint32_t n_rows, bool normalize, wf_error *err);

/* Writes a truth or a prediction: a number, or the name of a class. */
void wf_examples_put(wf_csv *csv, const wf_examples *examples, double value);

static inline const float *wf_example(const wf_examples *examples, uint32_t i)
{
    return examples->values + (size_t)i * examples->dim;
}

/* Writes the squared distance of each of some examples to each of some others. False if memory ran
 * out. */
bool wf_examples_distances(const wf_examples *examples, const uint32_t *rows, uint32_t n_rows,
                           const uint32_t *columns, uint32_t n_columns, double *distances);
