#include "word2vec/tables.h"

#include "core/error.h"
#include "corpus/corpus.h"

#include <math.h>
#include <stdlib.h>

#define COUNT_AT_FULL_RATE 500
#define MAX_PACE 3
#define CBOW_PACE 3.0f /* A word has one pair there, where skip-gram gives it many. */

/* AdaGrad's rule, known in advance: a word's rate falls with the root of how often it is kept.
 * After an earlier run, the new text moves it only by its share of the word's whole count. */
static float pace_of(const wf_corpus *corpus, uint32_t word, double chance)
{
    const double count = (double)corpus->counts[word];
    const double earlier = corpus->earlier_counts ? (double)corpus->earlier_counts[word] : 0;
    return (float)(fmin(MAX_PACE, sqrt(COUNT_AT_FULL_RATE / (chance * count))) *
                   (earlier > 0 ? 1 - earlier / count : 1));
}

wf_status wf_w2v_tables_build(const wf_corpus *corpus, const wf_word2vec_options *opts,
                              wf_w2v_tables *tables, wf_error *err)
{
    const uint32_t n_words = corpus->words.count;
    *tables = (wf_w2v_tables){.keep_up_to = malloc(n_words * sizeof *tables->keep_up_to),
                              .noise = malloc(n_words * sizeof *tables->noise),
                              .paces = malloc(n_words * sizeof *tables->paces)};
    if (!tables->keep_up_to || !tables->noise || !tables->paces) return wf_fail_memory(err);
    double *weights = malloc(n_words * sizeof *weights);
    if (!weights) return wf_fail_memory(err);

    double n_counted = 0; /* More than the corpus has, if it goes on from an earlier run. */
    for (uint32_t word = 0; word < n_words; word++)
        n_counted += (double)corpus->counts[word];
    for (uint32_t word = 0; word < n_words; word++) {
        /* word2vec.c's rule, which gensim shares, rather than the one in Mikolov's paper. */
        const double count = (double)corpus->counts[word];
        const double ratio = opts->sample * n_counted / count;
        const double chance = opts->sample > 0 ? fmin(1, sqrt(ratio) + ratio) : 1;
        tables->keep_up_to[word] = (uint32_t)(chance * UINT32_MAX);
        tables->n_kept += chance * count;
        tables->n_common += chance * count >= COUNT_AT_FULL_RATE;
        tables->paces[word] =
            pace_of(corpus, word, chance) * (opts->model == WF_WORD2VEC_CBOW ? CBOW_PACE : 1);
        weights[word] = pow(count, opts->ns_exponent);
    }
    tables->n_kept *= (double)wf_n_tokens(corpus) / n_counted;
    const wf_status st = wf_alias_build(tables->noise, weights, n_words, err);
    free(weights);
    return st;
}

void wf_w2v_tables_free(wf_w2v_tables *tables)
{
    free(tables->keep_up_to);
    free(tables->noise);
    free(tables->paces);
}
