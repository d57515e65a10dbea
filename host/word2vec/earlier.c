#include "word2vec/earlier.h"

#include "core/error.h"
#include "core/options.h"
#include "vectors/ngrams.h"
#include "word2vec/job.h"

#include <stdlib.h>

/* A checkpoint holds the parts' values. Its words and settings tell which bucket each one is. */
static wf_status take_ngrams(const wf_word2vec_options *opts, wf_w2v_earlier *earlier,
                             wf_error *err)
{
    const wf_span *arrays = earlier->run.file.arrays, parts = arrays[WF_RUN_PARTS + WF_W2V_PARTS];
    const wf_span *settings = arrays + WF_RUN_SETTINGS;
    if (!opts->subwords || wf_settings_find(settings, "min-n", 0) != opts->min_n ||
        wf_settings_find(settings, "max-n", 0) != opts->max_n ||
        wf_settings_find(settings, "buckets", 0) != opts->buckets)
        return WF_OK;

    wf_subwords subwords;
    wf_status st = wf_subwords_build(&earlier->run.words, opts, &subwords, err);
    wf_ngrams *ngrams = &earlier->vectors.ngrams;
    *ngrams = subwords.ngrams;
    subwords.ngrams = (wf_ngrams){0};
    wf_subwords_free(&subwords);
    if (st == WF_OK && WF_N_ITEMS(float, parts) != (size_t)ngrams->n_rows * opts->dim)
        st = wf_model_file_refuse(opts->init_path, err);
    return st != WF_OK || (ngrams->values = wf_copy_of(parts.data, parts.size))
               ? st
               : wf_fail_memory(err);
}

static wf_status load_run(const wf_word2vec_options *opts, wf_w2v_earlier *earlier, wf_error *err)
{
    WF_TRY(wf_earlier_run_load(opts->init_path, &earlier->run, err));
    const wf_span *parts = earlier->run.file.arrays + WF_RUN_PARTS;
    const wf_keys *words = &earlier->run.words;
    const size_t dim = WF_N_ITEMS(float, parts[WF_W2V_IN]) / words->count;
    if (dim != opts->dim)
        return wf_fail(err, WF_ERR_FORMAT, "%s: its run had dim %zu, not %u", opts->init_path, dim,
                       opts->dim);
    if (parts[WF_W2V_OUT].size != parts[WF_W2V_IN].size)
        return wf_model_file_refuse(opts->init_path, err);
    earlier->out = WF_ITEMS(const float, parts[WF_W2V_OUT]);
    earlier->vectors.rows = (wf_keyed_rows){
        .values = wf_copy_of(parts[WF_W2V_IN].data, parts[WF_W2V_IN].size), .dim = opts->dim};
    if (!earlier->vectors.rows.values) return wf_fail_memory(err);
    WF_TRY(wf_keys_copy(&earlier->vectors.rows.keys, words, err));
    return take_ngrams(opts, earlier, err);
}

wf_status wf_w2v_earlier_load(const wf_host *host, const wf_word2vec_options *opts,
                              const wf_keys *words, wf_w2v_earlier *earlier, wf_error *err)
{
    const char *path = opts->init_path;
    *earlier = (wf_w2v_earlier){0};
    if (!path) return WF_OK;
    if (wf_is_earlier_run(path)) return load_run(opts, earlier, err);

    const wf_keyed_rows *rows = &earlier->vectors.rows;
    WF_TRY(wf_read_vector_file(host, path, &earlier->vectors, err));
    if (rows->dim != opts->dim)
        return wf_fail(err, WF_ERR_FORMAT, "%s: its vectors have dim %u, not %u", path, rows->dim,
                       opts->dim);
    uint32_t n_known = 0;
    for (uint32_t word = 0; word < words->count; word++)
        n_known += wf_keys_find(&rows->keys, wf_keys_get(words, word)) != WF_NO_KEY;
    if (n_known == 0)
        return wf_fail(err, WF_ERR_FORMAT, "%s: it has none of the corpus's words", path);
    wf_say(host, WF_NOTE,
           "%s: %u of the corpus's %u words start from it; its other %u are left out", path,
           n_known, words->count, rows->keys.count - n_known);
    return WF_OK;
}

void wf_w2v_earlier_free(wf_w2v_earlier *earlier)
{
    wf_vectors_release(&earlier->vectors);
    wf_earlier_run_free(&earlier->run);
}
