/* The command as one of several ranks. Rank 0 alone writes files and messages. */
#pragma once

#include "warpfit.h"

extern wf_team *cli_team; /* NULL in a process that was started alone. */

/* Exits if the ranks cannot share this command. Otherwise they leave the team when they exit. */
void cli_join_team(int argc, char **argv);

static inline bool cli_writes(void)
{
    return wf_team_rank(cli_team) == 0;
}
