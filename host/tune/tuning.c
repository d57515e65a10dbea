/* A search's result: the runs' ranks, their means for each value, and the files that show them. */
#include "core/error.h"
#include "core/size.h"
#include "eval/ranks.h"
#include "plot/plot.h"
#include "table/csv_writer.h"
#include "tune/tuner.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REACH WF_N_PARAMETERS /* It is grouped by, as if it were one more. */
#define N_GROUPINGS (WF_N_PARAMETERS + 1)
#define MAX_VALUES 32

struct wf_tuning {
    wf_tune_rank ranks[N_GROUPINGS * MAX_VALUES];
    uint32_t values[N_GROUPINGS * MAX_VALUES];
    size_t starts[N_GROUPINGS + 1]; /* Of each grouping's ranks. */
    bool applies[WF_N_MEASURES];
    size_t n_runs;
    wf_tune_run runs[];
};

static wf_tune_run describe_run(const wf_tuner *tuner, uint32_t point)
{
    const wf_finished_run *finished =
        WF_ITEMS(wf_finished_run, tuner->finished) + tuner->run_at[point] - 1;
    wf_graph_options opts;
    wf_move_to_point(&opts, point);
    wf_tune_run run = {opts.alpha,
                       opts.epsilon,
                       opts.forward,
                       opts.reverse,
                       opts.normalize,
                       opts.only_entities,
                       .is_resumed = tuner->run_at[point] <= tuner->n_resumed,
                       .seconds = finished->seconds};
    memcpy(run.measures, finished->measures, sizeof run.measures);
    return run;
}

static wf_status rank_runs(wf_tuning *t, double *costs, wf_error *err)
{
    int n_measures = 0;
    for (size_t m = 0; m < WF_N_MEASURES; m++) {
        if (!t->applies[m]) continue;
        for (size_t i = 0; i < t->n_runs; i++) {
            /* Rounded, so that equal accuracies tie whatever the order of their sums. */
            const double value = t->runs[i].measures[m];
            costs[i] = isnan(value) ? INFINITY : m < WF_N_ACCURACIES ? -round(value * 1e10) : value;
        }
        WF_TRY(wf_rank_values(costs, t->n_runs, 1, err));
        for (size_t i = 0; i < t->n_runs; i++)
            t->runs[i].rank += costs[i];
        n_measures++;
    }
    for (size_t i = 0; i < t->n_runs; i++)
        t->runs[i].rank /= n_measures;
    return WF_OK;
}

static void group_by(wf_tuning *t, const uint32_t *points, wf_parameter by)
{
    wf_tune_rank groups[MAX_VALUES] = {0};
    for (size_t i = 0; i < t->n_runs; i++) {
        wf_tune_rank *group =
            &groups[by == REACH ? wf_reach_at(points[i]) : wf_value_at(points[i], by)];
        group->n_runs++;
        group->rank += t->runs[i].rank;
    }
    size_t n = t->starts[by];
    for (uint32_t value = 0; value < MAX_VALUES; value++) {
        wf_tune_rank group = groups[value];
        if (group.n_runs == 0) continue;
        group.rank /= (double)group.n_runs;
        group.parameter = by == REACH ? "reach" : wf_parameter_name(by);
        if (by == REACH)
            snprintf(group.value, sizeof group.value, "%u", value);
        else
            snprintf(group.value, sizeof group.value, "%s", wf_value_name(by, value));
        t->values[n] = value;
        t->ranks[n++] = group;
    }
    t->starts[by + 1] = n;
}

static int by_rank(const void *a, const void *b)
{
    const wf_tune_run *x = a, *y = b;
    return (x->rank > y->rank) - (x->rank < y->rank);
}

wf_status wf_tuner_rank(const wf_tuner *tuner, wf_tuning **out, wf_error *err)
{
    const size_t n_runs = tuner->n_points;
    wf_tuning *t = calloc(1, sizeof *t + n_runs * sizeof *t->runs);
    double *costs = malloc(n_runs * sizeof *costs);
    wf_status st = t && costs ? WF_OK : wf_fail_memory(err);
    if (st == WF_OK) {
        for (size_t m = 0; m < WF_N_MEASURES; m++)
            t->applies[m] =
                (m < WF_N_ACCURACIES ? tuner->opts.n_classes : tuner->opts.n_targets) > 0;
        for (; t->n_runs < n_runs; t->n_runs++)
            t->runs[t->n_runs] = describe_run(tuner, tuner->points[t->n_runs]);
        st = rank_runs(t, costs, err);
    }
    bool has_result = false;
    for (size_t i = 0; st == WF_OK && i < n_runs * WF_N_MEASURES; i++)
        has_result |= !isnan(t->runs[i / WF_N_MEASURES].measures[i % WF_N_MEASURES]);
    if (st == WF_OK && !has_result) st = wf_fail(err, WF_ERR_DIVERGED, "every run failed");
    free(costs);
    if (st != WF_OK) {
        free(t);
        return st;
    }
    for (wf_parameter by = 0; by < N_GROUPINGS; by++)
        group_by(t, tuner->points, by);
    qsort(t->runs, n_runs, sizeof *t->runs, by_rank);
    *out = t;
    return WF_OK;
}

void wf_tuning_free(wf_tuning *tuning)
{
    free(tuning);
}

const wf_tune_run *wf_tuning_run(const wf_tuning *tuning, size_t index)
{
    return index < tuning->n_runs ? &tuning->runs[index] : NULL;
}

const wf_tune_rank *wf_tuning_rank(const wf_tuning *tuning, size_t index)
{
    return index < tuning->starts[N_GROUPINGS] ? &tuning->ranks[index] : NULL;
}

wf_status wf_tuning_save(const wf_tuning *tuning, const char *path, wf_error *err)
{
    wf_csv csv;
    wf_csv_open(&csv, path);
    wf_csv_word(&csv, "rank,alpha,epsilon,forward,reverse,normalize,only_entities,seconds");
    for (uint32_t m = 0; m < WF_N_MEASURES; m++)
        if (tuning->applies[m]) wf_csv_word(&csv, wf_measure_name(m));
    wf_csv_end_row(&csv);
    for (const wf_tune_run *run = tuning->runs; run < tuning->runs + tuning->n_runs; run++) {
        wf_csv_number(&csv, run->rank);
        wf_csv_number(&csv, run->alpha);
        wf_csv_number(&csv, run->epsilon);
        wf_csv_word(&csv, wf_weigher_name(run->forward));
        wf_csv_word(&csv, wf_weigher_name(run->reverse));
        wf_csv_number(&csv, run->normalize);
        wf_csv_number(&csv, run->only_entities);
        wf_csv_number(&csv, run->seconds);
        for (uint32_t m = 0; m < WF_N_MEASURES; m++)
            if (tuning->applies[m]) wf_csv_number(&csv, run->measures[m]);
        wf_csv_end_row(&csv);
    }
    return wf_csv_close(&csv, err);
}

wf_status wf_tuning_plot(const wf_tuning *tuning, const char *path, wf_error *err)
{
    double x[WF_COUNT(tuning->ranks)], y[WF_COUNT(tuning->ranks)];
    const char *names[WF_COUNT(tuning->ranks)];
    for (size_t i = 0; i < tuning->starts[N_GROUPINGS]; i++) {
        x[i] = tuning->values[i];
        y[i] = tuning->ranks[i].rank;
        names[i] = tuning->ranks[i].value;
    }
    wf_series series[N_GROUPINGS];
    wf_plot plots[N_GROUPINGS];
    for (size_t by = 0; by < N_GROUPINGS; by++) {
        const size_t first = tuning->starts[by], n = tuning->starts[by + 1] - first;
        series[by] =
            (wf_series){.x = by == REACH ? x + first : NULL, .y = y + first, .n_points = n};
        plots[by] = (wf_plot){.title = tuning->ranks[first].parameter,
                              .x_label = by == REACH ? "hops" : "",
                              .y_label = "mean rank (lower is better)",
                              .series = &series[by],
                              .n_series = 1,
                              .style = by == REACH ? WF_PLOT_LINES : WF_PLOT_BARS,
                              .x_names = names + first,
                              .n_x_names = by == REACH ? 0 : n};
    }
    return wf_write_plots(path, plots, N_GROUPINGS, err);
}
