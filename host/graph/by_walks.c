/* The solver of walks: they are the lines of a corpus, on which word2vec's skip-gram trains. */
#include "core/error.h"
#include "corpus/corpus.h"
#include "graph/embed.h"
#include "graph/walks.h"
#include "train/report.h"
#include "vectors/vectors.h"

#include <math.h>
#include <stdlib.h>

static wf_word2vec_options word2vec_options(const wf_embedding *e)
{
    wf_word2vec_options opts;
    wf_word2vec_options_init(&opts, sizeof opts);
    opts.dim = e->opts.dim;
    opts.window = e->opts.window;
    opts.epochs = e->opts.epochs;
    opts.seed = e->opts.seed;
    /* In a small graph every node is frequent, but only hubs are to be thinned. */
    opts.sample = fmax(opts.sample, 1.0 / e->graph->nodes.count);
    return opts;
}

/* Keeps the sources' and the predicates' rows. One that no walk reached would be noise, so it
 * becomes zero. */
static void keep_trained(const wf_embedding *e, const uint64_t *counts, wf_keyed_rows *rows)
{
    float *to = rows->values;
    for (size_t id = 0; id < rows->keys.count; id++) {
        if (!wf_gets_vector(e, (uint32_t)id)) continue;
        memmove(to, rows->values + id * rows->dim, rows->dim * sizeof *to);
        if (counts[id] == 0) memset(to, 0, rows->dim * sizeof *to);
        to += rows->dim;
    }
}

static wf_status make_corpus(wf_embedding *e, wf_corpus *corpus, wf_error *err)
{
    const double began = wf_now();
    WF_TRY(wf_embedding_keys(e, NULL, e->graph->nodes.count, &corpus->words, err));
    corpus->counts = calloc(corpus->words.count, sizeof *corpus->counts);
    if (!corpus->counts) return wf_fail_memory(err);
    WF_TRY(wf_make_walks(e->ctx, e->graph, &e->opts, e->sources, &corpus->tokens, corpus->counts,
                         err));
    e->walk_seconds = wf_now() - began;
    if (corpus->tokens.size) return WF_OK;
    return wf_fail(err, WF_ERR_FORMAT, "%s: nothing to learn from: no edge leaves an entity",
                   e->graph->name);
}

wf_status wf_embed_by_walks(wf_embedding *e, float **values, wf_report **report, wf_error *err)
{
    const wf_word2vec_options opts = word2vec_options(e);
    wf_corpus *corpus = calloc(1, sizeof *corpus);
    if (!corpus) return wf_fail_memory(err);
    corpus->may_be_random = true;
    wf_vectors *all = NULL;
    wf_status st = make_corpus(e, corpus, err);
    if (st == WF_OK) st = wf_word2vec_train(e->ctx, corpus, &opts, &all, report, err);
    if (st == WF_OK) {
        keep_trained(e, corpus->counts, &all->rows);
        *values = all->rows.values;
        all->rows.values = NULL;
    }
    wf_vectors_free(all);
    wf_corpus_free(corpus);
    return st;
}
