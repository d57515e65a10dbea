/* warpfit bench */
#include "cli/print.h"
#include "cli/run.h"

#include <math.h>

typedef struct job {
    cli_run run;
    const char *only;
    double scale;
    cJSON *readings;
} job;

static const wf_option options[] = {
    {"only", WF_FIELD(job, only), "take the readings whose names start so, such as glove",
     .is_common = true, .value = "START"},
    {"scale", WF_FIELD(job, scale), "how much data to make up; a large GPU wants 10",
     .is_common = true},
    {0},
};

static void take_reading(void *user, const wf_reading *reading)
{
    job *j = user;
    if (j->run.wants_json) {
        cJSON *item = cJSON_CreateObject();
        cJSON_AddStringToObject(item, "name", reading->name);
        cJSON_AddNumberToObject(item, "value", reading->value);
        cJSON_AddStringToObject(item, "unit", reading->unit);
        cJSON_AddNumberToObject(item, "bytes_per_second", reading->bytes_per_second);
        cJSON_AddNumberToObject(item, "share", reading->share);
        cJSON_AddItemToArray(j->readings, item);
        return;
    }
    double value = reading->value;
    const char prefix = cli_scale(&value);
    cli_clear_bar(&j->run.display);
    printf("%-36s %9.3g%c %-*s", reading->name, value, prefix, isnan(reading->share) ? 0 : 12,
           reading->unit);
    if (!isnan(reading->share))
        printf(" %8.1f GB/s %5.0f%% of bandwidth", reading->bytes_per_second / 1e9,
               100 * reading->share);
    putchar('\n');
    fflush(stdout); /* The next kernel may hang. */
}

int cli_bench(int argc, char **argv)
{
    job j = {.scale = 1};
    const cli_syntax syntax = {
        .usage = "bench",
        .examples = "bench --only glove --scale 0.1\n",
        .about = "Measures a device's memory bandwidth, and each kernel's rate and share of it.",
        .shared = "Device Memory json quiet",
        .groups = {{"Readings", options, &j}},
    };
    cli_run_parse(&j.run, syntax, argc, argv);

    cJSON *object = cJSON_CreateObject();
    j.readings = cJSON_AddArrayToObject(object, "readings");
    wf_status st = cli_run_start(&j.run);
    if (st == WF_OK) st = wf_bench_only(j.run.ctx, j.only, j.scale, take_reading, &j, &j.run.err);
    if (st == WF_OK && j.run.wants_json)
        cli_print_json(object);
    else
        cJSON_Delete(object);
    return cli_run_finish(&j.run, st);
}
