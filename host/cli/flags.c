#include "cli/flags.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FLAGS = 64, FIRST_LONG_ONLY = 256, HELP_COLUMN = 28 };

void cli_wrong_usage(const cli_syntax *syntax, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fputs("warpfit: ", stderr);
    vfprintf(stderr, format, args);
    va_end(args);
    fprintf(stderr, "\nUsage: warpfit %s\nAdd --help to list the options.\n", syntax->usage);
    exit(CLI_WRONG_USAGE);
}

/* The start of a word of "first|second", or NULL past the last. */
static const char *choice_at(const char *choices, unsigned index, int *length)
{
    for (; choices && index > 0; index--) {
        choices = strchr(choices, '|');
        if (choices) choices++;
    }
    *length = choices ? (int)strcspn(choices, "|") : 0;
    return choices;
}

static void print_default(const cli_flag *flag)
{
    int length;
    if (flag->kind == CLI_CHOICE) {
        const char *word = choice_at(flag->value, *(unsigned *)flag->target, &length);
        printf(" (default %.*s)", length, word);
    } else if (flag->kind == CLI_TEXT && *(const char **)flag->target) {
        printf(" (default %s)", *(const char **)flag->target);
    } else if (flag->kind == CLI_COUNT && *(uint32_t *)flag->target &&
               *(uint32_t *)flag->target != CLI_UNSET) {
        printf(" (default %" PRIu32 ")", *(uint32_t *)flag->target);
    } else if (flag->kind == CLI_SEED && *(uint64_t *)flag->target) {
        printf(" (default %" PRIu64 ")", *(uint64_t *)flag->target);
    } else if (flag->kind == CLI_REAL && *(double *)flag->target != 0) {
        printf(" (default %g)", *(double *)flag->target);
    }
}

static void print_help(const cli_syntax *syntax)
{
    printf("Usage: warpfit %s\n\n%s\n", syntax->usage, syntax->about);
    for (size_t table = 0; table < CLI_MAX_TABLES && syntax->tables[table]; table++) {
        putchar('\n');
        for (const cli_flag *flag = syntax->tables[table]; flag->name; flag++) {
            int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("  ");
            width += printf("--%s %s", flag->name, flag->value ? flag->value : "");
            if (width >= HELP_COLUMN) putchar('\n');
            printf("%*s%s", width < HELP_COLUMN ? HELP_COLUMN - width : HELP_COLUMN, "",
                   flag->help);
            print_default(flag);
            putchar('\n');
        }
    }
}

static bool parse_real(const char *text, double *value, const char **rest)
{
    char *end;
    *value = strtod(text, &end);
    *rest = end;
    return end != text && isfinite(*value);
}

static bool parse_size(const char *text, uint64_t *n_bytes)
{
    static const char prefixes[] = "KMGT";
    double value;
    if (!parse_real(text, &value, &text)) return false;
    const char *prefix = *text ? strchr(prefixes, toupper((unsigned char)*text)) : NULL;
    if (prefix) {
        value = ldexp(value, 10 * (int)(prefix - prefixes + 1));
        text += text[1] == 'i' ? 2 : 1;
    }
    if (value < 1 || value >= 0x1p64 || (*text && strcasecmp(text, "b") != 0)) return false;
    *n_bytes = (uint64_t)value;
    return true;
}

/* Returns NULL, or what the text should have been. */
static const char *set_flag(const cli_flag *flag, const char *text)
{
    const char *rest;
    char *end;
    double value;
    int length;
    switch (flag->kind) {
    case CLI_SWITCH:
        *(bool *)flag->target = true;
        return NULL;
    case CLI_TEXT:
        *(const char **)flag->target = text;
        return NULL;
    case CLI_TEXTS:
    case CLI_FILES: {
        cli_texts *texts = flag->target;
        if (texts->count == CLI_MAX_TEXTS) return "at most 256 values";
        texts->items[texts->count++] = text;
        return NULL;
    }
    case CLI_COUNT:
        if (!parse_real(text, &value, &rest) || *rest || value < 0 || value > UINT32_MAX ||
            value != floor(value))
            return "a whole number from 0 to the limit of 4294967295";
        *(uint32_t *)flag->target = (uint32_t)value;
        return NULL;
    case CLI_SEED:
        errno = 0;
        *(uint64_t *)flag->target = strtoull(text, &end, 10);
        return isdigit((unsigned char)*text) && !*end && !errno ? NULL
                                                                : "a whole number under 2^64";
    case CLI_SIZE:
        return parse_size(text, flag->target) ? NULL : "a size such as 512M or 4G";
    case CLI_REAL:
        return parse_real(text, flag->target, &rest) && !*rest ? NULL
                                                               : "a number such as 0.5 or 1e-4";
    case CLI_CHOICE:
        for (unsigned i = 0; (rest = choice_at(flag->value, i, &length)); i++) {
            *(unsigned *)flag->target = i;
            if (strncmp(text, rest, (size_t)length) == 0 && !text[length]) return NULL;
        }
        break;
    }
    return flag->value;
}

/* The tables in the form that getopt_long takes. */
typedef struct flag_list {
    cli_flag flags[MAX_FLAGS];
    struct option options[MAX_FLAGS + 2];
    char letters[2 * MAX_FLAGS + 3];
    int count;
} flag_list;

static void list_flags(const cli_syntax *syntax, flag_list *list)
{
    *list = (flag_list){.letters = ":h"};
    char *letter = list->letters + strlen(list->letters);
    for (size_t table = 0; table < CLI_MAX_TABLES && syntax->tables[table]; table++) {
        for (const cli_flag *flag = syntax->tables[table]; flag->name; flag++, list->count++) {
            assert(list->count < MAX_FLAGS);
            const int code = flag->letter ? flag->letter : FIRST_LONG_ONLY + list->count;
            list->flags[list->count] = *flag;
            list->options[list->count] =
                (struct option){flag->name, flag->kind != CLI_SWITCH, NULL, code};
            if (flag->letter) *letter++ = flag->letter;
            if (flag->letter && flag->kind != CLI_SWITCH) *letter++ = ':';
        }
    }
    list->options[list->count] = (struct option){"help", no_argument, NULL, 'h'};
}

static const cli_flag *find_flag(const flag_list *list, int code)
{
    for (int i = 0; i < list->count; i++)
        if (list->options[i].val == code) return &list->flags[i];
    return NULL;
}

/* Names the shortest option that starts as the typed one does. */
static _Noreturn void refuse_option(const cli_syntax *syntax, const flag_list *list,
                                    const char *typed)
{
    const char *like = NULL;
    for (int i = 0; i < list->count; i++) {
        const char *name = list->flags[i].name;
        if (strncmp(name, typed + 2, strcspn(typed + 2, "=")) != 0) continue;
        if (!like || strlen(name) < strlen(like)) like = name;
    }
    if (like) cli_wrong_usage(syntax, "there is no option %s, but there is --%s", typed, like);
    cli_wrong_usage(syntax, "there is no option %s", typed);
}

cli_arguments cli_parse(const cli_syntax *syntax, int argc, char **argv)
{
    flag_list list;
    list_flags(syntax, &list);
    for (int code, at;
         at = -1, (code = getopt_long(argc, argv, list.letters, list.options, &at)) != -1;) {
        if (code == 'h') {
            print_help(syntax);
            exit(CLI_OK);
        }
        if (code == ':') cli_wrong_usage(syntax, "%s needs a value", argv[optind - 1]);
        const cli_flag *flag = find_flag(&list, code == '?' ? optopt : code);
        if (code == '?' && flag) cli_wrong_usage(syntax, "--%s takes no value", flag->name);
        if (code == '?' && optopt) cli_wrong_usage(syntax, "there is no option -%c", optopt);
        if (!flag) refuse_option(syntax, &list, argv[optind - 1]);

        /* An abbreviation would break when a later release adds an option like it. */
        const char *typed = argv[optind - 1 - (optarg == argv[optind - 1])];
        if (at >= 0 && strcspn(typed + 2, "=") != strlen(flag->name))
            refuse_option(syntax, &list, typed);

        const char *wanted = set_flag(flag, optarg);
        while (!wanted && flag->kind == CLI_FILES && optind < argc && *argv[optind] != '-')
            wanted = set_flag(flag, argv[optind++]);
        if (wanted)
            cli_wrong_usage(syntax, "--%s takes %s, not \"%s\"", flag->name, wanted, optarg);
    }

    const int count = argc - optind;
    if (count < syntax->min_arguments) cli_wrong_usage(syntax, "an argument is missing");
    if (syntax->max_arguments >= 0 && count > syntax->max_arguments)
        cli_wrong_usage(syntax, "\"%s\" is one argument too many",
                        argv[optind + syntax->max_arguments]);
    return (cli_arguments){(const char *const *)argv + optind, (size_t)count};
}
