/* Reading documents in one pass, and in bounded memory. */
#pragma once

#include "core/host.h"
#include "svm/chunk.h"

/* Completes and checks the caller's description of its documents. columns has the defaults. */
wf_status wf_svm_make_request(const wf_documents *documents, wf_columns columns, bool wants_labels,
                              wf_svm_request *request, wf_error *err);

/* What to call the documents in a message. */
const char *wf_svm_input_name(const wf_svm_request *request);

/* Their size on disk or in memory; 0 if one is a pipe. */
uint64_t wf_svm_input_bytes(const wf_svm_request *request);

/* Gets each parsed chunk in order, on the calling thread, while no other is being parsed. Where
 * no labels are wanted, it gets NULL before each wait for a pipe. */
typedef wf_status wf_svm_chunk_fn(void *user, const wf_svm_chunk *chunk, wf_error *err);

/* stage names the progress. */
wf_status wf_svm_read(const wf_host *host, const wf_svm_request *request, const char *stage,
                      wf_svm_chunk_fn *on_chunk, void *user, wf_error *err);
