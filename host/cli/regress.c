/* warpfit regress */
#include "cli/regress.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { ALL_DESIGNS = WF_REGRESS_PARTITION + 1, MAX_LISTED = 16 };
enum { MAX_FITS = ALL_DESIGNS * MAX_LISTED * MAX_LISTED };

typedef struct job {
    cli_run run;
    const char *x, *y, *categories, *test_path, *fit_plot, *output, *workers, *samples;
    uint32_t n_generated, design;
    wf_points *points, *test_points;
    cli_fit fits[MAX_FITS];
    size_t n_fits;
    char first_warning[1024]; /* Of the fits. */
} job;

#define FIELD(name) WF_FIELD(job, name)

static const wf_option options[] = {
    {"x", FIELD(x), "the columns to predict from, by name or number: age,height or 2-5",
     .is_common = true, .value = "COLS"},
    {"y", FIELD(y), "the column to predict", .is_common = true, .value = "COL"},
    {"categories", FIELD(categories),
     "the columns of x whose values name groups, such as a postcode",
     .automatic = "those that hold words", .is_common = true, .value = "COLS"},
    {"test", FIELD(test_path), "score the fit on another table too", .role = WF_READS,
     .is_common = true, .value = "TABLE"},
    {"plot-fit", FIELD(fit_plot), "draw the fit against the rows, or against those of --test",
     .role = WF_WRITES, .is_common = true, .value = "SVG"},
    {"out", FIELD(output), "save the model; of several, the best", .role = WF_WRITES,
     .is_common = true, .letter = 'o', .value = "MODEL"},
    {"design", FIELD(design), "how workers share the descent; all compares them",
     .choices = cli_designs},
    {"workers", FIELD(workers), "how many there are, whatever the threads; a list compares them",
     .automatic = "to suit the design", .value = "N,..."},
    {"samples", FIELD(samples), "the rows that each draws for a step, in samples and block",
     .automatic = "32, or 1 in a block", .value = "N,..."},
    {"generate", FIELD(n_generated), "fit a made-up noisy cubic, not a table", .value = "ROWS"},
    {0},
};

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
static counts parse_counts(const char *flag, const char *list)
{
    counts c = {.count = !list};
    for (const char *at = list; at;) {
        char *end;
        at += strspn(at, " ");
        const unsigned long long value = strtoull(at, &end, 10);
        if (!isdigit((unsigned char)*at) || value < 1 || value > UINT32_MAX ||
            (*end && *end != ',') || c.count == MAX_LISTED)
            cli_wrong_usage("--%s takes up to %d numbers such as 1,2,4, not \"%s\"", flag,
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
            opts.samples =
                has_samples(opts.design) || j->design != ALL_DESIGNS ? samples.items[s] : 0;
            j->fits[j->n_fits++].opts = opts;
        }
    }
}

static void parse(job *j, int argc, char **argv)
{
    cli_run *run = &j->run;
    wf_regress_options opts;
    wf_regress_options_init(&opts, sizeof opts);
    const cli_syntax syntax = {
        .usage = "regress TABLE --x COLS --y COL [-o MODEL]\n"
                 "       warpfit regress predict MODEL TABLE",
        .examples =
            "regress data/braking.csv --x speed,load --y distance --degree 2 -o braking.model\n"
            "regress data/braking.csv --x speed --y distance --degree 2 --plot-fit fit.svg\n"
            "regress data/braking.csv --x speed --y distance --design all --plot designs.svg\n",
        .about =
            "Fits y as a constant plus a polynomial in each x, by least squares. Each category of "
            "a column of words gets a value of its own. The default "
            "design gives the exact answer. The others are kinds of stochastic gradient descent.",
        .max_arguments = 1,
        .shared = "Layout Device Output",
        .formats = CLI_TABLE_FORMATS,
        .groups = {{"Descent", options, j},
                   {"Descent", wf_regress_table.options, &opts,
                    .except = "design workers samples"}},
    };
    const size_t n_tables = cli_run_parse(run, syntax, argc, argv).count;
    run->opts.on_message = on_message;
    if (j->n_generated ? n_tables || j->x || j->y || j->categories : !n_tables)
        cli_wrong_usage("give either a table with --x and --y, or --generate");
    if (n_tables && (!j->x || !j->y))
        cli_wrong_usage("name the %s",
                        j->x ? "column to predict with --y" : "columns to predict from with --x");
    for (opts.design = 0; (unsigned)opts.design < ALL_DESIGNS; opts.design++)
        if (j->design == ALL_DESIGNS || j->design == opts.design)
            add_fits(j, opts, parse_counts("workers", j->workers),
                     parse_counts("samples", j->samples));
    if (j->n_fits > 1 && run->log_path)
        cli_wrong_usage("--log takes one run; --json gives the losses of several");
}

static wf_status get_points(job *j)
{
    cli_run *run = &j->run;
    cli_end_stage(run, NULL);
    wf_status st = j->n_generated
                       ? wf_points_generate(run->ctx, j->n_generated, j->fits->opts.seed,
                                            &j->points, &run->err)
                       : wf_points_read_categories(run->ctx, *run->inputs.items, j->x, j->y,
                                                   j->categories, &j->points, &run->err);
    if (st == WF_OK && j->test_path)
        st = wf_points_read_like(run->ctx, j->test_path, j->points, &j->test_points, &run->err);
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
    const wf_points *shown = j->test_points ? j->test_points : j->points;
    if (st == WF_OK && j->fit_plot)
        st = wf_regressor_plot(best->model, shown, j->fit_plot, &run->err);
    wf_regress_score test = {0};
    if (st == WF_OK && j->test_points) st = wf_regressor_test(best->model, shown, &test, &run->err);
    size_t n_epochs;
    wf_report_losses(best->report, &n_epochs);
    if (st == WF_OK && run->plot_path && j->n_fits == 1 && n_epochs == 1)
        cli_show_message(
            &run->display, WF_WARNING,
            "the fit took one epoch, so the plot shows little; try --plot-fit, or --design all");
    cli_end_stage(run, "write");
    if (st == WF_OK && !is_standard_output(j->output) && !is_standard_output(run->plot_path) &&
        !is_standard_output(run->log_path) && !is_standard_output(j->fit_plot))
        cli_print_fits(run, j->fits, j->n_fits, best, test);
    return st;
}

int cli_regress(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "predict") == 0) return cli_regress_predict(argc - 1, argv + 1);
    job j = {0};
    parse(&j, argc, argv);

    wf_status st = WF_OK;
    for (size_t i = 0; i < j.n_fits && st == WF_OK; i++)
        st = wf_regress_options_check(&j.fits[i].opts, &j.run.err);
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
    wf_points_free(j.test_points);
    return cli_run_finish(&j.run, st);
}
