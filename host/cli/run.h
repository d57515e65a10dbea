/* What commands share: the context and its flags, the callbacks, and how a run ends. */
#pragma once

#include "cli/display.h"
#include "cli/flags.h"

#include <stdio.h>

#define CLI_MAX_STAGES 6

typedef struct cli_run {
    wf_context_options opts;
    wf_context *ctx;
    wf_error err;
    cli_display display;
    bool wants_json, is_deterministic, resumes;
    double began;
    wf_figure stages[CLI_MAX_STAGES]; /* "total", then the rest. */
    size_t n_stages;
    double stage_began;

    const char *plot_path;
    const char *log_path;
    FILE *log;
    int log_errno;

    cli_flag device_flags[5];   /* Where it computes. */
    cli_flag memory_flags[3];   /* Where input waits. */
    cli_flag loop_flags[4];     /* Checkpoints and the timeline. */
    cli_flag pipeline_flags[2]; /* How it reaches the device. */
    cli_flag trace_flags[3];    /* Where the loss goes. */
    cli_flag output_flags[3];   /* What it prints. */
} cli_run;

/* The tables point into the run, so it must not move afterwards. */
void cli_run_init(cli_run *run);

/* Makes the context, once the flags are parsed. */
wf_status cli_run_start(cli_run *run);

/* Prints the error, if any, frees everything, and returns the exit status. */
int cli_run_finish(cli_run *run, wf_status status);

/* Records the time since the last call; a NULL name only restarts the clock. */
void cli_end_stage(cli_run *run, const char *name);

/* Exits if any two of a command's outputs and the run's own go to one place. Either may be NULL. */
void cli_check_distinct(const cli_run *run, const cli_syntax *syntax, const char *output,
                        const char *other_output);

/* The same, for a command that also saves vectors. */
void cli_check_distinct_with_vectors(const cli_run *run, const cli_syntax *syntax,
                                     const char *vectors, const char *output,
                                     const char *other_output);

/* Checks that output, which may be NULL, and the run's own can be written and replace no input. */
wf_status cli_check_files(cli_run *run, const char *output, cli_arguments inputs);

/* Once the output is saved: draws the plot, ends the stage "write", and prints the report. */
wf_status cli_conclude(cli_run *run, const wf_report *report, const char *command,
                       const char *output);

wf_status cli_fail(cli_run *run, wf_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* From now on Ctrl-C cancels the call at hand, which removes its temporary files, and only then
 * ends the program. */
void cli_cancel_on_signals(void);
