#include "svm/decide.h"

#include "core/options.h"
#include "core/size.h"

#include <float.h>
#include <stdlib.h>

#define MAX_INSERTED 32 /* To rank more than this, sorting all is faster. */

wf_status wf_svm_decider_init(wf_svm_decider *d, const wf_svm *svm,
                              const wf_svm_predict_options *given, uint32_t n_leaders,
                              wf_error *err)
{
    const uint32_t n_labels = svm->labels.count;
    wf_svm_predict_options opts;
    *d = (wf_svm_decider){svm};
    WF_TRY(wf_options_read(&wf_svm_predict_table, given, &opts, err));
    if (opts.top > 0 && opts.min_labels != WF_SVM_AS_TRAINED)
        WF_TRY(wf_check_range("min-labels", opts.min_labels, 0, opts.top, err));
    if (opts.probabilities && svm->loss != WF_SVM_LOGISTIC)
        return wf_fail(err, WF_ERR_ARGUMENT,
                       "this model has no probabilities; train it with the loss logistic");
    d->thresholds = malloc(n_labels * sizeof *d->thresholds);
    d->tags = calloc(n_labels, 2 * sizeof *d->tags);
    if (!d->thresholds || !d->tags) return wf_fail_memory(err);

    const bool has_threshold = !isnan(opts.threshold), wants_top = opts.top > 0 && !has_threshold;
    for (uint32_t label = 0; label < n_labels; label++)
        d->thresholds[label] = has_threshold ? (float)opts.threshold
                               : wants_top   ? INFINITY
                                             : svm->thresholds[label];
    /* A threshold of the caller's is meant to hold, even if it leaves a document without labels. */
    const uint32_t usual_least = has_threshold ? 0 : svm->min_labels;
    const uint32_t least = wants_top                              ? opts.top
                           : opts.min_labels == WF_SVM_AS_TRAINED ? usual_least
                                                                  : opts.min_labels;
    d->min_labels = WF_MIN(least, n_labels);
    d->max_labels = opts.top ? WF_MIN(opts.top, n_labels) : n_labels;
    d->n_leaders = WF_MAX(WF_MIN(n_leaders, n_labels), d->min_labels);
    d->leaders = d->tags + n_labels;
    d->kernel = opts.kernel;
    d->gives_probabilities = opts.probabilities;
    d->least_probability = opts.probabilities ? opts.threshold : NAN;
    opts.scores |= opts.probabilities;
    d->ranks = opts.scores || opts.top > 0 || d->min_labels > 1;
    d->needs_products = opts.scores || n_leaders > 0 || opts.kernel != WF_SVM_TILES ||
                        (d->ranks && !(wants_top && opts.top == 1));
    return WF_OK;
}

void wf_svm_decider_free(wf_svm_decider *d)
{
    free(d->thresholds);
    free(d->tags);
}

void wf_svm_decide_by_verdicts(wf_svm_decider *d, const wf_svm_verdict *verdicts)
{
    wf_svm_tag best = verdicts[0].best;
    d->n_tags = 0;
    for (uint32_t i = 0; i < wf_svm_n_verdicts(d->svm->labels.count); i++) {
        if (wf_svm_is_better(verdicts[i].best, best)) best = verdicts[i].best;
        for (uint32_t left = verdicts[i].passed; left; left &= left - 1)
            d->tags[d->n_tags++] =
                (wf_svm_tag){i * WF_VERDICT_LABELS + (uint32_t)__builtin_ctz(left)};
    }
    if (d->n_tags < d->min_labels) d->tags[d->n_tags++] = best;
}

static int best_first(const void *a, const void *b)
{
    const wf_svm_tag *left = a, *right = b;
    return wf_svm_is_better(*right, *left) - wf_svm_is_better(*left, *right);
}

/* Leaves the best k of n tags at the front, best first. */
static void keep_best(wf_svm_tag *tags, uint32_t n, uint32_t k)
{
    if (k > MAX_INSERTED) qsort(tags, n, sizeof *tags, best_first);
    for (uint32_t i = 1; k > 0 && k <= MAX_INSERTED && i < n; i++) {
        const wf_svm_tag tag = tags[i];
        uint32_t place = WF_MIN(i, k);
        for (; place > 0 && wf_svm_is_better(tag, tags[place - 1]); place--)
            if (place < k) tags[place] = tags[place - 1];
        if (place < k) tags[place] = tag;
    }
}

static double sigmoid(double score)
{
    return 1 / (1 + exp(-score));
}

/* Where a document has just one label, the probabilities are scaled to sum to 1, as in LIBLINEAR.
 */
static double total_of(const wf_svm_decider *d, const float *products)
{
    if (!d->gives_probabilities || !d->svm->is_exclusive) return 1;
    double total = DBL_MIN;
    for (uint32_t label = 0; label < d->svm->labels.count; label++)
        total += sigmoid(wf_svm_tag_of(label, products[label], d->svm->biases).score);
    return total;
}

static void set_thresholds(wf_svm_decider *d, double chance)
{
    const float score = chance <= 0   ? -INFINITY
                        : chance >= 1 ? INFINITY
                                      : (float)log(chance / (1 - chance));
    for (uint32_t label = 0; label < d->svm->labels.count; label++)
        d->thresholds[label] = score;
}

/* Lists the tags that pass, and the leaders. Those are ranked whenever enough have come up, which
 * raises the bar for the rest. */
static uint32_t sift(wf_svm_decider *d, const float *products)
{
    const float *biases = d->svm->biases, *thresholds = d->thresholds;
    const uint32_t n_labels = d->svm->labels.count, k = d->n_leaders;
    uint32_t n_passed = 0, n_rivals = 0;
    float bar = k > 0 ? -INFINITY : NAN;
    for (uint32_t label = 0; label < n_labels; label++) {
        const wf_svm_tag tag = wf_svm_tag_of(label, products[label], biases);
        if (tag.score > thresholds[label]) d->tags[n_passed++] = tag;
        if (!(tag.score >= bar)) continue;
        d->leaders[n_rivals++] = tag;
        if (n_rivals < 2 * k + MAX_INSERTED) continue;
        keep_best(d->leaders, n_rivals, k);
        bar = d->leaders[(n_rivals = k) - 1].score;
    }
    keep_best(d->leaders, n_rivals, k);
    return n_passed;
}

void wf_svm_decide_by_products(wf_svm_decider *d, const float *products)
{
    const double total = total_of(d, products);
    if (!isnan(d->least_probability)) set_thresholds(d, d->least_probability * total);
    uint32_t n = sift(d, products);
    for (const wf_svm_tag *next = d->leaders; n < d->min_labels; next++)
        if (!(next->score > d->thresholds[next->label])) d->tags[n++] = *next;
    d->n_tags = WF_MIN(n, d->max_labels);
    if (d->ranks) keep_best(d->tags, n, d->n_tags);
    for (uint32_t i = 0; d->gives_probabilities && i < d->n_tags; i++)
        d->tags[i].score = (float)(sigmoid(d->tags[i].score) / total);
}
