/* Trials that are short whole runs, through the public functions. */
#include "core/error.h"
#include "core/size.h"
#include "glove/records.h"
#include "svm/model.h"
#include "train/report.h"
#include "verify/trials.h"

#define MAX_QUERIES 50u
#define N_HITS 10

/* Takes over the vectors. */
static wf_status add_vectors(wf_trial *trial, wf_vectors *vectors, wf_error *err)
{
    const size_t n = (size_t)wf_vectors_count(vectors) * wf_vectors_dim(vectors);
    const wf_status st = wf_trial_add_floats(trial, wf_vectors_values(vectors), n, err);
    wf_vectors_free(vectors);
    return st;
}

wf_status wf_try_word2vec(wf_trial *trial, wf_error *err)
{
    const wf_word2vec_options opts = wf_trial_word2vec_options(trial);
    wf_vectors *vectors;
    trial->ctx->is_deterministic = trial->variant & WF_DETERMINISTIC_VARIANT;
    WF_TRY(wf_word2vec_train(trial->ctx, trial->samples->corpus, &opts, &vectors, NULL, err));
    return add_vectors(trial, vectors, err);
}

/* Schedules that race can be compared only with one worker. */
wf_status wf_try_glove(wf_trial *trial, wf_error *err)
{
    wf_glove_options opts;
    wf_glove_options_init(&opts, sizeof opts);
    opts.schedule = (wf_glove_schedule)(trial->variant % WF_DETERMINISTIC_VARIANT / 4);
    opts.optimizer = (wf_glove_optimizer)(trial->variant % 4);
    opts.thread_per_record = (trial->variant & WF_THREAD_PER_RECORD_VARIANT) != 0;
    opts.output = WF_GLOVE_CONCAT;
    opts.dim = 100;
    opts.epochs = 2;
    opts.x_max = 10;
    const bool races = opts.schedule == WF_GLOVE_PLAIN || opts.schedule == WF_GLOVE_ATOMIC;
    /* A round that holds much of the input would swing, and diverge. */
    const uint32_t n_items =
        (uint32_t)WF_MIN(wf_records_n_items(trial->samples->records), 16 * WF_TRIAL_IN_FLIGHT);
    opts.in_flight = races ? 1 : opts.schedule == WF_GLOVE_ROTATING ? 3 : 1 + n_items / 16;
    if (opts.optimizer == WF_GLOVE_ADAM) opts.lr = 0.002;
    trial->ctx->is_deterministic = trial->variant & WF_DETERMINISTIC_VARIANT;

    wf_device *device = trial->arena->device;
    const uint32_t n_threads = device->n_threads;
    wf_vectors *vectors;
    device->n_threads = races ? 1 : n_threads;
    const wf_status st =
        wf_glove_train(trial->ctx, trial->samples->records, &opts, &vectors, NULL, err);
    device->n_threads = n_threads;
    return st == WF_OK ? add_vectors(trial, vectors, err) : st;
}

/* Factors of nearly equal weight may turn into each other, which changes no dot product. */
wf_status wf_try_graph(wf_trial *trial, wf_error *err)
{
    wf_graph_options opts;
    wf_graph_options_init(&opts, sizeof opts);
    opts.solver = WF_GRAPH_SVD;
    opts.dim = 10;
    opts.epochs = 2;
    opts.epsilon = 1e-2;
    wf_vectors *vectors;
    WF_TRY(wf_graph_train(trial->ctx, trial->samples->graph, &opts, &vectors, NULL, err));
    const float *values = wf_vectors_values(vectors);
    wf_status st = WF_OK;
    for (uint32_t row = 1; st == WF_OK && row < wf_vectors_count(vectors);
         row++, values += opts.dim) {
        double dot = 0;
        for (uint32_t i = 0; i < opts.dim; i++)
            dot += (double)values[i] * values[opts.dim + i];
        st = wf_trial_add(trial, dot, err);
    }
    wf_vectors_free(vectors);
    return st;
}

wf_status wf_try_regress(wf_trial *trial, wf_error *err)
{
    wf_regress_options opts;
    wf_regress_options_init(&opts, sizeof opts);
    opts.design = (wf_regress_design)trial->variant;
    opts.degree = 3;
    opts.workers = 4;
    opts.epochs = 2;
    wf_regressor *model;
    size_t n;
    WF_TRY(wf_regress_train(trial->ctx, trial->samples->points, &opts, &model, NULL, err));
    const wf_figure *coefficients = wf_regressor_coefficients(model, true, &n);
    wf_status st = WF_OK;
    for (size_t i = 0; st == WF_OK && i < n; i++)
        st = wf_trial_add(trial, coefficients[i].value, err);
    wf_regressor_free(model);
    return st;
}

/* Two passes: from the third on, rounding could change which rows are passed over. */
wf_status wf_try_svm_passes(wf_trial *trial, wf_error *err)
{
    wf_svm_options opts;
    wf_svm_options_init(&opts, sizeof opts);
    opts.loss = (wf_svm_loss)trial->variant;
    opts.epochs = 2;
    wf_svm *svm;
    WF_TRY(wf_svm_train(trial->ctx, trial->samples->documents, &opts, &svm, NULL, err));
    const wf_status st = wf_trial_add_floats(
        trial, svm->weights.values, ((size_t)svm->weights.n_rows + 1) * svm->weights.stride, err);
    wf_svm_free(svm);
    return st;
}

wf_status wf_try_svm_run(wf_trial *trial, wf_error *err)
{
    wf_svm *svm;
    wf_report *report;
    WF_TRY(wf_svm_train(trial->ctx, trial->samples->documents, NULL, &svm, &report, err));
    const double objective = wf_figures_find(&report->figures, "objective");
    wf_report_free(report);
    wf_svm_free(svm);
    return wf_trial_add(trial, objective, err);
}

static bool add_scores(void *user, const char *id, const wf_svm_tag *tags, uint32_t n_tags)
{
    bool has_room = true;
    for (uint32_t i = 0; i < n_tags; i++)
        has_room &= wf_trial_add(user, tags[i].score, NULL) == WF_OK;
    return has_room;
}

/* The best few scores, in falling order. */
wf_status wf_try_svm_scores(wf_trial *trial, wf_error *err)
{
    wf_svm_predict_options opts;
    wf_svm_predict_options_init(&opts, sizeof opts);
    opts.kernel = (wf_svm_kernel)trial->variant;
    opts.top = N_HITS;
    opts.scores = 1;
    return wf_svm_predict(trial->ctx, trial->svm, trial->samples->documents, &opts, add_scores,
                          trial, NULL, err);
}

/* The same from every other weight of the model, held sparsely. */
wf_status wf_try_svm_sparse(wf_trial *trial, wf_error *err)
{
    const wf_svm *whole = trial->svm;
    const wf_matrix dense = whole->weights;
    const size_t n_cells = (size_t)dense.n_rows * dense.dim;
    uint64_t *starts =
        wf_arena_take_host(trial->arena, WF_PAGEABLE_MEMORY, dense.n_rows + 1, sizeof *starts);
    uint32_t *labels =
        wf_arena_take_host(trial->arena, WF_PAGEABLE_MEMORY, n_cells, sizeof *labels);
    float *values = wf_arena_take_host(trial->arena, WF_PAGEABLE_MEMORY, n_cells, sizeof *values);
    WF_TRY(wf_device_status(trial->arena->device, err));
    uint64_t at = starts[0] = 0;
    for (uint32_t column = 0; column < dense.n_rows; starts[++column] = at) {
        for (uint32_t label = column % 2; label < dense.dim; label += 2, at++) {
            labels[at] = label;
            values[at] = wf_row(dense, column)[label];
        }
    }
    wf_svm sparse = *whole;
    sparse.weights.values = NULL;
    sparse.sparse_weights = (wf_sparse){starts, labels, values, dense.n_rows};
    trial->svm = &sparse;
    const wf_status st = wf_try_svm_scores(trial, err);
    trial->svm = whole;
    return st;
}

static bool add_labels(void *user, const char *id, const wf_svm_tag *tags, uint32_t n_tags)
{
    bool has_room = wf_trial_add(user, n_tags, NULL) == WF_OK;
    for (uint32_t i = 0; i < n_tags; i++)
        has_room &= wf_trial_add(user, tags[i].label, NULL) == WF_OK;
    return has_room;
}

/* Without scores, the thresholds are applied on the device. */
wf_status wf_try_svm_tags(wf_trial *trial, wf_error *err)
{
    return wf_svm_predict(trial->ctx, trial->svm, trial->samples->documents, NULL, add_labels,
                          trial, NULL, err);
}

wf_status wf_try_search(wf_trial *trial, wf_error *err)
{
    const wf_vectors *vectors = trial->samples->vectors;
    const uint32_t n = WF_MIN(wf_vectors_count(vectors), MAX_QUERIES);
    uint32_t rows[MAX_QUERIES];
    wf_hit hits[MAX_QUERIES * N_HITS];
    for (uint32_t i = 0; i < n; i++)
        rows[i] = (uint32_t)((uint64_t)i * wf_vectors_count(vectors) / n);
    WF_TRY(wf_vectors_nearest(trial->ctx, vectors, rows, n, N_HITS, hits, err));
    for (uint32_t i = 0; i < n * N_HITS; i++)
        WF_TRY(wf_trial_add(trial, hits[i].cosine, err));
    return WF_OK;
}
