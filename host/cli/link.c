/* warpfit eval link */
#include "cli/inputs.h"
#include "cli/print.h"

typedef struct job {
    cli_run run;
    wf_link_options opts;
    wf_graph_read_options reading;
    wf_graph_options training;
    cli_arguments known_paths;

    wf_vectors *vectors;
    wf_graph *test, *known;
} job;

static const wf_option options[] = {
    {"train", WF_FIELD(job, known_paths.items), "the graph that VECTORS were trained on",
     .role = WF_READS, .value = "GRAPH", .is_common = true},
    {0},
};

static bool holds_out(const job *j)
{
    return j->run.inputs.count == 1;
}

static void parse(job *j, int argc, char **argv)
{
    wf_link_options_init(&j->opts, sizeof j->opts);
    wf_graph_read_options_init(&j->reading, sizeof j->reading);
    wf_graph_options_init(&j->training, sizeof j->training);
    const cli_syntax syntax = {
        .usage = "eval link GRAPH | VECTORS EDGES",
        .examples = "eval link edges.csv --solver walks\n"
                    "graph edges.csv -o nodes.bin\n"
                    "eval link nodes.bin test.csv --train edges.csv\n",
        .about =
            "Measures how well vectors find edges that they were not trained on. Given a graph, "
            "it holds some edges out, and embeds the rest as warpfit graph would. Given vectors "
            "and a file of test edges, it scores those. It reports the chance that an edge "
            "outscores a random pair (AUC), and how often one end is among the other's nearest.",
        .min_arguments = 1,
        .max_arguments = 2,
        .shared = "Layout Device Memory json quiet",
        .formats = CLI_GRAPH_FORMATS,
        .groups = {{"Links", wf_link_table.options, &j->opts},
                   {"Links", options, j},
                   {"Graph", wf_graph_read_table.options, &j->reading},
                   {"Paint", wf_graph_table.options, &j->training, .except = "seed"}},
    };
    cli_run_parse(&j->run, syntax, argc, argv);
    j->training.seed = j->opts.seed;
    j->training.only_entities |= j->reading.entities_path != NULL;
    if (holds_out(j) && j->known_paths.count)
        cli_wrong_usage("--train goes with vectors and a file of test edges");
    if (holds_out(j)) return;
    if (cli_is_given("hold-out")) cli_wrong_usage("--hold-out goes with one graph, and no vectors");
    cli_ignore(&j->run, &j->training, "a graph that is embedded here");
}

static wf_status embed_the_rest(job *j)
{
    cli_run *run = &j->run;
    wf_graph *whole;
    wf_status st = cli_read_graph(run, &j->reading, &whole);
    if (st == WF_OK)
        st = wf_graph_hold_out(run->ctx, whole, &j->opts, &j->known, &j->test, &run->err);
    wf_graph_free(whole);
    return st == WF_OK
               ? wf_graph_train(run->ctx, j->known, &j->training, &j->vectors, NULL, &run->err)
               : st;
}

static wf_status load(job *j)
{
    cli_run *run = &j->run;
    wf_status st = wf_vectors_load(run->ctx, run->inputs.items[0], &j->vectors, &run->err);
    if (st == WF_OK && j->known_paths.count)
        st = wf_graph_read(run->ctx, j->known_paths.items, j->known_paths.count, &j->reading,
                           &j->known, &run->err);
    j->reading.is_part = true;
    return st == WF_OK
               ? wf_graph_read(run->ctx, run->inputs.items + 1, 1, &j->reading, &j->test, &run->err)
               : st;
}

static void print_result(const job *j, const wf_link_evaluation *result)
{
    if (j->run.wants_json) {
        cJSON *object = cli_json_score(result->auc);
        cJSON_AddNumberToObject(object, "auc", result->auc.score);
        if (j->known) cJSON_AddNumberToObject(object, "learnt_auc", result->learnt_auc);
        cJSON_AddNumberToObject(object, "k", j->opts.k);
        cJSON_AddNumberToObject(object, "hits", result->hits);
        cli_print_result(&j->run, object);
        return;
    }
    cli_print_score("AUC", result->auc);
    if (j->known) printf("  AUC by logistic regression %.4f\n", result->learnt_auc);
    printf("  hits@%u %.4f%s\n", j->opts.k, result->hits,
           j->known ? ", passing over a node's other neighbours" : "");
}

int cli_eval_link(int argc, char **argv)
{
    job j = {0};
    cli_run *run = &j.run;
    parse(&j, argc, argv);

    wf_link_evaluation result;
    wf_status st = wf_graph_options_check(&j.training, &run->err);
    if (st == WF_OK) st = cli_run_start(run);
    if (st == WF_OK) st = holds_out(&j) ? embed_the_rest(&j) : load(&j);
    if (st == WF_OK)
        st = wf_eval_link(run->ctx, j.vectors, j.test, j.known, &j.opts, &result, &run->err);
    if (st == WF_OK) print_result(&j, &result);
    wf_vectors_free(j.vectors);
    wf_graph_free(j.test);
    wf_graph_free(j.known);
    return cli_run_finish(run, st);
}
