#include "svm/predict.h"

#include "svm/reader.h"
#include "train/report.h"

/* For each label, a byte of input takes a CPU as long as this many operations at its peak would. */
#define FLOPS_PER_BYTE 0.5

typedef struct job {
    const wf_host *host;
    wf_svm_request request;
    wf_svm_listener listener;
    wf_svm_decider decider;
    wf_svm_scorer scorer;
    wf_error outcome; /* Of the reading, which cannot be done again on another device. */
} job;

static wf_status score_chunk(void *user, const wf_svm_chunk *chunk, wf_error *err)
{
    job *j = user;
    if (!chunk) {
        WF_TRY(wf_svm_scorer_flush(&j->scorer, err));
        return j->listener.on_pause ? j->listener.on_pause(j->listener.user, err) : WF_OK;
    }
    if (chunk->parse && chunk->input != j->request.vocabulary->input && !j->host->dialect.format)
        return wf_fail_at(
            err, chunk->file, 1,
            "of this file and the model's training data, only one has the header that counts "
            "features from 0; if both count alike, give the format libsvm");
    return wf_svm_scorer_add(&j->scorer, chunk, err);
}

static wf_status stream_documents(job *j, wf_report *report, wf_error *err)
{
    const double began = wf_now();
    WF_TRY(wf_svm_read(j->host, &j->request, "predict", score_chunk, j, err));
    WF_TRY(wf_svm_scorer_flush(&j->scorer, err));
    wf_figures_add(&report->seconds, "predict", wf_now() - began);
    wf_figures_add(&report->seconds, "read", wf_now() - began - j->scorer.host_seconds);
    wf_figures_add(&report->seconds, "copy", j->scorer.copy_seconds);
    wf_figures_add(&report->seconds, "score", j->scorer.score_seconds);
    wf_figures_add(&report->figures, "documents", (double)j->scorer.n_rows);
    return WF_OK;
}

static wf_status tag_on_device(wf_context *ctx, const void *unused, wf_arena *arena,
                               wf_report *report, void *self, wf_error *err)
{
    job *j = self;
    WF_TRY(wf_pass_on(&j->outcome, err));
    const double began = wf_now();
    j->scorer = (wf_svm_scorer){&j->decider, j->listener.on_tagged, j->listener.user};
    wf_arena_limit_host(arena, ctx->host.memory_bytes);
    wf_status st = wf_svm_scorer_open(&j->scorer, arena, ctx->pipeline != WF_PIPELINE_SERIAL, err);
    wf_figures_add(&report->seconds, "upload_model", wf_now() - began);
    if (st == WF_OK && stream_documents(j, report, &j->outcome) != WF_OK)
        st = wf_pass_on(&j->outcome, err);
    wf_svm_scorer_close(&j->scorer);
    return st;
}

wf_status wf_svm_tag_all(wf_context *ctx, const wf_svm *svm, const wf_svm_request *request,
                         const wf_svm_predict_options *opts, wf_svm_listener listener,
                         wf_report **report, wf_error *err)
{
    job j = {&ctx->host, *request, listener};
    j.request.vocabulary = &svm->vocabulary;
    /* In memory, a feature 0 that training never met is just that. */
    j.request.refuses_index_0 = !ctx->host.dialect.format && wf_svm_lacks_index_0(svm) &&
                                (request->documents.n_paths > 0 || wf_svm_is_foreign(svm));
    const double n_flops = FLOPS_PER_BYTE * (double)wf_svm_input_bytes(request) * svm->labels.count;
    wf_status st = wf_svm_decider_init(&j.decider, svm, opts, listener.n_leaders, err);
    if (st == WF_OK) st = wf_run_training(ctx, n_flops, 0, tag_on_device, NULL, &j, report, err);
    wf_svm_decider_free(&j.decider);
    return st;
}

typedef struct caller {
    wf_svm_tags_fn *on_tags;
    void *user;
    bool has_ids;
} caller;

static wf_status tell_caller(void *user, const wf_svm_decider *decider, wf_svm_row row,
                             wf_error *err)
{
    const caller *c = user;
    if (c->on_tags(c->user, c->has_ids ? row.id.data : NULL, decider->tags, decider->n_tags))
        return WF_OK;
    return wf_fail(err, WF_ERR_CANCELLED, "cancelled");
}

wf_status wf_svm_predict(wf_context *ctx, const wf_svm *svm, const wf_documents *documents,
                         const wf_svm_predict_options *opts, wf_svm_tags_fn *on_tags, void *user,
                         wf_report **report, wf_error *err)
{
    if (report) *report = NULL;
    wf_svm_request request;
    WF_TRY(wf_svm_make_request(documents, wf_svm_columns(svm), false, &request, err));
    caller c = {on_tags, user, request.columns.id != NULL};
    return wf_svm_tag_all(ctx, svm, &request, opts, (wf_svm_listener){tell_caller, &c}, report,
                          err);
}
