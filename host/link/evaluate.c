/* wf_eval_link: which nodes and edges take part. */
#include "core/blas.h"
#include "core/error.h"
#include "core/options.h"
#include "core/unit.h"
#include "link/measures.h"
#include "train/context.h"
#include "vectors/vectors.h"

#include <stdlib.h>

/* The nodes are the vectors that either graph names. With no known graph, they are all but the
 * test's predicates. numbers gets each row's node, or WF_NO_KEY. */
static wf_status gather_nodes(wf_link_test *t, const wf_keyed_rows *rows, const wf_graph *test,
                              const wf_graph *known, uint32_t *numbers, wf_error *err)
{
    t->units = malloc(((size_t)rows->keys.count * t->dim + 1) * sizeof *t->units);
    if (!t->units) return wf_fail_memory(err);
    for (uint32_t row = 0; row < rows->keys.count; row++) {
        const wf_span key = wf_keys_get(&rows->keys, row);
        const bool is_node = wf_keys_find(&test->nodes, key) != WF_NO_KEY ||
                             (known ? wf_keys_find(&known->nodes, key) != WF_NO_KEY
                                    : wf_keys_find(&test->predicates, key) == WF_NO_KEY);
        numbers[row] = is_node ? t->n_nodes++ : WF_NO_KEY;
        if (is_node)
            wf_make_unit(t->units + (size_t)numbers[row] * t->dim,
                         rows->values + (size_t)row * t->dim, t->dim);
    }
    return WF_OK;
}

static wf_status list_links(const wf_graph *graph, const wf_keys *keys, const uint32_t *numbers,
                            wf_links *links, wf_error *err)
{
    uint32_t *ids = malloc((graph->nodes.count + 1ull) * sizeof *ids);
    if (!ids) return wf_fail_memory(err);
    for (uint32_t node = 0; node < graph->nodes.count; node++) {
        const uint32_t row = wf_keys_find(keys, wf_keys_get(&graph->nodes, node));
        ids[node] = row == WF_NO_KEY ? WF_NO_KEY : numbers[row];
    }
    const wf_status st = wf_links_list(graph, ids, links, err);
    free(ids);
    return st;
}

static wf_status check_links(const wf_link_test *t, const wf_graph *test, wf_score *coverage,
                             wf_error *err)
{
    wf_links all;
    WF_TRY(wf_links_list(test, NULL, &all, err));
    free(all.items);
    *coverage = (wf_score){.n_known = t->asked.count, .n_items = all.count};
    if (t->asked.count == 0)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s: nothing to score: no edge joins two nodes that have vectors",
                       test->name);

    size_t n_seen = 0;
    for (size_t i = 0; i < t->asked.count; i++)
        n_seen += wf_links_have(t->known, wf_high(t->asked.items[i]), wf_low(t->asked.items[i]));
    if (n_seen)
        wf_say(t->host, WF_WARNING,
               "%s: %zu of its %zu pairs of nodes are also linked in the graph that was trained on",
               test->name, n_seen, t->asked.count);
    if (t->asked.count + t->known.count - n_seen < (uint64_t)t->n_nodes * (t->n_nodes - 1) / 2)
        return WF_OK;
    return wf_fail(err, WF_ERR_FORMAT, "%s: nothing to compare with: all the nodes are linked",
                   test->name);
}

wf_status wf_eval_link(wf_context *ctx, const wf_vectors *vectors, const wf_graph *test,
                       const wf_graph *known, const wf_link_options *opts, wf_link_evaluation *out,
                       wf_error *err)
{
    const wf_keys *keys = &vectors->rows.keys;
    wf_link_test t = {.host = &ctx->host, .dim = vectors->rows.dim};
    WF_TRY(wf_options_read(&wf_link_table, opts, &t.opts, err));
    WF_TRY(wf_reserve_blas(ctx->host.n_threads, err));
    uint32_t *numbers = calloc(keys->count + 1ull, sizeof *numbers);
    if (!numbers) return wf_fail_memory(err);

    wf_range_push("links");
    wf_status st = gather_nodes(&t, &vectors->rows, test, known, numbers, err);
    if (st == WF_OK) st = list_links(test, keys, numbers, &t.asked, err);
    if (st == WF_OK && known) st = list_links(known, keys, numbers, &t.known, err);
    if (st == WF_OK) st = check_links(&t, test, &out->auc, err);
    if (st == WF_OK) st = wf_measure_auc(&t, &out->auc.score, &out->learnt_auc, err);
    if (st == WF_OK) st = wf_measure_hits(&t, &out->hits, err);
    wf_range_pop();
    free(numbers);
    free(t.units);
    free(t.asked.items);
    free(t.known.items);
    return st;
}
