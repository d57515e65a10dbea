/* Training on several machines, with MPI.
 *
 * Each process is a rank of the team. Once a context has the team, these calls share their work:
 * those that make a corpus, wf_word2vec_train, wf_records_from_corpus, wf_records_load,
 * wf_glove_train, wf_svm_train and wf_graph_tune. Every rank must make them in the same order, with
 * the same arguments. They give each rank the whole result, or the same failure. */
#pragma once

#include "error.h"

typedef struct wf_team wf_team; /* NULL stands for a team of one. */

/* Joins the processes that mpirun or srun started together, and starts MPI unless the program has.
 * *team is NULL in a process that was started alone, and MPI is then not even loaded. */
wf_status wf_team_join(wf_team **team, wf_error *err);

/* Waits until every rank has come here, and meanwhile fails the shared calls of those that go on.
 * Each brings a status, and all leave with the first failure, if any, and its message. */
wf_status wf_team_finish(wf_team *team, wf_status status, wf_error *err);

/* Every rank must call it. It finishes first, and ends MPI if joining started that. */
void wf_team_free(wf_team *team);

uint32_t wf_team_rank(const wf_team *team);
uint32_t wf_team_size(const wf_team *team);

/* Fails, on every rank, unless they all have the same bytes. what is their name, for the message.
 */
wf_status wf_team_compare(wf_team *team, const void *bytes, size_t n_bytes, const char *what,
                          wf_error *err);
