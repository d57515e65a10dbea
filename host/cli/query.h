/* What nearest and analogy share: finding the words that the user typed. */
#pragma once

#include "cli/run.h"

typedef struct cli_query {
    uint32_t k;
    bool wants_all;
} cli_query;

extern const wf_option cli_query_options[];

/* The failure names a key that may have been meant. path is that of the vectors. */
wf_status cli_find_word(cli_run *run, const wf_vectors *vectors, const char *path, const char *word,
                        uint32_t *row);
