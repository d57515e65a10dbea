/* How long a search will take. Colouring is timed on a few nodes and evaluation on random vectors;
 * the solver's time is reckoned from the entries that those nodes had, at a CPU's speed. */
#include "core/error.h"
#include "core/size.h"
#include "glove/options.h"
#include "graph/colour.h"
#include "graph/svd.h"
#include "table/label_file.h"
#include "train/context.h"
#include "tune/tuner.h"
#include "vectors/vectors.h"

#include <stdlib.h>

#define MIN_SAMPLED_NODES 128

/* Cost depends most on epsilon, alpha and only-entities, so one point stands for all that are alike
 * in those. */
#define N_KINDS 16

static uint32_t kind_of(uint32_t point)
{
    return 4 * wf_value_at(point, WF_TUNE_EPSILON) + 2 * (wf_value_at(point, WF_TUNE_ALPHA) / 6) +
           wf_value_at(point, WF_TUNE_ONLY_ENTITIES);
}

static wf_status count_entries(void *user, wf_rows rows, wf_error *err)
{
    *(double *)user += (double)rows.starts[rows.count];
    return WF_OK;
}

static wf_status time_embedding(const wf_tuner *tuner, uint32_t point, double *seconds,
                                wf_error *err)
{
    wf_graph_options opts = tuner->graph_opts;
    wf_sources sample;
    wf_move_to_point(&opts, point);
    WF_TRY(wf_choose_sources(tuner->graph, &opts, &sample, err));
    const uint64_t n_all = sample.count;
    sample.count = (uint32_t)WF_MIN(n_all, MIN_SAMPLED_NODES + n_all / 100);
    for (uint32_t i = 0; i < sample.count; i++)
        sample.nodes[i] = sample.nodes[i * n_all / sample.count];

    wf_colour_seconds took;
    double n_entries = 0;
    const wf_status st =
        wf_colour(tuner->ctx, tuner->graph, &opts, sample, count_entries, &n_entries, &took, err);
    free(sample.nodes);
    const double scale = (double)n_all / sample.count;
    const double n_flops = opts.solver == WF_GRAPH_SVD
                               ? wf_svd_flops(scale * n_entries, wf_n_columns(tuner->graph, &opts),
                                              opts.dim, opts.epochs)
                               : wf_glove_flops(scale * n_entries, opts.dim / 2, opts.epochs);
    *seconds = took.weigh + scale * took.colour + wf_cpu_seconds(tuner->ctx, n_flops);
    return st;
}

static wf_status list_labelled_nodes(const wf_tuner *tuner, wf_keys *keys, wf_error *err)
{
    const wf_keys *nodes = &tuner->graph->nodes;
    for (size_t i = 0; i < tuner->opts.n_classes + tuner->opts.n_targets; i++) {
        const wf_labels *labels = wf_tuner_labels(tuner, i);
        for (uint32_t name = 0, id; name < labels->names.count; name++) {
            const uint32_t node = wf_find_label(labels, name, nodes);
            if (node != WF_NO_KEY) WF_TRY(wf_keys_add(keys, wf_keys_get(nodes, node), &id, err));
        }
    }
    return WF_OK;
}

static wf_status time_evaluation(const wf_tuner *tuner, double *seconds, wf_error *err)
{
    wf_keys keys = {0};
    wf_vectors *random = NULL;
    wf_eval_options once = tuner->eval_opts;
    once.repeats = 1;
    double measures[WF_N_MEASURES];
    wf_status st = list_labelled_nodes(tuner, &keys, err);
    if (st == WF_OK) st = wf_vectors_at_random(&keys, tuner->graph_opts.dim, &random, err);
    const double began = wf_now();
    if (st == WF_OK) st = wf_tuner_measure(tuner, random, &once, measures, err);
    *seconds = (wf_now() - began) * tuner->eval_opts.repeats;
    wf_keys_free(&keys);
    wf_vectors_free(random);
    return st;
}

wf_status wf_tuner_estimate(const wf_tuner *tuner, double *seconds, wf_error *err)
{
    double to_evaluate, to_embed[N_KINDS] = {0};
    WF_TRY(time_evaluation(tuner, &to_evaluate, err));
    *seconds = 0;
    for (const uint32_t *point = tuner->points; point < tuner->points + tuner->n_points; point++) {
        if (tuner->run_at[*point]) continue;
        double *own = &to_embed[kind_of(*point)];
        if (*own == 0) WF_TRY(time_embedding(tuner, *point, own, err));
        *seconds += *own + to_evaluate;
    }
    return WF_OK;
}
