/* warpfit regress */
#include "cli/regress.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { ALL_DESIGNS = WF_REGRESS_PARTITION + 1, MAX_LISTED = 16 };
enum { MAX_FITS = ALL_DESIGNS * MAX_LISTED * MAX_LISTED };

typedef struct job {
    cli_run run;
    cli_arguments table;
    const char *x, *y, *output;
    uint32_t n_generated;
    wf_points *points;
    cli_fit fits[MAX_FITS];
    size_t n_fits;
    char first_warning[1024]; /* Of the fits. */
} job;

/* Every fit would repeat what is said of the columns, which it says first. */
static void on_message(void *user, wf_level level, const char *text)
{
    job *j = user; /* It starts with its run. */
    if (strcmp(text, j->first_warning) == 0) return;
    if (level == WF_WARNING && j->points && !*j->first_warning)
        snprintf(j->first_warning, sizeof j->first_warning, "%s", text);
    cli_show_message(&j->run.display, level, text);
}

typedef struct counts {
    uint32_t items[MAX_LISTED];
    size_t count;
} counts;

/* Without a list there is one 0, which stands for the default. */
static counts parse_counts(const cli_syntax *syntax, const char *flag, const char *list)
{
    counts c = {.count = !list};
    for (const char *at = list; at;) {
        char *end;
        at += strspn(at, " ");
        const unsigned long long value = strtoull(at, &end, 10);
        if (!isdigit((unsigned char)*at) || value < 1 || value > UINT32_MAX ||
            (*end && *end != ',') || c.count == MAX_LISTED)
            cli_wrong_usage(syntax, "--%s takes up to %d numbers such as 1,2,4, not \"%s\"", flag,
                            MAX_LISTED, list);
        c.items[c.count++] = (uint32_t)value;
        at = *end ? end + 1 : NULL;
    }
    return c;
}

static bool has_samples(wf_regress_design design)
{
    return design == WF_REGRESS_SAMPLES || design == WF_REGRESS_BLOCK;
}

static void add_fits(job *j, wf_regress_options opts, counts workers, counts samples)
{
    for (size_t w = 0; w < workers.count; w++) {
        for (size_t s = 0; s < (has_samples(opts.design) ? samples.count : 1); s++) {
            opts.workers = workers.items[w];
            opts.samples = samples.items[s];
            j->fits[j->n_fits++].opts = opts;
        }
    }
}

static void parse(job *j, int argc, char **argv)
{
    cli_run *run = &j->run;
    wf_regress_options opts;
    wf_regress_options_init(&opts, sizeof opts);
    unsigned design = opts.design;
    const char *workers = NULL, *samples = NULL;
    const cli_flag model_flags[] = {
        {"x", CLI_TEXT, &j->x, "COLS", "the inputs, by name or number: age,height or 2-5"},
        {"y", CLI_TEXT, &j->y, "COL", "the column to predict"},
        {"degree", CLI_COUNT, &opts.degree, "N", "the highest power of each input"},
        {"generate", CLI_COUNT, &j->n_generated, "ROWS", "instead of a table: a noisy cubic"},
        {"out", CLI_TEXT, &j->output, "MODEL", "save the model; of several, the best", 'o'},
        {0},
    };
    const cli_flag descent_flags[] = {
        {"design", CLI_CHOICE, &design, CLI_DESIGNS "|all", "how workers share the descent"},
        {"workers", CLI_TEXT, &workers, "N,...", "part of the design, unlike --threads"},
        {"samples", CLI_TEXT, &samples, "N,...", "rows a step, for samples (32) and block (1)"},
        {"epochs", CLI_COUNT, &opts.epochs, "N", "default: until near the least possible error"},
        {"lr", CLI_REAL, &opts.lr, "X", "the first rate (default to suit the rows)"},
        {"seed", CLI_SEED, &opts.seed, "N", "for draws and shuffles"},
        {0},
    };
    const cli_syntax syntax = {
        .usage = "regress TABLE --x COLS --y COL [-o MODEL]\n"
                 "       warpfit regress predict MODEL TABLE",
        .about =
            "Fits least squares by gradient descent: a constant, and a polynomial in each x.\n"
            "With --design all, or lists of workers or samples, it compares every combination.",
        .max_arguments = 1,
        .tables = {model_flags, descent_flags, run->trace_flags, run->device_flags,
                   run->output_flags},
    };
    j->table = cli_parse(&syntax, argc, argv);
    if (j->n_generated ? j->table.count || j->x || j->y : !j->table.count)
        cli_wrong_usage(&syntax, "give either a table with --x and --y, or --generate");
    if (j->table.count && (!j->x || !j->y))
        cli_wrong_usage(&syntax, "name the %s",
                        j->x ? "column to predict with --y" : "columns to predict from with --x");
    if (samples && design != ALL_DESIGNS && !has_samples(design))
        cli_wrong_usage(&syntax, "--samples needs the design samples, block or all");
    for (opts.design = 0; (unsigned)opts.design < ALL_DESIGNS; opts.design++)
        if (design == ALL_DESIGNS || design == opts.design)
            add_fits(j, opts, parse_counts(&syntax, "workers", workers),
                     parse_counts(&syntax, "samples", samples));
    if (j->n_fits > 1 && run->log_path)
        cli_wrong_usage(&syntax, "--log takes one run; --json gives the losses of several");
    cli_check_distinct(run, &syntax, j->output, NULL);
}

static wf_status check(job *j)
{
    wf_error *err = &j->run.err;
    wf_status st = WF_OK;
    for (size_t i = 0; i < j->n_fits && st == WF_OK; i++)
        st = wf_regress_options_check(&j->fits[i].opts, err);
    return st == WF_OK ? cli_check_files(&j->run, j->output, j->table) : st;
}

static wf_status get_points(job *j)
{
    cli_run *run = &j->run;
    cli_end_stage(run, NULL);
    const wf_status st =
        j->n_generated
            ? wf_points_generate(run->ctx, j->n_generated, j->fits->opts.seed, &j->points,
                                 &run->err)
            : wf_points_read(run->ctx, j->table.items[0], j->x, j->y, &j->points, &run->err);
    cli_end_stage(run, "read");
    return st;
}

static bool is_standard_output(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static wf_status deliver(job *j)
{
    cli_run *run = &j->run;
    const wf_report *reports[MAX_FITS];
    const cli_fit *best = j->fits;
    for (size_t i = 0; i < j->n_fits; i++) {
        reports[i] = j->fits[i].report;
        if (cli_fit_figure(&j->fits[i], "mse") < cli_fit_figure(best, "mse")) best = &j->fits[i];
    }
    cli_end_stage(run, NULL);
    cli_cancel_on_signals();
    wf_status st = j->output ? wf_regressor_save(best->model, j->output, &run->err) : WF_OK;
    if (st == WF_OK && run->plot_path)
        st = wf_regress_plot(reports, j->n_fits, run->plot_path, &run->err);
    size_t n_epochs;
    wf_report_losses(best->report, &n_epochs);
    if (st == WF_OK && run->plot_path && j->n_fits == 1 && n_epochs == 1)
        cli_show_message(&run->display, WF_WARNING,
                         "the fit took one epoch, so the plot shows little; try --design all");
    cli_end_stage(run, "write");
    if (st == WF_OK && !is_standard_output(j->output) && !is_standard_output(run->plot_path) &&
        !is_standard_output(run->log_path))
        cli_print_fits(run, j->fits, j->n_fits, best);
    return st;
}

int cli_regress(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "predict") == 0) return cli_regress_predict(argc - 1, argv + 1);
    job j = {0};
    cli_run_init(&j.run);
    j.run.opts.on_message = on_message;
    parse(&j, argc, argv);

    wf_status st = check(&j);
    if (st == WF_OK) st = cli_run_start(&j.run);
    if (st == WF_OK) st = get_points(&j);
    for (cli_fit *fit = j.fits; fit < j.fits + j.n_fits && st == WF_OK; fit++)
        st = wf_regress_train(j.run.ctx, j.points, &fit->opts, &fit->model, &fit->report,
                              &j.run.err);
    if (st == WF_OK) st = deliver(&j);

    for (size_t i = 0; i < j.n_fits; i++) {
        wf_regressor_free(j.fits[i].model);
        wf_report_free(j.fits[i].report);
    }
    wf_points_free(j.points);
    return cli_run_finish(&j.run, st);
}
