#include "core/host.h"

#include "core/error.h"
#include "core/size.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

void wf_say(const wf_host *host, wf_level level, const char *format, ...)
{
    if (!host->on_message) return;
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    host->on_message(host->user, level, text);
}

wf_status wf_tell_progress(const wf_host *host, wf_progress progress, double began, wf_error *err)
{
    progress.seconds = wf_now() - began;
    if (!host->on_progress || host->on_progress(host->user, &progress)) return WF_OK;
    return wf_fail(err, WF_ERR_CANCELLED, "cancelled");
}

double wf_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

size_t wf_ram_bytes(void)
{
    size_t ram = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "re");
    if (!file) return ram;
    char line[32];
    size_t limit = fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0; /* "max": 0 */
    fclose(file);
    return limit ? WF_MIN(limit, ram) : ram;
}
