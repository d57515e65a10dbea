/* wf_word2vec_train: from a corpus to vectors and a report. */
#include "backend/word2vec_rules.h"
#include "core/error.h"
#include "corpus/corpus.h"
#include "train/report.h"
#include "vectors/vectors.h"
#include "word2vec/job.h"
#include "word2vec/options.h"
#include "word2vec/tiles.h"

#include <math.h>
#include <stdlib.h>

#define MIN_ROUNDS 200
#define MIN_FALL 0.01 /* Of the loss, as a share of that of guessing. */

/* Three products for each pair of a context and a sample. */
static double count_flops(const wf_word2vec_options *opts, const wf_w2v_tables *tables)
{
    const double n_contexts = opts->fixed_window ? 2.0 * opts->window : opts->window + 1.0;
    const double n_pairs = opts->method == WF_WORD2VEC_SUCCESSIVE
                               ? 2.0 * opts->window + opts->pool
                               : n_contexts * (opts->negative + 1);
    return opts->epochs * tables->n_kept * n_pairs * 6.0 * opts->dim;
}

static void fill_report(wf_report *report, const wf_w2v_job *job, const wf_loop_seconds *seconds)
{
    static const char *const stages[WF_W2V_N_STAGES] = {"gather_in", "gather_out", "products",
                                                        "update_in", "update_out"};
    double n_ticks = 0;
    for (int stage = 0; stage < WF_W2V_N_STAGES; stage++)
        n_ticks += job->ticks[stage];

    wf_figures_add(&report->seconds, "train", seconds->total);
    wf_figures_add(&report->seconds, "copy", seconds->copy);
    wf_figures_add(&report->seconds, "index", seconds->prepare);
    for (int stage = 0; stage < WF_W2V_N_STAGES; stage++)
        wf_figures_add(&report->seconds, stages[stage],
                       n_ticks > 0 ? seconds->train * job->ticks[stage] / n_ticks : 0);

    const double n_words = (double)wf_corpus_length(job->corpus);
    wf_figures_add(&report->figures, "vocabulary", job->setup.n_words);
    wf_figures_add(&report->figures, "words", n_words);
    wf_figures_add(&report->figures, "words_per_second", seconds->n_trained / seconds->total);
    wf_figures_add(&report->figures, "kept_words", (double)job->n_windows);
    wf_figures_add(&report->figures, "pairs", job->n_pairs);
    wf_figures_add(&report->figures, "windows_per_group",
                   (double)job->n_windows / fmax((double)job->n_items, 1));
    wf_figures_add(&report->figures, "in_flight", job->model.in_flight);
    wf_report_merging(report, job->corpus->team, seconds->n_merged_bytes, seconds->merge);
    if (!wf_w2v_has_tiles(&job->setup)) return;
    wf_figures_add(&report->figures, "tile", job->setup.tile);
    wf_figures_add(&report->figures, "pool", job->setup.pool);
}

/* Damping lets a row move only so far in a round, however many items that holds. */
static void warn_of_few_rounds(const wf_host *host, const wf_w2v_job *job)
{
    const uint32_t in_flight = job->opts->in_flight, usual = wf_w2v_usual_in_flight(job);
    if (in_flight <= usual) return;
    const double n_segments = (double)wf_n_tokens(job->corpus) / job->setup.segment;
    const double n_rounds =
        job->opts->epochs * fmax(ceil(n_segments), wf_w2v_epoch_items(job) / in_flight);
    if (n_rounds < MIN_ROUNDS)
        wf_say(host, WF_WARNING,
               "in-flight %u leaves too few rounds to learn from, about %.0f in all; this corpus "
               "suits %u",
               in_flight, n_rounds, usual);
}

static wf_status check_learning(const wf_host *host, const wf_w2v_job *job, const wf_report *report,
                                wf_error *err)
{
    if (job->n_pairs == 0 && report->losses[0] == 0) /* A resumed run may have met none itself. */
        return wf_fail(err, WF_ERR_FORMAT,
                       "nothing to learn from: no line keeps two words together; put a sentence "
                       "on each line, or lower min-count, or set sample to 0");
    const double loss = report->losses[report->n_epochs - 1];
    /* Rows at zero give label 1 this chance, and this share of the pairs have that label. */
    const double chance = 1 / (1 + exp((double)job->setup.offset));
    const double share = 1.0 / job->setup.n_samples;
    const double loss_of_guessing = -share * log(chance) - (1 - share) * log(1 - chance);
    if (wf_w2v_has_diverged(report->losses[0], loss))
        return wf_fail(err, WF_ERR_DIVERGED,
                       "training diverged: the loss rose from %.2f to %.3g; " WF_DIVERGED_ADVICE,
                       loss_of_guessing, loss);
    if (loss > (1 - MIN_FALL) * loss_of_guessing && !job->corpus->may_be_random)
        wf_say(host, WF_WARNING,
               "the loss did not fall: it is %.4g, and guessing gives %.4g, so the vectors have "
               "learnt little; try more text or epochs, or the default lr and in-flight",
               loss, loss_of_guessing);
    return WF_OK;
}

/* Each matrix has its own noise, so their sum is better than either. */
static wf_status fetch_rows(const wf_w2v_job *job, wf_arena *arena, float **values, wf_error *err)
{
    enum { BLOCK_ROWS = 4096 };
    const wf_matrix out = job->model.out;
    if (job->opts->output != WF_WORD2VEC_SUM)
        return wf_fetch_matrix(arena, job->model.in, values, err);
    wf_status st = wf_copy_matrix(job->device, job->model.in, values, err);
    for (uint32_t first = 0; st == WF_OK && first < out.n_rows; first += BLOCK_ROWS) {
        const wf_matrix block = {wf_row(out, first), WF_MIN(out.n_rows - first, BLOCK_ROWS),
                                 out.dim, out.stride};
        float *more;
        st = wf_copy_matrix(job->device, block, &more, err);
        for (size_t i = 0; st == WF_OK && i < (size_t)block.n_rows * out.dim; i++)
            (*values)[(size_t)first * out.dim + i] += more[i];
        free(more);
    }
    if (st != WF_OK) free(*values);
    return st;
}

static wf_status make_vectors(const wf_w2v_job *job, wf_arena *arena, wf_vectors **out,
                              wf_error *err)
{
    float *values, *parts = NULL;
    wf_status st = WF_OK;
    if (job->opts->subwords)
        st = wf_copy_matrix(job->device, job->subword_model.parts, &parts, err);
    if (st == WF_OK) st = fetch_rows(job, arena, &values, err);
    if (st == WF_OK) st = wf_vectors_adopt(&job->corpus->words, values, job->opts->dim, out, err);
    if (st != WF_OK) {
        free(parts);
        return st;
    }
    wf_ngrams *ngrams = &(*out)->ngrams;
    *ngrams = job->subwords->ngrams;
    ngrams->values = parts;
    if (parts) ngrams->rows = wf_copy_of(ngrams->rows, ngrams->n_buckets * sizeof *ngrams->rows);
    st = parts && !ngrams->rows ? wf_fail_memory(err)
                                : wf_vectors_attach(*out, NULL, job->corpus->counts, err);
    if (st == WF_OK) return st;
    wf_vectors_free(*out);
    *out = NULL;
    return st;
}

static wf_status sum_tallies(wf_w2v_job *job, wf_error *err)
{
    double sums[] = {(double)job->n_windows, (double)job->n_items, job->n_pairs};
    WF_TRY(wf_team_sum(job->corpus->team, sums, WF_COUNT(sums), WF_DOUBLES, err));
    job->n_windows = (uint64_t)sums[0];
    job->n_items = (uint64_t)sums[1];
    job->n_pairs = sums[2];
    return WF_OK;
}

static wf_status train(wf_context *ctx, const void *task, wf_arena *arena, wf_report *report,
                       void *out, wf_error *err)
{
    wf_w2v_job job = *(const wf_w2v_job *)task;
    job.device = arena->device;
    const wf_trainer trainer = wf_w2v_trainer(&job);
    wf_loop_seconds seconds;
    warn_of_few_rounds(&ctx->host, &job);
    WF_TRY(wf_train(ctx, arena, &trainer, report->losses, &seconds, err));
    WF_TRY(sum_tallies(&job, err));
    WF_TRY(check_learning(&ctx->host, &job, report, err));
    fill_report(report, &job, &seconds);
    return make_vectors(&job, arena, out, err);
}

static wf_status prepare_and_train(wf_context *ctx, const wf_corpus *corpus,
                                   const wf_word2vec_options *given, wf_vectors **out,
                                   wf_report **report, wf_error *err)
{
    wf_word2vec_options opts;
    wf_w2v_tables tables;
    wf_subwords subwords = {0};
    wf_w2v_earlier earlier = {0};
    WF_TRY(wf_word2vec_options_settle(ctx, given, &opts, err));

    wf_w2v_job task = {.corpus = corpus,
                       .opts = &opts,
                       .tables = &tables,
                       .subwords = &subwords,
                       .earlier = &earlier};
    if (opts.method == WF_WORD2VEC_SUCCESSIVE)
        WF_TRY(wf_w2v_choose_tiles(&ctx->host, corpus, &opts, &task.has_ample_pool, err));
    wf_status st = wf_w2v_tables_build(corpus, &opts, &tables, err);
    if (st == WF_OK) st = wf_w2v_earlier_load(&ctx->host, &opts, &corpus->words, &earlier, err);
    if (st == WF_OK && opts.subwords) st = wf_subwords_build(&corpus->words, &opts, &subwords, err);
    if (st == WF_OK)
        st = wf_run_training(ctx, count_flops(&opts, &tables), opts.epochs, train, &task, out,
                             report, err);
    wf_w2v_tables_free(&tables);
    wf_subwords_free(&subwords);
    wf_w2v_earlier_free(&earlier);
    return st;
}

wf_status wf_word2vec_train(wf_context *ctx, const wf_corpus *corpus,
                            const wf_word2vec_options *opts, wf_vectors **out, wf_report **report,
                            wf_error *err)
{
    *out = NULL;
    if (report) *report = NULL;
    const wf_status st = prepare_and_train(ctx, corpus, opts, out, report, err);
    return wf_agree_on_vectors(corpus->team, st, out, report, err);
}
