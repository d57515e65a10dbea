#include "cli/flags.h"

#include "cli/help.h"
#include "cli/print.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FLAGS = 80, FIRST_LONG_ONLY = 256 };

static const char *usage;
static cli_flag flags[MAX_FLAGS];
static const char **lists[MAX_FLAGS]; /* Of the flags that take several values. */
static size_t n_flags;

void cli_wrong_usage(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fputs("warpfit: ", stderr);
    vfprintf(stderr, format, args);
    va_end(args);
    fprintf(stderr, "\nUsage: warpfit %s\nAdd --help to list the options.\n", usage);
    exit(CLI_WRONG_USAGE);
}

const cli_flag *cli_flag_at(size_t index)
{
    return index < n_flags ? &flags[index] : NULL;
}

static const cli_flag *find_flag(const char *name)
{
    for (size_t i = 0; i < n_flags; i++)
        if (strcmp(flags[i].name, name) == 0) return &flags[i];
    return NULL;
}

bool cli_is_given(const char *name)
{
    return find_flag(name) && find_flag(name)->is_given;
}

cli_arguments cli_texts_of(const cli_flag *flag)
{
    const void *field = (char *)flag->values + flag->option->offset;
    if (flag->option->type == WF_OPTION_TEXTS) return *(const cli_arguments *)field;
    return (cli_arguments){field, *(const char *const *)field != NULL};
}

/* ---- Values. Each parser returns NULL, or what the text should have been. -------------------- */

static const char *parse_size(const char *text, double *value)
{
    static const char prefixes[] = "KMGT";
    char *rest;
    *value = strtod(text, &rest);
    const char *prefix = *rest ? strchr(prefixes, toupper((unsigned char)*rest)) : NULL;
    if (prefix) {
        *value = ldexp(*value, 10 * (int)(prefix - prefixes + 1));
        rest += rest[1] == 'i' ? 2 : 1;
    }
    const bool is_size = *value >= 1 && *value < 0x1p64 && (!*rest || strcasecmp(rest, "b") == 0);
    return is_size ? NULL : "a size such as 512M or 4G";
}

static bool is_listed(const char *word, const char *list)
{
    for (const char *at = list; word && *word && at && (at = strstr(at, word)); at++)
        if ((at == list || strchr(" |", at[-1])) && strchr(" |", at[strlen(word)])) return true;
    return false;
}

static const char *parse_choice(const cli_flag *flag, const char *text, double *value)
{
    const char *const *choices = flag->option->choices, *allowed = cli_value_name(flag);
    for (*value = 0; choices[(size_t)*value] && is_listed(text, allowed); ++*value)
        if (strcmp(text, choices[(size_t)*value]) == 0) return NULL;
    return allowed;
}

static const char *parse_character(const char *text, double *value)
{
    static const char *const names[] = {"\ttab", "\t\\t", " space", ",comma", ";semicolon", ".dot"};
    *value = (unsigned char)*text;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(text, names[i] + 1) != 0) continue;
        *value = *names[i];
        return NULL;
    }
    return strlen(text) == 1 ? NULL : "one character, tab or space";
}

static const char *parse_number(const cli_flag *flag, const char *text, double *value)
{
    const wf_option *option = flag->option;
    if (option->choices) return parse_choice(flag, text, value);
    if (option->is_bytes) return parse_size(text, value);
    if (option->type == WF_OPTION_CHARACTER) return parse_character(text, value);
    char *rest;
    *value = strtod(text, &rest);
    const bool is_number = rest != text && !*rest && !isnan(*value);
    if (option->type == WF_OPTION_REAL) return is_number ? NULL : "a number such as 0.5 or 1e-4";
    return is_number && *value >= 0 && *value <= UINT32_MAX && *value == floor(*value)
               ? NULL
               : "a whole number from 0 to the limit of 4294967295";
}

static const char *set_flag(cli_flag *flag, const char *text, int argc)
{
    const wf_option *option = flag->option;
    void *field = (char *)flag->values + option->offset;
    double value = option->initial == 0;
    flag->is_given = true;
    if (option->type == WF_OPTION_TEXT) {
        *(const char **)field = text;
    } else if (option->type == WF_OPTION_TEXTS) {
        cli_arguments *texts = field;
        const char ***list = &lists[flag - flags];
        if (!*list) *list = cli_must_have(calloc((size_t)argc, sizeof **list));
        texts->items = *list;
        (*list)[texts->count++] = text;
    } else if (option->type == WF_OPTION_LARGE && !option->is_bytes) {
        char *rest;
        errno = 0;
        *(uint64_t *)field = strtoull(text, &rest, 10);
        if (!isdigit((unsigned char)*text) || *rest || errno) return "a whole number under 2^64";
    } else {
        const char *wanted = text ? parse_number(flag, text, &value) : NULL;
        if (wanted) return wanted;
        wf_option_set(option, flag->values, value);
    }
    return NULL;
}

/* ---- The command line ------------------------------------------------------------------------ */

static void add_flags(const cli_group *group, const char *formats)
{
    for (const wf_option *option = group->options; option->name; option++) {
        if (is_listed(option->name, group->except) ||
            (group->only && !is_listed(option->name, group->only) &&
             !is_listed(option->group, group->only)))
            continue;
        assert(n_flags < MAX_FLAGS);
        cli_flag flag = {option, group->values, option->group ? option->group : group->title};
        snprintf(flag.name, sizeof flag.name, "%s%s",
                 option->type == WF_OPTION_SWITCH && option->initial != 0 ? "no-" : "",
                 option->name);
        flag.choices = strcmp(flag.name, "format") == 0 ? formats : NULL;
        flag.is_repeat = find_flag(flag.name) != NULL;
        flags[n_flags++] = flag;
    }
}

static int code_of(const cli_flag *flag)
{
    flag = find_flag(flag->name);
    return flag->option->letter ? flag->option->letter : FIRST_LONG_ONLY + (int)(flag - flags);
}

/* The flags in the form that getopt_long takes. */
static void list_flags(struct option *options, char *letters)
{
    letters = stpcpy(letters, ":h");
    *options++ = (struct option){"help", no_argument, NULL, 'h'};
    for (const cli_flag *flag = flags; flag < flags + n_flags; flag++) {
        const bool has_value = flag->option->type != WF_OPTION_SWITCH;
        *options++ = (struct option){flag->name, has_value, NULL, code_of(flag)};
        if (flag->option->letter) *letters++ = flag->option->letter;
        if (flag->option->letter && has_value) *letters++ = ':';
    }
}

/* Names the shortest option that starts as the typed one does. */
static _Noreturn void refuse_option(const char *typed)
{
    const char *like = NULL;
    for (const cli_flag *flag = flags; flag < flags + n_flags; flag++) {
        if (strncmp(flag->name, typed + 2, strcspn(typed + 2, "=")) != 0) continue;
        if (!like || strlen(flag->name) < strlen(like)) like = flag->name;
    }
    if (like) cli_wrong_usage("there is no option %s, but there is --%s", typed, like);
    cli_wrong_usage("there is no option %s", typed);
}

static void take_flag(cli_flag *flag, bool is_long, int argc, char **argv)
{
    /* An abbreviation would break when a later release adds an option like it. */
    const char *typed = argv[optind - 1 - (optarg == argv[optind - 1])];
    if (is_long && strcspn(typed + 2, "=") != strlen(flag->name)) refuse_option(typed);

    const char *wanted = set_flag(flag, optarg, argc);
    if (wanted) cli_wrong_usage("--%s takes %s, not \"%s\"", flag->name, wanted, optarg);
    const bool takes_all = flag->option->type == WF_OPTION_TEXTS && flag->option->role == WF_READS;
    while (takes_all && optind < argc && *argv[optind] != '-')
        set_flag(flag, argv[optind++], argc);
}

cli_arguments cli_parse(const cli_syntax *syntax, int argc, char **argv)
{
    struct option options[MAX_FLAGS + 2] = {0};
    char letters[2 * MAX_FLAGS + 3] = "";
    usage = syntax->usage;
    for (size_t i = 0; i < CLI_MAX_GROUPS && syntax->groups[i].options; i++)
        add_flags(&syntax->groups[i], syntax->formats);
    list_flags(options, letters);

    for (int code, at; at = -1, (code = getopt_long(argc, argv, letters, options, &at)) != -1;) {
        if (code == 'h') {
            cli_print_help(syntax, flags, n_flags);
            exit(CLI_OK);
        }
        if (code == ':') cli_wrong_usage("%s needs a value", argv[optind - 1]);
        for (cli_flag *flag = flags; flag < flags + n_flags; flag++) {
            if (code_of(flag) == code) take_flag(flag, at >= 0, argc, argv);
            if (code == '?' && code_of(flag) == optopt)
                cli_wrong_usage("--%s takes no value", flag->name);
        }
        if (code == '?' && optopt) cli_wrong_usage("there is no option -%c", optopt);
        if (code == '?') refuse_option(argv[optind - 1]);
    }

    const int count = argc - optind;
    if (count < syntax->min_arguments) cli_wrong_usage("an argument is missing");
    if (syntax->max_arguments >= 0 && count > syntax->max_arguments)
        cli_wrong_usage("\"%s\" is one argument too many", argv[optind + syntax->max_arguments]);
    return (cli_arguments){(const char *const *)argv + optind, (size_t)count};
}
