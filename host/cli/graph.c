/* warpfit graph and warpfit kglove */
#include "cli/inputs.h"

typedef struct job {
    cli_run run;
    wf_graph_read_options reading;
    wf_graph_options opts;
    const char *records_path, *vocabulary_path;
    wf_graph *graph;
} job;

static const wf_option options[] = {
    {"records-out", WF_FIELD(job, records_path),
     "save the matrix as GloVe's records; -o may then be left out", .role = WF_WRITES,
     .value = "RECORDS"},
    {"vocab-out", WF_FIELD(job, vocabulary_path), "and the name of each id in them",
     .role = WF_WRITES, .value = "VOCAB"},
    {0},
};

static void parse(job *j, bool is_kglove, int argc, char **argv)
{
    cli_run *run = &j->run;
    wf_graph_read_options_init(&j->reading, sizeof j->reading);
    (is_kglove ? wf_kglove_options_init : wf_graph_options_init)(&j->opts, sizeof j->opts);
    const cli_syntax syntax = {
        .usage = is_kglove ? "kglove GRAPH... -o VECTORS" : "graph GRAPH... -o VECTORS",
        .examples = is_kglove ? "kglove graph.nt -o nodes.bin\n"
                              : "graph graph.nt -o nodes.bin\n"
                                "graph edges.csv --dim 32 -o nodes.txt\n"
                                "graph edges.csv --solver walks --q 0.5 -o nodes.bin\n",
        .about =
            "Makes a vector for each node and each predicate of a graph. The graph is "
            "N-Triples, Turtle, or a table with an edge or a triple in each row. The solvers svd "
            "and glove learn from paint that each node spreads along its edges. The solver walks "
            "learns from random walks, as DeepWalk, node2vec and RDF2Vec do, and joined from "
            "both. kglove is graph with KGloVe's paint and solver. Only the solvers glove and "
            "walks keep a checkpoint, or draw a timeline.",
        .min_arguments = 1,
        .max_arguments = -1,
        .shared = "Layout " CLI_TRAINING,
        .formats = CLI_GRAPH_FORMATS,
        .groups = {{"Output", cli_vectors_options, run},
                   {"Paint", wf_graph_table.options, &j->opts},
                   {"Graph", wf_graph_read_table.options, &j->reading},
                   {"Output", options, j}},
    };
    cli_run_parse(run, syntax, argc, argv);
    j->opts.only_entities |= j->reading.entities_path != NULL;
    const bool has_epochs = j->opts.solver == WF_GRAPH_GLOVE || j->opts.solver == WF_GRAPH_WALKS;
    if (!has_epochs && (run->opts.checkpoint_path || run->opts.timeline_path))
        cli_wrong_usage("--checkpoint and --timeline are for the solvers glove and walks");
    if (j->vocabulary_path && !j->records_path) cli_wrong_usage("--vocab-out needs --records-out");
    if (!j->records_path && !run->vectors_path) cli_wrong_usage("name the output with -o");
}

static wf_status save_records(job *j)
{
    cli_run *run = &j->run;
    uint64_t n_records;
    cli_cancel_on_signals();
    const wf_status st = wf_graph_save_records(run->ctx, j->graph, &j->opts, j->records_path,
                                               j->vocabulary_path, &n_records, &run->err);
    cli_end_stage(run, "records");
    if (st == WF_OK) run->saved_path = j->records_path;
    if (st == WF_OK && !run->vectors_path)
        cli_sum_up(run, &(wf_figure){"entries", (double)n_records}, 1);
    return st;
}

static wf_status embed(job *j, const char *command)
{
    cli_run *run = &j->run;
    wf_vectors *vectors;
    wf_report *report;
    wf_status st =
        cli_check_room(run, j->opts.only_entities ? 0 : wf_graph_node_count(j->graph), j->opts.dim);
    if (st == WF_OK)
        st = wf_graph_train(run->ctx, j->graph, &j->opts, &vectors, &report, &run->err);
    return st == WF_OK ? cli_deliver(run, vectors, report, command) : st;
}

int cli_graph(int argc, char **argv)
{
    const bool is_kglove = *argv[0] == 'k';
    job j = {0};
    parse(&j, is_kglove, argc, argv);
    wf_status st = wf_graph_options_check(&j.opts, &j.run.err);
    if (st == WF_OK) st = cli_run_start(&j.run);
    if (st == WF_OK) st = cli_read_graph(&j.run, &j.reading, &j.graph);
    if (st == WF_OK && j.records_path) st = save_records(&j);
    if (st == WF_OK && j.run.vectors_path) st = embed(&j, is_kglove ? "KGloVe" : "graph");
    wf_graph_free(j.graph);
    return cli_run_finish(&j.run, st);
}
