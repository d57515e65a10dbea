/* warpfit tune */
#include "cli/inputs.h"
#include "cli/print.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define N_SHOWN_RUNS 10

typedef struct job {
    cli_run run;
    wf_graph_read_options reading;
    wf_graph_options graph_opts;
    wf_eval_options eval_opts;
    wf_tune_options opts;
    cli_arguments label_files, target_files;
    const char *name_column, *value_column, *table_path, *plot_path;
    bool is_grid, resumes;

    wf_labels **classes, **targets;
    wf_tuning *tuning;
} job;

#define FIELD(name) WF_FIELD(job, name)

static const wf_option options[] = {
    {"labels", FIELD(label_files.items), "a node and its class or quantity on each line",
     .role = WF_READS, .is_common = true, .value = "FILE..."},
    {"targets", FIELD(target_files.items), "the same, but always quantities", .role = WF_READS,
     .value = "FILE...", .group = "Labels"},
    {"id", FIELD(name_column), "the column of names, if there are over two", .value = "COL",
     .group = "Labels"},
    {"label", FIELD(value_column), "and the column of their labels", .value = "COL",
     .group = "Labels"},
    {"grid", FIELD(is_grid), "try every setting", .is_common = true},
    {"resume", FIELD(resumes), "go on from the checkpoint, as a search always does"},
    {"log", FIELD(table_path), "write every run's rank and measures", .role = WF_WRITES,
     .value = "CSV", .group = "Output"},
    {"plot", FIELD(plot_path), "draw the ranks", .role = WF_WRITES, .value = "SVG",
     .group = "Output"},
    {0},
};

static void parse(job *j, int argc, char **argv)
{
    wf_graph_read_options_init(&j->reading, sizeof j->reading);
    wf_graph_options_init(&j->graph_opts, sizeof j->graph_opts);
    wf_eval_options_init(&j->eval_opts, sizeof j->eval_opts);
    wf_tune_options_init(&j->opts, sizeof j->opts);
    j->opts.graph = &j->graph_opts;
    j->opts.eval = &j->eval_opts;
    j->opts.checkpoint_path = "tune.checkpoint";
    j->plot_path = "tune.svg";
    const cli_syntax syntax = {
        .usage = "tune GRAPH... --labels FILE... --grid | --random N",
        .examples = "tune graph.nt --labels labels.tsv --random 30\n",
        .about = "Searches for the options of warpfit graph under which the vectors best predict "
                 "some labels. It tries alpha, epsilon, forward, reverse, no-normalize and "
                 "only-entities. After a stop, the same command goes on from where it was.",
        .min_arguments = 1,
        .max_arguments = -1,
        .shared = "Layout Device Memory pipeline json quiet",
        .formats = CLI_GRAPH_FORMATS,
        .groups =
            {{"Search", wf_tune_table.options, &j->opts},
             {"Search", options, j},
             {"Paint", wf_graph_table.options, &j->graph_opts,
              .except =
                  "alpha epsilon forward reverse normalize only-entities walks length window p q"},
             {"Graph", wf_graph_read_table.options, &j->reading},
             {"Labels", wf_eval_table.options, &j->eval_opts, .except = "normalize predictions"}},
    };
    cli_run_parse(&j->run, syntax, argc, argv);
    if (j->is_grid ? cli_is_given("random") : j->opts.n_runs == 0)
        cli_wrong_usage("give either --grid, or --random and a number of runs");
    if (j->label_files.count + j->target_files.count == 0)
        cli_wrong_usage("name some files with --labels or --targets");
}

static wf_status load_labels(job *j)
{
    const size_t n_labels = j->label_files.count, n_files = n_labels + j->target_files.count;
    j->classes = cli_must_have(calloc(2 * n_files, sizeof(wf_labels *)));
    j->targets = j->classes + n_files;
    for (size_t i = 0; i < n_files; i++) {
        const char *path =
            i < n_labels ? j->label_files.items[i] : j->target_files.items[i - n_labels];
        wf_labels *labels;
        const wf_status st =
            wf_labels_load(path, j->name_column, j->value_column, &labels, &j->run.err);
        if (st != WF_OK) return st;
        const bool is_target = i >= n_labels || wf_labels_are_quantities(labels);
        *(is_target ? &j->targets[j->opts.n_targets++] : &j->classes[j->opts.n_classes++]) = labels;
        if (!j->run.display.is_quiet)
            fprintf(stderr, "%s: %s\n", path, is_target ? "quantities, to regress on" : "classes");
    }
    j->opts.classes = (const wf_labels *const *)j->classes;
    j->opts.targets = (const wf_labels *const *)j->targets;
    return WF_OK;
}

static void print_json(const job *j)
{
    const wf_tune_run *run;
    const wf_tune_rank *rank;
    cJSON *object = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(object, "runs");
    for (size_t i = 0; (run = wf_tuning_run(j->tuning, i)); i++) {
        cJSON *item = cJSON_CreateObject();
        cJSON_AddNumberToObject(item, "rank", run->rank);
        cJSON_AddNumberToObject(item, "alpha", run->alpha);
        cJSON_AddNumberToObject(item, "epsilon", run->epsilon);
        cJSON_AddStringToObject(item, "forward", wf_weigher_name(run->forward));
        cJSON_AddStringToObject(item, "reverse", wf_weigher_name(run->reverse));
        cJSON_AddBoolToObject(item, "normalize", run->normalize);
        cJSON_AddBoolToObject(item, "only_entities", run->only_entities);
        cJSON_AddBoolToObject(item, "resumed", run->is_resumed);
        cJSON_AddNumberToObject(item, "seconds", run->seconds);
        cli_json_add_measures(item, run->measures);
        cJSON_AddItemToArray(list, item);
    }
    list = cJSON_AddArrayToObject(object, "ranks");
    for (size_t i = 0; (rank = wf_tuning_rank(j->tuning, i)); i++) {
        cJSON *item = cJSON_CreateObject();
        cJSON_AddStringToObject(item, "parameter", rank->parameter);
        cJSON_AddStringToObject(item, "value", rank->value);
        cJSON_AddNumberToObject(item, "runs", (double)rank->n_runs);
        cJSON_AddNumberToObject(item, "rank", rank->rank);
        cJSON_AddItemToArray(list, item);
    }
    cli_json_add_figures(cJSON_AddObjectToObject(object, "seconds"), j->run.stages,
                         j->run.n_stages);
    cli_print_result(&j->run, object);
}

/* The best of a run's accuracies, or of its errors; NaN if it has none. */
static void print_best(const wf_tune_run *run, bool of_errors)
{
    double best = NAN;
    for (uint32_t m = 0; m < WF_N_MEASURES; m++)
        if (of_errors == (m >= WF_N_ACCURACIES))
            best = (of_errors ? fmin : fmax)(best, run->measures[m]);
    if (isnan(best))
        printf(" %9s", "-");
    else
        printf(" %9.4g", best);
}

static void print_tables(const job *j)
{
    const wf_tune_run *run;
    const wf_tune_rank *rank;
    const char *parameter = "";
    for (size_t i = 0; (rank = wf_tuning_rank(j->tuning, i)); i++, parameter = rank->parameter) {
        if (strcmp(parameter, rank->parameter) != 0)
            printf("%s%-36s %6s %10s\n", *parameter ? "\n" : "", rank->parameter, "runs",
                   "mean rank");
        printf("  %-34s %6zu %10.2f\n", rank->value, (size_t)rank->n_runs, rank->rank);
    }

    printf("\n%8s %9s %9s  options of the best runs\n", "rank", "accuracy", "rmse");
    for (size_t i = 0; i < N_SHOWN_RUNS && (run = wf_tuning_run(j->tuning, i)); i++) {
        if (isnan(run->measures[0]) && isnan(run->measures[WF_N_ACCURACIES])) continue;
        printf("%8.2f", run->rank);
        print_best(run, false);
        print_best(run, true);
        printf("  --alpha %g --epsilon %g --forward %s --reverse %s%s%s%s\n", run->alpha,
               run->epsilon, wf_weigher_name(run->forward), wf_weigher_name(run->reverse),
               run->normalize ? "" : " --no-normalize",
               run->only_entities ? " --only-entities" : "",
               j->graph_opts.solver == WF_GRAPH_GLOVE ? " --solver glove" : " --solver svd");
    }
}

int cli_tune(int argc, char **argv)
{
    job j = {0};
    cli_run *run = &j.run;
    parse(&j, argc, argv);

    wf_graph *graph = NULL;
    wf_status st = wf_graph_options_check(&j.graph_opts, &run->err);
    if (st == WF_OK) st = cli_run_start(run);
    if (st == WF_OK && j.resumes && access(j.opts.checkpoint_path, F_OK) != 0)
        cli_show_message(&run->display, WF_NOTE,
                         "there is no checkpoint yet, so the search starts afresh");
    if (st == WF_OK) st = load_labels(&j);
    if (st == WF_OK) st = cli_read_graph(run, &j.reading, &graph);
    cli_cancel_on_signals();
    if (st == WF_OK) st = wf_graph_tune(run->ctx, graph, &j.opts, &j.tuning, &run->err);
    if (st == WF_OK && cli_writes() && j.table_path)
        st = wf_tuning_save(j.tuning, j.table_path, &run->err);
    if (st == WF_OK && cli_writes()) st = wf_tuning_plot(j.tuning, j.plot_path, &run->err);
    cli_end_stage(run, "search");
    if (st == WF_OK) (run->wants_json ? print_json : print_tables)(&j);

    wf_tuning_free(j.tuning);
    for (size_t i = 0; j.classes && j.classes + i < j.targets; i++) {
        wf_labels_free(j.classes[i]);
        wf_labels_free(j.targets[i]);
    }
    free(j.classes);
    wf_graph_free(graph);
    return cli_run_finish(run, st);
}
