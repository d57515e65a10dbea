#include "cli/cli.h"

int cli_svm(int argc, char **argv)
{
    return CLI_FAILED;
}
