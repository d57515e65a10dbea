/* warpfit verify */
#include "cli/print.h"
#include "cli/run.h"

#include <string.h>

typedef struct job {
    cli_run run;
    wf_verify_options opts;
    const char *corpus_path, *graph_path, *table_path, *x, *y, *documents_path, *vectors_path;
    wf_corpus *corpus;
    wf_graph *graph;
    wf_points *points;
    wf_documents documents;
    wf_vectors *vectors;

    cJSON *checks;
    unsigned n_checks, n_failed;
} job;

#define FIELD(name) WF_FIELD(job, name)

static const wf_option options[] = {
    {"corpus", FIELD(corpus_path), "text; its first 100,000 x scale words are used",
     .value = "FILE"},
    {"graph", FIELD(graph_path), "a graph", .value = "FILE"},
    {"vectors", FIELD(vectors_path), "vectors", .value = "FILE"},
    {"table", FIELD(table_path), "a table of numbers", .value = "FILE"},
    {"x", FIELD(x), "its columns to predict from", .value = "COLS"},
    {"y", FIELD(y), "its column to predict", .value = "COL"},
    {"documents", FIELD(documents_path), "labelled documents", .value = "FILE"},
    {"text", FIELD(documents.text_columns), "their columns of text", .value = "COLS"},
    {"labels", FIELD(documents.label_column), "their column of labels", .value = "COL"},
    {0},
};

static void parse(job *j, int argc, char **argv)
{
    const cli_syntax syntax = {
        .usage = "verify",
        .examples = "verify\nverify --only word2vec --corpus corpus.txt\n",
        .about =
            "Runs each kernel, and short whole runs, on the GPU and on the CPU, and compares "
            "them. Without a GPU it compares each of the CPU's instruction sets with the baseline.",
        .shared = "Layout Device json quiet",
        .groups = {{"Checks", wf_verify_table.options, &j->opts},
                   {"Your own data, in place of what is made up", options, j}},
    };
    cli_run_parse(&j->run, syntax, argc, argv);
    if (j->documents_path && strcmp(j->documents_path, "-") == 0)
        cli_wrong_usage("--documents are read many times, so they must be a file");
    if (!j->table_path != !j->x || !j->x != !j->y)
        cli_wrong_usage("--table, --x and --y go together");
}

static wf_status read_data(job *j)
{
    wf_context *ctx = j->run.ctx;
    wf_error *err = &j->run.err;
    wf_status st = WF_OK;
    wf_corpus_options corpus_opts;
    wf_corpus_options_init(&corpus_opts, sizeof corpus_opts);
    corpus_opts.min_count = 2;
    if (j->corpus_path) st = wf_corpus_read(ctx, &j->corpus_path, 1, &corpus_opts, &j->corpus, err);
    if (st == WF_OK && j->graph_path)
        st = wf_graph_read(ctx, &j->graph_path, 1, NULL, &j->graph, err);
    if (st == WF_OK && j->table_path)
        st = wf_points_read(ctx, j->table_path, j->x, j->y, &j->points, err);
    if (st == WF_OK && j->vectors_path)
        st = wf_vectors_load(ctx, j->vectors_path, &j->vectors, err);

    j->documents.paths = &j->documents_path;
    j->documents.n_paths = 1;

    j->opts.corpus = j->corpus;
    j->opts.graph = j->graph;
    j->opts.points = j->points;
    j->opts.documents = j->documents_path ? &j->documents : NULL;
    j->opts.vectors = j->vectors;
    return st;
}

static void take_check(void *user, const wf_check *check)
{
    job *j = user;
    j->n_failed += !check->passed;
    if (j->run.wants_json) {
        cJSON *item = cJSON_CreateObject();
        cJSON_AddStringToObject(item, "name", check->name);
        cJSON_AddStringToObject(item, "device", check->device);
        cJSON_AddStringToObject(item, "reference", check->reference);
        cJSON_AddNumberToObject(item, "max_error", check->max_error);
        cJSON_AddNumberToObject(item, "tolerance", check->tolerance);
        cJSON_AddBoolToObject(item, "passed", check->passed);
        cJSON_AddItemToArray(j->checks, item);
    } else {
        cli_clear_bar(&j->run.display);
        if (j->n_checks == 0)
            printf("%-32s %-12s %-12s %9s %9s\n", "check", "device", "against", "error",
                   "tolerance");
        printf("%-32s %-12s %-12s %9.1e %9.0e  %s\n", check->name, check->device, check->reference,
               check->max_error, check->tolerance, check->passed ? "ok" : "FAILED");
        fflush(stdout); /* The next kernel may hang. */
    }
    j->n_checks++;
}

int cli_verify(int argc, char **argv)
{
    job j = {0};
    wf_verify_options_init(&j.opts, sizeof j.opts);
    wf_documents_init(&j.documents, sizeof j.documents);
    parse(&j, argc, argv);

    cJSON *object = cJSON_CreateObject();
    j.checks = cJSON_AddArrayToObject(object, "checks");
    wf_status st = cli_run_start(&j.run);
    if (st == WF_OK) st = read_data(&j);
    if (st == WF_OK) st = wf_verify(j.run.ctx, &j.opts, take_check, &j, &j.run.err);
    if (st == WF_OK && j.run.wants_json)
        cli_print_json(object);
    else
        cJSON_Delete(object);
    if (st == WF_OK && j.n_checks == 0) st = cli_fail(&j.run, WF_ERR_DEVICE, "no check could run");
    if (st == WF_OK && j.n_failed)
        st = cli_fail(&j.run, WF_ERR_DEVICE, "%u of %u checks failed", j.n_failed, j.n_checks);

    wf_corpus_free(j.corpus);
    wf_graph_free(j.graph);
    wf_points_free(j.points);
    wf_vectors_free(j.vectors);
    return cli_run_finish(&j.run, st);
}
