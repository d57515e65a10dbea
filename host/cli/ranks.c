#include "cli/ranks.h"

#include "cli/cli.h"
#include "cli/print.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ADVICE "to run separate jobs under mpirun, set WARPFIT_MPI=no"

wf_team *cli_team;

static void leave(void)
{
    /* mpirun sends it once any rank has failed, which by now interrupts nothing. */
    signal(SIGTERM, SIG_DFL);
    wf_team_free(cli_team);
}

static wf_status compare_arguments(int argc, char **argv, wf_error *err)
{
    wf_status st = wf_team_compare(cli_team, &argc, sizeof argc, "arguments", err);
    for (int i = 1; st == WF_OK && i < argc; i++)
        st = wf_team_compare(cli_team, argv[i], strlen(argv[i]), "arguments", err);
    return st;
}

static bool is_shared(const char *command, const char *next)
{
    return strcmp(command, "word2vec") == 0 || strcmp(command, "glove") == 0 ||
           strcmp(command, "tune") == 0 ||
           (strcmp(command, "svm") == 0 && strcmp(next, "train") == 0);
}

/* Those that tell of a machine run on each. */
static bool is_local(const char *command)
{
    return *command == '-' || strcmp(command, "devices") == 0 || strcmp(command, "verify") == 0 ||
           strcmp(command, "bench") == 0;
}

void cli_join_team(int argc, char **argv)
{
    wf_error err;
    if (argc < 2 || is_local(argv[1])) return;
    if (wf_team_join(&cli_team, &err) != WF_OK) {
        fprintf(stderr, "warpfit: %s\n", err.message);
        exit(CLI_FAILED);
    }
    if (!cli_team) return;
    atexit(leave);
    if (!cli_writes()) {
        cli_must_have(freopen("/dev/null", "w", stdout));
        cli_must_have(freopen("/dev/null", "w", stderr));
    }
    if (compare_arguments(argc, argv, &err) != WF_OK)
        fprintf(stderr, "warpfit: %s; " ADVICE "\n", err.message);
    else if (!is_shared(argv[1], argc > 2 ? argv[2] : ""))
        fputs("warpfit: only word2vec, glove, svm train and tune run on several ranks; " ADVICE
              "\n",
              stderr);
    else
        return;
    exit(CLI_WRONG_USAGE);
}
