/* warpfit svm predict, and warpfit svm test */
#include "cli/print.h"
#include "cli/run.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct command {
    cli_run run;
    wf_documents documents;
    wf_svm_predict_options opts;
    const char *output;
    bool wants_each;
    wf_svm *svm;
    wf_report *report;
    uint64_t n_printed;
} command;

static const wf_option predict_options[] = {
    {"out", WF_FIELD(command, output), "write the lines to a file", .role = WF_WRITES,
     .is_common = true, .letter = 'o', .value = "FILE"},
    {0},
};

static const wf_option test_options[] = {
    {"per-label", WF_FIELD(command, wants_each), "add each label's precision, recall and F1",
     .is_common = true},
    {0},
};

static wf_status start(command *c, cli_syntax syntax, int argc, char **argv)
{
    wf_documents_init(&c->documents, sizeof c->documents);
    wf_svm_predict_options_init(&c->opts, sizeof c->opts);
    syntax.min_arguments = 2;
    syntax.max_arguments = -1;
    syntax.formats = CLI_DOCUMENT_FORMATS;
    syntax.shared = "Layout Device pipeline json quiet";
    const cli_arguments args = cli_run_parse(&c->run, syntax, argc, argv);
    c->documents.paths = args.items + 1;
    c->documents.n_paths = args.count - 1;
    wf_status st = cli_run_start(&c->run);
    cli_end_stage(&c->run, "start");
    if (st == WF_OK) st = wf_svm_load(args.items[0], &c->svm, &c->run.err);
    cli_end_stage(&c->run, "load_model");
    return st;
}

static int finish(command *c, wf_status status)
{
    wf_report_free(c->report);
    wf_svm_free(c->svm);
    return cli_run_finish(&c->run, status);
}

static cJSON *report_as_json(command *c)
{
    cli_end_stage(&c->run, NULL);
    cJSON *object = cli_json_report(c->report, c->run.stages, c->run.n_stages);
    cJSON_DeleteItemFromObject(object, "loss"); /* Nothing was trained. */
    cli_json_add_dialect(object, c->run.ctx);
    return object;
}

/* The one object is printed as the documents go by, so that it is never held in memory. */
#define JSON_START "{\"predictions\":["

static bool print_json_row(void *user, const char *id, const wf_svm_tag *tags, uint32_t n_tags)
{
    command *c = user;
    cJSON *row = cJSON_CreateObject();
    if (id) cJSON_AddStringToObject(row, "id", id);
    cJSON *labels = cJSON_AddArrayToObject(row, "labels");
    cJSON *scores = c->opts.probabilities ? cJSON_AddArrayToObject(row, "probabilities")
                    : c->opts.scores      ? cJSON_AddArrayToObject(row, "scores")
                                          : NULL;
    for (uint32_t i = 0; i < n_tags; i++) {
        cJSON_AddItemToArray(labels,
                             cJSON_CreateStringReference(wf_svm_label(c->svm, tags[i].label)));
        if (scores)
            cJSON_AddItemToArray(scores, cJSON_CreateNumber(round(tags[i].score * 1e6) / 1e6));
    }
    return cli_print_json_part(c->n_printed++ ? "," : JSON_START, row, 0);
}

static wf_status predict_as_json(command *c)
{
    const wf_status st = wf_svm_predict(c->run.ctx, c->svm, &c->documents, &c->opts, print_json_row,
                                        c, &c->report, &c->run.err);
    if (st == WF_OK) {
        cli_print_json_part(c->n_printed ? "]," : JSON_START "],", report_as_json(c), 1);
        putchar('\n');
    }
    return st == WF_ERR_CANCELLED && ferror(stdout) ? WF_OK : st; /* main says why, and fails. */
}

static wf_status predict_as_lines(command *c)
{
    if (c->output) cli_cancel_on_signals();
    if (!c->output && isatty(STDOUT_FILENO))
        c->run.display.is_quiet = true; /* No bar among the lines. */
    const wf_status st = wf_svm_predict_to(c->run.ctx, c->svm, &c->documents, &c->opts,
                                           c->output ? c->output : "-", &c->report, &c->run.err);
    if (st == WF_OK && c->run.wants_json) cli_print_json(report_as_json(c));
    return st;
}

int cli_svm_predict(int argc, char **argv)
{
    command c = {0};
    const cli_syntax syntax = {
        .usage = "svm predict MODEL DATA...",
        .examples = "svm predict topics.svm new.txt --top 2 --scores\n"
                    "svm predict tags.svm new.csv --id doi -o tags.tsv\n",
        .about = "Prints a line for each document, with its labels between spaces. They are the "
                 "labels that score above their thresholds. If none does, the best one is printed, "
                 "unless a training document had no label. From a pipe, each line is answered as "
                 "it comes.",
        .groups = {{"Output", predict_options, &c},
                   {"Deciding", wf_svm_predict_table.options, &c.opts, .except = "plot"},
                   {"Documents", wf_documents_table.options, &c.documents,
                    .except = "weights label-map label-depth"}},
    };
    wf_status st = start(&c, syntax, argc, argv);
    if (st == WF_OK)
        st = c.run.wants_json && !c.output ? predict_as_json(&c) : predict_as_lines(&c);
    return finish(&c, st);
}

static void print_test_json(command *c, const wf_svm_score *per_label)
{
    cJSON *object = report_as_json(c);
    cJSON *rows = per_label ? cJSON_AddArrayToObject(object, "per_label") : NULL;
    for (uint32_t label = 0; rows && label < wf_svm_label_count(c->svm); label++) {
        const wf_svm_score s = per_label[label];
        const wf_figure figures[] = {{"precision", s.precision},
                                     {"recall", s.recall},
                                     {"f1", s.f1},
                                     {"true", (double)s.n_true},
                                     {"predicted", (double)s.n_predicted}};
        cJSON *row = cJSON_CreateObject();
        cJSON_AddStringToObject(row, "label", wf_svm_label(c->svm, label));
        cli_json_add_figures(row, figures, sizeof figures / sizeof *figures);
        cJSON_AddItemToArray(rows, row);
    }
    cli_print_json(object);
}

static void print_test(const command *c, const wf_svm_score *per_label)
{
    size_t n;
    const wf_figure *figures = wf_report_figures(c->report, &n);
    for (size_t i = 0; i < n; i++)
        printf("%-16s %.*f\n", figures[i].name, strcmp(figures[i].name, "documents") == 0 ? 0 : 4,
               figures[i].value);
    if (per_label) puts("\nlabel\tprecision\trecall\tf1\ttrue\tpredicted");
    for (uint32_t label = 0; per_label && label < wf_svm_label_count(c->svm); label++) {
        const wf_svm_score s = per_label[label];
        printf("%s\t%.4f\t%.4f\t%.4f\t%" PRIu64 "\t%" PRIu64 "\n", wf_svm_label(c->svm, label),
               s.precision, s.recall, s.f1, s.n_true, s.n_predicted);
    }
}

int cli_svm_test(int argc, char **argv)
{
    command c = {0};
    const cli_syntax syntax = {
        .usage = "svm test MODEL DATA...",
        .examples = "svm test topics.svm test.txt --per-label --plot confusion.svg\n",
        .about = "Scores what predict would print against the documents' own labels. The model "
                 "remembers the columns and the label map that it was trained with.",
        .groups = {{"Output", test_options, &c},
                   {"Deciding", wf_svm_predict_table.options, &c.opts, .except = "scores"},
                   {"Documents", wf_documents_table.options, &c.documents, .except = "weights"}},
    };
    wf_status st = start(&c, syntax, argc, argv);
    wf_svm_score *per_label = NULL;
    if (st == WF_OK && c.wants_each &&
        !(per_label = calloc(wf_svm_label_count(c.svm), sizeof *per_label)))
        st = cli_fail(&c.run, WF_ERR_MEMORY, "out of memory");
    if (st == WF_OK)
        st = wf_svm_test(c.run.ctx, c.svm, &c.documents, &c.opts, per_label, &c.report, &c.run.err);
    if (st == WF_OK && c.run.wants_json) print_test_json(&c, per_label);
    if (st == WF_OK && !c.run.wants_json) print_test(&c, per_label);
    free(per_label);
    return finish(&c, st);
}
