/* Input and output as arrays. tests/python compares them with what files give. */
#include "check.h"

#include <math.h>
#include <stdlib.h>

#define NAMES(...) ((const char *[]){__VA_ARGS__})

static void edges_make_a_graph(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    const char **from = NAMES("a b", "<c>", "a b"), **to = NAMES("<c>", "\"d\"", "<c>");
    wf_graph *graph;
    CHECK_OK(wf_graph_create(ctx, from, NAMES("p", "p", "q"), to, 3, NULL, &graph, &err));
    assert_int_equal(wf_graph_node_count(graph), 3);
    assert_int_equal(wf_graph_edge_count(graph), 3);
    wf_graph_free(graph);
    CHECK_OK(wf_graph_create(ctx, from, NULL, to, 3, NULL, &graph, &err));
    assert_int_equal(wf_graph_edge_count(graph), 2);
    wf_graph_free(graph);

    CHECK_FAILS(wf_graph_create(ctx, from, NAMES("p", NULL), to, 2, NULL, &graph, &err),
                WF_ERR_FORMAT, "the edges:2: a name is empty");
    CHECK_FAILS(wf_graph_create(ctx, NAMES("\xff"), NULL, to, 1, NULL, &graph, &err), WF_ERR_FORMAT,
                "not UTF-8");
    assert_null(graph);
    wf_context_free(ctx);
}

static void lists_of_nodes_stay_the_callers(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    wf_labels *list;
    wf_graph *graph;
    wf_graph_read_options opts;
    wf_graph_read_options_init(&opts, sizeof opts);
    CHECK_OK(wf_labels_create(NAMES("a"), NAMES("2"), 1, &list, &err));
    opts.entities = opts.pagerank = list;
    CHECK_OK(wf_graph_create(ctx, NAMES("a"), NULL, NAMES("b"), 1, &opts, &graph, &err));
    wf_graph_free(graph);
    CHECK_FAILS(wf_graph_create(ctx, NAMES("b"), NULL, NAMES("c"), 1, &opts, &graph, &err),
                WF_ERR_FORMAT, "names no node");
    wf_labels_free(list);
    wf_context_free(ctx);
}

static void records_are_checked(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    const char **keys = NAMES("a", "b");
    const uint32_t ids[] = {0, 1};
    const double counts[] = {1, 0.5}, bad_counts[] = {0, NAN, INFINITY};
    wf_records *records;
    CHECK_OK(wf_records_create(ctx, keys, 2, ids, ids, counts, 2, &records, &err));
    assert_int_equal(wf_records_count(records), 2);
    wf_records_free(records);

    CHECK_FAILS(wf_records_create(ctx, keys, 1, ids, ids, counts, 2, &records, &err), WF_ERR_FORMAT,
                "record 1 has an id past");
    CHECK_FAILS(wf_records_create(ctx, keys, 2, ids, ids, counts, 0, &records, &err), WF_ERR_FORMAT,
                "no records");
    CHECK_FAILS(wf_records_create(ctx, NAMES("a", "a"), 2, ids, ids, counts, 2, &records, &err),
                WF_ERR_ARGUMENT, "keys 0 and 1 are equal");
    for (size_t i = 0; i < WF_COUNT(bad_counts); i++)
        CHECK_FAILS(wf_records_create(ctx, keys, 2, ids, ids, bad_counts + i, 1, &records, &err),
                    WF_ERR_FORMAT, "above 0");
    assert_null(records);
    wf_context_free(ctx);
}

static void tags_are_gathered_in_order(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    wf_documents documents;
    wf_documents_init(&documents, sizeof documents);
    documents.n_rows = 3;
    documents.texts = NAMES("dog", "red dog", "red");
    documents.labels = NAMES("animal", "animal", "colour", "colour");
    documents.label_starts = (uint64_t[]){0, 1, 3, 4};
    wf_svm *svm;
    CHECK_OK(wf_svm_train(ctx, &documents, NULL, &svm, NULL, &err));

    uint64_t *starts;
    wf_svm_tag *tags;
    size_t n_rows;
    CHECK_OK(wf_svm_predict_all(ctx, svm, &documents, NULL, &starts, &tags, &n_rows, &err));
    assert_int_equal(n_rows, 3);
    assert_memory_equal(starts, documents.label_starts, 4 * sizeof *starts);
    for (size_t i = 0; i < 4; i++)
        assert_string_equal(wf_svm_label(svm, tags[i].label), documents.labels[i]);
    free(starts);
    free(tags);

    documents.texts = NULL;
    CHECK_FAILS(wf_svm_predict_all(ctx, svm, &documents, NULL, &starts, &tags, &n_rows, &err),
                WF_ERR_ARGUMENT, "documents need");
    assert_true(!starts && !tags && n_rows == 0);
    wf_svm_free(svm);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_DEVICE(edges_make_a_graph, on_baseline),
        ON_DEVICE(lists_of_nodes_stay_the_callers, on_baseline),
        ON_DEVICE(records_are_checked, on_baseline),
        ON_DEVICE(tags_are_gathered_in_order, on_baseline),
    };
    return RUN_TESTS(tests);
}
