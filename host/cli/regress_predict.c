/* warpfit regress predict */
#include "cli/print.h"
#include "cli/regress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *take_id(const char **ids)
{
    const char *id = *ids;
    *ids += strlen(id) + 1;
    return id;
}

/* Not through cJSON, whose tree would take ten times the memory of the numbers. */
static void print_predictions(const double *y, const char *ids, size_t n_rows, const cli_run *run)
{
    const bool as_json = run->wants_json;
    if (as_json) fputs("{\"predictions\":[", stdout);
    for (size_t i = 0; i < n_rows; i++) {
        if (as_json && i > 0) putchar(',');
        if (ids && !as_json) printf("%s\t", take_id(&ids));
        if (isfinite(y[i]))
            printf("%.15g", y[i]);
        else
            fputs(as_json ? "null" : "NA", stdout);
        if (!as_json) putchar('\n');
    }
    if (!as_json) return;
    for (size_t i = 0; ids && i < n_rows; i++)
        cli_print_json_part(i ? "," : "],\"ids\":[", cJSON_CreateStringReference(take_id(&ids)), 0);
    cJSON *rest = cJSON_CreateObject();
    cli_json_add_dialect(rest, run->ctx);
    cli_print_json_part("],", rest, 1);
    putchar('\n');
}

typedef struct job {
    const char *x, *id;
} job;

static const wf_option options[] = {
    {"x", WF_FIELD(job, x), "the columns to predict from",
     .automatic = "those named as in training", .is_common = true, .value = "COLS"},
    {"id", WF_FIELD(job, id), "a column to print before each prediction", .is_common = true,
     .value = "COL"},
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
    char *ids = NULL;
    size_t n_rows = 0;
    wf_status st = cli_run_start(&run);
    if (st == WF_OK) st = wf_regressor_load(args.items[0], &model, &run.err);
    if (st == WF_OK)
        st = wf_regressor_predict_with_ids(run.ctx, model, args.items[1], j.x, j.id, &y, &ids,
                                           &n_rows, &run.err);
    if (st == WF_OK) print_predictions(y, ids, n_rows, &run);
    free(y);
    free(ids);
    wf_regressor_free(model);
    return cli_run_finish(&run, st);
}
