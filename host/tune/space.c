#include "tune/space.h"

#include <math.h>

static const struct parameter {
    const char *name;
    uint32_t size;
    const char *values[12]; /* None for weighers. */
} parameters[WF_N_PARAMETERS] = {
    {"alpha",
     12,
     {"0.4", "0.45", "0.5", "0.55", "0.6", "0.65", "0.7", "0.75", "0.8", "0.85", "0.9", "0.95"}},
    {"epsilon", 4, {"1e-3", "1e-4", "1e-5", "1e-6"}},
    {"forward", 12},
    {"reverse", 12},
    {"normalize", 2, {"no", "yes"}},
    {"only-entities", 2, {"no", "yes"}},
};

const char *wf_parameter_name(wf_parameter parameter)
{
    return parameters[parameter].name;
}

const char *wf_value_name(wf_parameter parameter, uint32_t value)
{
    const char *name = parameters[parameter].values[value];
    return name ? name : wf_weigher_name(value);
}

uint32_t wf_value_at(uint32_t point, wf_parameter parameter)
{
    for (wf_parameter lower = 0; lower < parameter; lower++)
        point /= parameters[lower].size;
    return point % parameters[parameter].size;
}

void wf_move_to_point(wf_graph_options *opts, uint32_t point)
{
    opts->alpha = (40 + 5 * wf_value_at(point, WF_TUNE_ALPHA)) / 100.0;
    opts->epsilon = 1 / pow(10, 3 + wf_value_at(point, WF_TUNE_EPSILON));
    opts->forward = wf_value_at(point, WF_TUNE_FORWARD);
    opts->reverse = wf_value_at(point, WF_TUNE_REVERSE);
    opts->normalize = wf_value_at(point, WF_TUNE_NORMALIZE);
    opts->only_entities = wf_value_at(point, WF_TUNE_ONLY_ENTITIES);
}

uint32_t wf_reach_at(uint32_t point)
{
    wf_graph_options opts;
    wf_move_to_point(&opts, point);
    return (uint32_t)lround(log(opts.epsilon) / log(1 - opts.alpha));
}
