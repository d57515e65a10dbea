/* Colouring: a worked example, wettest-first colouring, and the same bits on every device. */
#include "check.h"
#include "reference_graph.h"

#include "graph/embed.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static wf_graph *graph_of(wf_context *ctx, const char *text)
{
    wf_graph *graph;
    CHECK_OK(wf_graph_from_text(ctx, text, strlen(text), NULL, &graph, &err));
    return graph;
}

/* Nodes and predicates must first appear in the order of their numbers. */
static wf_graph *graph_like(wf_context *ctx, reference_graph given)
{
    char *text = calloc((size_t)given.n_edges, 32), *end = text;
    for (const reference_edge *edge = given.edges; edge < given.edges + given.n_edges; edge++)
        end += sprintf(end, "n%d\tp%d\tn%d\n", edge->from, edge->predicate, edge->to);
    wf_graph *graph = graph_of(ctx, text);
    free(text);
    return graph;
}

typedef struct dense {
    float *values;
    size_t n_columns, n_rows;
} dense;

static wf_status spread_rows(void *user, wf_rows rows, wf_error *err)
{
    dense *matrix = user;
    for (uint32_t row = 0; row < rows.count; row++, matrix->n_rows++) {
        for (uint64_t at = rows.starts[row]; at < rows.starts[row + 1]; at++) {
            assert_true(rows.values[at] > 0);
            assert_true(at == rows.starts[row] || rows.columns[at] > rows.columns[at - 1]);
            matrix->values[matrix->n_rows * matrix->n_columns + rows.columns[at]] = rows.values[at];
        }
    }
    return WF_OK;
}

/* The rows of the first nodes. */
static float *colour(wf_context *ctx, const wf_graph *graph, const wf_graph_options *opts,
                     uint32_t n_rows)
{
    wf_embedding e;
    dense matrix = {.n_columns = wf_n_columns(graph, opts)};
    matrix.values = calloc(n_rows * matrix.n_columns, sizeof *matrix.values);
    CHECK_OK(wf_embedding_open(&e, ctx, graph, opts, &err));
    e.sources.count = n_rows;
    CHECK_OK(wf_colour(ctx, graph, &e.opts, e.sources, spread_rows, &matrix, &e.seconds, &err));
    assert_int_equal(matrix.n_rows, n_rows);
    free(e.sources.nodes);
    return matrix.values;
}

static wf_graph_options whole_rows(double epsilon)
{
    wf_graph_options opts;
    wf_graph_options_init(&opts, sizeof opts);
    opts.epsilon = epsilon;
    opts.max_per_row = opts.normalize = 0;
    return opts;
}

static void check_row(float *row, const double *expected, size_t n)
{
    for (size_t i = 0; i < n; i++)
        check_close("the row", i, row[i], expected[i], 1e-7);
    free(row);
}

static void the_worked_example(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    wf_graph *graph = graph_of(ctx, "a p b\na q c\nb p c\n");
    wf_graph_options opts = whole_rows(1e-12);

    /* Nothing leads to a, so the reverse walk adds only its own 0.5. */
    check_row(colour(ctx, graph, &opts, 1), (double[]){0.5 + 0.5, 0.125, 0.1875, 0.1875, 0.125}, 5);
    opts.epsilon = 0.25; /* Just what b gets, which is enough. */
    check_row(colour(ctx, graph, &opts, 1), (double[]){1, 0.125, 0.1875, 0.1875, 0.125}, 5);
    opts.epsilon = 0.26;
    check_row(colour(ctx, graph, &opts, 1), (double[]){1, 0.125, 0.125, 0.125, 0.125}, 5);

    opts.epsilon = 1e-12;
    opts.normalize = 1;
    check_row(colour(ctx, graph, &opts, 1), (double[]){0, 0.2, 0.3, 0.3, 0.2}, 5);
    opts.max_per_row = 3; /* Of b and q, which tie, the first stays. */
    check_row(colour(ctx, graph, &opts, 1), (double[]){0, 0.2, 0.3, 0.3, 0}, 5);
    opts.predicates = 0;
    check_row(colour(ctx, graph, &opts, 1), (double[]){0, 0.4, 0.6}, 3);
    wf_graph_free(graph);
    wf_context_free(ctx);
}

enum { N_NODES = 70, N_PREDICATES = 3, N_COLUMNS = N_NODES + N_PREDICATES, N_ROWS = 6 };

/* It has cycles, self-loops, parallel edges, a hub, and a last node that leads nowhere. */
static reference_graph tangle(reference_edge edges[3 * N_NODES])
{
    uint64_t random = 5;
    int n = 0;
    for (int node = 0; node + 1 < N_NODES; node++) {
        const int back = (int)(next_uniform(&random) * (node + 1));
        edges[n++] = (reference_edge){node, 0, node + 1};
        edges[n++] = (reference_edge){node, 1, back};
        edges[n++] = node % 3 ? (reference_edge){0, 2, node} : (reference_edge){node, 2, back};
    }
    return (reference_graph){edges, n, N_NODES, N_PREDICATES};
}

static void rounds_differ_from_wettest_first_only_by_truncation(void **state)
{
    reference_edge edges[3 * N_NODES];
    const reference_graph given = tangle(edges);
    wf_context *ctx = context_for(state, NULL);
    wf_graph *graph = graph_like(ctx, given);
    static const double epsilons[] = {1e-3, 1e-9};
    for (const double *epsilon = epsilons; epsilon < epsilons + WF_COUNT(epsilons); epsilon++) {
        wf_graph_options opts = whole_rows(*epsilon);
        opts.alpha = 0.7;
        float *rows = colour(ctx, graph, &opts, N_ROWS);
        for (int source = 0; source < N_ROWS; source++) {
            double row[N_COLUMNS] = {0};
            const double lost =
                reference_colour(given, source, false, opts.alpha, opts.epsilon, row) +
                reference_colour(given, source, true, opts.alpha, opts.epsilon, row);
            for (size_t i = 0; i < N_COLUMNS; i++)
                check_close("a row", i, rows[(size_t)source * N_COLUMNS + i], row[i],
                            lost + 1e-6 * row[i]);
        }
        free(rows);
    }
    wf_graph_free(graph);
    wf_context_free(ctx);
}

static void check_against_baseline(wf_context *ctx, const wf_graph *graph,
                                   const wf_graph_options *opts, uint32_t n_rows)
{
    wf_context *plain;
    wf_context_options plain_opts;
    wf_context_options_init(&plain_opts, sizeof plain_opts);
    plain_opts.device = "cpu";
    plain_opts.threads = 1;
    CHECK_OK(wf_context_create(&plain_opts, &plain, &err));
    float *rows = colour(ctx, graph, opts, n_rows), *expected = colour(plain, graph, opts, n_rows);
    assert_memory_equal(rows, expected, sizeof *rows * n_rows * wf_n_columns(graph, opts));
    free(rows);
    free(expected);
    wf_context_free(plain);
}

static void bits_depend_on_neither_device_nor_batches(void **state)
{
    reference_edge edges[3 * N_NODES];
    wf_context *ctx = context_for(state, NULL);
    wf_graph *graph = graph_like(ctx, tangle(edges));
    wf_graph_options opts = whole_rows(1e-2);
    ctx->host.memory_bytes = 16 * WF_KIB; /* Some batches then overflow the pool. */
    check_against_baseline(ctx, graph, &opts, N_NODES);
    opts.normalize = 1;
    opts.max_per_row = 9;
    opts.forward = WF_WEIGH_PAGERANK;
    ctx->device_memory_bytes = 32 * WF_KIB; /* And sources take turns in a few tables. */
    check_against_baseline(ctx, graph, &opts, N_NODES / 2);

    wf_embedding e;
    ctx->device_memory_bytes = 100;
    CHECK_OK(wf_embedding_open(&e, ctx, graph, &opts, &err));
    CHECK_FAILS(wf_colour(ctx, graph, &opts, e.sources, NULL, NULL, &e.seconds, &err),
                WF_ERR_MEMORY, "but 100 bytes");
    free(e.sources.nodes);
    wf_graph_free(graph);
    wf_context_free(ctx);
}

/* Hubs of these sizes fit a GPU's first hash table, and overflow it. */
static void hubs_cost_little_and_keep_their_share(void **state)
{
    enum { N_SMALL = 700, N_LEAVES = 4500, N_KEPT = 40 };
    reference_edge *edges = calloc(N_LEAVES + N_SMALL + 1, sizeof *edges);
    int n = 0;
    edges[n++] = (reference_edge){0, 0, 1};
    for (int leaf = 0; leaf < N_LEAVES; leaf++)
        edges[n++] = (reference_edge){1, 0, 2 + leaf};
    for (int leaf = 0; leaf < N_SMALL; leaf++)
        edges[n++] = (reference_edge){2, 0, 3 + leaf * leaf % (N_LEAVES - 1)};
    wf_context *ctx = context_for(state, NULL);
    wf_graph *graph = graph_like(ctx, (reference_graph){.edges = edges, .n_edges = n});
    wf_graph_options opts = whole_rows(1e-3);
    opts.normalize = 1;
    check_against_baseline(ctx, graph, &opts, 4);

    float *whole = colour(ctx, graph, &opts, 1);
    opts.max_per_row = N_KEPT;
    float *cut = colour(ctx, graph, &opts, 1);
    for (uint32_t i = 0; i < wf_n_columns(graph, &opts);
         i++) /* The hub, its first leaves, and p0. */
        check_close("a cut row", i, cut[i], i < N_KEPT || i == N_LEAVES + 2 ? whole[i] : 0,
                    1e-6 * whole[i]);
    free(cut);

    /* The leaves now get only traces, which are skipped unless the hub is the source. */
    const uint32_t n_columns = wf_n_columns(graph, &opts);
    opts.epsilon = 0.1;
    cut = colour(ctx, graph, &opts, 2);
    check_close("the hub", 1, cut[1], whole[1], 0.01 * whole[1]);
    for (uint32_t leaf = 2; leaf < N_KEPT; leaf++)
        assert_true(cut[leaf] == 0 && (leaf == N_KEPT - 1 || cut[n_columns + leaf] > 0));
    free(whole);
    free(cut);
    free(edges);
    wf_graph_free(graph);
    wf_context_free(ctx);
}

/* The CPU's table has 2^15 places. */
static void columns_that_collide_stay_apart(void **state)
{
    enum { FAR = 1 << 15 };
    reference_edge *edges = calloc(FAR + 3, sizeof *edges);
    edges[0] = (reference_edge){0, 0, 1};
    for (int node = 2; node <= FAR + 1; node++)
        edges[node - 1] = (reference_edge){node, 0, node};
    edges[FAR + 1] = (reference_edge){0, 0, FAR + 1};
    edges[FAR + 2] = (reference_edge){1, 0, FAR + 1};
    wf_context *ctx = context_for(state, NULL);
    wf_graph *graph = graph_like(ctx, (reference_graph){.edges = edges, .n_edges = FAR + 3});
    wf_graph_options opts = whole_rows(1e-9);
    opts.predicates = 0;

    /* The far node keeps all that reaches it, through its self-loop. */
    float *rows = colour(ctx, graph, &opts, 2), *second = rows + FAR + 2;
    check_close("near", 0, rows[1], 0.125, 1e-7);
    check_close("far", 0, rows[FAR + 1], 0.375, 1e-7);
    check_close("near", 1, second[1], 1, 1e-7);
    check_close("far", 1, second[FAR + 1], 0.5, 1e-7);
    free(rows);
    free(edges);
    wf_graph_free(graph);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_DEVICE(the_worked_example),
        ON_BOTH_BACKENDS(rounds_differ_from_wettest_first_only_by_truncation),
        ON_EVERY_DEVICE(bits_depend_on_neither_device_nor_batches),
        ON_BOTH_BACKENDS(hubs_cost_little_and_keep_their_share),
        ON_EVERY_CPU(columns_that_collide_stay_apart),
    };
    return RUN_TESTS(tests);
}
