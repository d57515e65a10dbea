#include "word2vec/options.h"

#include "backend/word2vec_rules.h"
#include "core/bounds.h"
#include "core/error.h"
#include "core/options.h"
#include "corpus/earlier_run.h"
#include "vectors/ngrams.h"

#define FIELD(name) WF_FIELD(wf_word2vec_options, name)
#define FOR_SUBWORDS .needs = "subwords", .is_saved = true, .group = "Subwords"

static const wf_option options[] = {
    {"model", FIELD(model), "whether each context predicts a word, or their mean does",
     .choices = WF_CHOICES("skip-gram", "cbow"), .is_saved = true, .is_common = true},
    {"dim", FIELD(dim), "the number of values in a vector", .initial = 100, .min = 1,
     .max = WF_MAX_DIM, .is_saved = true, .is_common = true},
    {"window", FIELD(window), "the most context words on each side of a word", .initial = 5,
     .min = 1, .max = WF_W2V_MAX_WINDOW, .is_saved = true, .is_common = true},
    {"epochs", FIELD(epochs), "passes over the corpus", .initial = 5, .min = 1,
     .max = WF_MAX_EPOCHS, .is_saved = true, .is_common = true},
    {"sample", FIELD(sample), "thin out words with a larger share of the text; 0 keeps all",
     .initial = 1e-3, .max = 1, .is_saved = true, .is_common = true},
    {"negative", FIELD(negative), "random words to contrast with each true pair", .initial = 5,
     .min = 1, .max = WF_W2V_MAX_NEGATIVE, .is_saved = true},
    {"ns-exponent", FIELD(ns_exponent), "draw those negatives by their count to this power",
     .initial = 0.75, .min = -10, .max = 10, .is_saved = true},
    {"fixed-window", FIELD(fixed_window), "always use the whole window, not a random part of it",
     .is_saved = true},
    {"lr", FIELD(lr), "the first learning rate", .initial = 0.025, .min = 1e-30,
     .max = WF_W2V_MAX_PUSH, .is_saved = true},
    {"init", FIELD(init_path), "start from a checkpoint, or from any file of vectors",
     .role = WF_READS, .value = "FILE"},
    {"output", FIELD(output), "whether the row that predicts a word is added to its own",
     .initial = WF_WORD2VEC_AUTO_OUTPUT, .choices = WF_CHOICES("word", "sum", "auto"),
     .automatic = "sum, but word with subwords or from a file of vectors", .is_saved = true,
     .was_zero = true},
    {"seed", FIELD(seed), "the seed of every random draw", .initial = 1, .is_saved = true},

    {"subwords", FIELD(subwords), "make each word of its character n-grams, as fastText does",
     .is_saved = true, .group = "Subwords"},
    {"min-n", FIELD(min_n), "the fewest characters in one", .initial = 3, .min = 1,
     .max = WF_MAX_NGRAM, FOR_SUBWORDS},
    {"max-n", FIELD(max_n), "the most", .initial = 6, .min = 1, .max = WF_MAX_NGRAM, FOR_SUBWORDS},
    {"buckets", FIELD(buckets), "the rows that they are hashed into", .initial = 2000000, .min = 1,
     .max = WF_MAX_BUCKETS, FOR_SUBWORDS},

    {"method", FIELD(method), "which pairs share their negatives", .initial = WF_WORD2VEC_AUTO,
     .choices = WF_CHOICES("original", "shared", "combined", "successive", "auto"),
     .automatic = "successive, or that of a checkpoint", .is_saved = true, .group = "Method"},
    {"combine", FIELD(combine), "the most windows in a group", .initial = 8, .min = 1,
     .max = WF_W2V_MAX_COMBINE, .needs = "method=combined", .is_saved = true, .group = "Method"},
    {"tile", FIELD(tile), "the consecutive words that share a pool of negatives", .min = 1,
     .max = WF_W2V_MAX_TILE, .automatic = "12 or fewer", .needs = "method=successive",
     .is_saved = true, .group = "Method"},
    {"pool", FIELD(pool), "the negatives in that pool", .min = 1, .max = WF_W2V_MAX_POOL,
     .automatic = "12 or more", .needs = "method=successive", .is_saved = true, .group = "Method"},
    {"precise", FIELD(precise), "multiply whole floats, even where rounded ones are faster",
     .needs = "method=successive", .group = "Method"},
    {"segment", FIELD(segment), "the words that are planned together", .initial = 500000, .min = 2,
     .max = WF_W2V_MAX_SEGMENT, .is_saved = true, .group = "Method"},
    {"in-flight", FIELD(in_flight), "train in rounds of N tiles or groups, as a GPU does", .min = 1,
     .max = WF_W2V_MAX_IN_FLIGHT, .automatic = "to suit the device", .is_saved = true,
     .group = "Method"},
    {0},
};

const wf_option_table wf_word2vec_table = {sizeof(wf_word2vec_options), options};

void wf_word2vec_options_init(wf_word2vec_options *opts, size_t size)
{
    wf_options_init(&wf_word2vec_table, opts, size);
}

/* Past the limit, one pair alone is too large a step. Rounds would hide that, by damping it. */
static wf_status read_options(const wf_word2vec_options *given, wf_word2vec_options *opts,
                              wf_error *err)
{
    const wf_status st = wf_options_read(&wf_word2vec_table, given, opts, err);
    if (st == WF_OK && opts->subwords && opts->min_n > opts->max_n)
        return wf_fail(err, WF_ERR_ARGUMENT, "min-n is %u, but max-n only %u", opts->min_n,
                       opts->max_n);
    if (st == WF_OK && opts->subwords && opts->output == WF_WORD2VEC_SUM)
        return wf_fail(err, WF_ERR_ARGUMENT, "with subwords, the output must be word");
    return opts->lr > WF_W2V_MAX_PUSH ? wf_refuse_rate(WF_W2V_MAX_PUSH, err) : st;
}

wf_status wf_word2vec_options_check(const wf_word2vec_options *opts, wf_error *err)
{
    return read_options(opts, &(wf_word2vec_options){0}, err);
}

/* The rows of one method would not suit another's offset. */
static wf_status inherit_method(wf_word2vec_options *opts, wf_error *err)
{
    wf_earlier_run run;
    const wf_status st = wf_earlier_run_load(opts->init_path, &run, err);
    if (st == WF_OK)
        wf_settings_inherit(run.file.arrays + WF_RUN_SETTINGS, &wf_word2vec_table, opts, true);
    wf_earlier_run_free(&run);
    return st;
}

wf_status wf_word2vec_options_settle(wf_context *ctx, const wf_word2vec_options *given,
                                     wf_word2vec_options *opts, wf_error *err)
{
    WF_TRY(read_options(given, opts, err));
    WF_TRY(wf_inherit_resumed(ctx, WF_WORD2VEC_RUN, &wf_word2vec_table, opts, err));
    if (opts->model == WF_WORD2VEC_CBOW) {
        if (opts->method < WF_WORD2VEC_SUCCESSIVE)
            wf_say(&ctx->host, WF_WARNING,
                   "method is ignored: the model cbow is always successive");
        opts->method = WF_WORD2VEC_SUCCESSIVE;
    }
    if (opts->method == WF_WORD2VEC_AUTO && wf_is_earlier_run(opts->init_path))
        WF_TRY(inherit_method(opts, err));
    wf_options_settle(&wf_word2vec_table, opts, &ctx->host);
    if (opts->method == WF_WORD2VEC_AUTO) opts->method = WF_WORD2VEC_SUCCESSIVE;

    /* Given vectors may be sums already, and a word with n-grams must be their mean. */
    const bool has_vectors = opts->init_path && !wf_is_earlier_run(opts->init_path);
    if (opts->output == WF_WORD2VEC_AUTO_OUTPUT || opts->subwords)
        opts->output = opts->subwords || has_vectors ? WF_WORD2VEC_WORD : WF_WORD2VEC_SUM;
    return WF_OK;
}
