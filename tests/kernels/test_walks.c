/* Walks: node2vec's chances, RDF2Vec's lines, and the same tokens on every device. */
#include "check.h"
#include "reference_walks.h"

#include "graph/embed.h"
#include "graph/walks.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = REFERENCE_NODES };

/* Two triangles, a loop and a leaf. 0 to 3 and 4 to 1 lead one way. */
static const reference_walks weighted = {{{0, 1, 4, 2, 0, 0},
                                          {1, 0, 0.5, 0, 0, 0},
                                          {4, 0.5, 3, 1, 1, 0},
                                          {0, 0, 1, 0, 2, 9},
                                          {0, 7, 1, 2, 0, 0},
                                          {0, 0, 0, 9, 0, 0}}};

/* The nodes first appear in the order of their numbers. */
static wf_graph *graph_like(wf_context *ctx, const reference_walks *given, bool is_weighted)
{
    char text[1000] = "source target weight\n", *end = text + strlen(text);
    for (int from = 0; from < N; from++)
        for (int to = 0; to < N; to++)
            if (given->weights[from][to] > 0)
                end += sprintf(end, "%d %d %g\n", from, to, given->weights[from][to]);
    wf_graph *graph;
    const wf_graph_read_options opts = {sizeof opts, .directed = true, .unweighted = !is_weighted};
    CHECK_OK(wf_graph_from_text(ctx, text, strlen(text), &opts, &graph, &err));
    return graph;
}

static wf_graph_options options(uint32_t n_walks, uint32_t length, double p, double q)
{
    wf_graph_options opts;
    wf_graph_options_init(&opts, sizeof opts);
    opts.solver = WF_GRAPH_WALKS;
    opts.walks = n_walks;
    opts.length = length;
    opts.p = p;
    opts.q = q;
    return opts;
}

/* Also checks the counts. */
static wf_buffer walk(wf_context *ctx, const wf_graph *graph, wf_graph_options opts)
{
    wf_embedding e;
    wf_store store = {0};
    uint64_t *counts = calloc(wf_n_columns(graph, &opts), sizeof *counts);
    CHECK_OK(wf_embedding_open(&e, ctx, graph, &opts, &err));
    CHECK_OK(wf_make_walks(ctx, graph, &e.opts, e.sources, &store, counts, &err));
    wf_buffer tokens = {0};
    CHECK_OK(wf_buffer_append(&tokens, wf_store_view(&store), store.size, &err));
    for (size_t i = 0; i < WF_N_ITEMS(uint32_t, tokens); i++)
        counts[WF_ITEMS(uint32_t, tokens)[i] & WF_TOKEN_WORD]--;
    for (uint32_t id = 0; id < wf_n_columns(graph, &opts); id++)
        assert_int_equal(counts[id], 0);
    free(counts);
    free(e.sources.nodes);
    wf_store_free(&store);
    return tokens;
}

/* Every count is within five standard deviations, so none of a step that cannot be taken. */
static void check_chances(wf_context *ctx, bool is_weighted, double p, double q)
{
    reference_walks exact = weighted;
    exact.p = p;
    exact.q = q;
    for (int cell = 0; cell < N * N && !is_weighted; cell++)
        exact.weights[cell / N][cell % N] = exact.weights[cell / N][cell % N] > 0;
    wf_graph *graph = graph_like(ctx, &exact, is_weighted);
    wf_buffer tokens = walk(ctx, graph, options(150, 150, p, q));
    assert_int_equal(WF_N_ITEMS(uint32_t, tokens), N * 150 * 150);

    double counts[N + 1][N][N + 1] = {0}; /* The last of each row is its sum. */
    int before = -1, node = -1;
    for (size_t i = 0; i < WF_N_ITEMS(uint32_t, tokens); i++) {
        const uint32_t token = WF_ITEMS(uint32_t, tokens)[i];
        const int next = (int)(token & WF_TOKEN_WORD);
        if (token & WF_TOKEN_STARTS_LINE) node = -1;
        if (node >= 0) counts[before + 1][node][next]++;
        if (node >= 0) counts[before + 1][node][N]++;
        before = node;
        node = next;
    }
    for (before = -1; before < N; before++) {
        for (int cell = 0; cell < N * N; cell++) {
            const double *row = counts[before + 1][cell / N];
            const double chance = reference_chance(&exact, before, cell / N, cell % N);
            check_close("a step's count", (size_t)cell, row[cell % N], row[N] * chance,
                        chance > 0 ? 5 * sqrt(row[N] * chance * (1 - chance)) + 1 : 0);
        }
    }
    wf_buffer_free(&tokens);
    wf_graph_free(graph);
}

/* With the last two, many steps run out of tries. */
static void steps_have_node2vecs_chances(void **state)
{
    static const double biases[][2] = {{1, 1}, {0.25, 4},  {4, 0.25},
                                       {2, 3}, {0.002, 1}, {1e6, 300}};
    wf_context *ctx = context_for(state, NULL);
    for (size_t i = 0; i < WF_COUNT(biases); i++) {
        check_chances(ctx, true, biases[i][0], biases[i][1]);
        check_chances(ctx, false, biases[i][0], biases[i][1]);
    }
    wf_context_free(ctx);
}

/* a, b and c are 0 to 2, and p and q are 3 and 4. No walk leaves c, so it starts none. */
static void predicates_lie_between_nodes_and_dead_ends_get_more_rounds(void **state)
{
    static const char text[] = "<x:a> <x:p> <x:b> .\n<x:b> <x:q> <x:c> .\n";
    static const uint32_t line[] = {0, 3, 1, 4, 2};
    wf_context *ctx = context_for(state, NULL);
    wf_graph *graph;
    CHECK_OK(wf_graph_from_text(ctx, text, strlen(text), NULL, &graph, &err));
    wf_buffer tokens = walk(ctx, graph, options(0, 80, 1, 1));
    assert_int_equal(WF_N_ITEMS(uint32_t, tokens), 100 * (5 + 3));
    size_t n_from_a = 0;
    for (const uint32_t *at = WF_ITEMS(uint32_t, tokens); (char *)at < tokens.data + tokens.size;) {
        const size_t skipped = 2 * (size_t)(*at ^ WF_TOKEN_STARTS_LINE);
        assert_in_range(skipped, 0, 2);
        assert_memory_equal(at + 1, line + skipped + 1, (4 - skipped) * sizeof *at);
        n_from_a += skipped == 0;
        at += 5 - skipped;
    }
    assert_int_equal(n_from_a, 100);
    wf_buffer_free(&tokens);
    wf_graph_free(graph);
    wf_context_free(ctx);
}

static void tokens_depend_on_neither_device_nor_batches(void **state)
{
    enum { N_NODES = 300 };
    char *text = calloc(4 * N_NODES + 1, 32), *end = stpcpy(text, "source target weight\n");
    uint64_t random = 1;
    for (int i = 0; i < 4 * N_NODES; i++)
        end += sprintf(end, "%d %d %.3f\n", i / 4, (int)(N_NODES * pow(next_uniform(&random), 3)),
                       next_uniform(&random));
    wf_context *ctx = context_for(state, NULL), *plain = context_for(&(void *){&on_baseline}, NULL);
    wf_graph *graph;
    CHECK_OK(wf_graph_from_text(ctx, text, strlen(text), NULL, &graph, &err));
    const wf_graph_options opts = options(2, 30, 0.03, 2);
    wf_buffer expected = walk(plain, graph, opts);
    for (int is_tight = 0; is_tight < 2; is_tight++) {
        if (is_tight)
            ctx->device_memory_bytes = device_of(ctx)->sees_host_memory ? 8 * WF_KIB : 64 * WF_KIB;
        wf_buffer got = walk(ctx, graph, opts);
        assert_int_equal(got.size, expected.size);
        assert_memory_equal(got.data, expected.data, got.size);
        wf_buffer_free(&got);
    }
    wf_buffer_free(&expected);
    wf_graph_free(graph);
    wf_context_free(plain);
    wf_context_free(ctx);
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(steps_have_node2vecs_chances),
        ON_BOTH_BACKENDS(predicates_lie_between_nodes_and_dead_ends_get_more_rounds),
        ON_EVERY_DEVICE(tokens_depend_on_neither_device_nor_batches),
    };
    return RUN_TESTS(tests);
}
