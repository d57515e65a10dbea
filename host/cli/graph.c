/* warpfit graph and warpfit kglove */
#include "cli/embed.h"
#include "cli/graph_input.h"
#include "cli/print.h"

#include <inttypes.h>

typedef struct job {
    cli_embedding e;
    cli_graph_input g;
    const char *records, *vocabulary;
} job;

static cli_arguments parse(job *j, bool is_kglove, int argc, char **argv)
{
    char weighers[512];
    for (int i = 0, length = 0; wf_weigher_name((wf_weigher)i); i++)
        length += sprintf(weighers + length, i ? "|%s" : "%s", wf_weigher_name((wf_weigher)i));

    cli_run *run = &j->e.run;
    wf_graph_options *opts = &j->g.opts;
    bool is_raw = false, has_only_entities = false;
    const cli_flag outputs[] = {
        {"records-out", CLI_TEXT, &j->records, "RECORDS",
         "write the matrix as GloVe's records; -o may be left out"},
        {"vocab-out", CLI_TEXT, &j->vocabulary, "VOCAB", "and the keys of their ids"},
        {0},
    };
    const cli_flag flags[] = {
        {"alpha", CLI_REAL, &opts->alpha, "X", "the share of its paint that a node keeps"},
        {"epsilon", CLI_REAL, &opts->epsilon, "X", "less paint is not passed on"},
        {"forward", CLI_CHOICE, &opts->forward, weighers, "the weigher along the edges"},
        {"reverse", CLI_CHOICE, &opts->reverse, weighers, "and against them"},
        {"no-normalize", CLI_SWITCH, &is_raw, NULL,
         "leave a node in its row, and the row unscaled"},
        {"only-entities", CLI_SWITCH, &has_only_entities, NULL,
         "embed no other nodes; --entities implies it"},
        {0},
    };
    const cli_syntax syntax = {
        .usage = is_kglove ? "kglove GRAPH... -o VECTORS" : "graph GRAPH... -o VECTORS",
        .about = "Makes vectors for the nodes and predicates of a graph: N-Triples, Turtle, or a "
                 "triple or\n"
                 "an edge on each line. graph and kglove differ only in their defaults, of which\n"
                 "kglove's are the published ones, and graph's classify better.",
        .min_arguments = 1,
        .max_arguments = -1,
        .tables = {j->e.result_flags, outputs, run->trace_flags, run->loop_flags, j->g.read_flags,
                   flags, j->g.solver_flags, j->g.glove_flags, run->device_flags, run->memory_flags,
                   run->pipeline_flags, run->output_flags},
    };
    const cli_arguments graphs = cli_parse(&syntax, argc, argv);
    opts->normalize = !is_raw;
    opts->only_entities = has_only_entities || j->g.read_opts.entities_path;
    if (opts->solver == WF_GRAPH_SVD && (run->opts.checkpoint_path || run->opts.timeline_path))
        cli_wrong_usage(&syntax, "--checkpoint and --timeline are for the solver glove");
    if (j->vocabulary && !j->records) cli_wrong_usage(&syntax, "--vocab-out needs --records-out");
    if (!j->records) cli_check_usage(&j->e, &syntax, NULL);
    cli_check_distinct_with_vectors(run, &syntax, j->e.output, j->records, j->vocabulary);
    return graphs;
}

static wf_status save_records(job *j)
{
    cli_run *run = &j->e.run;
    uint64_t n_records;
    cli_cancel_on_signals();
    const wf_status st = wf_graph_save_records(run->ctx, j->g.graph, &j->g.opts, j->records,
                                               j->vocabulary, &n_records, &run->err);
    cli_end_stage(run, "records");
    if (st != WF_OK || j->e.output) return st;
    if (run->wants_json) {
        cJSON *object = cJSON_CreateObject();
        cJSON_AddNumberToObject(object, "entries", (double)n_records);
        cli_json_add_figures(cJSON_AddObjectToObject(object, "seconds"), run->stages,
                             run->n_stages);
        cli_print_json(object);
    } else if (!run->display.is_quiet) {
        fprintf(stderr, "%" PRIu64 " records, in %.1f s\n", n_records, run->stages[0].value);
    }
    return WF_OK;
}

static wf_status embed(job *j)
{
    cli_embedding *e = &j->e;
    const wf_graph_options *opts = &j->g.opts;
    wf_status st =
        cli_check_outputs(e, opts->only_entities ? 0 : wf_graph_node_count(j->g.graph), opts->dim);
    if (st == WF_OK)
        st = wf_graph_train(e->run.ctx, j->g.graph, opts, &e->vectors, &e->report, &e->run.err);
    return st == WF_OK ? cli_deliver(e) : st;
}

static int run_command(bool is_kglove, int argc, char **argv)
{
    job j = {0};
    cli_embedding *e = &j.e;
    cli_embedding_init(e, is_kglove ? "KGloVe" : "graph");
    cli_graph_input_init(&j.g, is_kglove);
    const cli_arguments graphs = parse(&j, is_kglove, argc, argv);

    wf_status st = cli_graph_input_start(&j.g, &e->run, graphs, (cli_arguments){0});
    e->inputs = (cli_arguments){j.g.inputs, j.g.n_inputs};
    if (st == WF_OK && e->output) st = cli_check_outputs(e, 0, 0);
    if (st == WF_OK && j.records) st = cli_check_files(&e->run, j.records, e->inputs);
    if (st == WF_OK && j.vocabulary) st = cli_check_files(&e->run, j.vocabulary, e->inputs);
    if (st == WF_OK) st = cli_graph_input_read(&j.g, &e->run, graphs);
    if (st == WF_OK && j.records) st = save_records(&j);
    if (st == WF_OK && e->output) st = embed(&j);
    cli_graph_input_free(&j.g);
    return cli_embedding_finish(e, st);
}

int cli_graph(int argc, char **argv)
{
    return run_command(false, argc, argv);
}

int cli_kglove(int argc, char **argv)
{
    return run_command(true, argc, argv);
}
