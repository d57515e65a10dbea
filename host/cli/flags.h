/* A command's options as tables, from which both the parser and --help work. */
#pragma once

#include "cli/cli.h"

typedef enum cli_kind {
    CLI_SWITCH, /* bool */
    CLI_TEXT,   /* const char * */
    CLI_TEXTS,  /* cli_texts: the flag may be repeated. */
    CLI_FILES,  /* The same, but it takes every argument up to the next flag. */
    CLI_COUNT,  /* uint32_t */
    CLI_SEED,   /* uint64_t */
    CLI_SIZE,   /* uint64_t bytes, from such as 512M */
    CLI_REAL,   /* double */
    CLI_CHOICE, /* An enum: the place of the word in value, which reads "first|second". */
} cli_kind;

#define CLI_MAX_TEXTS 256

typedef struct cli_texts {
    const char *items[CLI_MAX_TEXTS];
    size_t count;
} cli_texts;

/* A table of these ends with a zeroed one. What target holds at the start is shown as the default,
 * unless it is zero or CLI_UNSET. */
typedef struct cli_flag {
    const char *name;
    cli_kind kind;
    void *target;
    const char *value; /* What --help calls the value. */
    const char *help;
    char letter;
} cli_flag;

#define CLI_UNSET UINT32_MAX
#define CLI_MAX_TABLES 13

typedef struct cli_syntax {
    const char *usage; /* What follows "warpfit". */
    const char *about;
    int min_arguments;
    int max_arguments; /* -1 for any number. */
    const cli_flag *tables[CLI_MAX_TABLES];
} cli_syntax;

typedef struct cli_arguments {
    const char *const *items;
    size_t count;
} cli_arguments;

/* Fills the targets, and returns the other arguments. Exits after --help, or on wrong usage. */
cli_arguments cli_parse(const cli_syntax *syntax, int argc, char **argv);

_Noreturn void cli_wrong_usage(const cli_syntax *syntax, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
