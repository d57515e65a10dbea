/* warpfit tune */
#include "cli/graph_input.h"
#include "cli/labels.h"
#include "cli/print.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#define N_SHOWN_RUNS 10

typedef struct job {
    cli_run run;
    cli_graph_input g;
    cli_labelling labelling;
    wf_tune_options opts;
    cli_arguments graphs;
    cli_texts files; /* Of labels, and then of targets. */
    size_t n_label_files;
    const char *table_path;
    bool must_resume;

    wf_labels *classes[CLI_MAX_TEXTS], *targets[CLI_MAX_TEXTS];
    wf_tuning *tuning;
} job;

static void parse(job *j, int argc, char **argv)
{
    cli_run *run = &j->run;
    cli_texts targets = {0};
    bool is_grid = false;
    j->opts.n_runs = CLI_UNSET;
    j->opts.checkpoint_path = "tune.checkpoint";
    run->plot_path = "tune.svg";
    const cli_flag flags[] = {
        {"labels", CLI_FILES, &j->files, "FILE...",
         "of a node and its class or quantity on each line"},
        {"targets", CLI_FILES, &targets, "FILE...", "the same, but always quantities"},
        {"grid", CLI_SWITCH, &is_grid, NULL, "try every point"},
        {"random", CLI_COUNT, &j->opts.n_runs, "N", "try this many"},
        {"checkpoint", CLI_TEXT, &j->opts.checkpoint_path, "FILE",
         "keeps runs, so that none is repeated"},
        {"resume", CLI_SWITCH, &j->must_resume, NULL, "fail if there is none to go on from"},
        {"log", CLI_TEXT, &j->table_path, "CSV", "write every run's rank and measures"},
        {"plot", CLI_TEXT, &run->plot_path, "SVG", "draw the ranks"},
        {0},
    };
    const cli_syntax syntax = {
        .usage = "tune GRAPH... --labels FILE... --grid | --random N",
        .about =
            "Searches for the alpha, epsilon, weighers, normalising and only-entities under which\n"
            "a graph's vectors best predict some labels. Run it again to go on after a stop.",
        .min_arguments = 1,
        .max_arguments = -1,
        .tables = {flags, j->labelling.flags, j->g.read_flags, j->g.solver_flags, j->g.glove_flags,
                   run->device_flags, run->memory_flags, run->pipeline_flags, run->output_flags},
    };
    j->graphs = cli_parse(&syntax, argc, argv);
    if (is_grid == (j->opts.n_runs != CLI_UNSET) || j->opts.n_runs == 0)
        cli_wrong_usage(&syntax, "give either --grid, or --random and a number of runs");
    if (is_grid) j->opts.n_runs = 0;
    j->n_label_files = j->files.count;
    if (j->files.count + targets.count - 1 >= CLI_MAX_TEXTS)
        cli_wrong_usage(&syntax, "name from 1 to %d files with --labels or --targets",
                        CLI_MAX_TEXTS);
    for (size_t i = 0; i < targets.count; i++)
        j->files.items[j->files.count++] = targets.items[i];
    if (strcmp(j->opts.checkpoint_path, "-") == 0)
        cli_wrong_usage(&syntax, "a checkpoint must be a file");
    cli_check_distinct(run, &syntax, j->opts.checkpoint_path, j->table_path);
    j->labelling.opts.seed = j->g.opts.seed;
}

static wf_status check_outputs(job *j)
{
    const char *checkpoint = j->opts.checkpoint_path;
    if (j->must_resume && access(checkpoint, F_OK) != 0)
        return cli_fail(&j->run, WF_ERR_IO, "%s: there is no checkpoint to resume", checkpoint);
    const cli_arguments inputs = {j->g.inputs, j->g.n_inputs};
    const wf_status st = cli_check_files(&j->run, checkpoint, inputs);
    return st == WF_OK ? cli_check_files(&j->run, j->table_path, inputs) : st;
}

static wf_status load_labels(job *j)
{
    for (size_t i = 0; i < j->files.count; i++) {
        wf_labels *labels;
        const wf_status st = wf_labels_load(j->files.items[i], j->labelling.name_column,
                                            j->labelling.value_column, &labels, &j->run.err);
        if (st != WF_OK) return st;
        const bool is_target = i >= j->n_label_files || wf_labels_are_quantities(labels);
        *(is_target ? &j->targets[j->opts.n_targets++] : &j->classes[j->opts.n_classes++]) = labels;
        if (!j->run.display.is_quiet)
            fprintf(stderr, "%s: %s\n", j->files.items[i],
                    is_target ? "quantities, to regress on" : "classes");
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
    cli_print_json(object);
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
        printf("  --alpha %g --epsilon %g --forward %s --reverse %s%s%s\n", run->alpha,
               run->epsilon, wf_weigher_name(run->forward), wf_weigher_name(run->reverse),
               run->normalize ? "" : " --no-normalize",
               run->only_entities ? " --only-entities" : "");
    }
}

int cli_tune(int argc, char **argv)
{
    job j = {0};
    cli_run *run = &j.run;
    cli_run_init(run);
    cli_graph_input_init(&j.g, false);
    cli_labelling_init(&j.labelling);
    wf_tune_options_init(&j.opts, sizeof j.opts);
    j.opts.graph = &j.g.opts;
    j.opts.eval = &j.labelling.opts;
    parse(&j, argc, argv);

    wf_status st =
        cli_graph_input_start(&j.g, run, j.graphs, (cli_arguments){j.files.items, j.files.count});
    if (st == WF_OK) st = check_outputs(&j);
    if (st == WF_OK) st = load_labels(&j);
    if (st == WF_OK) st = cli_graph_input_read(&j.g, run, j.graphs);
    cli_cancel_on_signals();
    if (st == WF_OK) st = wf_graph_tune(run->ctx, j.g.graph, &j.opts, &j.tuning, &run->err);
    if (st == WF_OK && j.table_path) st = wf_tuning_save(j.tuning, j.table_path, &run->err);
    if (st == WF_OK) st = wf_tuning_plot(j.tuning, run->plot_path, &run->err);
    cli_end_stage(run, "search");
    if (st == WF_OK) (run->wants_json ? print_json : print_tables)(&j);

    wf_tuning_free(j.tuning);
    for (size_t i = 0; i < j.files.count; i++) {
        wf_labels_free(j.classes[i]);
        wf_labels_free(j.targets[i]);
    }
    cli_graph_input_free(&j.g);
    return cli_run_finish(run, st);
}
