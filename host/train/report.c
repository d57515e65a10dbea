#include "train/report.h"

#include <assert.h>
#include <stdlib.h>

wf_report *wf_report_create(const wf_device_info *device, size_t n_epochs)
{
    wf_report *report = calloc(1, sizeof *report + n_epochs * sizeof *report->losses);
    if (!report) return NULL;
    report->device = *device;
    report->n_epochs = n_epochs;
    return report;
}

void wf_figures_add(wf_figures *figures, const char *name, double value)
{
    assert(figures->count < WF_MAX_FIGURES);
    figures->items[figures->count++] = (wf_figure){name, value};
}

const char *wf_report_device(const wf_report *report)
{
    return report->device.id;
}

const double *wf_report_losses(const wf_report *report, size_t *n_epochs)
{
    *n_epochs = report->n_epochs;
    return report->losses;
}

const wf_figure *wf_report_seconds(const wf_report *report, size_t *n)
{
    *n = report->seconds.count;
    return report->seconds.items;
}

const wf_figure *wf_report_figures(const wf_report *report, size_t *n)
{
    *n = report->figures.count;
    return report->figures.items;
}

void wf_report_free(wf_report *report)
{
    free(report);
}
