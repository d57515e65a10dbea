/* What graph, kglove and tune share: the flags that read a graph, and those of its solver. */
#pragma once

#include "cli/run.h"

typedef struct cli_graph_input {
    wf_graph_read_options read_opts;
    wf_graph_options opts;
    cli_texts excluded;
    bool has_literals, has_no_predicates;

    cli_flag read_flags[5];
    cli_flag solver_flags[7];
    cli_flag glove_flags[6];

    const char **inputs; /* Every file that is read. */
    size_t n_inputs;
    wf_graph *graph;
} cli_graph_input;

/* The tables point into it, so it must not move afterwards. */
void cli_graph_input_init(cli_graph_input *g, bool is_kglove);

/* Once the flags are parsed: checks the options, lists the inputs, and starts the run. */
wf_status cli_graph_input_start(cli_graph_input *g, cli_run *run, cli_arguments graphs,
                                cli_arguments others);

wf_status cli_graph_input_read(cli_graph_input *g, cli_run *run, cli_arguments graphs);
void cli_graph_input_free(cli_graph_input *g);
