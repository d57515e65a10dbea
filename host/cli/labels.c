#include "cli/labels.h"

#include <math.h>

void cli_labelling_init(cli_labelling *l)
{
    *l = (cli_labelling){
        .flags =
            {
                {"id", CLI_TEXT, &l->name_column, "COL",
                 "the column of names, if there are over two"},
                {"label", CLI_TEXT, &l->value_column, "COL", "and that of their labels"},
                {"folds", CLI_COUNT, &l->opts.folds, "N", "of the cross-validation"},
                {"repeats", CLI_COUNT, &l->opts.repeats, "N", "each with other folds"},
            },
    };
    wf_eval_options_init(&l->opts, sizeof l->opts);
}

void cli_json_add_measures(cJSON *object, const double measures[WF_N_MEASURES])
{
    cJSON *known = cJSON_AddObjectToObject(object, "measures");
    for (uint32_t m = 0; m < WF_N_MEASURES; m++)
        if (!isnan(measures[m])) cJSON_AddNumberToObject(known, wf_measure_name(m), measures[m]);
}
