/* The commands under warpfit svm, and the flags that say how their documents are laid out. */
#pragma once

#include "cli/run.h"

typedef struct cli_documents {
    wf_documents described;
    cli_flag column_flags[5];
    cli_flag tree_flags[3];
} cli_documents;

/* The tables point into it, so it must not move afterwards. */
void cli_documents_init(cli_documents *documents);

int cli_svm_train(int argc, char **argv);
int cli_svm_predict(int argc, char **argv);
int cli_svm_test(int argc, char **argv);
