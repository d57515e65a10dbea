/* The warpfit command: finds the subcommand. */
#include "cli/cli.h"
#include "cli/ranks.h"

#include <stdio.h>
#include <string.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"word2vec", cli_word2vec, "train word2vec vectors from text"},
    {"glove", cli_glove, "train GloVe vectors from text or records"},
    {"cooccur", cli_cooccur, "count co-occurrence records"},
    {"graph", cli_graph, "embed the nodes and predicates of a graph"},
    {"kglove", cli_graph, "the same, with KGloVe's matrix and solver"},
    {"tune", cli_tune, "search for the graph options that best predict labels"},
    {"regress", cli_regress, "fit a least-squares model to a table, or apply one"},
    {"svm", cli_svm, "train, apply or test linear SVMs that tag documents"},
    {"embed", cli_embed, "make a vector for each document, from those of its words"},
    {"nearest", cli_nearest, "list the neighbours of words, or search documents"},
    {"analogy", cli_analogy, "answer \"A is to B as C is to what?\""},
    {"plot", cli_plot, "draw a map of words or nodes"},
    {"eval", cli_eval, "score vectors on similarities, analogies or labels"},
    {"convert", cli_convert, "rewrite vectors in another format"},
    {"devices", cli_devices, "list the CPU and the GPUs"},
    {"verify", cli_verify, "check each kernel against its mirror"},
    {"bench", cli_bench, "time each kernel"},
    {0},
};

static void print_usage(FILE *to)
{
    fputs("Usage: warpfit COMMAND [ARGUMENT...]\n\nCommands:\n", to);
    for (const struct command *command = commands; command->name; command++)
        fprintf(to, "  %-10s %s\n", command->name, command->summary);
    fputs("\nwarpfit COMMAND --help shows its examples and options.\n", to);
}

static int run(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    for (const struct command *command = commands; command->name; command++)
        if (strcmp(name, command->name) == 0) return command->run(argc - 1, argv + 1);

    if (strcmp(name, "--version") == 0) {
        printf("warpfit %s\n", wf_version());
        return CLI_OK;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_usage(stdout);
        return CLI_OK;
    }
    if (argc > 1) fprintf(stderr, "warpfit: there is no command \"%s\"\n", name);
    print_usage(stderr);
    return CLI_WRONG_USAGE;
}

int main(int argc, char **argv)
{
    cli_join_team(argc, argv);
    const int status = run(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    perror("warpfit: standard output: cannot write");
    return CLI_FAILED;
}
