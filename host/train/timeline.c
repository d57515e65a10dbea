#include "train/timeline.h"

#include "plot/plot.h"

double wf_timeline_add(wf_timeline *timeline, wf_device *device, wf_activity activity,
                       wf_stream stream, wf_event *start, wf_event *end)
{
    for (int i = 0; timeline && i < 2 && timeline->counts[activity] < 2 * WF_TIMELINE_BATCHES;
         i++) {
        const size_t at = timeline->counts[activity]++;
        timeline->ms[activity][at] =
            1e3 * device->runtime->seconds_between(device, timeline->origin, i ? end : start);
        timeline->streams[activity][at] = stream;
    }
    return device->runtime->seconds_between(device, start, end);
}

wf_status wf_timeline_draw(const wf_timeline *timeline, const wf_device *device, const char *path,
                           wf_error *err)
{
    static const char *const names[WF_N_ACTIVITIES] = {"copy", "plan", "train"};
    wf_series series[WF_N_ACTIVITIES];
    for (int i = 0; i < WF_N_ACTIVITIES; i++)
        series[i] =
            (wf_series){names[i], timeline->ms[i], timeline->streams[i], timeline->counts[i]};
    const wf_plot plot = {device->info.description, "milliseconds", "stream", series,
                          WF_N_ACTIVITIES,          WF_PLOT_SPANS};
    return wf_write_plots(path, &plot, 1, err);
}
