/* A command's flags, which are rows of option tables: the library's, and its own. */
#pragma once

#include "cli/cli.h"

typedef struct cli_group {
    const char *title; /* In the help, for rows that name no group of their own. */
    const wf_option *options;
    void *values;       /* The struct. What it holds at the start is shown as the defaults. */
    const char *except; /* Names of options to leave out, between spaces. */
    const char *only;   /* Names of options or groups to take, if not all. */
} cli_group;

#define CLI_MAX_GROUPS 8

typedef struct cli_syntax {
    const char *usage; /* What follows "warpfit". */
    const char *examples;
    const char *about;
    int min_arguments;
    int max_arguments;   /* -1 for any number. */
    const char *shared;  /* Which of the options that all commands share it takes, as in only. */
    const char *formats; /* Those that it reads, as "text|table", if it does not read all. */
    cli_group groups[CLI_MAX_GROUPS];
} cli_syntax;

typedef struct cli_arguments {
    const char *const *items;
    size_t count;
} cli_arguments;

/* Options of several groups may share a name, and then a flag sets them all. */
typedef struct cli_flag {
    const wf_option *option;
    void *values;
    const char *title;
    const char *choices; /* Between bars, if it takes only some of its option's. */
    char name[32];       /* A switch that starts on has "no-" before its name. */
    bool is_repeat, is_given;
} cli_flag;

/* Fills the structs, and returns the other arguments. Exits after --help, or on wrong usage.
 * A process parses once, and the functions below speak of that. */
cli_arguments cli_parse(const cli_syntax *syntax, int argc, char **argv);

_Noreturn void cli_wrong_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* NULL past the last. */
const cli_flag *cli_flag_at(size_t index);
bool cli_is_given(const char *name);

/* The value of a flag that takes text, as a list. */
cli_arguments cli_texts_of(const cli_flag *flag);
