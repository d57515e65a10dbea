#include "core/host.h"

#include "core/error.h"
#include "core/size.h"

#include <limits.h>
#include <math.h>
#include <omp.h>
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

/* The least of the limits in a file of each control group above this process, where a scheduler
 * such as Slurm may have set one. A limit is a number, or "max", and perhaps a divisor. */
static double least_limit(const char *file)
{
    double least = INFINITY;
    char group[PATH_MAX], path[PATH_MAX + 32], line[64];
    if (!read_first_line("/proc/self/cgroup", group, sizeof group) || strncmp(group, "0::", 3) != 0)
        return least;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", group + 3, file);
        if (!read_first_line(path, line, sizeof line)) continue;
        char *rest;
        const double limit = (double)strtoull(line, &rest, 10);
        if (limit > 0) least = fmin(least, limit / fmax((double)strtoull(rest, NULL, 10), 1));
    }
    return least;
}

size_t wf_ram_bytes(void)
{
    const double ram = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (size_t)fmin(ram, least_limit("memory.max"));
}

/* OpenMP's own count follows the affinity mask, or else OMP_NUM_THREADS, which is the last word. */
int wf_usable_cores(uint32_t n_sharing)
{
    const int n_allowed = omp_get_max_threads();
    if (getenv("OMP_NUM_THREADS")) return n_allowed;
    const double n_all = fmin((double)sysconf(_SC_NPROCESSORS_ONLN), round(least_limit("cpu.max")));
    return (int)fmax(1, fmin(n_allowed, n_all / n_sharing));
}
