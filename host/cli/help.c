#include "cli/help.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 28, WIDTH = 100 };

const char *cli_value_name(const cli_flag *flag)
{
    if (flag->choices) return flag->choices;
    const wf_option *option = flag->option;
    static const char *const usual[] = {"", "N", "N", "X", "CHAR", "TEXT", "TEXT"};
    static char joined[512];
    for (int i = 0, at = 0; option->choices && option->choices[i]; i++)
        at += sprintf(joined + at, i ? "|%s" : "%s", option->choices[i]);
    if (option->choices) return joined;
    return option->value ? option->value : option->is_bytes ? "SIZE" : usual[option->type];
}

/* Goes on from a column, and breaks lines after a separator. Returns the column that it ends in. */
static int print_wrapped(const char *text, const char *separator, int column, int indent)
{
    for (int length; *text; text += length) {
        length = (int)strcspn(text, separator);
        if (column + length >= WIDTH) column = printf("\n%*s", indent, "") - 1;
        length += text[length] != '\0';
        const bool ends_line = *separator == ' ' && text[length] &&
                               column + length + (int)strcspn(text + length, " ") >= WIDTH;
        printf("%.*s", length - ends_line, text);
        column += length;
    }
    return column;
}

static void describe(const cli_flag *flag, FILE *to)
{
    const wf_option *option = flag->option;
    const double value = wf_option_get(option, flag->values);
    fputs(option->help, to);
    if (option->needs) fprintf(to, "; for --%s", option->needs);
    if (option->automatic)
        fprintf(to, " (default: %s)", option->automatic);
    else if (option->choices)
        fprintf(to, " (default: %s)", option->choices[(size_t)value]);
    else if (option->type == WF_OPTION_TEXT && value != 0)
        fprintf(to, " (default: %s)", *(const char **)((char *)flag->values + option->offset));
    else if (option->type != WF_OPTION_SWITCH && (value != 0 || option->initial != 0))
        fprintf(to, " (default: %g)", value);
}

static void print_flag(const cli_flag *flag)
{
    const wf_option *option = flag->option;
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
    column += printf("--%s%s", flag->name, option->type == WF_OPTION_SWITCH ? "" : " ");
    column = print_wrapped(cli_value_name(flag), "|", column, 6);
    if (column + 2 > HELP_COLUMN) column = printf("\n") - 1;
    printf("%*s", HELP_COLUMN - column, "");

    char text[400] = "";
    FILE *to = fmemopen(text, sizeof text - 1, "w");
    if (to) describe(flag, to);
    if (to) fclose(to);
    print_wrapped(text, " ", HELP_COLUMN, HELP_COLUMN);
    putchar('\n');
}

static const char *title_of(const cli_flag *flag)
{
    return flag->is_repeat ? "" : flag->option->is_common ? "Common options" : flag->title;
}

static void print_group(const char *title, const cli_flag *flags, size_t n_flags)
{
    for (size_t i = 0, n_printed = 0; i < n_flags; i++) {
        if (strcmp(title_of(&flags[i]), title) != 0) continue;
        if (n_printed++ == 0) printf("\n%s:\n", title);
        print_flag(&flags[i]);
    }
}

void cli_print_help(const cli_syntax *syntax, const cli_flag *flags, size_t n_flags)
{
    printf("Usage: warpfit %s\n\nExamples:\n", syntax->usage);
    for (const char *at = syntax->examples; *at; at += strcspn(at, "\n") + 1)
        printf("    warpfit %.*s\n", (int)strcspn(at, "\n"), at);
    putchar('\n');
    print_wrapped(syntax->about, " ", 0, 0);
    putchar('\n');

    print_group("Common options", flags, n_flags);
    for (size_t i = 0; i < n_flags; i++) {
        const cli_flag *first = flags;
        while (strcmp(title_of(first), title_of(&flags[i])) != 0)
            first++;
        if (first == &flags[i] && !first->is_repeat && !first->option->is_common)
            print_group(first->title, flags, n_flags);
    }
}
