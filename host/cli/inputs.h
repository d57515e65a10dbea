/* Reading what several commands read, as a timed stage. */
#pragma once

#include "cli/run.h"

#define CLI_ABOUT_CORPORA                                                                          \
    "A corpus is a text file, a gzip file, a folder, or - for standard input. Put a sentence or "  \
    "a document on each line, as no window of context crosses a line."

wf_status cli_read_corpus(cli_run *run, const wf_corpus_options *opts, wf_corpus **corpus);
wf_status cli_read_graph(cli_run *run, const wf_graph_read_options *opts, wf_graph **graph);

/* Says, before training, whether the disk has room for the vectors. */
wf_status cli_check_room(cli_run *run, uint32_t n_rows, uint32_t dim);

/* Fails unless the vectors, which are the first input, have the word or some of its n-grams. The
 * failure names a key that may have been meant. */
wf_status cli_check_word(cli_run *run, const wf_vectors *vectors, const char *word);
