/* wf_svm_test: how well a model's tags agree with the documents' own labels. */
#include "core/size.h"
#include "svm/confusion.h"
#include "svm/label_map.h"
#include "svm/labels.h"
#include "svm/predict.h"
#include "svm/reader.h"
#include "train/report.h"

#include <stdlib.h>

#define N_RANKS 5

typedef struct tally {
    uint64_t n_true;
    uint64_t n_predicted;
    uint64_t n_right;
} tally;

typedef struct examiner {
    uint32_t n_labels; /* The model's. */
    wf_buffer label_map;
    wf_svm_labeler labeler;
    wf_keys labels;  /* The model's, and then those that it lacks. */
    wf_buffer truth; /* uint32_t: the labels of the document at hand. */
    tally *tallies;  /* For each of the model's labels, and one for all others. */
    bool *is_true;
    uint64_t n_documents;
    double precisions[N_RANKS], gains[N_RANKS]; /* Their sums at each rank. */
    wf_confusion *confusion;                    /* NULL if it is not to be drawn. */
} examiner;

/* nDCG counts a hit at rank r as 1 / log2(r + 1), over the most that the document could gain. */
static void add_ranks(examiner *e, const wf_svm_decider *decider, size_t n_true)
{
    double n_hits = 0, gain = 0, most = 0;
    for (uint32_t i = 0; i < N_RANKS && n_true > 0; i++) {
        const bool is_hit = i < decider->n_leaders && e->is_true[decider->leaders[i].label];
        const double worth = 1 / log2(i + 2);
        n_hits += is_hit;
        gain += is_hit * worth;
        most += (i < n_true) * worth;
        e->precisions[i] += n_hits / (i + 1);
        e->gains[i] += gain / most;
    }
}

static wf_status examine(void *user, const wf_svm_decider *decider, wf_svm_row row, wf_error *err)
{
    examiner *e = user;
    e->truth.size = 0;
    WF_TRY(wf_svm_find_labels(&e->labeler, row.labels, &e->labels, &e->truth, err));
    uint32_t *truth = WF_ITEMS(uint32_t, e->truth);
    const size_t n_true = WF_N_ITEMS(uint32_t, e->truth);
    for (size_t i = 0; i < n_true; i++) {
        truth[i] = WF_MIN(truth[i], e->n_labels);
        e->tallies[truth[i]].n_true++;
        e->is_true[truth[i]] = true;
    }
    for (uint32_t i = 0; i < decider->n_tags; i++) {
        const uint32_t label = decider->tags[i].label;
        e->tallies[label].n_predicted++;
        e->tallies[label].n_right += e->is_true[label];
    }
    add_ranks(e, decider, n_true);
    if (e->confusion)
        WF_TRY(wf_confusion_add(e->confusion, decider, truth, n_true, e->is_true, err));
    e->n_documents++;
    for (size_t i = 0; i < n_true; i++)
        e->is_true[truth[i]] = false;
    return WF_OK;
}

static double share(double part, uint64_t whole)
{
    return whole ? part / (double)whole : 0;
}

static wf_svm_score score_of(tally t)
{
    const double n_right = (double)t.n_right;
    return (wf_svm_score){share(n_right, t.n_predicted), share(n_right, t.n_true),
                          share(2 * n_right, t.n_predicted + t.n_true), t.n_true, t.n_predicted};
}

static void summarize(const examiner *e, wf_svm_score *per_label, wf_figures *figures)
{
    tally all = e->tallies[e->n_labels];
    double sum_of_f1 = 0;
    uint64_t n_met = 0;
    for (uint32_t label = 0; label < e->n_labels; label++) {
        const tally t = e->tallies[label];
        all = (tally){all.n_true + t.n_true, all.n_predicted + t.n_predicted,
                      all.n_right + t.n_right};
        sum_of_f1 += score_of(t).f1;
        n_met += t.n_true + t.n_predicted > 0;
        if (per_label) per_label[label] = score_of(t);
    }
    wf_figures_add(figures, "micro_f1", score_of(all).f1);
    wf_figures_add(figures, "macro_f1", share(sum_of_f1, n_met + e->labels.count - e->n_labels));
    wf_figures_add(figures, "precision_at_1", share(e->precisions[0], e->n_documents));
    wf_figures_add(figures, "precision_at_3", share(e->precisions[2], e->n_documents));
    wf_figures_add(figures, "precision_at_5", share(e->precisions[4], e->n_documents));
    wf_figures_add(figures, "ndcg_at_3", share(e->gains[2], e->n_documents));
    wf_figures_add(figures, "ndcg_at_5", share(e->gains[4], e->n_documents));
    wf_figures_add(figures, "micro_precision", score_of(all).precision);
    wf_figures_add(figures, "micro_recall", score_of(all).recall);
}

static wf_status prepare(const wf_host *host, examiner *e, const wf_svm *svm,
                         const wf_documents *documents, wf_error *err)
{
    if (documents->label_map)
        WF_TRY(wf_label_map_read(host, documents->label_map, &e->label_map, err));
    const wf_buffer *map = documents->label_map ? &e->label_map : &svm->label_map;
    WF_TRY(wf_svm_labeler_init(&e->labeler, (wf_span){map->data, map->size},
                               documents->label_depth ? documents->label_depth : svm->label_depth,
                               err));
    e->tallies = calloc((size_t)e->n_labels + 1, sizeof *e->tallies);
    e->is_true = calloc((size_t)e->n_labels + 1, sizeof *e->is_true);
    if (!e->tallies || !e->is_true) return wf_fail_memory(err);
    return wf_keys_copy(&e->labels, &svm->labels, err);
}

static wf_status check_labels(const examiner *e, const wf_host *host, const char *name,
                              wf_error *err)
{
    wf_svm_labeler_warn(&e->labeler, host);
    if (e->n_documents == 0) return wf_fail(err, WF_ERR_FORMAT, "%s: there are no documents", name);
    uint64_t n_true = 0;
    for (uint32_t label = 0; label <= e->n_labels; label++)
        n_true += e->tallies[label].n_true;
    if (n_true == 0) return wf_fail(err, WF_ERR_FORMAT, "%s: no document has a label", name);

    const uint32_t n_unknown = e->labels.count - e->n_labels;
    if (n_unknown == 0) return WF_OK;
    const wf_span first = wf_keys_get(&e->labels, e->n_labels);
    wf_say(host, WF_WARNING,
           "%s: the model lacks %u of its labels, such as %s; they count as missed", name,
           n_unknown, wf_quoted(first));
    return WF_OK;
}

wf_status wf_svm_test(wf_context *ctx, const wf_svm *svm, const wf_documents *documents,
                      const wf_svm_predict_options *opts, wf_svm_score *per_label,
                      wf_report **report, wf_error *err)
{
    if (report) *report = NULL;
    wf_svm_request request;
    WF_TRY(wf_svm_make_request(documents, wf_svm_columns(svm), true, &request, err));
    const char *plot_path = opts ? opts->plot_path : NULL;
    wf_confusion confusion = {0};
    examiner e = {.n_labels = svm->labels.count, .confusion = plot_path ? &confusion : NULL};
    wf_report *made = NULL;
    wf_status st = prepare(&ctx->host, &e, svm, &request.documents, err);
    if (st == WF_OK)
        st = wf_svm_tag_all(ctx, svm, &request, opts, (wf_svm_listener){examine, &e, N_RANKS},
                            &made, err);
    if (st == WF_OK) st = check_labels(&e, &ctx->host, wf_svm_input_name(&request), err);
    if (st == WF_OK && e.confusion)
        st = wf_confusion_draw(&confusion, &svm->labels, plot_path, err);
    if (st == WF_OK) summarize(&e, per_label, &made->figures);
    if (st == WF_OK && report)
        *report = made;
    else
        wf_report_free(made);

    wf_confusion_free(&confusion);
    wf_svm_labeler_free(&e.labeler);
    wf_buffer_free(&e.label_map);
    wf_keys_free(&e.labels);
    wf_buffer_free(&e.truth);
    free(e.tallies);
    free(e.is_true);
    return st;
}
