#include "cli/run.h"

#include "cli/print.h"

#include <assert.h>
#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t caught_signal;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void cli_end_stage(cli_run *run, const char *name)
{
    const double seconds = run->stages[0].value = now() - run->began;
    assert(!name || run->n_stages < CLI_MAX_STAGES);
    if (name) run->stages[run->n_stages++] = (wf_figure){name, seconds - run->stage_began};
    run->stage_began = seconds;
}

/* The log is opened at the first epoch's end, so that a run that never starts leaves an old one. A
 * resumed run adds to it. */
static void log_epoch(cli_run *run, const wf_progress *progress)
{
    if (!run->log_path || run->log_errno) return;
    if (!run->log) {
        run->log = strcmp(run->log_path, "-") == 0
                       ? fdopen(dup(STDOUT_FILENO), "w")
                       : fopen(run->log_path, run->resumes ? "ae" : "we");
        if (run->log && (!run->resumes || ftell(run->log) <= 0))
            fprintf(run->log, "epoch,loss,seconds,%s_per_second\n", progress->unit);
    }
    if (run->log)
        fprintf(run->log, "%u,%.9g,%.3f,%.0f\n", progress->epoch, progress->loss, progress->seconds,
                (double)progress->done / progress->seconds);
    if (!run->log || fflush(run->log) != 0) run->log_errno = errno;
}

static bool on_progress(void *user, const wf_progress *progress)
{
    cli_run *run = user;
    cli_show_progress(&run->display, progress);
    if (progress->epoch_done) log_epoch(run, progress);
    return !caught_signal;
}

static void on_message(void *user, wf_level level, const char *text)
{
    cli_show_message(&((cli_run *)user)->display, level, text);
}

void cli_run_init(cli_run *run)
{
    wf_context_options *opts = &run->opts;
    *run = (cli_run){
        .began = now(),
        .stages = {{"total"}},
        .n_stages = 1,
        .display = {.is_terminal = isatty(STDERR_FILENO)},
        .device_flags =
            {
                {"device", CLI_TEXT, &opts->device, "NAME", "auto, cpu, cuda or cuda:N"},
                {"threads", CLI_COUNT, &opts->threads, "N", "CPU threads (default all)"},
                {"device-memory", CLI_SIZE, &opts->device_memory_bytes, "SIZE",
                 "the most to allocate on the device"},
                {"deterministic", CLI_SWITCH, &run->is_deterministic, NULL,
                 "give the same bytes at any threads and memory"},
            },
        .memory_flags =
            {
                {"memory", CLI_SIZE, &opts->memory_bytes, "SIZE",
                 "input spills to disk past half of this (default RAM)"},
                {"temp-dir", CLI_TEXT, &opts->temp_dir, "FOLDER",
                 "where it spills (default $TMPDIR or /var/tmp)"},
            },
        .loop_flags =
            {
                {"checkpoint", CLI_TEXT, &opts->checkpoint_path, "FILE",
                 "save the run after each epoch, and on Ctrl-C"},
                {"resume", CLI_SWITCH, &run->resumes, NULL, "go on from there"},
                {"timeline", CLI_TEXT, &opts->timeline_path, "SVG", "draw what each stream did"},
            },
        .pipeline_flags =
            {
                {"pipeline", CLI_CHOICE, &opts->pipeline, "split|ping-pong|serial",
                 "how batches reach the device"},
            },
        .trace_flags =
            {
                {"log", CLI_TEXT, &run->log_path, "CSV", "write each epoch's loss and time"},
                {"plot", CLI_TEXT, &run->plot_path, "SVG", "draw the loss"},
            },
        .output_flags =
            {
                {"json", CLI_SWITCH, &run->wants_json, NULL, "print the result as one JSON object"},
                {"quiet", CLI_SWITCH, &run->display.is_quiet, NULL, "show only warnings and errors",
                 'q'},
            },
    };
    wf_context_options_init(opts, sizeof *opts);
    opts->on_progress = on_progress;
    opts->on_message = on_message;
    opts->user = run;
}

static bool is_dash(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

void cli_check_distinct_with_vectors(const cli_run *run, const cli_syntax *syntax,
                                     const char *vectors, const char *output,
                                     const char *other_output)
{
    const char *paths[] = {output,
                           other_output,
                           run->log_path,
                           run->plot_path,
                           run->opts.checkpoint_path,
                           run->opts.timeline_path};
    const size_t n_paths = sizeof paths / sizeof *paths;
    if (is_dash(run->opts.checkpoint_path)) cli_wrong_usage(syntax, "a checkpoint must be a file");
    for (size_t i = 0; run->wants_json && i < n_paths; i++)
        if (is_dash(vectors) || is_dash(paths[i]))
            cli_wrong_usage(syntax, "--json and - cannot share standard output");
    wf_error err;
    if (wf_check_outputs_differ(vectors, paths, n_paths, &err) != WF_OK)
        cli_wrong_usage(syntax, "%s", err.message);
}

void cli_check_distinct(const cli_run *run, const cli_syntax *syntax, const char *output,
                        const char *other_output)
{
    cli_check_distinct_with_vectors(run, syntax, NULL, output, other_output);
}

wf_status cli_check_files(cli_run *run, const char *output, cli_arguments inputs)
{
    const char *paths[] = {output, run->log_path, run->plot_path, run->opts.checkpoint_path,
                           run->opts.timeline_path};
    wf_status st = WF_OK;
    for (size_t i = 0; st == WF_OK && i < sizeof paths / sizeof *paths; i++)
        if (paths[i]) st = wf_check_output(paths[i], inputs.items, inputs.count, &run->err);
    return st;
}

static void warn_unless_svg(cli_run *run, const char *path)
{
    if (!path || fnmatch("*.@(png|jpg|jpeg|pdf)", path, FNM_EXTMATCH | FNM_CASEFOLD) != 0) return;
    char text[sizeof run->err.message];
    snprintf(text, sizeof text, "%s will hold SVG, whatever its name; rsvg-convert converts that",
             path);
    cli_show_message(&run->display, WF_WARNING, text);
}

wf_status cli_run_start(cli_run *run)
{
    warn_unless_svg(run, run->plot_path);
    warn_unless_svg(run, run->opts.timeline_path);
    signal(SIGXFSZ, SIG_IGN); /* A file size limit is then an error like a full disk. */
    run->opts.deterministic = run->is_deterministic;
    run->opts.resume = run->resumes;
    if (run->opts.checkpoint_path) cli_cancel_on_signals();
    return wf_context_create(&run->opts, &run->ctx, &run->err);
}

wf_status cli_fail(cli_run *run, wf_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(run->err.message, sizeof run->err.message, format, args);
    va_end(args);
    return run->err.status = status;
}

wf_status cli_conclude(cli_run *run, const wf_report *report, const char *command,
                       const char *output)
{
    const char *slash = strrchr(output, '/');
    char title[300];
    snprintf(title, sizeof title, "%s: %s", command, slash ? slash + 1 : output);
    const wf_status st =
        run->plot_path ? wf_report_plot(report, title, run->plot_path, &run->err) : WF_OK;
    if (st != WF_OK) return st;

    cli_end_stage(run, "write");
    if (run->wants_json)
        cli_print_json(cli_json_report(report, run->stages, run->n_stages));
    else if (!run->display.is_quiet)
        cli_show_report(report, run->stages, run->n_stages);
    return WF_OK;
}

int cli_run_finish(cli_run *run, wf_status status)
{
    wf_context_free(run->ctx);
    cli_clear_bar(&run->display);
    if (run->log && fclose(run->log) != 0) run->log_errno = errno;
    if (status == WF_OK && run->log_errno)
        status = cli_fail(run, WF_ERR_IO, "%s: cannot write: %s", run->log_path,
                          strerror(run->log_errno));
    if (caught_signal) {
        signal(caught_signal, SIG_DFL);
        raise(caught_signal);
    }
    if (status == WF_OK) return CLI_OK;
    fprintf(stderr, "warpfit: %s\n", run->err.message);
    return status == WF_ERR_ARGUMENT ? CLI_WRONG_USAGE : CLI_FAILED;
}

static void catch_signal(int number)
{
    caught_signal = number;
    signal(SIGPIPE, SIG_IGN); /* Ctrl-C also ends whatever reads our progress. */
}

void cli_cancel_on_signals(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};

    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        /* A second Ctrl-C insists. A second SIGTERM does not: timeout sends two. */
        const struct sigaction ours = {.sa_handler = catch_signal,
                                       .sa_flags = signals[i] == SIGINT ? (int)SA_RESETHAND : 0};
        struct sigaction before;
        sigaction(signals[i], NULL, &before);
        if (before.sa_handler != SIG_IGN) sigaction(signals[i], &ours, NULL); /* As under nohup. */
    }
}
