/* The table of a corpus's options. */
#include "core/options.h"

#include <math.h>

#define FIELD(name) WF_FIELD(wf_corpus_options, name)
#define FOR_EVENTS .needs = "item", .value = "COL", .group = "Events"
#define FOR_PHRASES .needs = "phrases", .group = "Phrases"

static const wf_option options[] = {
    {"tokenize", FIELD(tokenize), "words folds case and drops punctuation",
     .choices = WF_CHOICES("whitespace", "words", "letters"), .is_common = true},
    {"min-count", FIELD(min_count), "drop words that occur less often", .initial = 5,
     .is_common = true},
    {"text", FIELD(text_columns), "the columns of text, in a table or JSON Lines",
     .automatic = "text", .is_common = true, .value = "COLS"},
    {"max-vocab", FIELD(max_vocab), "keep only the N commonest words", .automatic = "all"},
    {"init", FIELD(init_path), "keep the words of an earlier run", .role = WF_READS,
     .value = "FILE"},

    {"item", FIELD(item_column),
     "the input is a log of events, and this column's cells are the words", .value = "COL",
     .group = "Events"},
    {"group", FIELD(group_column), "rows that agree in this column are one basket or session",
     .automatic = "each row by itself", FOR_EVENTS},
    {"order", FIELD(order_column), "the number or time that orders a group's events",
     .automatic = "as they are listed", FOR_EVENTS},

    {"phrases", FIELD(phrases), "join words that belong together, as in new_york",
     .group = "Phrases"},
    {"phrase-score", FIELD(phrase_score), "which of gensim's scores says that they do",
     .choices = WF_CHOICES("default", "npmi"), FOR_PHRASES},
    {"phrase-threshold", FIELD(phrase_threshold), "the score that a phrase must pass",
     .initial = NAN, .min = -1, .max = 1e300, .automatic = "10, or 0.5 for npmi", FOR_PHRASES},
    {"phrase-count", FIELD(phrase_count), "how often it must occur", .automatic = "5", FOR_PHRASES},
    {"connectors", FIELD(connectors),
     "words that may stand only inside a phrase, such as of,the; english names a usual set",
     .value = "WORDS", FOR_PHRASES},
    {"phrases-out", FIELD(phrases_out_path), "list the phrases, with their scores",
     .role = WF_WRITES, .value = "FILE", FOR_PHRASES},
    {"phrases-in", FIELD(phrases_in_path), "join the phrases of such a list", .role = WF_READS,
     .value = "FILE", .group = "Phrases"},
    {0},
};

const wf_option_table wf_corpus_table = {sizeof(wf_corpus_options), options};

void wf_corpus_options_init(wf_corpus_options *opts, size_t size)
{
    wf_options_init(&wf_corpus_table, opts, size);
}
