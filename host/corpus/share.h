/* A corpus that the ranks of a team share. Each has a run of its tokens, in the order of the ranks.
 *
 * The files' bytes are cut into equal shares. A rank opens only the files that its share touches.
 * It seeks in plain text, and passes over the start of a table or a compressed file. */
#pragma once

#include "corpus/corpus.h"
#include "io/input.h"
#include "team/team.h"

typedef struct wf_share {
    uint64_t first, end; /* In all the files' bytes. */
    uint64_t passed;     /* The bytes of the files before the one at hand. */
    uint64_t size;       /* Of that. */

    /* Only a rank's first file can start in the middle. */
    const char *cut_file;
    uint64_t cut_offset, n_lines_passed; /* The lines are counted late if it was sought. */
    bool starts_line;
} wf_share;

/* Fails unless every rank sees files of the same sizes. */
wf_status wf_share_plan(wf_team *team, const wf_paths *files, wf_share *share, wf_error *err);

/* Moves on to the next file, and says whether any of it is this rank's. */
bool wf_share_reaches(wf_share *share, const char *path);

/* Limits that file's input to this rank's words. It must be able to seek. */
wf_status wf_share_seek(wf_share *share, wf_input *in, wf_error *err);

/* For any other: whether what it gives next comes before this rank's part (-1), in it, or after. */
int wf_share_locate(const wf_share *share, const wf_input *in);
void wf_share_pass_over(wf_share *share, const wf_input *in, wf_span text);

/* A line's number in its file, from its number in this rank's part. */
uint64_t wf_share_line(const wf_share *share, const char *file, uint64_t line);

/* Gives each rank the words and counts of all. Its own keep their ids. */
wf_status wf_pool_words(wf_team *team, wf_corpus *corpus, wf_error *err);

/* Of a corpus that every rank has whole, each keeps a share. */
wf_status wf_keep_share(wf_team *team, wf_corpus *corpus, wf_error *err);

/* The opposite: gives each rank all the tokens. Free them even on failure. */
wf_status wf_gather_tokens(const wf_host *host, const wf_corpus *corpus, wf_store *all,
                           wf_error *err);

/* Tells the user what any rank has to warn of, once. Each warning ends in NUL. */
wf_status wf_pool_warnings(wf_team *team, const wf_host *host, wf_span own, wf_error *err);
