/* warpfit devices */
#include "cli/print.h"
#include "cli/run.h"

enum { MAX_DEVICES = 65 };

static void print_json(const wf_device_info *devices, size_t n, const char *why_no_gpu)
{
    cJSON *object = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(object, "devices");
    for (size_t i = 0; i < n; i++) {
        cJSON *device = cJSON_CreateObject();
        cJSON_AddStringToObject(device, "id", devices[i].id);
        cJSON_AddStringToObject(device, "description", devices[i].description);
        cJSON_AddNumberToObject(device, "memory_bytes", (double)devices[i].memory_bytes);
        cJSON_AddItemToArray(list, device);
    }
    if (why_no_gpu) cJSON_AddStringToObject(object, "why_no_gpu", why_no_gpu);
    cli_print_json(object);
}

int cli_devices(int argc, char **argv)
{
    cli_run run;
    const cli_syntax syntax = {
        .usage = "devices",
        .examples = "devices\n",
        .about = "Lists what --device can name, or says why there is no GPU.",
        .shared = "json quiet",
    };
    cli_run_parse(&run, syntax, argc, argv);

    wf_device_info devices[MAX_DEVICES];
    wf_error why = {WF_OK};
    size_t n = wf_devices(devices, MAX_DEVICES, &why);
    n = n < MAX_DEVICES ? n : MAX_DEVICES;
    if (run.wants_json) {
        print_json(devices, n, n < 2 ? why.message : NULL);
        return CLI_OK;
    }
    for (size_t i = 0; i < n; i++)
        printf("%-8s%s, %.1f GiB\n", devices[i].id, devices[i].description,
               (double)devices[i].memory_bytes / (1 << 30));
    if (n < 2 && !run.display.is_quiet) fprintf(stderr, "no GPU: %s\n", why.message);
    return CLI_OK;
}
