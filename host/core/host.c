#include "core/host.h"

#include "core/error.h"
#include "core/size.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

static bool read_first_line(const char *path, char *line, int size)
{
    FILE *file = fopen(path, "re");
    const bool has_line = file && fgets(line, size, file);
    if (file) fclose(file);
    if (has_line) line[strcspn(line, "\n")] = '\0';
    return has_line;
}

/* A scheduler such as Slurm may have set the limit on any control group above this process's. */
size_t wf_ram_bytes(void)
{
    size_t ram = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    char group[PATH_MAX], path[PATH_MAX + 32], number[32];
    if (!read_first_line("/proc/self/cgroup", group, sizeof group) || strncmp(group, "0::", 3) != 0)
        return ram;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/memory.max", group + 3);
        const size_t limit = read_first_line(path, number, sizeof number)
                                 ? strtoull(number, NULL, 10)
                                 : 0; /* "max" is 0. */
        ram = limit ? WF_MIN(limit, ram) : ram;
    }
    return ram;
}
