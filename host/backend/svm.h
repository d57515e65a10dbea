/* The kernels of linear SVMs: passes and sweeps of training, and scoring. */
#pragma once

#include "backend/sparse.h"
#include "backend/svm_rules.h"

WF_BEGIN_C

/* ---- Training -------------------------------------------------------------------------------- */

/* In a full wave: enough warps to fill a multiprocessor, or tasks to balance threads. */
#define WF_SVM_TILES_PER_PLANNER 16u

/* What a backend chooses the width of its tiles by. */
typedef struct wf_svm_demand {
    uint32_t n_labels;
    uint32_t n_fitting; /* In memory at once. No label's result may depend on it. */
    uint32_t n_columns;
} wf_svm_demand;

/* What a tile's labels know of one row: a bit for each. */
typedef struct __attribute__((aligned(4))) wf_svm_marks {
    uint16_t positive;
    uint16_t parked;
} wf_svm_marks;

/* Labels train in tiles, whose weights are interleaved, so that one walk along a row serves a whole
 * tile. They share nothing else: a label's result is that of training it alone. */
typedef struct wf_svm_pass {
    wf_sparse rows;           /* With distinct columns. The bias is one of them. */
    const float *norms;       /* Squared, of each row. */
    const float *row_weights; /* NULL if all are 1. */
    const uint32_t *order;    /* The rows to visit. */
    const uint32_t *rising;   /* The same rows, in the order in which they lie. */
    uint32_t n_visits;
    uint32_t n_columns;
    uint32_t n_tiles;
    uint32_t width;           /* Labels in a tile. */
    wf_svm_problem *problems; /* n_tiles x width; those that are solved are left alone. */
    float *weights;           /* n_tiles x n_columns x width */
    float *alphas;            /* n_tiles x n_rows x width */
    wf_svm_marks *marks;      /* n_tiles x n_rows */
    uint32_t *lists;          /* Scratch for sweeps: two lists for each label, */
    float *workspace;         /* and workspace_bytes for the backend's own use. */
} wf_svm_pass;

static inline WF_HD uint32_t *wf_svm_list(const wf_svm_pass *pass, size_t label, uint32_t sweep)
{
    return pass->lists + (2 * label + sweep % 2) * wf_svm_set_room(pass->rows.n_rows);
}

static inline WF_HD float wf_svm_row_weight(const wf_svm_pass *pass, uint32_t row)
{
    return pass->row_weights ? pass->row_weights[row] : 1;
}

/* ---- Scoring --------------------------------------------------------------------------------- */

#define WF_VERDICT_LABELS 32u

/* How a document did with 32 labels. That is enough to tag it, unless more than its best label must
 * be ranked. */
typedef struct wf_svm_verdict {
    uint32_t passed; /* A bit for each label that is above its threshold. */
    wf_svm_tag best;
} wf_svm_verdict;

typedef struct wf_svm_scoring {
    wf_sparse rows; /* Their starts begin at 0. */
    size_t n_entries;
    wf_matrix weights;        /* A row for each feature, of 4 floats or a multiple of 16. */
    wf_sparse sparse_weights; /* The same rows, for score_sparse. weights then has no values. */
    const float *biases;
    const float *thresholds;
    wf_svm_verdict *verdicts; /* For each row, wf_svm_n_verdicts of them. */
    wf_matrix products;       /* Scores without biases. They are the result if verdicts is NULL. */
} wf_svm_scoring;

static inline WF_HD uint32_t wf_svm_n_verdicts(uint32_t n_labels)
{
    return (n_labels + WF_VERDICT_LABELS - 1) / WF_VERDICT_LABELS;
}

static inline WF_HD wf_svm_verdict wf_svm_no_verdict(void)
{
    wf_svm_verdict none = {0, {UINT32_MAX, -INFINITY}};
    return none;
}

/* Ties go to the earlier label. */
static inline WF_HD bool wf_svm_is_better(wf_svm_tag a, wf_svm_tag b)
{
    return a.score > b.score || (a.score == b.score && a.label < b.label);
}

/* A sum that overflowed both ways is NaN, and ranks last. */
static inline WF_HD wf_svm_tag wf_svm_tag_of(uint32_t label, float product, const float *biases)
{
    const float score = product + biases[label];
    wf_svm_tag tag = {label, isnan(score) ? -INFINITY : score};
    return tag;
}

static inline WF_HD wf_svm_verdict wf_svm_judge(wf_svm_verdict verdict,
                                                const wf_svm_scoring *scoring, uint32_t label,
                                                float product)
{
    if (label >= scoring->weights.dim) return verdict;
    const wf_svm_tag tag = wf_svm_tag_of(label, product, scoring->biases);
    verdict.passed |= (uint32_t)(tag.score > scoring->thresholds[label])
                      << label % WF_VERDICT_LABELS;
    if (wf_svm_is_better(tag, verdict.best)) verdict.best = tag;
    return verdict;
}

static inline WF_HD wf_svm_verdict wf_svm_judge_products(const wf_svm_scoring *scoring,
                                                         uint32_t first, const float *products)
{
    wf_svm_verdict verdict = wf_svm_no_verdict();
    for (uint32_t i = 0; i < WF_VERDICT_LABELS && first + i < scoring->weights.dim; i++)
        verdict = wf_svm_judge(verdict, scoring, first + i, products[i]);
    return verdict;
}

/* For the paper's kernels: a label's sum over a row's entries from first on, a step apart. */
static inline WF_HD float wf_svm_gather(const wf_svm_scoring *scoring, uint32_t row, uint32_t label,
                                        uint32_t first, uint32_t step)
{
    const wf_sparse rows = scoring->rows;
    const float *weights = wf_row(scoring->weights, label);
    float sum = 0;
    for (uint64_t at = rows.starts[row] + first; at < rows.starts[row + 1]; at += step)
        sum += (rows.values ? rows.values[at] : 1) * weights[rows.columns[at]];
    return sum;
}

typedef struct wf_cusparse wf_cusparse;

typedef struct wf_svm_kernels {
    uint32_t (*tile_width)(const wf_device *device, wf_svm_demand demand);
    void (*pass)(wf_device *device, wf_stream stream, const wf_svm_pass *pass);

    size_t (*workspace_bytes)(const wf_device *device, const wf_svm_pass *pass);

    /* After a pass, each label that has a working set sweeps it. */
    void (*sweep)(wf_device *device, wf_stream stream, const wf_svm_pass *pass);

    void (*score)(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring);

    /* It sums in the products, even if it is to give verdicts. */
    void (*score_sparse)(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring);

    /* The baselines write only products. The paper's two take a row of weights for each label. */
    void (*score_per_label)(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring);
    void (*score_per_pair)(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring);

    /* NULL on the CPU. The rows need values. *state starts as NULL, and serves one stream. */
    void (*score_cusparse)(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring,
                           wf_cusparse **state);
    void (*close_cusparse)(wf_device *device, wf_cusparse *state);
} wf_svm_kernels;

WF_END_C
