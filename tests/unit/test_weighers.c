/* The twelve weighers and PageRank, on a graph worked by hand. */
#include "check.h"

#include "graph/weigh.h"

#include <stdlib.h>

/* p has 5 edges and q 2. Of b's 3 arrivals 2 are by p, and of c's 2 one is by q. */
static const char text[] = "a p b\na q c\nd p b\nd p c\ne q b\ne p f\ng p f\na p b\n";
enum { A, B, C, D, E, F, G, P, Q };

/* Nothing leads to a, d or e, so each has 0.15 to share between two edges. */
#define RANK_B (0.15 + 0.85 * 3 * 0.075)
#define RANK_C (0.15 + 0.85 * 2 * 0.075)

static double weight_of(wf_flow flow, int node, uint32_t target)
{
    for (uint64_t at = flow.starts[node]; at < flow.starts[node + 1]; at++)
        if (flow.steps[at].target == target) return flow.steps[at].weight;
    return 0;
}

typedef struct worked {
    double b, c; /* The raw weights from a. */
    double e,
        g; /* And from f, in reverse, where 2 edges lead to e, one of them by p, and 1 to g. */
} worked;

static void each_weigher_gives_its_worked_weights(void **state)
{
    static const worked raws[] = {
        [WF_WEIGH_UNIFORM] = {1, 1, 1, 1},
        [WF_WEIGH_PREDICATE_FREQUENCY] = {5, 2, 5, 5},
        [WF_WEIGH_INVERSE_PREDICATE_FREQUENCY] = {1 / 5., 1 / 2., 1 / 5., 1 / 5.},
        [WF_WEIGH_PREDICATE_OBJECT_FREQUENCY] = {2, 1, 1, 1},
        [WF_WEIGH_INVERSE_PREDICATE_OBJECT_FREQUENCY] = {1 / 2., 1, 1, 1},
        [WF_WEIGH_OBJECT_FREQUENCY] = {3, 2, 2, 1},
        [WF_WEIGH_INVERSE_OBJECT_FREQUENCY] = {1 / 3., 1 / 2., 1 / 2., 1},
        [WF_WEIGH_INVERSE_OBJECT_FREQUENCY_SPLIT] = {1 / 9., 1 / 4., 1 / 4., 1},
        [WF_WEIGH_PAGERANK] = {RANK_B, RANK_C, 0.15, 0.15},
        [WF_WEIGH_INVERSE_PAGERANK] = {1 / RANK_B, 1 / RANK_C, 1 / 0.15, 1 / 0.15},
        [WF_WEIGH_PAGERANK_SPLIT] = {RANK_B / 3, RANK_C / 2, 0.15 / 2, 0.15},
        [WF_WEIGH_INVERSE_PAGERANK_SPLIT] = {1 / RANK_B / 3, 1 / RANK_C / 2, 1 / 0.15 / 2,
                                             1 / 0.15},
    };
    wf_context *ctx = context_for(state, NULL);
    wf_graph *graph;
    CHECK_OK(wf_graph_from_text(ctx, text, strlen(text), NULL, &graph, &err));
    assert_int_equal(wf_graph_edge_count(graph), 7);
    assert_null(wf_weigher_name(WF_COUNT(raws)));

    for (wf_weigher by = 0; by < WF_COUNT(raws); by++) {
        const worked raw = raws[by];
        const char *name = wf_weigher_name(by);
        wf_flow flows[2];
        CHECK_OK(wf_weigh(&ctx->host, graph,
                          &(wf_graph_options){.forward = by, .reverse = by, .predicates = 1}, flows,
                          &err));
        check_close(name, B, weight_of(flows[0], A, B), raw.b / (raw.b + raw.c), 1e-7);
        check_close(name, C, weight_of(flows[0], A, C), raw.c / (raw.b + raw.c), 1e-7);
        check_close(name, Q, weight_of(flows[0], A, Q), raw.c / (raw.b + raw.c), 1e-7);
        check_close(name, E, weight_of(flows[1], F, E), raw.e / (raw.e + raw.g), 1e-7);
        check_close(name, P, weight_of(flows[1], F, P), 1, 1e-7);
        wf_flow_free(&flows[0]);
        wf_flow_free(&flows[1]);
    }
    wf_graph_free(graph);
    wf_context_free(ctx);
}

/* a = 0.15 + 0.85 (b + c), and b = c = 0.15 + 0.85 a / 2. 40 rounds leave 0.85^40 of the error. */
static void pagerank_converges_on_a_cycle(void **state)
{
    static const char cycle[] = "a b\na c\nb a\nc a\n";
    wf_context *ctx = context_for(state, NULL);
    wf_graph *graph;
    CHECK_OK(wf_graph_from_text(ctx, cycle, strlen(cycle), NULL, &graph, &err));
    double *ranks = wf_pagerank(&ctx->host, graph);
    check_close("PageRank", A, ranks[A], 0.405 / 0.2775, 1e-3);
    check_close("PageRank", B, ranks[B], 0.15 + 0.425 * 0.405 / 0.2775, 1e-3);
    free(ranks);
    wf_graph_free(graph);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_DEVICE(each_weigher_gives_its_worked_weights, on_baseline),
        ON_DEVICE(pagerank_converges_on_a_cycle, on_baseline),
    };
    return RUN_TESTS(tests);
}
