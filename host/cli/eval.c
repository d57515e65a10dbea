/* warpfit eval */
#include "cli/labels.h"
#include "cli/print.h"
#include "cli/run.h"

#include <inttypes.h>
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
    cli_labelling labelling;
    const char *files[3]; /* Vectors, questions or labels, and any test set. */
    const char *output;
    wf_vectors *vectors;
    wf_labels *labels[2];
} job;

static void parse(job *j, int argc, char **argv)
{
    wf_eval_options *opts = &j->labelling.opts;
    bool is_raw = false;
    const cli_flag word_flags[] = {
        {"restrict", CLI_COUNT, &j->n_rows, "N",
         "use the first N words (default 300000; analogy 30000)"},
        {0},
    };
    const cli_flag label_flags[] = {
        {"out", CLI_TEXT, &j->output, "CSV", "write the best learner's label for every other name",
         'o'},
        {"test", CLI_TEXT, &j->files[2], "FILE", "score on these labels, having learnt the others"},
        {"predictions", CLI_TEXT, &opts->predictions_path, "CSV",
         "write every learner's predictions"},
        {"no-normalize", CLI_SWITCH, &is_raw, NULL, "do not scale vectors to length 1"},
        {"seed", CLI_SEED, &opts->seed, "N", "for the folds"},
        {0},
    };
    const cli_syntax syntax = {
        .usage = "eval similarity|analogy|classify|regress VECTORS FILE",
        .about =
            "Scores vectors on a file of \"word word rating\" or of \"a b c d\" lines, ignoring "
            "case,\n"
            "or by how well they predict a file of \"name label\" or of \"name number\" lines.\n"
            "Lines with an unknown word or name lower the coverage, not the score.",
        .min_arguments = 3,
        .max_arguments = 3,
        .tables = {word_flags, label_flags, j->labelling.flags, j->run.device_flags,
                   j->run.output_flags},
    };
    const cli_arguments args = cli_parse(&syntax, argc, argv);
    for (j->task = tasks; j->task->name && strcmp(j->task->name, args.items[0]) != 0;)
        j->task++;
    if (!j->task->name) cli_wrong_usage(&syntax, "there is no evaluation \"%s\"", args.items[0]);
    if (j->task->learn && j->n_rows != CLI_UNSET)
        cli_wrong_usage(&syntax, "--restrict is for similarity and analogy");
    if (!j->task->learn && (j->output || j->files[2] || opts->predictions_path))
        cli_wrong_usage(&syntax, "-o, --test and --predictions are for classify and regress");
    cli_check_distinct(&j->run, &syntax, opts->predictions_path, j->output);
    if (j->n_rows == CLI_UNSET) j->n_rows = j->task->default_rows;
    opts->normalize = !is_raw;
    j->files[0] = args.items[1];
    j->files[1] = args.items[2];
}

static void print_result(const job *j, const wf_evaluation *result)
{
    const wf_score score = result->score;
    const double coverage = (double)score.n_known / (double)score.n_items;
    const char *chosen = j->task->learn ? wf_measure_name(result->chosen) : NULL;
    if (!j->run.wants_json) {
        printf("%s %.4f, coverage %.4f (%" PRIu64 " of %" PRIu64 ")\n", j->task->measure,
               score.score, coverage, score.n_known, score.n_items);
        for (uint32_t m = 0; chosen && m < WF_N_MEASURES; m++)
            if (!isnan(result->measures[m]))
                printf("  %-12s %.4f%s\n", wf_measure_name(m), result->measures[m],
                       m == result->chosen ? "  best in cross-validation" : "");
        return;
    }
    cJSON *object = cJSON_CreateObject();
    cJSON_AddNumberToObject(object, "score", score.score);
    cJSON_AddNumberToObject(object, "coverage", coverage);
    cJSON_AddNumberToObject(object, "known", (double)score.n_known);
    cJSON_AddNumberToObject(object, "items", (double)score.n_items);
    if (chosen) cJSON_AddStringToObject(object, "chosen", chosen);
    if (chosen) cli_json_add_measures(object, result->measures);
    cli_print_json(object);
}

static wf_status load_labels(job *j)
{
    const cli_labelling *l = &j->labelling;
    const size_t n_sets = j->files[2] ? 2 : 1;
    const cli_arguments inputs = {j->files, 1 + n_sets};
    wf_status st = cli_check_files(&j->run, l->opts.predictions_path, inputs);
    if (st == WF_OK) st = cli_check_files(&j->run, j->output, inputs);
    for (size_t i = 0; st == WF_OK && i < n_sets; i++)
        st = wf_labels_load(j->files[1 + i], l->name_column, l->value_column, &j->labels[i],
                            &j->run.err);
    return st;
}

int cli_eval(int argc, char **argv)
{
    job j = {.n_rows = CLI_UNSET};
    cli_run *run = &j.run;
    cli_run_init(run);
    cli_labelling_init(&j.labelling);
    parse(&j, argc, argv);

    wf_evaluation result;
    wf_status st = cli_run_start(run);
    if (st == WF_OK && j.task->learn) st = load_labels(&j);
    if (st == WF_OK) st = wf_vectors_load(run->ctx, j.files[0], &j.vectors, &run->err);
    if (st == WF_OK)
        st = j.task->learn ? j.task->learn(run->ctx, j.vectors, j.labels[0], j.labels[1],
                                           &j.labelling.opts, &result, &run->err)
                           : j.task->score(run->ctx, j.vectors, j.files[1], j.n_rows, &result.score,
                                           &run->err);
    if (st == WF_OK && j.output) {
        cli_cancel_on_signals();
        st = wf_eval_predict(run->ctx, j.vectors, j.labels[0], result.chosen, &j.labelling.opts,
                             j.output, &run->err);
    }
    if (st == WF_OK) print_result(&j, &result);
    wf_vectors_free(j.vectors);
    wf_labels_free(j.labels[0]);
    wf_labels_free(j.labels[1]);
    return cli_run_finish(run, st);
}
