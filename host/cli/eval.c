/* warpfit eval */
#include "cli/print.h"
#include "cli/run.h"

#include <math.h>
#include <string.h>

/* A task either scores a file of questions, or learns a file of labels. */
static const struct task {
    const char *name;
    const char *measure;
    uint32_t default_rows;
    wf_status (*score)(wf_context *, const wf_vectors *, const char *, uint32_t, wf_score *,
                       wf_error *);
    wf_status (*learn)(wf_context *, const wf_vectors *, const wf_labels *, const wf_labels *,
                       const wf_eval_options *, wf_evaluation *, wf_error *);
} tasks[] = {
    {"similarity", "spearman", 300000, wf_eval_similarity},
    {"analogy", "accuracy", 30000, wf_eval_analogy},
    {"classify", "accuracy", .learn = wf_eval_classify},
    {"regress", "rmse", .learn = wf_eval_regress},
    {0},
};

typedef struct job {
    cli_run run;
    const struct task *task;
    uint32_t n_rows;
    wf_eval_options opts;
    const char *name_column, *value_column, *test_path, *output;
    wf_vectors *vectors;
    wf_labels *labels, *test;
} job;

#define FIELD(name) WF_FIELD(job, name)

static const wf_option options[] = {
    {"restrict", FIELD(n_rows), "know only the first N words, or all with 0",
     .automatic = "300000 for similarity, 30000 for analogy", .group = "Similarity and analogy"},
    {"out", FIELD(output), "write the best learner's label for every other name", .role = WF_WRITES,
     .letter = 'o', .value = "CSV"},
    {"test", FIELD(test_path), "learn all of FILE, and score on these labels", .role = WF_READS,
     .value = "FILE"},
    {"id", FIELD(name_column), "the column of names, if there are over two", .value = "COL"},
    {"label", FIELD(value_column), "and the column of their labels", .value = "COL"},
    {0},
};

static void parse(job *j, int argc, char **argv)
{
    wf_eval_options_init(&j->opts, sizeof j->opts);
    const cli_syntax syntax = {
        .usage = "eval similarity|analogy|classify|regress VECTORS FILE\n"
                 "       warpfit eval link GRAPH | VECTORS EDGES",
        .examples = "eval similarity vectors.bin ratings.tsv\n"
                    "eval classify nodes.bin labels.tsv -o classes.csv\n",
        .about =
            "Scores vectors. For similarity, FILE has two words and a rating on each line, and "
            "for analogy four words; case is ignored. For classify it has a name and a class, "
            "and for regress a name and a number, which several learners then predict from "
            "the vectors. A line with an unknown word or name lowers the coverage, not the score. "
            "A name may have several classes, each on a line of its own. For the edges of a graph, "
            "see warpfit eval link --help.",
        .min_arguments = 3,
        .max_arguments = 3,
        .shared = "Layout Device json quiet",
        .formats = CLI_TABLE_FORMATS,
        .groups = {{"Classify and regress", options, j},
                   {"Classify and regress", wf_eval_table.options, &j->opts}},
    };
    const cli_arguments args = cli_run_parse(&j->run, syntax, argc, argv);
    j->run.inputs = (cli_arguments){args.items + 1, 2};
    for (j->task = tasks; j->task->name && strcmp(j->task->name, args.items[0]) != 0;)
        j->task++;
    if (strcmp(args.items[0], "link") == 0) cli_wrong_usage("put link straight after eval");
    if (!j->task->name) cli_wrong_usage("there is no evaluation \"%s\"", args.items[0]);
    if (j->task->learn && cli_is_given("restrict"))
        cli_wrong_usage("--restrict is for similarity and analogy");
    if (!cli_is_given("restrict")) j->n_rows = j->task->default_rows;
    if (j->task->learn) return;
    if (j->output || j->test_path || j->opts.predictions_path || j->name_column || j->value_column)
        cli_wrong_usage("-o, --test, --predictions, --id and --label are for classify and regress");
    cli_ignore(&j->run, &j->opts, "classify and regress");
}

static void print_result(const job *j, const wf_evaluation *result)
{
    const char *chosen = j->task->learn ? wf_measure_name(result->chosen) : NULL;
    const bool has_f1 = j->task->learn && !isnan(result->micro_f1);
    if (!j->run.wants_json) {
        cli_print_score(has_f1 && !chosen ? "micro-F1" : j->task->measure, result->score);
        for (uint32_t m = 0; chosen && m < WF_N_MEASURES; m++)
            if (!isnan(result->measures[m]))
                printf("  %-12s %.4f%s\n", wf_measure_name(m), result->measures[m],
                       m == result->chosen ? "  best in cross-validation" : "");
        if (has_f1)
            printf("  logistic regression: micro-F1 %.4f, macro-F1 %.4f\n", result->micro_f1,
                   result->macro_f1);
        return;
    }
    cJSON *object = cli_json_score(result->score);
    if (chosen) cJSON_AddStringToObject(object, "chosen", chosen);
    if (chosen) cli_json_add_measures(object, result->measures);
    if (has_f1) cJSON_AddNumberToObject(object, "micro_f1", result->micro_f1);
    if (has_f1) cJSON_AddNumberToObject(object, "macro_f1", result->macro_f1);
    cli_print_result(&j->run, object);
}

static wf_status load_labels(job *j, const char *path, wf_labels **labels)
{
    return wf_labels_read(j->run.ctx, path, j->name_column, j->value_column, labels, &j->run.err);
}

int cli_eval(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "link") == 0) return cli_eval_link(argc - 1, argv + 1);
    job j = {0};
    cli_run *run = &j.run;
    parse(&j, argc, argv);
    const char *path = run->inputs.items[1];

    wf_evaluation result;
    wf_status st = cli_run_start(run);
    if (st == WF_OK && j.task->learn) st = load_labels(&j, path, &j.labels);
    if (st == WF_OK && j.test_path) st = load_labels(&j, j.test_path, &j.test);
    if (st == WF_OK) st = wf_vectors_load(run->ctx, *run->inputs.items, &j.vectors, &run->err);
    if (st == WF_OK)
        st = j.task->learn
                 ? j.task->learn(run->ctx, j.vectors, j.labels, j.test, &j.opts, &result, &run->err)
                 : j.task->score(run->ctx, j.vectors, path, j.n_rows, &result.score, &run->err);
    if (st == WF_OK && j.output) {
        cli_cancel_on_signals();
        st = wf_eval_predict(run->ctx, j.vectors, j.labels, result.chosen, &j.opts, j.output,
                             &run->err);
    }
    if (st == WF_OK) print_result(&j, &result);
    wf_vectors_free(j.vectors);
    wf_labels_free(j.labels);
    wf_labels_free(j.test);
    return cli_run_finish(run, st);
}
