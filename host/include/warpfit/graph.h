/* Graphs, and their embedding. */
#pragma once

#include "glove.h"

/* Nodes, and edges that may each have a predicate and a weight. */
typedef struct wf_graph wf_graph;

typedef struct wf_graph_read_options {
    uint32_t size;
    bool directed, undirected, weighted, unweighted;
    bool literals, skip_bad_lines;
    const char *const *excluded;
    size_t n_excluded;
    const char *entities_path, *pagerank_path;

    /* In place of those two files; see wf_labels_create. The entities' values are ignored. */
    const struct wf_labels *entities, *pagerank;

    const double *weights; /* For wf_graph_create: NULL, or one for each edge. With 0, it only names
                              its nodes. */
    bool is_part;          /* Such as a test set, in whose first row no name need come again. */
} wf_graph_read_options;

extern const wf_option_table wf_graph_read_table;
void wf_graph_read_options_init(wf_graph_read_options *opts, size_t size);

/* Reads N-Triples, Turtle, or a triple or an edge on each line, from files and folders. */
wf_status wf_graph_read(wf_context *ctx, const char *const *paths, size_t n_paths,
                        const wf_graph_read_options *opts, wf_graph **out, wf_error *err);
wf_status wf_graph_from_text(wf_context *ctx, const char *text, size_t n_bytes,
                             const wf_graph_read_options *opts, wf_graph **out, wf_error *err);

/* Copies n edges; predicates may be NULL. Each name is a key as it is, and never a literal. */
wf_status wf_graph_create(wf_context *ctx, const char *const *subjects,
                          const char *const *predicates, const char *const *objects, size_t n,
                          const wf_graph_read_options *opts, wf_graph **out, wf_error *err);

/* What a column of this name holds, in a table of edges: 0 for the subject, 1 for the predicate, 2
 * for the object, 3 for the weight, and -1 for none of them. */
int wf_graph_column_role(const char *name);

void wf_graph_free(wf_graph *graph);

uint32_t wf_graph_node_count(const wf_graph *graph);
uint64_t wf_graph_edge_count(const wf_graph *graph); /* An undirected one counts once. */

/* How a node shares paint among its edges. docs/graph.md defines them. */
typedef enum wf_weigher {
    WF_WEIGH_UNIFORM = 0,
    WF_WEIGH_PREDICATE_FREQUENCY = 1,
    WF_WEIGH_INVERSE_PREDICATE_FREQUENCY = 2,
    WF_WEIGH_PREDICATE_OBJECT_FREQUENCY = 3,
    WF_WEIGH_INVERSE_PREDICATE_OBJECT_FREQUENCY = 4,
    WF_WEIGH_OBJECT_FREQUENCY = 5,
    WF_WEIGH_INVERSE_OBJECT_FREQUENCY = 6,
    WF_WEIGH_INVERSE_OBJECT_FREQUENCY_SPLIT = 7,
    WF_WEIGH_PAGERANK = 8,
    WF_WEIGH_INVERSE_PAGERANK = 9,
    WF_WEIGH_PAGERANK_SPLIT = 10,
    WF_WEIGH_INVERSE_PAGERANK_SPLIT = 11,
} wf_weigher;

const char *wf_weigher_name(wf_weigher weigher); /* NULL past the last. */

typedef enum wf_graph_solver {
    WF_GRAPH_SVD = 0,
    WF_GRAPH_GLOVE = 1,
    WF_GRAPH_WALKS = 2,
    WF_GRAPH_JOINED = 3, /* The SVD's vectors and those of walks, made into one. */
    WF_GRAPH_AUTO = 4,
} wf_graph_solver;

typedef struct wf_graph_options {
    uint32_t size;
    wf_graph_solver solver;
    wf_weigher forward, reverse;
    uint32_t dim, epochs, max_per_row;
    bool normalize, predicates, only_entities;
    uint64_t seed;
    double alpha, epsilon;

    /* For walks. */
    uint32_t walks, length, window;
    double p, q;

    /* For the GloVe solver. */
    double lr, x_max, init_range;
    wf_glove_optimizer optimizer;
    wf_glove_schedule schedule;
    uint32_t in_flight;
} wf_graph_options;

extern const wf_option_table wf_graph_table;
void wf_graph_options_init(wf_graph_options *opts, size_t size);

/* KGloVe's settings instead: the GloVe solver, alpha 0.7, epsilon 1e-5, and whole rows. */
void wf_kglove_options_init(wf_graph_options *opts, size_t size);

/* Refuses what wf_graph_train would refuse, before a graph is read. */
wf_status wf_graph_options_check(const wf_graph_options *opts, wf_error *err);

/* Makes a vector for each node, and then for each predicate. report may be NULL. */
wf_status wf_graph_train(wf_context *ctx, const wf_graph *graph, const wf_graph_options *opts,
                         wf_vectors **out, wf_report **report, wf_error *err);

/* Writes the matrix that a solver would get, as wf_cooccur_save does. vocabulary_path and n_records
 * may be NULL. */
wf_status wf_graph_save_records(wf_context *ctx, const wf_graph *graph,
                                const wf_graph_options *opts, const char *records_path,
                                const char *vocabulary_path, uint64_t *n_records, wf_error *err);
