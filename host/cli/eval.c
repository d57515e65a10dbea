/* warpfit eval */
#include "cli/print.h"
#include "cli/run.h"

#include <inttypes.h>
#include <string.h>

static const struct task {
    const char *name;
    const char *measure;
    uint32_t default_rows;
    wf_status (*score)(wf_context *, const wf_vectors *, const char *, uint32_t, wf_score *,
                       wf_error *);
} tasks[] = {
    {"similarity", "spearman", 300000, wf_eval_similarity},
    {"analogy", "accuracy", 30000, wf_eval_analogy},
    {0},
};

static void print_score(const cli_run *run, const struct task *task, wf_score score)
{
    const double coverage = (double)score.n_known / (double)score.n_items;
    if (!run->wants_json) {
        printf("%s %.4f, coverage %.4f (%" PRIu64 " of %" PRIu64 ")\n", task->measure, score.score,
               coverage, score.n_known, score.n_items);
        return;
    }
    cJSON *object = cJSON_CreateObject();
    cJSON_AddNumberToObject(object, "score", score.score);
    cJSON_AddNumberToObject(object, "coverage", coverage);
    cJSON_AddNumberToObject(object, "known", (double)score.n_known);
    cJSON_AddNumberToObject(object, "items", (double)score.n_items);
    cli_print_json(object);
}

int cli_eval(int argc, char **argv)
{
    cli_run run;
    cli_run_init(&run);
    uint32_t n_rows = CLI_UNSET;
    const cli_flag flags[] = {
        {"restrict", CLI_COUNT, &n_rows, "N",
         "use the first N words (default 300000; analogy 30000)"},
        {0},
    };
    const cli_syntax syntax = {
        .usage = "eval similarity|analogy VECTORS FILE",
        .about =
            "Scores vectors on a file of \"word word rating\" or of \"a b c d\" lines, ignoring\n"
            "case. Lines with an unknown word lower the coverage, not the score.",
        .min_arguments = 3,
        .max_arguments = 3,
        .tables = {flags, run.device_flags, run.output_flags},
    };
    const cli_arguments args = cli_parse(&syntax, argc, argv);
    const struct task *task = tasks;
    while (task->name && strcmp(task->name, args.items[0]) != 0)
        task++;
    if (!task->name) cli_wrong_usage(&syntax, "there is no evaluation \"%s\"", args.items[0]);
    if (n_rows == CLI_UNSET) n_rows = task->default_rows;

    wf_vectors *vectors = NULL;
    wf_score score;
    wf_status st = cli_run_start(&run);
    if (st == WF_OK) st = wf_vectors_load(run.ctx, args.items[1], &vectors, &run.err);
    if (st == WF_OK) st = task->score(run.ctx, vectors, args.items[2], n_rows, &score, &run.err);
    if (st == WF_OK) print_score(&run, task, score);
    wf_vectors_free(vectors);
    return cli_run_finish(&run, st);
}
