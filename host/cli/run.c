#include "cli/run.h"

#include "cli/print.h"

#include <assert.h>
#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t caught_signal;

/* Before anything is written, there is nothing to clean up. */
static void stop_at_once(int number)
{
    static const char message[] = "\nwarpfit: interrupted; nothing was saved\n";
    signal(number, SIG_DFL);
    if (write(STDERR_FILENO, message, sizeof message - 1) != 0) raise(number);
}

static void catch_signal(int number)
{
    caught_signal = number;
    signal(SIGPIPE, SIG_IGN); /* Ctrl-C also ends whatever reads our progress. */
}

static void handle_signals(void (*handler)(int))
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};

    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        /* A second Ctrl-C insists. A second SIGTERM does not: timeout sends two. */
        const struct sigaction ours = {.sa_handler = handler,
                                       .sa_flags = signals[i] == SIGINT ? (int)SA_RESETHAND : 0};
        struct sigaction before;
        sigaction(signals[i], NULL, &before);
        if (before.sa_handler != SIG_IGN) sigaction(signals[i], &ours, NULL); /* As under nohup. */
    }
}

void cli_cancel_on_signals(void)
{
    handle_signals(catch_signal);
}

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
    if (!run->log_path || run->log_errno || !cli_writes()) return;
    if (!run->log) {
        const bool is_stream =
            fnmatch("/@(dev/std*|dev/fd/*|proc/self/fd/*)", run->log_path, FNM_EXTMATCH) == 0;
        const bool adds = run->opts.resume && progress->epoch > 1;
        run->log = strcmp(run->log_path, "-") == 0
                       ? fdopen(dup(STDOUT_FILENO), "w")
                       : fopen(run->log_path, adds || is_stream ? "ae" : "we");
        if (run->log && (!adds || ftell(run->log) <= 0))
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

#define FIELD(name) WF_FIELD(cli_run, name)

const wf_option cli_vectors_options[] = {
    {"out", FIELD(vectors_path), "the file to save: *.bin is binary, *.npy NumPy, the rest text",
     .is_common = true, .letter = 'o', .value = "VECTORS"},
    {0},
};

static const wf_option options[] = {
    {"log", FIELD(log_path), "write each epoch's loss and time", .role = WF_WRITES, .value = "CSV",
     .group = "Output"},
    {"plot", FIELD(plot_path), "draw the loss", .role = WF_WRITES, .value = "SVG",
     .group = "Output"},
    {"json", FIELD(wants_json), "print the result as one JSON object", .group = "Output"},
    {"quiet", FIELD(display.is_quiet), "show only warnings and errors", .letter = 'q',
     .group = "Output"},
    {0},
};

cli_arguments cli_run_parse(cli_run *run, cli_syntax syntax, int argc, char **argv)
{
    *run = (cli_run){.began = now(), .stages = {{"total"}}, .n_stages = 1};
    run->display.is_terminal = isatty(STDERR_FILENO);
    wf_context_options_init(&run->opts, sizeof run->opts);
    run->opts.on_progress = on_progress;
    run->opts.on_message = on_message;
    run->opts.user = run;
    run->opts.team = cli_team;

    cli_group *next = syntax.groups;
    while (next->options)
        next++;
    *next++ = (cli_group){.options = wf_context_table.options, &run->opts, .only = syntax.shared};
    *next++ = (cli_group){.options = options, run, .only = syntax.shared};
    return run->inputs = cli_parse(&syntax, argc, argv);
}

static void warn(cli_run *run, const char *format, ...) __attribute__((format(printf, 2, 3)));
static void warn(cli_run *run, const char *format, ...)
{
    char text[sizeof run->err.message];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    cli_show_message(&run->display, WF_WARNING, text);
}

void cli_ignore(cli_run *run, const void *values, const char *only_for)
{
    const cli_flag *flag;
    for (size_t i = 0; (flag = cli_flag_at(i)); i++)
        if (flag->is_given && flag->values == values)
            warn(run, "%s is ignored: it is for %s", flag->name, only_for);
}

/* The files that flags name in a role, after some others. Free the list. */
static const char **list_files(wf_option_role role, cli_arguments first, size_t *count)
{
    const char **files = cli_must_have(calloc(first.count + 1, sizeof *files));
    for (*count = 0; *count < first.count; ++*count)
        files[*count] = first.items[*count];
    const cli_flag *flag;
    for (size_t i = 0; (flag = cli_flag_at(i)); i++) {
        for (size_t j = 0; flag->option->role == role && j < cli_texts_of(flag).count; j++) {
            files = cli_must_have(reallocarray(files, *count + 1, sizeof *files));
            files[(*count)++] = cli_texts_of(flag).items[j];
        }
    }
    return files;
}

static void check_output_name(cli_run *run, const char *flag, const char *value, const char *path)
{
    const bool is_dash = path && strcmp(path, "-") == 0;
    if (is_dash && strcmp(flag, "checkpoint") == 0) cli_wrong_usage("a checkpoint must be a file");
    if (is_dash && run->wants_json) cli_wrong_usage("--json and - cannot share standard output");
    if (path && strcmp(value, "SVG") == 0 &&
        fnmatch("*.@(png|jpg|jpeg|pdf)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        warn(run, "%s will hold SVG, whatever its name; rsvg-convert converts that", path);
}

static wf_status check_files(cli_run *run)
{
    const cli_flag *flag;
    check_output_name(run, "out", "VECTORS", run->vectors_path);
    for (size_t i = 0; (flag = cli_flag_at(i)); i++)
        if (flag->option->role == WF_WRITES)
            check_output_name(run, flag->name, flag->option->value, *cli_texts_of(flag).items);

    if (!cli_writes()) return WF_OK;
    size_t n_inputs, n_outputs;
    const char **inputs = list_files(WF_READS, run->inputs, &n_inputs);
    const char **outputs = list_files(WF_WRITES, (cli_arguments){0}, &n_outputs);
    wf_status st = wf_check_outputs_differ(run->vectors_path, outputs, n_outputs, &run->err);
    if (st == WF_OK && run->vectors_path)
        st = wf_vectors_check_output(run->vectors_path, 0, 0, inputs, n_inputs, &run->err);
    for (size_t i = 0; st == WF_OK && i < n_outputs; i++)
        st = wf_check_output(outputs[i], inputs, n_inputs, &run->err);
    free(inputs);
    free(outputs);
    return st;
}

wf_status cli_run_start(cli_run *run)
{
    signal(SIGXFSZ, SIG_IGN); /* A file size limit is then an error like a full disk. */
    handle_signals(run->opts.checkpoint_path ? catch_signal : stop_at_once);
    const wf_status st = check_files(run);
    return st == WF_OK ? wf_context_create(&run->opts, &run->ctx, &run->err) : st;
}

wf_status cli_fail(cli_run *run, wf_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(run->err.message, sizeof run->err.message, format, args);
    va_end(args);
    return run->err.status = status;
}

void cli_print_result(const cli_run *run, cJSON *object)
{
    cli_json_add_dialect(object, run->ctx);
    cli_print_json(object);
}

wf_status cli_conclude(cli_run *run, const wf_report *report, const char *command,
                       const char *output)
{
    const char *slash = strrchr(output, '/');
    char title[300];
    snprintf(title, sizeof title, "%s: %s", command, slash ? slash + 1 : output);
    const wf_status st = run->plot_path && cli_writes()
                             ? wf_report_plot(report, title, run->plot_path, &run->err)
                             : WF_OK;
    if (st != WF_OK) return st;

    cli_end_stage(run, "write");
    if (run->wants_json)
        cli_print_result(run, cli_json_report(report, run->stages, run->n_stages));
    else if (!run->display.is_quiet)
        cli_show_report(report, run->stages, run->n_stages);
    return WF_OK;
}

void cli_sum_up(const cli_run *run, const wf_figure *figures, size_t n)
{
    if (run->wants_json) {
        cJSON *object = cJSON_CreateObject();
        cli_json_add_figures(object, figures, n);
        cli_json_add_figures(cJSON_AddObjectToObject(object, "seconds"), run->stages,
                             run->n_stages);
        cli_print_result(run, object);
    } else if (!run->display.is_quiet) {
        cli_show_figures("saved", figures, n);
        cli_show_figures("seconds", run->stages, run->n_stages);
    }
}

wf_status cli_deliver(cli_run *run, wf_vectors *vectors, wf_report *report, const char *command)
{
    cli_end_stage(run, NULL);
    cli_cancel_on_signals();
    wf_status st = WF_OK;
    if (cli_writes()) st = wf_vectors_save(run->ctx, vectors, run->vectors_path, &run->err);
    if (st == WF_OK) st = cli_conclude(run, report, command, run->vectors_path);
    wf_vectors_free(vectors);
    wf_report_free(report);
    return st;
}

int cli_run_finish(cli_run *run, wf_status status)
{
    wf_context_free(run->ctx);
    cli_clear_bar(&run->display);
    if (run->log && fclose(run->log) != 0) run->log_errno = errno;
    if (status == WF_OK && run->log_errno)
        status = cli_fail(run, WF_ERR_IO, "%s: cannot write: %s", run->log_path,
                          strerror(run->log_errno));
    if (!caught_signal) status = wf_team_finish(cli_team, status, &run->err);
    if (caught_signal) {
        const char *rest = strchr(run->err.message, ';'); /* What the library saved. */
        if (status == WF_OK)
            fputs("warpfit: interrupted, but only once all was saved\n", stderr);
        else if (status != WF_ERR_CANCELLED)
            fprintf(stderr, "warpfit: %s\n", run->err.message);
        else if (run->saved_path)
            fprintf(stderr, "warpfit: interrupted; %s was saved%s\n", run->saved_path,
                    rest ? rest : "");
        else
            fprintf(stderr, "warpfit: interrupted%s\n", rest ? rest : "; nothing was saved");
        signal(caught_signal, SIG_DFL);
        raise(caught_signal);
    }
    if (status == WF_OK) return CLI_OK;
    fprintf(stderr, "warpfit: %s\n", run->err.message);
    return status == WF_ERR_ARGUMENT ? CLI_WRONG_USAGE : CLI_FAILED;
}
