/* What the commands that make vectors share: reading a corpus, checking outputs, and ending with
 * vectors and a report. */
#pragma once

#include "cli/run.h"

typedef struct cli_embedding {
    cli_run run;
    const char *command;
    cli_arguments inputs;
    const char *output;

    wf_corpus_options corpus_opts;

    cli_flag corpus_flags[4];
    cli_flag result_flags[2];

    wf_corpus *corpus;
    wf_vectors *vectors;
    wf_report *report;
} cli_embedding;

/* The tables point into it, so it must not move afterwards. */
void cli_embedding_init(cli_embedding *e, const char *command);

/* Exits unless there is an output, and no two things go to one place. other_output may be NULL. */
void cli_check_usage(const cli_embedding *e, const cli_syntax *syntax, const char *other_output);

/* Pass 0 rows while their number is unknown. */
wf_status cli_check_outputs(cli_embedding *e, uint32_t n_rows, uint32_t dim);

wf_status cli_read_corpus(cli_embedding *e);

/* Saves the vectors and the plot, and prints the report. */
wf_status cli_deliver(cli_embedding *e);

/* Frees everything, and returns the exit status. */
int cli_embedding_finish(cli_embedding *e, wf_status status);
