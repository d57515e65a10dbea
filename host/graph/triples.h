/* Graph files, read as a stream of triples. docs/graph.md describes the formats and the keys. */
#pragma once

#include "core/error.h"
#include "io/input.h"
#include "io/unicode.h"

#include <stdio.h>

/* Each term is its key, in UTF-8: an IRI without its brackets, _:label, or a literal in quotes. */
typedef struct wf_triple {
    wf_span subject;
    wf_span predicate; /* Empty in a plain edge. */
    wf_span object;
    bool has_literal;
    uint64_t line;
    bool has_weight;
    double weight;
} wf_triple;

#define WF_MAX_PARTS 128
#define WF_TRIPLES_PER_COMMIT 1024

/* Triples arrive in parts, each from one thread, and count once they are committed. */
typedef struct wf_triple_sink {
    /* If it fails with WF_ERR_FORMAT, the triple may be given again. */
    wf_status (*take)(void *user, size_t part, const wf_triple *triple, wf_error *err);
    /* Keeps the first of the parts in use, in their order, and forgets the others. */
    wf_status (*commit)(void *user, size_t n_kept, size_t n_used, wf_error *err);
    void *user;
    const wf_host *host;
    const wf_graph_read_options *opts;
    size_t n_files; /* Read so far. Blank nodes of different files are different. */
    wf_bad_bytes bad;
    uint64_t n_given; /* One at a time. */
} wf_triple_sink;

/* For a reader that works alone. The last few wait in part 0 for the next commit. */
static inline wf_status wf_give_triple(wf_triple_sink *sink, const wf_triple *triple, wf_error *err)
{
    WF_TRY(sink->take(sink->user, 0, triple, err));
    return ++sink->n_given % WF_TRIPLES_PER_COMMIT ? WF_OK : sink->commit(sink->user, 1, 1, err);
}

/* Picks the reader by the file's name, or failing that by its first lines. */
wf_status wf_read_triples(wf_input *in, wf_triple_sink *sink, wf_error *err);

typedef enum wf_rdf_syntax { WF_NTRIPLES, WF_TURTLE, WF_NQUADS, WF_TRIG } wf_rdf_syntax;

/* These take text. */
wf_status wf_read_rdf(wf_input *in, wf_rdf_syntax syntax, wf_triple_sink *sink, wf_error *err);
wf_status wf_read_edge_list(wf_input *in, wf_triple_sink *sink, wf_error *err);
wf_status wf_read_adjacency_list(wf_input *in, wf_triple_sink *sink, wf_error *err);
wf_status wf_read_matrix_market(wf_input *in, wf_triple_sink *sink, wf_error *err);

/* Completes the key of what belongs to its file, such as a blank node: /2 in the second file. */
static inline wf_status wf_scope_to_file(const wf_triple_sink *sink, wf_buffer *key, wf_error *err)
{
    char scope[24] = "";
    if (sink->n_files) snprintf(scope, sizeof scope, "/%zu", sink->n_files + 1);
    return wf_buffer_append(key, scope, strlen(scope), err);
}
