/* The points that are searched. A point's number is part of a checkpoint's format. */
#pragma once

#include "warpfit.h"

/* The digits of a point's number, lowest first. The points without only-entities so come first. */
typedef enum wf_parameter {
    WF_TUNE_ALPHA,
    WF_TUNE_EPSILON,
    WF_TUNE_FORWARD,
    WF_TUNE_REVERSE,
    WF_TUNE_NORMALIZE,
    WF_TUNE_ONLY_ENTITIES,
    WF_N_PARAMETERS,
} wf_parameter;

#define WF_N_POINTS (12 * 4 * 12 * 12 * 2 * 2)

const char *wf_parameter_name(wf_parameter parameter);
const char *wf_value_name(wf_parameter parameter, uint32_t value);
uint32_t wf_value_at(uint32_t point, wf_parameter parameter);

/* Sets what is searched. */
void wf_move_to_point(wf_graph_options *opts, uint32_t point);

/* About how many hops paint travels, to the nearest. */
uint32_t wf_reach_at(uint32_t point);
