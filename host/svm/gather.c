/* Predicting into arrays, for callers to whom a callback for each document is slow. */
#include "core/buffer.h"
#include "core/error.h"

typedef struct gathered {
    wf_buffer starts; /* uint64_t */
    wf_buffer tags;   /* wf_svm_tag */
    wf_error failure;
} gathered;

static wf_status end_row(gathered *g, wf_error *err)
{
    const uint64_t end = WF_N_ITEMS(wf_svm_tag, g->tags);
    return wf_buffer_append(&g->starts, &end, sizeof end, err);
}

static bool add_row(void *user, const char *id, const wf_svm_tag *tags, uint32_t n_tags)
{
    gathered *g = user;
    return wf_buffer_append(&g->tags, tags, n_tags * sizeof *tags, &g->failure) == WF_OK &&
           end_row(g, &g->failure) == WF_OK;
}

wf_status wf_svm_predict_all(wf_context *ctx, const wf_svm *svm, const wf_documents *documents,
                             const wf_svm_predict_options *opts, uint64_t **starts,
                             wf_svm_tag **tags, size_t *n_rows, wf_error *err)
{
    gathered g = {0};
    wf_status st = end_row(&g, err);
    if (st == WF_OK) st = wf_svm_predict(ctx, svm, documents, opts, add_row, &g, NULL, err);
    if (g.failure.status != WF_OK) st = wf_pass_on(&g.failure, err);
    if (st != WF_OK) {
        WF_FREE_BUFFERS(&g.starts, &g.tags);
    }
    *starts = WF_ITEMS(uint64_t, g.starts);
    *tags = WF_ITEMS(wf_svm_tag, g.tags);
    *n_rows = st == WF_OK ? WF_N_ITEMS(uint64_t, g.starts) - 1 : 0;
    return st;
}
