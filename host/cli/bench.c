/* warpfit bench */
#include "cli/print.h"
#include "cli/run.h"

#include <math.h>

typedef struct job {
    cli_run run;
    cJSON *readings;
} job;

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
    job j;
    cli_run_init(&j.run);
    const char *only = NULL;
    double scale = 1;
    const cli_flag flags[] = {
        {"only", CLI_TEXT, &only, "START", "the readings whose names start so, such as glove"},
        {"scale", CLI_REAL, &scale, "X", "how much data to make up; a large GPU wants 10"},
        {0},
    };
    const cli_syntax syntax = {
        .usage = "bench",
        .about = "Measures a device's memory bandwidth, and each kernel's rate and share of it.",
        .tables = {flags, j.run.device_flags, j.run.memory_flags, j.run.output_flags},
    };
    cli_parse(&syntax, argc, argv);

    cJSON *object = cJSON_CreateObject();
    j.readings = cJSON_AddArrayToObject(object, "readings");
    wf_status st = cli_run_start(&j.run);
    if (st == WF_OK) st = wf_bench_only(j.run.ctx, only, scale, take_reading, &j, &j.run.err);
    if (st == WF_OK && j.run.wants_json)
        cli_print_json(object);
    else
        cJSON_Delete(object);
    return cli_run_finish(&j.run, st);
}
