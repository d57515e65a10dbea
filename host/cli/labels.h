/* What eval and tune share: the flags for label files and folds, and printing measures. */
#pragma once

#include "cli/flags.h"

#include <cjson/cJSON.h>

typedef struct cli_labelling {
    const char *name_column, *value_column;
    wf_eval_options opts;
    cli_flag flags[5];
} cli_labelling;

/* The table points into it, so it must not move afterwards. */
void cli_labelling_init(cli_labelling *l);

/* Adds "measures", with those that are not NaN. */
void cli_json_add_measures(cJSON *object, const double measures[WF_N_MEASURES]);
