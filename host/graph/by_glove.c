/* The matrix as GloVe's records: to train on, as KGloVe does, or to save. */
#include "core/error.h"
#include "core/size.h"
#include "glove/records.h"
#include "graph/embed.h"
#include "graph/options.h"
#include "train/context.h"
#include "vectors/vectors.h"

#include <stdlib.h>

#define BLOCK_RECORDS 1024

enum { IS_ROW = 1, IS_COLUMN = 2 };

typedef struct relay {
    wf_embedding *e;
    uint8_t *roles; /* What each id has been in a record; may be NULL. */
    wf_record_sink *sink;
    void *user;
} relay;

static wf_status pass_rows(void *user, wf_rows rows, wf_error *err)
{
    const relay *r = user;
    wf_record block[BLOCK_RECORDS];
    for (uint32_t row = 0; row < rows.count; row++) {
        for (uint64_t first = rows.starts[row]; first < rows.starts[row + 1];
             first += BLOCK_RECORDS) {
            const size_t n = WF_MIN(rows.starts[row + 1] - first, BLOCK_RECORDS);
            for (size_t i = 0; i < n; i++)
                block[i] =
                    (wf_record){rows.nodes[row], rows.columns[first + i], rows.values[first + i]};
            for (size_t i = 0; r->roles && i < n; i++) {
                r->roles[block[i].word] |= IS_ROW;
                r->roles[block[i].context] |= IS_COLUMN;
            }
            WF_TRY(r->sink(r->user, block, n, err));
        }
    }
    r->e->n_entries += rows.starts[rows.count];
    return WF_OK;
}

static wf_status produce(const void *source, wf_record_sink *sink, void *user, wf_error *err)
{
    relay r = *(const relay *)source;
    wf_embedding *e = r.e;
    r.sink = sink;
    r.user = user;
    WF_TRY(wf_colour(e->ctx, e->graph, &e->opts, e->sources, pass_rows, &r, &e->seconds, err));
    return e->n_entries ? WF_OK : wf_fail(err, WF_ERR_FORMAT, WF_EMPTY_MATRIX, e->graph->name);
}

/* Keeps the sources' and the predicates' rows. A half that no record trained would be noise, as a
 * predicate's first half always is, so it becomes zero. */
static void keep_trained(const wf_embedding *e, const uint8_t *roles, wf_keyed_rows *rows)
{
    const size_t dim = rows->dim, half_bytes = dim / 2 * sizeof(float);
    float *to = rows->values;
    for (uint32_t id = 0; id < rows->keys.count; id++) {
        if (!wf_gets_vector(e, id)) continue;
        memmove(to, rows->values + id * dim, 2 * half_bytes);
        if (!(roles[id] & IS_ROW)) memset(to, 0, half_bytes);
        if (!(roles[id] & IS_COLUMN)) memset(to + dim / 2, 0, half_bytes);
        to += dim;
    }
}

wf_status wf_embed_by_glove(wf_embedding *e, float **values, wf_report **report, wf_error *err)
{
    const wf_glove_options opts = wf_graph_glove_options(&e->opts);
    const relay source = {e, calloc(wf_n_columns(e->graph, &e->opts), sizeof *source.roles)};
    wf_keys keys = {0};
    wf_records *records = NULL;
    wf_vectors *all = NULL;
    wf_status st = source.roles ? wf_embedding_keys(e, NULL, e->graph->nodes.count, &keys, err)
                                : wf_fail_memory(err);
    if (st == WF_OK) st = wf_records_collect(&e->ctx->host, &keys, produce, &source, &records, err);
    if (st == WF_OK) st = wf_glove_train(e->ctx, records, &opts, &all, report, err);
    if (st == WF_OK) {
        keep_trained(e, source.roles, &all->rows);
        *values = all->rows.values;
        all->rows.values = NULL;
    }
    wf_vectors_free(all);
    wf_records_free(records);
    wf_keys_free(&keys);
    free(source.roles);
    return st;
}

wf_status wf_graph_save_records(wf_context *ctx, const wf_graph *graph,
                                const wf_graph_options *opts, const char *records_path,
                                const char *vocabulary_path, uint64_t *n_records, wf_error *err)
{
    wf_embedding e;
    wf_keys keys = {0};
    wf_status st = wf_embedding_open(&e, ctx, graph, opts, err);
    if (st == WF_OK && vocabulary_path)
        st = wf_embedding_keys(&e, NULL, graph->nodes.count, &keys, err);
    if (st == WF_OK)
        st = wf_records_write(&keys, NULL, produce, &(relay){&e}, records_path, vocabulary_path,
                              n_records, err);
    wf_keys_free(&keys);
    free(e.sources.nodes);
    return st;
}
