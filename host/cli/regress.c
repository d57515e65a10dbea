#include "cli/cli.h"

int cli_regress(int argc, char **argv)
{
    return CLI_FAILED;
}
