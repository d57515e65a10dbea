/* Records from the caller's arrays. */
#include "core/bounds.h"
#include "core/error.h"
#include "glove/records.h"
#include "train/context.h"
#include "vectors/vectors.h"

#include <math.h>

typedef struct arrays {
    uint32_t n_keys;
    const uint32_t *words, *contexts;
    const double *counts;
    size_t n;
} arrays;

static wf_status copy_keys(const char *const *keys, uint32_t n_keys, wf_keys *to, wf_error *err)
{
    WF_TRY(wf_check_range("the number of keys", n_keys, 1, WF_MAX_KEYS, err));
    for (uint32_t i = 0; i < n_keys; i++)
        WF_TRY(wf_add_given_key(to, wf_span_of(keys[i]), err));
    return WF_OK;
}

static wf_status copy_records(const void *source, wf_record_sink *sink, void *user, wf_error *err)
{
    const arrays *from = source;
    if (from->n == 0) return wf_fail(err, WF_ERR_FORMAT, "there are no records");
    for (size_t i = 0; i < from->n; i++) {
        wf_record record = {from->words[i], from->contexts[i], from->counts[i]};
        if (record.word >= from->n_keys || record.context >= from->n_keys)
            return wf_fail(err, WF_ERR_FORMAT, "record %zu has an id past the keys", i);
        if (!isfinite(record.value) || record.value <= 0)
            return wf_fail(err, WF_ERR_FORMAT, "record %zu: a count must be finite, and above 0",
                           i);
        WF_TRY(sink(user, &record, 1, err));
    }
    return WF_OK;
}

wf_status wf_records_create(wf_context *ctx, const char *const *keys, uint32_t n_keys,
                            const uint32_t *words, const uint32_t *contexts, const double *counts,
                            size_t n, wf_records **out, wf_error *err)
{
    wf_keys copied = {0};
    *out = NULL;
    wf_status st = copy_keys(keys, n_keys, &copied, err);
    if (st == WF_OK)
        st = wf_records_collect(&ctx->host, &copied, copy_records,
                                &(arrays){n_keys, words, contexts, counts, n}, out, err);
    wf_keys_free(&copied);
    return st;
}
