/* A search's finished runs, on disk. The whole file is replaced after each run. */
#include "core/error.h"
#include "core/size.h"
#include "graph/graph.h"
#include "io/model_file.h"
#include "table/label_file.h"
#include "tune/tuner.h"

#include <unistd.h>
#include <zlib.h>

static const wf_model_format format = {"graph search", 1};

enum { SETUP, RUNS, N_ARRAYS };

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
    sum = add_bytes(sum, graph->out.edges, wf_graph_edge_count(graph) * sizeof *graph->out.edges);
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

typedef struct setting {
    const char *name;
    uint32_t sum;
} setting;

#define SUM(field) add_bytes(0, &(field), sizeof(field))

static void list_settings(const wf_tuner *tuner, setting *to)
{
    const wf_graph_options *opts = &tuner->graph_opts;
    const wf_eval_options *eval = &tuner->eval_opts;
    const setting settings[WF_N_SETTINGS] = {
        {"graph", sum_graph(tuner->graph)},
        {"set of labels", sum_labels(tuner)},
        {"solver", opts->solver},
        {"dim", opts->dim},
        {"number of epochs", opts->epochs},
        {"max-per-row", opts->max_per_row},
        {"choice of predicates", opts->predicates},
        {"seed", SUM(opts->seed)},
        {"lr", SUM(opts->lr)},
        {"x-max", SUM(opts->x_max)},
        {"optimizer", opts->optimizer},
        {"schedule", opts->schedule},
        {"in-flight", opts->in_flight},
        {"number of folds", eval->folds},
        {"number of repeats", eval->repeats},
        {"scaling of vectors", eval->normalize},
        {"seed of the folds", SUM(eval->seed)},
    };
    memcpy(to, settings, sizeof settings);
}

static wf_status take_runs(wf_tuner *tuner, const setting *settings, const wf_model_file *file,
                           wf_error *err)
{
    const char *path = tuner->opts.checkpoint_path;
    const wf_span setup = file->arrays[SETUP], runs = file->arrays[RUNS];
    WF_TRY(wf_buffer_append(&tuner->finished, runs.data, runs.size, err));
    tuner->n_resumed = WF_N_ITEMS(wf_finished_run, tuner->finished);
    bool is_sound = setup.size == sizeof tuner->setup && runs.size % sizeof(wf_finished_run) == 0;
    for (uint32_t i = 0; is_sound && i < tuner->n_resumed; i++) {
        const uint64_t point = WF_ITEMS(wf_finished_run, tuner->finished)[i].point;
        is_sound = point < WF_N_POINTS;
        if (is_sound) tuner->run_at[point] = i + 1;
    }
    if (!is_sound) return wf_model_file_refuse(path, err);

    for (size_t i = 0; i < WF_N_SETTINGS; i++)
        if (WF_ITEMS(const uint32_t, setup)[i] != settings[i].sum)
            return wf_fail(
                err, WF_ERR_FORMAT,
                "%s: its runs were made with another %s; remove it, or name another checkpoint",
                path, settings[i].name);
    return WF_OK;
}

wf_status wf_tuner_load(wf_tuner *tuner, wf_error *err)
{
    setting settings[WF_N_SETTINGS];
    list_settings(tuner, settings);
    for (size_t i = 0; i < WF_N_SETTINGS; i++)
        tuner->setup[i] = settings[i].sum;
    if (access(tuner->opts.checkpoint_path, F_OK) != 0) return WF_OK;

    wf_model_file file;
    wf_status st = wf_model_file_load(tuner->opts.checkpoint_path, format, &file, err);
    if (st == WF_OK) st = take_runs(tuner, settings, &file, err);
    wf_model_file_free(&file);
    return st;
}

wf_status wf_tuner_save(const wf_tuner *tuner, wf_error *err)
{
    const wf_span arrays[N_ARRAYS] = {[SETUP] = {(const char *)tuner->setup, sizeof tuner->setup},
                                      [RUNS] = {tuner->finished.data, tuner->finished.size}};
    return wf_model_file_save(tuner->opts.checkpoint_path, format, arrays, N_ARRAYS, err);
}
