/* warpfit regress predict */
#include "cli/print.h"
#include "cli/regress.h"

#include <math.h>
#include <stdlib.h>

/* Not through cJSON, whose tree would take ten times the memory of the numbers. */
static void print_predictions(const double *y, size_t n_rows, const cli_run *run)
{
    const bool as_json = run->wants_json;
    if (as_json) fputs("{\"predictions\":[", stdout);
    for (size_t i = 0; i < n_rows; i++) {
        if (as_json && i > 0) putchar(',');
        if (isfinite(y[i]))
            printf("%.15g", y[i]);
        else
            fputs(as_json ? "null" : "NA", stdout);
        if (!as_json) putchar('\n');
    }
    if (!as_json) return;
    cJSON *rest = cJSON_CreateObject();
    cli_json_add_dialect(rest, run->ctx);
    cli_print_json_part("],", rest, 1);
    putchar('\n');
}

typedef struct job {
    const char *x;
} job;

static const wf_option options[] = {
    {"x", WF_FIELD(job, x), "the columns to predict from",
     .automatic = "those named as in training", .is_common = true, .value = "COLS"},
    {0},
};

int cli_regress_predict(int argc, char **argv)
{
    job j = {0};
    cli_run run;
    const cli_syntax syntax = {
        .usage = "regress predict MODEL TABLE",
        .examples = "regress predict braking.model data/braking.csv\n",
        .about = "Prints a prediction for each row of a table, or NA if the row lacks a value.",
        .min_arguments = 2,
        .max_arguments = 2,
        .shared = "Layout Device json quiet",
        .formats = CLI_TABLE_FORMATS,
        .groups = {{"Model", options, &j}},
    };
    const cli_arguments args = cli_run_parse(&run, syntax, argc, argv);

    wf_regressor *model = NULL;
    double *y = NULL;
    size_t n_rows = 0;
    wf_status st = cli_run_start(&run);
    if (st == WF_OK) st = wf_regressor_load(args.items[0], &model, &run.err);
    if (st == WF_OK)
        st = wf_regressor_predict_table(run.ctx, model, args.items[1], j.x, &y, &n_rows, &run.err);
    if (st == WF_OK) print_predictions(y, n_rows, &run);
    free(y);
    wf_regressor_free(model);
    return cli_run_finish(&run, st);
}
