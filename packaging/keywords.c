/* Writes Python's module _keywords from the option tables: the types of the keywords, and the
 * parameters of the estimators. The build runs it. */
#include "warpfit.h"

#include <stdio.h>
#include <string.h>

static const struct kind {
    const char *name;
    const wf_option_table *table;
    bool is_estimator;
} classes[] = {
    {"ContextOptions", &wf_context_table},
    {"CorpusOptions", &wf_corpus_table},
    {"Word2vecOptions", &wf_word2vec_table},
    {"EmbedOptions", &wf_embed_table},
    {"MapOptions", &wf_map_table},
    {"CooccurOptions", &wf_cooccur_table},
    {"GloveOptions", &wf_glove_table},
    {"GraphReadOptions", &wf_graph_read_table},
    {"GraphOptions", &wf_graph_table},
    {"EvalOptions", &wf_eval_table},
    {"LinkOptions", &wf_link_table},
    {"RegressParameters", &wf_regress_table, .is_estimator = true},
    {"SvmParameters", &wf_svm_table, .is_estimator = true},
    {0},
};

static void print_type(const wf_option *option)
{
    static const char *const types[] = {
        [WF_OPTION_SWITCH] = "bool",        [WF_OPTION_COUNT] = "int",
        [WF_OPTION_LARGE] = "int",          [WF_OPTION_REAL] = "float",
        [WF_OPTION_CHARACTER] = "str",      [WF_OPTION_TEXT] = "Path",
        [WF_OPTION_TEXTS] = "Iterable[str]"};
    fputs(option->choices ? "Literal" : types[option->type], stdout);
    for (const char *const *choice = option->choices; choice && *choice; choice++)
        printf("%s\"%s\"%s", choice == option->choices ? "[" : "", *choice, choice[1] ? ", " : "]");
}

static void print_default(const wf_option *option)
{
    if (option->choices)
        printf(" | None = \"%s\"", option->choices[(size_t)option->initial]);
    else if (option->type == WF_OPTION_SWITCH)
        printf(" = %s", option->initial != 0 ? "True" : "False");
    else if (option->type == WF_OPTION_REAL)
        printf(" = float(\"%.15g\")", option->initial);
    else if (option->type == WF_OPTION_COUNT || option->type == WF_OPTION_LARGE)
        printf(" = %.0f", option->initial);
    else
        printf(" | None = None");
}

int main(void)
{
    puts("\"\"\"Written by the build, from the library's option tables.\"\"\"\n\n"
         "from collections.abc import Iterable\n"
         "from dataclasses import dataclass\n"
         "from typing import Literal, TypedDict\n\n"
         "from ._strings import Path");
    for (const struct kind *kind = classes; kind->name; kind++) {
        printf(kind->is_estimator
                   ? "\n\n@dataclass(kw_only=True, eq=False, repr=False)\nclass %s:\n"
                   : "\n\nclass %s(TypedDict, total=False):\n",
               kind->name);
        for (const wf_option *option = kind->table->options; option->name; option++) {
            const char *dot = strrchr(option->field, '.'), *name = dot ? dot + 1 : option->field;
            printf("    %s: ", strcmp(name, "cost") == 0 ? "C" : name); /* As in scikit-learn. */
            print_type(option);
            if (kind->is_estimator) print_default(option);
            printf("  # %s\n", option->help);
        }
    }
    return fflush(stdout) != 0;
}
