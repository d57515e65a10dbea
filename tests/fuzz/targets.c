/* A target for each reader. Each saves its input as a file, reads that in the ways that a user can
 * ask for, and puts whatever is accepted to use. Files under given/ are sound. */
#include "harness.h"

#include "core/size.h"
#include "graph/graph.h"
#include "io/model_file.h"

#include <math.h>
#include <stdlib.h>

#define ERR (&fuzz_error)
#define OPTIONS(type, name)                                                                        \
    type name;                                                                                     \
    type##_init(&(name), sizeof(name))

static void expect(wf_status status)
{
    fuzz_require(status == WF_OK, "success");
}

/* ---- Text, vectors and records --------------------------------------------------------------- */

static void corpus(wf_span input)
{
    OPTIONS(wf_corpus_options, opts);
    opts.min_count = 1;
    for (opts.tokenize = 0; opts.tokenize <= WF_TOKENIZE_WORDS; opts.tokenize++) {
        wf_corpus *text;
        if (fuzz_accepts(
                wf_corpus_from_text(fuzz_context, input.data, input.size, &opts, &text, ERR)))
            fuzz_require(wf_corpus_vocabulary_size(text) <= wf_corpus_length(text),
                         "each word to occur");
        wf_corpus_free(text);
    }

    const char *path = fuzz_save("in", input);
    const wf_corpus_options of_files[] = {
        {.phrases = true, .connectors = "of"},
        {.phrases_in_path = path},
        {.text_columns = "text"},
        {.item_column = "item", .group_column = "text", .order_column = "when"}};
    for (size_t i = 0; i < WF_COUNT(of_files); i++) {
        wf_corpus *text;
        opts = of_files[i];
        opts.size = sizeof opts;
        opts.phrase_count = 1;
        fuzz_accepts(wf_corpus_read(fuzz_context, &path, 1, &opts, &text, ERR));
        wf_corpus_free(text);
    }
}

static void check_vectors(const wf_vectors *rows)
{
    for (uint32_t row = 0; row < wf_vectors_count(rows); row++) {
        wf_span key;
        key.data = wf_vectors_key(rows, row, &key.size);
        fuzz_require_utf8(key);
        fuzz_require(wf_vectors_find(rows, key.data, key.size) == row, "a key to find its row");
    }
    for (size_t i = 0; i < (size_t)wf_vectors_count(rows) * wf_vectors_dim(rows); i++)
        fuzz_require(isfinite(wf_vectors_values(rows)[i]), "finite values");
}

static void load_vectors(const char *path)
{
    wf_vectors *rows;
    if (fuzz_accepts(wf_vectors_load(fuzz_context, path, &rows, ERR))) check_vectors(rows);
    wf_vectors_free(rows);
}

/* Also as the keys of a NumPy file. */
static void vectors(wf_span input)
{
    load_vectors(fuzz_save("given/keyed", input));
    fuzz_save("given/keyless.keys.txt", input);
    load_vectors("given/keyless.npy");
}

static void load_records(const char *records_path, const char *vocabulary_path)
{
    wf_records *counts;
    if (fuzz_accepts(wf_records_load(fuzz_context, records_path, vocabulary_path, &counts, ERR)))
        fuzz_require(wf_records_count(counts) > 0, "a record");
    wf_records_free(counts);
}

/* Also as their vocabulary. */
static void records(wf_span input)
{
    load_records(fuzz_save("in", input), "given/vocabulary");
    load_records("given/records", "in");
}

/* ---- Graphs ---------------------------------------------------------------------------------- */

static void read_graph(const char *path, wf_graph_read_options opts)
{
    wf_graph *graph;
    opts.size = sizeof opts;
    if (fuzz_accepts(wf_graph_read(fuzz_context, &path, 1, &opts, &graph, ERR)))
        for (uint64_t at = 0; graph->has_weights && at < wf_n_arcs(graph); at++)
            fuzz_require(graph->out.weights[at] > 0 && isfinite(graph->out.weights[at]),
                         "usable weights");
    wf_graph_free(graph);
}

static void edges(wf_span input)
{
    read_graph(fuzz_save("in", input), (wf_graph_read_options){.literals = 1});
    read_graph("in", (wf_graph_read_options){.weighted = 1, .directed = 1});
    read_graph(fuzz_save("in.adjlist", input), (wf_graph_read_options){0});
}

/* NULL if it is refused. */
static wf_graph *read_after(const char *name, const char *start, wf_span input)
{
    wf_graph *graph;
    wf_buffer text = {0};
    const wf_graph_read_options opts = {.size = sizeof opts, .literals = 1};
    expect(wf_buffer_append(&text, start, strlen(start), ERR));
    expect(wf_buffer_append(&text, input.data, input.size, ERR));
    fuzz_save(name, (wf_span){text.data, text.size});
    fuzz_accepts(wf_graph_read(fuzz_context, &name, 1, &opts, &graph, ERR));
    wf_buffer_free(&text);
    return graph;
}

static bool are_same_keys(const wf_keys *a, const wf_keys *b)
{
    return a->text.size == b->text.size && memcmp(a->text.data, b->text.data, a->text.size) == 0;
}

/* After a statement of two lines, one parser reads all the rest. Both starts are as long. */
static void compare_with_one_parser(const char *name, wf_span input)
{
    wf_graph *shared = read_after(name, "<x:a> <x:p> <x:b> .\n\n", input);
    const wf_error shared_error = fuzz_error;
    wf_graph *serial = read_after(name, "<x:a> <x:p> \n<x:b> .\n", input);
    fuzz_require(!shared == !serial, "the same verdict");
    if (shared && serial)
        fuzz_require(are_same_keys(&shared->nodes, &serial->nodes) &&
                         are_same_keys(&shared->predicates, &serial->predicates) &&
                         wf_graph_edge_count(shared) == wf_graph_edge_count(serial),
                     "the same graph");
    else
        fuzz_require(strcmp(shared_error.message, fuzz_error.message) == 0, "the same error");
    wf_graph_free(shared);
    wf_graph_free(serial);
}

static void rdf(wf_span input)
{
    static const char *const names[] = {"in.nt", "in.ttl", "in.nq", "in.trig"};
    for (size_t i = 0; i < WF_COUNT(names); i++) {
        read_graph(fuzz_save(names[i], input), (wf_graph_read_options){.literals = 1});
        compare_with_one_parser(names[i], input);
    }
    read_graph(names[0], (wf_graph_read_options){.skip_bad_lines = true});
}

/* ---- Tables, labels and questions ------------------------------------------------------------ */

static void table(wf_span input)
{
    static const char *const columns[][2] = {{"speed,load", "distance"}, {"1", "2"}};
    fuzz_save("in", input);
    for (size_t i = 0; i < WF_COUNT(columns); i++) {
        wf_points *points;
        fuzz_accepts(
            wf_points_read(fuzz_context, "in", columns[i][0], columns[i][1], &points, ERR));
        wf_points_free(points);
    }
}

static const wf_vectors *given_vectors(void)
{
    static wf_vectors *rows;
    if (!rows) expect(wf_vectors_load(fuzz_context, "given/keyless.txt", &rows, ERR));
    return rows;
}

static void learn_labels(const char *name_column, const char *value_column)
{
    OPTIONS(wf_eval_options, opts);
    opts.folds = 2;
    opts.repeats = 1;
    wf_labels *list;
    wf_evaluation result;
    if (fuzz_accepts(wf_labels_load("in", name_column, value_column, &list, ERR)))
        fuzz_accepts((wf_labels_are_quantities(list) ? wf_eval_regress : wf_eval_classify)(
            fuzz_context, given_vectors(), list, NULL, &opts, &result, ERR));
    wf_labels_free(list);
}

/* Also as a graph's entities and PageRanks. */
static void labels(wf_span input)
{
    fuzz_save("in", input);
    learn_labels(NULL, NULL);
    learn_labels("name", "class");
    read_graph("given/graph", (wf_graph_read_options){.pagerank_path = "in"});
    read_graph("given/graph", (wf_graph_read_options){.entities_path = fuzz_save("in.csv", input)});
}

static void questions(wf_span input)
{
    wf_score score;
    fuzz_save("in", input);
    if (fuzz_accepts(wf_eval_similarity(fuzz_context, given_vectors(), "in", 0, &score, ERR)))
        fuzz_require(fabs(score.score) <= 1 + 1e-9, "a correlation");
    if (fuzz_accepts(wf_eval_analogy(fuzz_context, given_vectors(), "in", 0, &score, ERR)))
        fuzz_require(score.score >= 0 && score.score <= 1, "a share");
}

/* ---- SVMs ------------------------------------------------------------------------------------ */

static wf_documents documents_at(const char *const *path)
{
    return (wf_documents){.size = sizeof(wf_documents), .paths = path, .n_paths = 1};
}

static bool check_tags(void *svm, const char *id, const wf_svm_tag *tags, uint32_t n_tags)
{
    fuzz_require_utf8(wf_span_of(id));
    for (uint32_t i = 0; i < n_tags; i++) {
        fuzz_require(tags[i].label < wf_svm_label_count(svm), "one of the model's labels");
        fuzz_require_utf8(wf_span_of(wf_svm_label(svm, tags[i].label)));
    }
    return true;
}

static void apply_svm(wf_svm *svm, wf_documents from)
{
    OPTIONS(wf_svm_predict_options, opts);
    opts.scores = 1;
    fuzz_accepts(wf_svm_predict(fuzz_context, svm, &from, &opts, check_tags, svm, NULL, ERR));
    fuzz_accepts(wf_svm_test(fuzz_context, svm, &from, NULL, NULL, NULL, ERR));
}

static void train_svm(wf_documents from)
{
    OPTIONS(wf_svm_options, opts);
    opts.epochs = 1;
    wf_svm *svm;
    if (fuzz_accepts(wf_svm_train(fuzz_context, &from, &opts, &svm, NULL, ERR)))
        apply_svm(svm, from);
    wf_svm_free(svm);
}

/* LIBSVM, Extreme Classification, fastText and JSON Lines. */
static void documents(wf_span input)
{
    const char *path = fuzz_save("in", input);
    train_svm(documents_at(&path));
}

static void document_table(wf_span input)
{
    const char *path = fuzz_save("in", input);
    wf_documents from = documents_at(&path);
    from.text_columns = "title,text";
    from.id_column = "id";
    from.label_depth = 2;
    train_svm(from);
}

static void label_map(wf_span input)
{
    const char *path = "given/topics.txt";
    wf_documents from = documents_at(&path);
    from.label_map = fuzz_save("in", input);
    train_svm(from);
}

static void load_svm(const char *path)
{
    static const char *const tests[] = {"given/topics.txt", "given/numbers.txt",
                                        "given/topics.csv"};
    wf_svm *svm;
    if (!fuzz_accepts(wf_svm_load(path, &svm, ERR))) return;
    for (size_t i = 0; i < WF_COUNT(tests); i++)
        apply_svm(svm, documents_at(&tests[i]));
    wf_svm_free(svm);
}

static void foreign_model(wf_span input)
{
    load_svm(fuzz_save("in", input));
}

/* ---- Our own files --------------------------------------------------------------------------- */

static void svm_model(wf_span input)
{
    load_svm(fuzz_save_sealed("in", input));
}

static void regress_model(wf_span input)
{
    wf_regressor *model;
    if (!fuzz_accepts(wf_regressor_load(fuzz_save_sealed("in", input), &model, ERR))) return;
    size_t n;
    double *y;
    const wf_figure *terms = wf_regressor_coefficients(model, false, &n);
    for (size_t i = 0; i < n; i++)
        fuzz_require_utf8(wf_span_of(terms[i].name));
    fuzz_accepts(
        wf_regressor_predict_table(fuzz_context, model, "given/braking.csv", NULL, &y, &n, ERR));
    free(y);
    wf_regressor_free(model);
}

/* The options are those with which the checkpoints in tests/fixtures were made. */
static wf_status read_topics(const char *init_path, wf_corpus **text)
{
    const char *path = "given/topics.txt";
    OPTIONS(wf_corpus_options, opts);
    opts.min_count = 2;
    opts.init_path = init_path;
    return wf_corpus_read(fuzz_context, &path, 1, &opts, text, ERR);
}

static void train_word2vec(wf_context *ctx, const char *init_path)
{
    OPTIONS(wf_word2vec_options, opts);
    opts.dim = 3;
    opts.epochs = 2;
    opts.init_path = init_path;
    wf_corpus *text;
    wf_vectors *rows = NULL;
    if (fuzz_accepts(read_topics(init_path, &text)) &&
        fuzz_accepts(wf_word2vec_train(ctx, text, &opts, &rows, NULL, ERR)))
        check_vectors(rows);
    wf_vectors_free(rows);
    wf_corpus_free(text);
}

static void train_glove(wf_context *ctx)
{
    static wf_records *counts;
    if (!counts) {
        wf_corpus *text;
        expect(read_topics(NULL, &text));
        expect(wf_records_from_corpus(fuzz_context, text, NULL, &counts, ERR));
        wf_corpus_free(text);
    }
    OPTIONS(wf_glove_options, opts);
    opts.dim = 3;
    opts.epochs = 2;
    wf_vectors *rows;
    if (fuzz_accepts(wf_glove_train(ctx, counts, &opts, &rows, NULL, ERR))) check_vectors(rows);
    wf_vectors_free(rows);
}

static void checkpoint(wf_span input)
{
    train_word2vec(fuzz_context, fuzz_save_sealed("in", input));
    if (!wf_model_file_is("in", " run")) return; /* No context would take it. */
    wf_context *resuming = fuzz_make_context("in");
    train_word2vec(resuming, NULL);
    train_glove(resuming);
    wf_context_free(resuming);
}

/* The options are those with which seed searches. */
static void search_checkpoint(wf_span input)
{
    static wf_graph *graph;
    static wf_labels *classes;
    const char *path = "given/graph";
    if (!graph) expect(wf_graph_read(fuzz_context, &path, 1, NULL, &graph, ERR));
    if (!classes) expect(wf_labels_load("given/classes", NULL, NULL, &classes, ERR));

    OPTIONS(wf_graph_options, graph_opts);
    OPTIONS(wf_eval_options, eval_opts);
    graph_opts.dim = eval_opts.folds = 2;
    eval_opts.repeats = 1;
    const wf_tune_options opts = {.size = sizeof opts,
                                  .n_runs = 2,
                                  .classes = (const wf_labels *const *)&classes,
                                  .n_classes = 1,
                                  .graph = &graph_opts,
                                  .eval = &eval_opts,
                                  .checkpoint_path = fuzz_save_sealed("in", input)};
    wf_tuning *tuning;
    if (fuzz_accepts(wf_graph_tune(fuzz_context, graph, &opts, &tuning, ERR))) {
        expect(wf_tuning_save(tuning, "/dev/null", ERR));
        expect(wf_tuning_plot(tuning, "/dev/null", ERR));
    }
    wf_tuning_free(tuning);
}

const fuzz_target fuzz_targets[] = {
    {"corpus", corpus},
    {"vectors", vectors},
    {"records", records},
    {"edges", edges},
    {"rdf", rdf},
    {"table", table},
    {"labels", labels},
    {"questions", questions},
    {"documents", documents},
    {"document_table", document_table},
    {"label_map", label_map},
    {"foreign_model", foreign_model},
    {"svm_model", svm_model},
    {"regress_model", regress_model},
    {"checkpoint", checkpoint},
    {"search_checkpoint", search_checkpoint},
    {NULL},
};
