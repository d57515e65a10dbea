/* wf_graph_tune: chooses the points, and runs those that have not run. */
#include "core/error.h"
#include "core/options.h"
#include "core/size.h"
#include "graph/graph.h"
#include "graph/options.h"
#include "io/output.h"
#include "table/label_file.h"
#include "train/context.h"
#include "tune/tuner.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define FIELD(name) WF_FIELD(wf_tune_options, name)

static const wf_option options[] = {
    {"random", FIELD(n_runs), "try this many settings, drawn at random", .is_common = true},
    {"checkpoint", FIELD(checkpoint_path), "keep the runs here, so that none is repeated",
     .role = WF_WRITES, .value = "FILE"},
    {0},
};

const wf_option_table wf_tune_table = {sizeof(wf_tune_options), options};

/* Stands between the runs and the user, who hears of the search's progress in place of theirs. */
typedef struct narrator {
    wf_host host; /* The user's. */
    wf_progress progress;
    double began;
    bool passes_warnings; /* Each run would repeat those about the labels. */
} narrator;

typedef struct result {
    wf_finished_run run;
    wf_error problem;
} result;

static bool on_progress(void *user, const wf_progress *of_run)
{
    const narrator *n = user;
    return wf_tell_progress(&n->host, n->progress, n->began, NULL) == WF_OK;
}

static void on_message(void *user, wf_level level, const char *text)
{
    const narrator *n = user;
    if (level == WF_WARNING && n->passes_warnings) wf_say(&n->host, level, "%s", text);
}

void wf_tune_options_init(wf_tune_options *opts, size_t size)
{
    wf_options_init(&wf_tune_table, opts, size);
}

static wf_status read_options(wf_tuner *tuner, const wf_tune_options *given, wf_error *err)
{
    wf_tune_options *opts = &tuner->opts;
    WF_TRY(wf_options_read(&wf_tune_table, given, opts, err));
    if (opts->n_classes + opts->n_targets == 0)
        return wf_fail(err, WF_ERR_ARGUMENT, "a search needs labels");
    for (size_t i = 0; i < opts->n_classes; i++)
        WF_TRY(wf_labels_check_single(opts->classes[i], err));
    WF_TRY(wf_graph_options_read(opts->graph, &tuner->graph_opts, err));
    if (tuner->graph_opts.solver != WF_GRAPH_SVD && tuner->graph_opts.solver != WF_GRAPH_GLOVE)
        return wf_fail(
            err, WF_ERR_ARGUMENT,
            "a search is for the solvers svd and glove, which have only paint to learn from");
    WF_TRY(wf_options_read(&wf_eval_table, opts->eval, &tuner->eval_opts, err));
    tuner->eval_opts.predictions_path = NULL;
    if (!opts->checkpoint_path || wf_team_rank(tuner->ctx->team) > 0) return WF_OK;
    return wf_output_check(opts->checkpoint_path, 0, NULL, 0, err);
}

/* The labelled nodes that only-entities would leave without a vector. */
static size_t count_outsiders(const wf_tuner *tuner)
{
    size_t n = 0;
    for (size_t i = 0; i < tuner->opts.n_classes + tuner->opts.n_targets; i++) {
        const wf_labels *labels = wf_tuner_labels(tuner, i);
        for (uint32_t name = 0; name < labels->names.count; name++) {
            const uint32_t node = wf_find_label(labels, name, &tuner->graph->nodes);
            n += node != WF_NO_KEY && !tuner->graph->is_entity[node];
        }
    }
    return n;
}

/* The grid is shuffled too, so that any part of it is a random search, and a longer search goes on
 * from a shorter one. */
static wf_status choose_points(wf_tuner *tuner, const wf_host *host, wf_error *err)
{
    const bool has_entities = tuner->graph->n_entities > 0;
    const size_t n_outsiders = has_entities ? count_outsiders(tuner) : 0;
    if (!has_entities)
        wf_say(host, WF_NOTE, "only-entities is not searched: no node has the type owl:Thing");
    if (n_outsiders)
        wf_say(host, WF_WARNING,
               "%zu labelled nodes are not entities, so runs with only-entities are scored without "
               "them",
               n_outsiders);

    const uint32_t n_all = has_entities ? WF_N_POINTS : WF_N_POINTS / 2;
    tuner->n_points = tuner->opts.n_runs ? WF_MIN(tuner->opts.n_runs, n_all) : n_all;
    tuner->points = malloc(tuner->n_points * sizeof *tuner->points);
    if (!tuner->points) return wf_fail_memory(err);
    for (uint32_t i = 0; i < tuner->n_points; i++)
        tuner->points[i] = (uint32_t)wf_permute(i, n_all, tuner->graph_opts.seed);
    return WF_OK;
}

/* A run that diverges, or that leaves nothing to learn from, is a result: the worst. */
static wf_status run_point(const wf_tuner *tuner, uint32_t point, result *r, wf_error *err)
{
    r->run.point = point;
    for (size_t m = 0; m < WF_N_MEASURES; m++)
        r->run.measures[m] = NAN;
    wf_graph_options opts = tuner->graph_opts;
    wf_move_to_point(&opts, point);
    wf_vectors *vectors;
    const double began = wf_now();
    wf_status st = wf_graph_train(tuner->ctx, tuner->graph, &opts, &vectors, NULL, &r->problem);
    if (st == WF_OK)
        st = wf_tuner_measure(tuner, vectors, &tuner->eval_opts, r->run.measures, &r->problem);
    wf_vectors_free(vectors);
    r->run.seconds = wf_now() - began;
    r->problem.status = st;
    return st == WF_ERR_DIVERGED || st == WF_ERR_FORMAT ? WF_OK : wf_pass_on(&r->problem, err);
}

static wf_status add_result(void *user, uint32_t rank, wf_span part, wf_error *err)
{
    if (part.size == 0) return WF_OK;
    wf_tuner *tuner = user;
    narrator *n = tuner->ctx->host.user;
    const result *r = WF_ITEMS(const result, part);
    const uint32_t point = (uint32_t)r->run.point;
    const wf_status st = r->problem.status;
    WF_TRY(wf_buffer_append(&tuner->finished, &r->run, sizeof r->run, err));
    tuner->run_at[point] = (uint32_t)WF_N_ITEMS(wf_finished_run, tuner->finished);
    if (tuner->opts.checkpoint_path && wf_team_rank(tuner->ctx->team) == 0)
        WF_TRY(wf_tuner_save(tuner, err));

    char text[300];
    for (int p = 0, length = 0; p < WF_N_PARAMETERS; p++)
        length +=
            sprintf(text + length, "%s %s %s", p ? "," : "", wf_parameter_name((wf_parameter)p),
                    wf_value_name((wf_parameter)p, wf_value_at(point, (wf_parameter)p)));
    const uint64_t number = tuner->n_points - n->progress.total + ++n->progress.done;
    wf_say(&n->host, st == WF_OK ? WF_NOTE : WF_WARNING, "run %u/%u:%s%s%s", (unsigned)number,
           tuner->n_points, text,
           st == WF_OK ? "" : "; it ranks last: ", st == WF_OK ? "" : r->problem.message);
    return wf_tell_progress(&n->host, n->progress, n->began, err);
}

static wf_phrase phrase_time(double seconds)
{
    static const struct unit {
        const char *name;
        double seconds;
    } units[] = {{"days", 86400}, {"hours", 3600}, {"minutes", 60}, {"seconds", 1}};
    const struct unit *unit = units;
    while (unit->seconds > 1 && seconds < 2 * unit->seconds)
        unit++;
    wf_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.0f %s", ceil(seconds / unit->seconds), unit->name);
    return phrase;
}

static wf_status search(wf_tuner *tuner, narrator *n, wf_error *err)
{
    WF_TRY(choose_points(tuner, &n->host, err));
    if (tuner->opts.checkpoint_path) WF_TRY(wf_tuner_load(tuner, err));
    wf_options_settle(&wf_graph_table, &tuner->graph_opts, &n->host);
    for (uint32_t i = 0; i < tuner->n_points; i++)
        n->progress.total += !tuner->run_at[tuner->points[i]];

    wf_team *team = tuner->ctx->team;
    const wf_place place = wf_team_place(team);
    WF_TRY(wf_team_compare(team, tuner->run_at, sizeof tuner->run_at, "checkpoints", err));
    double seconds = 0;
    if (n->progress.total) WF_TRY(wf_tuner_estimate(tuner, &seconds, err));
    wf_say(&n->host, WF_NOTE, "%u runs, of which %u are done; estimated time: %s", tuner->n_points,
           tuner->n_points - (unsigned)n->progress.total, phrase_time(seconds / place.size).text);
    n->passes_warnings = false;
    n->began = wf_now();
    for (uint32_t next = 0; n->progress.done < n->progress.total;) { /* Each rank takes one. */
        result own = {0};
        size_t n_bytes = 0;
        for (uint32_t rank = 0; rank < place.size && next < tuner->n_points; next++) {
            if (tuner->run_at[tuner->points[next]] || rank++ != place.rank) continue;
            WF_TRY(run_point(tuner, tuner->points[next], &own, err));
            n_bytes = sizeof own;
        }
        WF_TRY(wf_team_each(team, (wf_span){(const char *)&own, n_bytes}, add_result, tuner, err));
    }
    return WF_OK;
}

wf_status wf_graph_tune(wf_context *ctx, const wf_graph *graph, const wf_tune_options *opts,
                        wf_tuning **out, wf_error *err)
{
    *out = NULL;
    wf_tuner *tuner = calloc(1, sizeof *tuner);
    if (!tuner) return wf_team_agree(ctx->team, wf_fail_memory(err), err);
    wf_context inner = *ctx; /* It runs many times, so it must not keep a checkpoint of its own. */
    inner.checkpoint_path = inner.timeline_path = NULL;
    tuner->ctx = &inner;
    tuner->graph = graph;
    narrator n = {ctx->host, {.stage = "tune", .unit = "runs"}, wf_now(), .passes_warnings = true};
    inner.host.on_progress = on_progress;
    inner.host.on_message = on_message;
    inner.host.user = &n;

    wf_status st = read_options(tuner, opts, err);
    if (st == WF_OK) st = wf_graph_check_edges(graph, err);
    if (st == WF_OK) st = search(tuner, &n, err);
    st = wf_team_agree(ctx->team, st, err);
    if (st == WF_ERR_CANCELLED && tuner->opts.checkpoint_path && tuner->finished.size)
        wf_error_set(
            err, st,
            "cancelled; %s holds the %zu finished runs, and the same search goes on from there",
            tuner->opts.checkpoint_path, WF_N_ITEMS(wf_finished_run, tuner->finished));
    if (st == WF_OK) st = wf_tuner_rank(tuner, out, err);
    ctx->gpu = inner.gpu;
    free(tuner->points);
    wf_buffer_free(&tuner->finished);
    free(tuner);
    return st;
}
