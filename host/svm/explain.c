/* wf_svm_explain: the features that weigh most in a label's score. */
#include "core/options.h"
#include "svm/labels.h"
#include "svm/predict.h"
#include "svm/reader.h"

#include <stdlib.h>

typedef struct explainer {
    const wf_svm *svm;
    wf_svm_explain_options opts;
    wf_buffer labels;  /* uint32_t: those that were asked for. */
    wf_buffer reasons; /* wf_svm_reason */
    uint64_t n_documents;
} explainer;

static float effect_of(const wf_svm_reason *reason)
{
    return reason->weight * reason->value;
}

static int greatest_first(const void *a, const void *b)
{
    const wf_svm_reason *left = a, *right = b;
    const int order = (effect_of(left) < effect_of(right)) - (effect_of(left) > effect_of(right));
    return order ? order : (left->feature > right->feature) - (left->feature < right->feature);
}

/* A label's reasons end the list. Keeps its bias, and the strongest on each side. */
static void keep_strongest(explainer *e, size_t first)
{
    wf_svm_reason *all = WF_ITEMS(wf_svm_reason, e->reasons) + first + 1;
    const size_t n = WF_N_ITEMS(wf_svm_reason, e->reasons) - first - 1, top = e->opts.top;
    double score = all[-1].weight;
    for (size_t i = 0; i < n; i++)
        score += effect_of(&all[i]);
    qsort(all, n, sizeof *all, greatest_first);
    size_t n_kept = 0;
    for (size_t i = 0; i < n; i++)
        if (effect_of(&all[i]) > 0 ? i < top : n - i <= top) all[n_kept++] = all[i];
    for (wf_svm_reason *reason = all - 1; reason < all + n_kept; reason++)
        reason->score = (float)score;
    e->reasons.size = (first + 1 + n_kept) * sizeof *all;
}

static wf_status add_reason(explainer *e, uint32_t label, uint32_t feature, float weight,
                            float value, wf_error *err)
{
    const wf_svm_reason reason = {e->n_documents, label, feature, weight, value};
    return wf_buffer_append(&e->reasons, &reason, sizeof reason, err);
}

static wf_status explain_label(explainer *e, uint32_t label, wf_svm_row row, wf_error *err)
{
    const size_t first = WF_N_ITEMS(wf_svm_reason, e->reasons);
    WF_TRY(add_reason(e, label, WF_SVM_BIAS, e->svm->biases[label], 1, err));
    for (size_t i = 0; i < row.n_entries; i++) {
        const float weight = wf_svm_weight_at(e->svm, label, row.columns[i]);
        if (weight == 0) continue;
        WF_TRY(add_reason(e, label, wf_svm_feature_of(e->svm, row.columns[i]), weight,
                          row.values ? row.values[i] : 1, err));
    }
    keep_strongest(e, first);
    return WF_OK;
}

/* A document that gets no label shows how its best one fell short. */
static wf_status explain_document(void *user, const wf_svm_decider *decider, wf_svm_row row,
                                  wf_error *err)
{
    explainer *e = user;
    const wf_svm_tag *tags = decider->n_tags ? decider->tags : decider->leaders;
    for (size_t i = 0; i < e->opts.n_labels; i++)
        WF_TRY(explain_label(e, WF_ITEMS(uint32_t, e->labels)[i], row, err));
    for (uint32_t i = 0; e->opts.n_labels == 0 && i < WF_MAX(decider->n_tags, 1); i++)
        WF_TRY(explain_label(e, tags[i].label, row, err));
    e->n_documents++;
    return WF_OK;
}

static wf_status explain_documents(explainer *e, wf_context *ctx, const wf_documents *documents,
                                   wf_error *err)
{
    wf_svm_request request;
    wf_svm_predict_options opts;
    wf_svm_predict_options_init(&opts, sizeof opts);
    opts.scores = true;
    WF_TRY(wf_svm_make_request(documents, wf_svm_columns(e->svm), false, &request, err));
    return wf_svm_tag_all(ctx, e->svm, &request, &opts, (wf_svm_listener){explain_document, e, 1},
                          NULL, err);
}

/* Sorts the weights by label in one pass, as each label would otherwise search every column. */
static wf_status list_columns(const wf_svm *svm, wf_buffer *columns, wf_error *err)
{
    for (uint32_t column = 0; column < svm->vocabulary.count; column++) {
        const wf_svm_column own = wf_svm_column_at(svm, column);
        for (uint32_t i = 0; i < own.count; i++)
            WF_TRY(wf_buffer_append(&columns[own.labels ? own.labels[i] : i], &column,
                                    sizeof column, err));
    }
    return WF_OK;
}

static wf_status explain_model(explainer *e, wf_error *err)
{
    const uint32_t n_labels = e->svm->labels.count;
    wf_buffer *columns = calloc(n_labels, sizeof *columns);
    if (!columns) return wf_fail_memory(err);
    wf_status st = list_columns(e->svm, columns, err);
    for (uint32_t i = 0; st == WF_OK && i < (e->opts.n_labels ? e->opts.n_labels : n_labels); i++) {
        const uint32_t label = e->opts.n_labels ? WF_ITEMS(uint32_t, e->labels)[i] : i;
        const wf_svm_row all = {WF_ITEMS(uint32_t, columns[label]), NULL,
                                WF_N_ITEMS(uint32_t, columns[label])};
        st = explain_label(e, label, all, err);
    }
    for (uint32_t label = 0; label < n_labels; label++)
        wf_buffer_free(&columns[label]);
    free(columns);
    return st;
}

static wf_status find_labels(explainer *e, wf_error *err)
{
    for (size_t i = 0; i < e->opts.n_labels; i++) {
        uint32_t label;
        WF_TRY(wf_svm_find_label(&e->svm->labels, wf_span_of(e->opts.labels[i]), &label, err));
        WF_TRY(wf_buffer_append(&e->labels, &label, sizeof label, err));
    }
    return WF_OK;
}

wf_status wf_svm_explain(wf_context *ctx, const wf_svm *svm, const wf_documents *documents,
                         const wf_svm_explain_options *opts, wf_svm_reason **reasons,
                         size_t *n_reasons, wf_error *err)
{
    explainer e = {svm};
    wf_status st = wf_options_read(&wf_svm_explain_table, opts, &e.opts, err);
    if (st == WF_OK) st = find_labels(&e, err);
    if (st == WF_OK)
        st = documents ? explain_documents(&e, ctx, documents, err) : explain_model(&e, err);
    if (st != WF_OK) wf_buffer_free(&e.reasons);
    wf_buffer_free(&e.labels);
    *reasons = WF_ITEMS(wf_svm_reason, e.reasons);
    *n_reasons = WF_N_ITEMS(wf_svm_reason, e.reasons);
    return st;
}
