/* Predicting into a file or a pipe, as a line for each document. */
#include "io/output.h"
#include "svm/predict.h"
#include "svm/reader.h"

#include <stdio.h>

typedef struct writer {
    wf_output *output;
    wf_buffer line;
    bool has_ids, has_scores;
} writer;

static wf_status add_score(wf_buffer *line, float score, wf_error *err)
{
    char text[32];
    const int size = snprintf(text, sizeof text, ":%.6g", score + 0.0);
    char *comma = strchr(text, ','); /* The caller's locale may have one. */
    if (comma) *comma = '.';
    return wf_buffer_append(line, text, (size_t)size, err);
}

static wf_status write_line(void *user, const wf_svm_decider *decider, wf_svm_row row,
                            wf_error *err)
{
    writer *w = user;
    w->line.size = 0;
    if (w->has_ids) {
        WF_TRY(wf_buffer_append(&w->line, row.id.data, row.id.size, err));
        w->line.data[w->line.size - 1] = '\t';
    }
    for (uint32_t i = 0; i < decider->n_tags; i++) {
        const wf_span label = wf_keys_get(&decider->svm->labels, decider->tags[i].label);
        WF_TRY(wf_buffer_append(&w->line, " ", i > 0, err));
        WF_TRY(wf_buffer_append(&w->line, label.data, label.size, err));
        if (w->has_scores) WF_TRY(add_score(&w->line, decider->tags[i].score, err));
    }
    WF_TRY(wf_buffer_append(&w->line, "\n", 1, err));
    return wf_output_write(w->output, w->line.data, w->line.size, err);
}

static wf_status flush(void *user, wf_error *err)
{
    return wf_output_flush(((writer *)user)->output, err);
}

wf_status wf_svm_predict_to(wf_context *ctx, const wf_svm *svm, const wf_documents *documents,
                            const wf_svm_predict_options *opts, const char *path,
                            wf_report **report, wf_error *err)
{
    if (report) *report = NULL;
    wf_svm_request request;
    WF_TRY(wf_svm_make_request(documents, wf_svm_columns(svm), false, &request, err));
    writer w = {.has_ids = request.columns.id != NULL,
                .has_scores = opts && (opts->scores || opts->probabilities)};
    const wf_svm_listener listener = {write_line, &w, .on_pause = flush};
    wf_report *made = NULL;
    wf_status st = wf_output_open(path, &w.output, err);
    if (st == WF_OK) st = wf_svm_tag_all(ctx, svm, &request, opts, listener, &made, err);
    if (st == WF_OK) st = wf_output_finish(w.output, err);
    if (st == WF_OK) st = wf_output_publish(w.output, err);
    if (st == WF_OK && report)
        *report = made;
    else
        wf_report_free(made);
    wf_output_free(w.output);
    wf_buffer_free(&w.line);
    return st;
}
