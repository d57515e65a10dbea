/* warpfit svm train */
#include "cli/print.h"
#include "cli/svm.h"

static wf_status deliver(cli_run *run, const wf_svm *svm, const wf_report *report,
                         const char *output)
{
    cli_end_stage(run, NULL);
    cli_cancel_on_signals();
    const wf_status st = wf_svm_save(svm, output, WF_SVM_WARPFIT, &run->err);
    return st == WF_OK ? cli_conclude(run, report, "svm", output) : st;
}

int cli_svm_train(int argc, char **argv)
{
    cli_run run;
    cli_documents documents;
    wf_svm_options opts;
    cli_run_init(&run);
    cli_documents_init(&documents);
    wf_svm_options_init(&opts, sizeof opts);
    const char *output = NULL;
    bool tunes = false;
    const cli_flag flags[] = {
        {"out", CLI_TEXT, &output, "MODEL", "where to save it", 'o'},
        {"cost", CLI_REAL, &opts.cost, "C", "higher fits the data more closely", 'c'},
        {"loss", CLI_CHOICE, &opts.loss, "squared-hinge|hinge", "the loss"},
        {"features", CLI_CHOICE, &opts.features, "auto|tfidf|binary",
         "auto is tfidf for text, and leaves numbers alone"},
        {"class-weight", CLI_CHOICE, &opts.class_weight, "none|balanced",
         "balanced weighs rare labels up"},
        {"tune-thresholds", CLI_SWITCH, &tunes, NULL, "choose each label's by cross-validation"},
        {"epochs", CLI_COUNT, &opts.epochs, "N", "the most passes over the data"},
        {"seed", CLI_SEED, &opts.seed, "N", "for the order of the documents"},
        {0},
    };
    const cli_syntax syntax = {
        .usage = "svm train DATA... -o MODEL",
        .about =
            "Trains a linear SVM for each label, against the rest. DATA is text with __label__\n"
            "words, CSV, JSON Lines, LIBSVM, SVM-light or Extreme Classification.",
        .min_arguments = 1,
        .max_arguments = -1,
        .tables = {flags, documents.column_flags, documents.tree_flags, run.device_flags,
                   run.trace_flags, run.output_flags},
    };
    const cli_arguments inputs = cli_parse(&syntax, argc, argv);
    if (!output) cli_wrong_usage(&syntax, "name the output with -o");
    cli_check_distinct(&run, &syntax, output, NULL);
    opts.tune_thresholds = tunes;
    wf_documents *data = &documents.described;
    data->paths = inputs.items;
    data->n_paths = inputs.count;

    wf_svm *svm = NULL;
    wf_report *report = NULL;
    wf_status st = cli_run_start(&run);
    if (st == WF_OK) st = cli_check_files(&run, output, inputs);
    if (st == WF_OK && data->label_map)
        st = cli_check_files(&run, output, (cli_arguments){&data->label_map, 1});
    if (st == WF_OK) st = wf_svm_train(run.ctx, data, &opts, &svm, &report, &run.err);
    if (st == WF_OK) st = deliver(&run, svm, report, output);
    wf_report_free(report);
    wf_svm_free(svm);
    return cli_run_finish(&run, st);
}
