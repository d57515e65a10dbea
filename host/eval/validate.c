/* wf_eval_classify and wf_eval_regress: the folds, the measures, and the file of predictions. */
#include "eval/validate.h"

#include "core/blas.h"
#include "core/error.h"
#include "core/options.h"
#include "core/size.h"
#include "eval/classes.h"
#include "table/csv_writer.h"
#include "table/label_file.h"
#include "train/context.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

static const struct measure {
    const char *name;
    wf_learner_fn *learn; /* NULL if the one before serves it. */
} measures[WF_N_MEASURES] = {
    {"tree", wf_predict_by_tree},
    {"knn", wf_predict_by_neighbours},
    {"bayes", wf_predict_by_bayes},
    {"svm_0.001", wf_predict_by_svms},
    {"svm_0.01"},
    {"svm_0.1"},
    {"svm_1"},
    {"svm_10"},
    {"svm_100"},
    {"svm_1000"},
    {"knn_rmse", wf_predict_by_neighbours},
    {"linear_rmse", wf_predict_by_plane},
};

#define FIELD(name) WF_FIELD(wf_eval_options, name)

static const wf_option options[] = {
    {"folds", FIELD(folds), "the parts of a cross-validation", .initial = 10, .min = 2,
     .max = 100000, .is_saved = true},
    {"repeats", FIELD(repeats), "how often it is done, each time with other folds", .initial = 10,
     .min = 1, .max = 1000, .is_saved = true},
    {"svm-examples", FIELD(svm_examples),
     "the most that an SVM learns from; its time grows with their square", .initial = 3000,
     .min = 2, .max = 100000, .is_saved = true},
    {"normalize", FIELD(normalize), "do not scale vectors to length 1", .initial = true,
     .is_saved = true},
    {"seed", FIELD(seed), "the seed of the folds", .initial = 1, .is_saved = true},
    {"predictions", FIELD(predictions_path), "write every learner's predictions", .role = WF_WRITES,
     .value = "CSV"},
    {0},
};

const wf_option_table wf_eval_table = {sizeof(wf_eval_options), options};

/* A split is one fold of one repeat. A test set, if given, is a last repeat of one fold. */
typedef struct validation {
    const wf_examples *examples;
    wf_eval_options opts;
    uint32_t first_measure, end_measure;
    uint32_t n_splits; /* Without the test set's. */

    uint32_t *folds;     /* For each repeat and example; UINT32_MAX for one that takes no part. */
    double *predictions; /* For each repeat, measure and example. */
    double *scores;      /* For each split and measure. */
    uint32_t *guesses;   /* For each repeat: those of logistic regression. */
} validation;

const char *wf_measure_name(uint32_t measure)
{
    return measure < WF_N_MEASURES ? measures[measure].name : NULL;
}

wf_learner_fn *wf_measure_learner(uint32_t measure, uint32_t *place)
{
    for (*place = 0; !measures[measure - *place].learn;)
        ++*place;
    return measures[measure - *place].learn;
}

void wf_eval_options_init(wf_eval_options *opts, size_t size)
{
    wf_options_init(&wf_eval_table, opts, size);
}

wf_status wf_labels_read(wf_context *ctx, const char *path, const char *name_column,
                         const char *value_column, wf_labels **out, wf_error *err)
{
    return wf_label_file_read(&ctx->host, path, name_column, value_column, out, err);
}

static bool has_test_set(const validation *v)
{
    return v->examples->n_train < v->examples->count;
}

static double *predictions_of(const validation *v, size_t repeat, size_t measure)
{
    return v->predictions + (repeat * WF_N_MEASURES + measure) * v->examples->count;
}

static uint32_t *guesses_of(const validation *v, size_t repeat)
{
    return v->guesses + repeat * v->examples->class_starts[v->examples->count];
}

/* Each class is shuffled and dealt out in turn, so that the folds are stratified. */
static void deal_folds(const validation *v, uint32_t repeat)
{
    const wf_examples *e = v->examples;
    uint32_t *folds = v->folds + (size_t)repeat * e->count;
    const bool is_test = repeat == v->opts.repeats;
    for (uint32_t i = 0; i < e->count; i++)
        folds[i] = i < e->n_train ? 1 : is_test ? 0 : UINT32_MAX;
    for (uint32_t first = 0, end = 0; !is_test && first < e->n_train; first = end) {
        while (end < e->n_train && (!e->n_classes || e->truths[end] == e->truths[first]))
            end++;
        const uint64_t key =
            wf_keys_mix(wf_keys_mix(v->opts.seed) + ((uint64_t)repeat << 32 | first));
        for (uint32_t i = first; i < end; i++)
            folds[first + wf_permute(i - first, end - first, key)] = i % v->opts.folds;
    }
}

static double score_of(const wf_split *split, const double *predictions)
{
    const wf_examples *e = split->examples;
    double sum = 0;
    for (const uint32_t *i = split->test; i < split->test + split->n_test; i++)
        sum += e->n_classes ? predictions[*i] == e->truths[*i]
                            : pow(predictions[*i] - e->truths[*i], 2);
    return e->n_classes ? sum / split->n_test : sqrt(sum / split->n_test);
}

static bool run_split(const validation *v, uint32_t number)
{
    const wf_examples *e = v->examples;
    const uint32_t repeat = number / v->opts.folds, fold = number % v->opts.folds;
    const uint32_t *folds = v->folds + (size_t)repeat * e->count;
    uint32_t *lists = malloc(2 * sizeof *lists * e->count);
    if (!lists) return false;
    wf_split split = {e, lists, lists + e->count, .seed = wf_keys_mix(v->opts.seed + number),
                      v->opts.svm_examples};
    for (uint32_t i = 0; i < e->count; i++)
        if (folds[i] != UINT32_MAX)
            lists[folds[i] == fold ? e->count + split.n_test++ : split.n_train++] = i;

    bool has_memory = !e->n_classes || wf_guess_classes(&split, guesses_of(v, repeat));
    for (uint32_t m = v->first_measure; has_memory && m < v->end_measure; m++) {
        double *predictions = predictions_of(v, repeat, m);
        has_memory = !measures[m].learn || measures[m].learn(&split, predictions);
        v->scores[(size_t)number * WF_N_MEASURES + m] = score_of(&split, predictions);
    }
    free(lists);
    return has_memory;
}

static wf_status run_splits(validation *v, const wf_host *host, wf_error *err)
{
    WF_TRY(wf_reserve_blas(host->n_threads, err));
    const size_t n_repeats = v->opts.repeats + has_test_set(v), count = v->examples->count;
    const uint32_t n_splits = v->n_splits + has_test_set(v), wave = 5 * (uint32_t)host->n_threads;
    v->folds = malloc(n_repeats * count * sizeof *v->folds);
    v->predictions = calloc(n_repeats * WF_N_MEASURES * count, sizeof *v->predictions);
    v->scores = calloc((size_t)n_splits * WF_N_MEASURES, sizeof *v->scores);
    const size_t n_guesses = v->examples->n_classes ? v->examples->class_starts[count] : 1;
    v->guesses = calloc(n_repeats * n_guesses, sizeof *v->guesses);
    if (!v->folds || !v->predictions || !v->scores || !v->guesses) return wf_fail_memory(err);
    for (uint32_t repeat = 0; repeat < n_repeats; repeat++)
        deal_folds(v, repeat);

    const double began = wf_now();
    for (uint32_t done = 0; done < n_splits;) {
        const uint32_t end = WF_MIN(done + wave, n_splits);
        bool has_memory = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : has_memory) num_threads(host->n_threads)
        for (uint32_t number = done; number < end; number++) {
            omp_set_num_threads(1); /* For OpenBLAS, and only within this region. */
            has_memory = has_memory && run_split(v, number);
        }
        if (!has_memory) return wf_fail_memory(err);
        done = end;
        const wf_progress progress = {
            .stage = "validate", .unit = "folds", .done = done, .total = n_splits};
        WF_TRY(wf_tell_progress(host, progress, began, err));
    }
    return WF_OK;
}

/* The folds of a repeat are pooled, as a rare class is missing from some. */
static wf_f1 mean_f1(const validation *v)
{
    const wf_examples *e = v->examples;
    if (!e->n_classes) return (wf_f1){NAN, NAN};
    if (has_test_set(v)) return wf_f1_of(e, guesses_of(v, v->opts.repeats), e->n_train, e->count);
    wf_f1 sum = {0};
    for (uint32_t repeat = 0; repeat < v->opts.repeats; repeat++) {
        const wf_f1 own = wf_f1_of(e, guesses_of(v, repeat), 0, e->count);
        sum = (wf_f1){sum.micro + own.micro, sum.macro + own.macro};
    }
    return (wf_f1){sum.micro / v->opts.repeats, sum.macro / v->opts.repeats};
}

static wf_evaluation summarise(const validation *v)
{
    const wf_f1 f1 = mean_f1(v);
    wf_evaluation result = {
        .score = v->examples->coverage, .chosen = v->first_measure, f1.micro, f1.macro};
    double merits[WF_N_MEASURES] = {0};
    for (uint32_t m = 0; m < WF_N_MEASURES; m++) {
        result.measures[m] = NAN;
        if (m < v->first_measure || m >= v->end_measure) continue;
        double mean = 0;
        for (size_t split = 0; split < v->n_splits; split++)
            mean += v->scores[split * WF_N_MEASURES + m];
        mean /= v->n_splits;
        result.measures[m] =
            has_test_set(v) ? v->scores[(size_t)v->n_splits * WF_N_MEASURES + m] : mean;
        merits[m] = m < WF_N_ACCURACIES ? mean : -mean;
        if (merits[m] > merits[result.chosen]) result.chosen = m;
    }
    result.score.score = v->examples->has_several ? f1.micro : result.measures[result.chosen];
    return result;
}

/* An example has a row for each of its classes. */
static void write_example(const validation *v, const wf_keys *keys, uint32_t repeat, uint32_t i,
                          wf_csv *csv)
{
    const wf_examples *e = v->examples;
    const uint32_t first = e->has_several ? e->class_starts[i] : 0,
                   end = e->has_several ? e->class_starts[i + 1] : 1;
    for (uint32_t at = first; at < end; at++) {
        if (!has_test_set(v)) wf_csv_number(csv, repeat + 1);
        if (!has_test_set(v)) wf_csv_number(csv, v->folds[(size_t)repeat * e->count + i] + 1);
        wf_csv_text(csv, wf_keys_get(keys, e->rows[i]));
        wf_examples_put(csv, e, e->has_several ? e->classes[at] : e->truths[i]);
        if (e->has_several) wf_examples_put(csv, e, guesses_of(v, repeat)[at]);
        for (uint32_t m = v->first_measure; m < v->end_measure; m++)
            wf_examples_put(csv, e, predictions_of(v, repeat, m)[i]);
        wf_csv_end_row(csv);
    }
}

/* Those on the test set if there is one, and otherwise those of every repeat. */
static wf_status write_predictions(const validation *v, const wf_keys *keys, wf_error *err)
{
    const wf_examples *e = v->examples;
    const bool is_test = has_test_set(v);
    wf_csv csv;
    wf_csv_open(&csv, v->opts.predictions_path);
    wf_csv_word(&csv, is_test ? "name,label" : "repeat,fold,name,label");
    if (e->has_several) wf_csv_word(&csv, "logistic");
    for (uint32_t m = v->first_measure; m < v->end_measure; m++)
        wf_csv_word(&csv, measures[m].name);
    wf_csv_end_row(&csv);
    for (uint32_t repeat = is_test ? v->opts.repeats : 0; repeat < v->opts.repeats + is_test;
         repeat++)
        for (uint32_t i = is_test ? e->n_train : 0; i < e->count; i++)
            write_example(v, keys, repeat, i, &csv);
    return wf_csv_close(&csv, err);
}

static void explain(const validation *v, const wf_host *host)
{
    const wf_examples *e = v->examples;
    if (e->has_several)
        wf_say(host, WF_NOTE,
               "%u names have %u labels in all, of %u classes; only logistic regression learns "
               "several for a name",
               e->count, e->class_starts[e->count], e->n_classes);
    else if (e->n_classes && e->n_train > v->opts.svm_examples)
        wf_say(host, WF_NOTE,
               "the SVMs learn from at most %u names, as the option svm-examples says",
               v->opts.svm_examples);
}

static wf_status evaluate(wf_context *ctx, const wf_vectors *vectors, const wf_labels *labels,
                          const wf_labels *test, const wf_eval_options *opts, bool are_classes,
                          wf_evaluation *out, wf_error *err)
{
    wf_examples examples;
    validation v = {.examples = &examples,
                    .first_measure = are_classes ? 0 : WF_N_ACCURACIES,
                    .end_measure = are_classes ? WF_N_ACCURACIES : WF_N_MEASURES};
    WF_TRY(wf_options_read(&wf_eval_table, opts, &v.opts, err));
    wf_range_push("validate");
    wf_status st = wf_examples_gather(&ctx->host, vectors, labels, test, are_classes,
                                      v.opts.normalize, &examples, err);
    if (examples.has_several) v.first_measure = v.end_measure = WF_N_MEASURES;
    if (st == WF_OK) explain(&v, &ctx->host);
    v.opts.folds = WF_MIN(v.opts.folds, examples.n_train);
    v.n_splits = v.opts.folds * v.opts.repeats;
    if (st == WF_OK) st = run_splits(&v, &ctx->host, err);
    if (st == WF_OK && v.opts.predictions_path)
        st = write_predictions(&v, &vectors->rows.keys, err);
    if (st == WF_OK) *out = summarise(&v);
    wf_range_pop();
    wf_examples_free(&examples);
    free(v.folds);
    free(v.predictions);
    free(v.scores);
    free(v.guesses);
    return st;
}

wf_status wf_eval_classify(wf_context *ctx, const wf_vectors *vectors, const wf_labels *labels,
                           const wf_labels *test, const wf_eval_options *opts, wf_evaluation *out,
                           wf_error *err)
{
    return evaluate(ctx, vectors, labels, test, opts, true, out, err);
}

wf_status wf_eval_regress(wf_context *ctx, const wf_vectors *vectors, const wf_labels *labels,
                          const wf_labels *test, const wf_eval_options *opts, wf_evaluation *out,
                          wf_error *err)
{
    return evaluate(ctx, vectors, labels, test, opts, false, out, err);
}
