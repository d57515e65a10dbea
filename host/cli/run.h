/* What commands share: the context and its flags, the callbacks, and how a run ends. */
#pragma once

#include "cli/display.h"
#include "cli/flags.h"
#include "cli/ranks.h"

#include <cjson/cJSON.h>
#include <stdio.h>

#define CLI_MAX_STAGES 6

#define CLI_TABLE_FORMATS "auto|table"
#define CLI_CORPUS_FORMATS "auto|text|table|jsonl"
#define CLI_DOCUMENT_FORMATS "auto|table|text|jsonl|libsvm"
#define CLI_GRAPH_FORMATS "auto|table|edges|triples|adjlist|mtx|ntriples|turtle|nquads|trig"

/* The shared options of a command that trains in epochs. */
#define CLI_TRAINING "Device Memory Checkpoints Profiling Output"

typedef struct cli_run {
    wf_context_options opts;
    wf_context *ctx;
    wf_error err;
    cli_display display;
    bool wants_json;
    double began;
    wf_figure stages[CLI_MAX_STAGES]; /* "total", then the rest. */
    size_t n_stages;
    double stage_began;

    cli_arguments inputs;     /* At first, all the arguments that are not flags. */
    const char *vectors_path; /* Where vectors will be saved, which may take a second file. */
    const char *saved_path;   /* An output that is whole, though the command goes on. */
    const char *plot_path;
    const char *log_path;
    FILE *log;
    int log_errno;
} cli_run;

extern const wf_option cli_vectors_options[]; /* -o, for a cli_run. */

/* Starts the clock, and parses the command's options and the shared ones. */
cli_arguments cli_run_parse(cli_run *run, cli_syntax syntax, int argc, char **argv);

/* Makes the context, and checks that every output can be written, and replaces no other file that
 * the command names. */
wf_status cli_run_start(cli_run *run);

/* Prints the error, if any, frees everything, and returns the exit status. */
int cli_run_finish(cli_run *run, wf_status status);

/* Records the time since the last call; a NULL name only restarts the clock. */
void cli_end_stage(cli_run *run, const char *name);

/* Warns of each given flag that sets a field of this struct: it is only for some other case. */
void cli_ignore(cli_run *run, const void *values, const char *only_for);

/* Adds how the last table was read, prints the object, and frees it. */
void cli_print_result(const cli_run *run, cJSON *object);

/* Once the output is saved: draws the plot, ends the stage "write", and prints the report. */
wf_status cli_conclude(cli_run *run, const wf_report *report, const char *command,
                       const char *output);

/* Prints the figures of a command that trains nothing, and its stages. */
void cli_sum_up(const cli_run *run, const wf_figure *figures, size_t n);

/* Saves the vectors, and concludes. It frees them and the report. */
wf_status cli_deliver(cli_run *run, wf_vectors *vectors, wf_report *report, const char *command);

wf_status cli_fail(cli_run *run, wf_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* From now on Ctrl-C cancels the call at hand, which removes its temporary files, and only then
 * ends the program. */
void cli_cancel_on_signals(void);
