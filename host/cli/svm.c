/* warpfit svm: finds its subcommand. train and convert are here too. */
#include "cli/run.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_COSTS = 32 };

typedef struct job {
    const char *output, *costs;
    wf_svm_format format;
} job;

static const wf_option options[] = {
    {"out", WF_FIELD(job, output), "where to save the model", .role = WF_WRITES, .is_common = true,
     .letter = 'o', .value = "MODEL"},
    {"cost", WF_FIELD(job, costs),
     "a higher cost fits the training data more closely; cross-validation picks from a list",
     .automatic = "1", .is_common = true, .letter = 'c', .value = "C,..."},
    {"to", WF_FIELD(job, format), "the format to write",
     .choices = WF_CHOICES("warpfit", "liblinear"), .is_common = true},
    {0},
};

static size_t parse_costs(const char *list, double *costs)
{
    size_t n = 0;
    for (const char *at = list; at; n++) {
        char *end;
        const double cost = strtod(at, &end);
        if (end == at || (*end && *end != ',') || n == MAX_COSTS)
            cli_wrong_usage("--cost takes a number, or up to %d such as 0.1,1,10, not \"%s\"",
                            MAX_COSTS, list);
        costs[n] = cost;
        at = *end ? end + 1 : NULL;
    }
    return n;
}

static int train(int argc, char **argv)
{
    job j = {0};
    cli_run run;
    wf_documents documents;
    wf_svm_options opts;
    wf_documents_init(&documents, sizeof documents);
    wf_svm_options_init(&opts, sizeof opts);
    const cli_syntax syntax = {
        .usage = "svm train DATA... -o MODEL",
        .examples = "svm train train.txt -o topics.svm\n"
                    "svm train papers.csv --text title,abstract --labels tags -o tags.svm\n"
                    "svm train train.txt --ngrams 2 --loss logistic -c 1,10,100 -o topics.svm\n",
        .about = "Trains a linear SVM for each label, against the rest. DATA is text with "
                 "__label__ words, a table such as CSV, JSON Lines, or numbered features in the "
                 "format of LIBSVM, SVM-light or Extreme Classification.",
        .min_arguments = 1,
        .max_arguments = -1,
        .shared = "Layout Device Output",
        .formats = CLI_DOCUMENT_FORMATS,
        .groups = {{"Output", options, &j, .only = "out cost"},
                   {"Documents", wf_documents_table.options, &documents},
                   {"Training", wf_svm_table.options, &opts, .except = "cost"}},
    };
    const cli_arguments inputs = cli_run_parse(&run, syntax, argc, argv);
    if (!j.output) cli_wrong_usage("name the output with -o");
    documents.paths = inputs.items;
    documents.n_paths = inputs.count;
    double costs[MAX_COSTS];
    opts.costs = costs;
    opts.n_costs = parse_costs(j.costs, costs);

    wf_svm *svm = NULL;
    wf_report *report = NULL;
    wf_status st = cli_run_start(&run);
    if (st == WF_OK) st = wf_svm_train(run.ctx, &documents, &opts, &svm, &report, &run.err);
    cli_end_stage(&run, NULL);
    cli_cancel_on_signals();
    if (st == WF_OK && cli_writes()) st = wf_svm_save(svm, j.output, WF_SVM_WARPFIT, &run.err);
    if (st == WF_OK) st = cli_conclude(&run, report, "svm", j.output);
    wf_report_free(report);
    wf_svm_free(svm);
    return cli_run_finish(&run, st);
}

static int convert(int argc, char **argv)
{
    job j = {0};
    cli_run run;
    const cli_syntax syntax = {
        .usage = "svm convert MODEL OUT",
        .examples = "svm convert liblinear.model converted.svm\n"
                    "svm convert converted.svm back.model --to liblinear\n",
        .about = "Rewrites a model of warpfit, LIBLINEAR, SVM-light or SVM-perf.",
        .min_arguments = 2,
        .max_arguments = 2,
        .shared = "quiet",
        .groups = {{"Output", options, &j, .only = "to"}},
    };
    const cli_arguments args = cli_run_parse(&run, syntax, argc, argv);
    wf_svm *svm = NULL;
    wf_status st = cli_run_start(&run);
    if (st == WF_OK) st = wf_check_output(args.items[1], args.items, 1, &run.err);
    if (st == WF_OK) st = wf_svm_load(args.items[0], &svm, &run.err);
    cli_cancel_on_signals();
    if (st == WF_OK) st = wf_svm_save(svm, args.items[1], j.format, &run.err);
    wf_svm_free(svm);
    return cli_run_finish(&run, st);
}

int cli_svm(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    if (strcmp(name, "train") == 0) return train(argc - 1, argv + 1);
    if (strcmp(name, "predict") == 0) return cli_svm_predict(argc - 1, argv + 1);
    if (strcmp(name, "test") == 0) return cli_svm_test(argc - 1, argv + 1);
    if (strcmp(name, "explain") == 0) return cli_svm_explain(argc - 1, argv + 1);
    if (strcmp(name, "convert") == 0) return convert(argc - 1, argv + 1);

    const cli_syntax syntax = {
        .usage = "svm train|predict|test|explain|convert ...",
        .examples = "svm train train.txt -o topics.svm\n"
                    "svm predict topics.svm new.txt\n"
                    "svm test topics.svm test.txt\n",
        .about = "train learns a linear SVM for each label, predict prints the labels of new "
                 "documents, and test scores those against the true ones. explain shows the "
                 "features behind a label, and convert rewrites a model in another format. Add "
                 "--help to any of them to list its options.",
        .min_arguments = 1,
        .max_arguments = 1,
    };
    cli_parse(&syntax, argc < 2 ? argc : 2, argv);
    cli_wrong_usage("there is no command \"svm %s\"", name);
}
