/* A search's finished runs, on disk. The whole file is replaced after each run. */
#include "core/error.h"
#include "core/size.h"
#include "graph/graph.h"
#include "io/model_file.h"
#include "table/label_file.h"
#include "tune/tuner.h"

#include <unistd.h>
#include <zlib.h>

static const wf_model_format format = {"graph search", 2};

enum { SUMS_OF_VERSION_1, RUNS, SETTINGS, N_ARRAYS = SETTINGS + 2 };

static uint32_t add_bytes(uint32_t sum, const void *bytes, size_t n_bytes)
{
    return bytes ? (uint32_t)crc32_z(sum, bytes, n_bytes) : sum;
}

static uint32_t add_keys(uint32_t sum, const wf_keys *keys)
{
    return add_bytes(sum, keys->text.data, keys->text.size);
}

static uint32_t sum_graph(const wf_graph *graph)
{
    const size_t n_nodes = graph->nodes.count;
    uint32_t sum = add_keys(add_keys(0, &graph->nodes), &graph->predicates);
    sum = add_bytes(sum, graph->out.starts, n_nodes * sizeof *graph->out.starts);
    sum = add_bytes(sum, graph->out.edges, wf_n_arcs(graph) * sizeof *graph->out.edges);
    sum = add_bytes(sum, graph->out.weights, wf_n_arcs(graph) * sizeof *graph->out.weights);
    sum = add_bytes(sum, graph->is_entity, n_nodes * sizeof *graph->is_entity);
    return add_bytes(sum, graph->pagerank, n_nodes * sizeof *graph->pagerank);
}

static uint32_t sum_labels(const wf_tuner *tuner)
{
    uint32_t sum = (uint32_t)tuner->opts.n_classes;
    for (size_t i = 0; i < tuner->opts.n_classes + tuner->opts.n_targets; i++) {
        const wf_labels *labels = wf_tuner_labels(tuner, i);
        sum = add_keys(add_keys(sum, &labels->names), &labels->texts);
        for (uint32_t name = 0; name < labels->names.count; name++)
            sum = add_bytes(sum, &wf_label_of(labels, name)->text, sizeof(uint32_t));
    }
    return sum;
}

#define SUM(field) add_bytes(0, &(field), sizeof(field))

/* The constants are the defaults of that version. */
static wf_status compare_version_1(const wf_tuner *tuner, wf_span stored, wf_error *err)
{
    const wf_graph_options *opts = &tuner->graph_opts;
    const wf_eval_options *eval = &tuner->eval_opts;
    const double lr = opts->lr > 0 ? opts->lr : 0.01, x_max = opts->x_max > 0 ? opts->x_max : 0.6;
    const uint32_t sums[] = {
        sum_graph(tuner->graph), sum_labels(tuner), opts->solver,    opts->dim,   opts->epochs,
        opts->max_per_row,       opts->predicates,  SUM(opts->seed), SUM(lr),     SUM(x_max),
        opts->optimizer,         opts->schedule,    opts->in_flight, eval->folds, eval->repeats,
        eval->normalize,         SUM(eval->seed)};
    const bool starts_alike = opts->solver == WF_GRAPH_SVD || opts->init_range == 1;
    if (starts_alike && stored.size == sizeof sums && memcmp(stored.data, sums, sizeof sums) == 0)
        return WF_OK;
    return wf_fail(err, WF_ERR_FORMAT, "%s: its run had other edges, labels or options",
                   tuner->opts.checkpoint_path);
}

static wf_status take_runs(wf_tuner *tuner, const wf_model_file *file, wf_error *err)
{
    const char *path = tuner->opts.checkpoint_path;
    const wf_span runs = file->arrays[RUNS];
    WF_TRY(wf_buffer_append(&tuner->finished, runs.data, runs.size, err));
    tuner->n_resumed = WF_N_ITEMS(wf_finished_run, tuner->finished);
    bool is_sound = runs.size % sizeof(wf_finished_run) == 0;
    for (uint32_t i = 0; is_sound && i < tuner->n_resumed; i++) {
        const uint64_t point = WF_ITEMS(wf_finished_run, tuner->finished)[i].point;
        is_sound = point < WF_N_POINTS;
        if (is_sound) tuner->run_at[point] = i + 1;
    }
    if (!is_sound) return wf_model_file_refuse(path, err);

    wf_error other;
    const wf_status st =
        file->version == 1
            ? compare_version_1(tuner, file->arrays[SUMS_OF_VERSION_1], &other)
            : wf_settings_compare(&tuner->settings, file->arrays + SETTINGS, path, &other);
    if (st == WF_OK) return st;
    return wf_fail(err, st, "%s; remove it, or name another checkpoint", other.message);
}

wf_status wf_tuner_load(wf_tuner *tuner, wf_error *err)
{
    wf_settings_add_sum(&tuner->settings, "edges", sum_graph(tuner->graph));
    wf_settings_add_sum(&tuner->settings, "labels", sum_labels(tuner));
    wf_settings_add_options(&tuner->settings, "", &wf_graph_table, &tuner->graph_opts);
    wf_settings_add_options(&tuner->settings, "eval ", &wf_eval_table, &tuner->eval_opts);
    if (access(tuner->opts.checkpoint_path, F_OK) != 0) return WF_OK;

    wf_model_file file;
    wf_status st = wf_model_file_load(tuner->opts.checkpoint_path, format, &file, err);
    if (st == WF_OK) st = take_runs(tuner, &file, err);
    wf_model_file_free(&file);
    return st;
}

wf_status wf_tuner_save(const wf_tuner *tuner, wf_error *err)
{
    wf_span arrays[N_ARRAYS] = {[RUNS] = {tuner->finished.data, tuner->finished.size}};
    wf_settings_pack(&tuner->settings, arrays + SETTINGS);
    return wf_model_file_save(tuner->opts.checkpoint_path, format, arrays, N_ARRAYS, err);
}
