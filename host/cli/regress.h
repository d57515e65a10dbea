/* What the files of warpfit regress share. */
#pragma once

#include "cli/run.h"

extern const char *const cli_designs[]; /* The library's, and then "all". */

/* One of the runs that a command asks for. */
typedef struct cli_fit {
    wf_regress_options opts;
    wf_regressor *model;
    wf_report *report;
} cli_fit;

double cli_fit_figure(const cli_fit *fit, const char *name);

/* Prints the best one's coefficients, after a table of all if there are several. test is its score
 * on another table, if that has any rows. */
void cli_print_fits(const cli_run *run, const cli_fit *fits, size_t n_fits, const cli_fit *best,
                    wf_regress_score test);
