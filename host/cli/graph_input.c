#include "cli/graph_input.h"

#include <stdlib.h>

void cli_graph_input_init(cli_graph_input *g, bool is_kglove)
{
    wf_graph_options *opts = &g->opts;
    *g = (cli_graph_input){
        .read_flags =
            {
                {"literals", CLI_SWITCH, &g->has_literals, NULL,
                 "make nodes of literals, not drop their triples"},
                {"exclude-predicate", CLI_TEXTS, &g->excluded, "IRI",
                 "drop its triples; may be repeated"},
                {"entities", CLI_TEXT, &g->read_opts.entities_path, "FILE",
                 "the entities, one on a line, not those of type owl:Thing"},
                {"pagerank", CLI_TEXT, &g->read_opts.pagerank_path, "FILE",
                 "lines of a node and its score (default computed)"},
            },
        .solver_flags =
            {
                {"solver", CLI_CHOICE, &opts->solver, "svd|glove",
                 "what makes vectors of the matrix"},
                {"dim", CLI_COUNT, &opts->dim, "N", "values in a vector"},
                {"epochs", CLI_COUNT, &opts->epochs, "N",
                 "passes over the matrix (default 4; glove 250)"},
                {"max-per-row", CLI_COUNT, &opts->max_per_row, "N",
                 "keep a row's largest entries; 0 for all"},
                {"no-predicates", CLI_SWITCH, &g->has_no_predicates, NULL,
                 "give predicates no paint and no vectors"},
                {"seed", CLI_SEED, &opts->seed, "N", "for every random draw"},
            },
        .glove_flags =
            {
                {"lr", CLI_REAL, &opts->lr, "X", "glove: the learning rate"},
                {"x-max", CLI_REAL, &opts->x_max, "X", "glove: the entry that gets full weight"},
                {"optimizer", CLI_CHOICE, &opts->optimizer, CLI_OPTIMIZERS,
                 "glove: adagrad is Stanford's"},
                {"schedule", CLI_CHOICE, &opts->schedule, CLI_SCHEDULES,
                 "glove: rounds on a GPU, plain on a CPU"},
                {"in-flight", CLI_COUNT, &opts->in_flight, "N",
                 "glove: items in a round, or workers"},
            },
    };
    wf_graph_read_options_init(&g->read_opts, sizeof g->read_opts);
    (is_kglove ? wf_kglove_options_init : wf_graph_options_init)(opts, sizeof *opts);
}

wf_status cli_graph_input_start(cli_graph_input *g, cli_run *run, cli_arguments graphs,
                                cli_arguments others)
{
    g->read_opts.literals = g->has_literals;
    g->read_opts.excluded = g->excluded.items;
    g->read_opts.n_excluded = g->excluded.count;
    g->opts.predicates = !g->has_no_predicates;

    g->inputs = calloc(graphs.count + others.count + 2, sizeof *g->inputs);
    if (!g->inputs) return cli_fail(run, WF_ERR_MEMORY, "out of memory");
    for (size_t i = 0; i < graphs.count + others.count; i++)
        g->inputs[g->n_inputs++] =
            i < graphs.count ? graphs.items[i] : others.items[i - graphs.count];
    if (g->read_opts.entities_path) g->inputs[g->n_inputs++] = g->read_opts.entities_path;
    if (g->read_opts.pagerank_path) g->inputs[g->n_inputs++] = g->read_opts.pagerank_path;

    const wf_status st = wf_graph_options_check(&g->opts, &run->err);
    return st == WF_OK ? cli_run_start(run) : st;
}

wf_status cli_graph_input_read(cli_graph_input *g, cli_run *run, cli_arguments graphs)
{
    cli_end_stage(run, NULL);
    const wf_status st =
        wf_graph_read(run->ctx, graphs.items, graphs.count, &g->read_opts, &g->graph, &run->err);
    cli_end_stage(run, "read");
    return st;
}

void cli_graph_input_free(cli_graph_input *g)
{
    wf_graph_free(g->graph);
    free(g->inputs);
}
