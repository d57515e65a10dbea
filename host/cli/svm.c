/* warpfit svm: finds its subcommand. The smallest, convert, is here too. */
#include "cli/svm.h"

#include <string.h>

void cli_documents_init(cli_documents *documents)
{
    wf_documents *d = &documents->described;
    *documents = (cli_documents){
        .column_flags =
            {
                {"text", CLI_TEXT, &d->text_columns, "COLS",
                 "of CSV or JSON Lines (default as trained, or text)"},
                {"labels", CLI_TEXT, &d->label_column, "COL", "(default as trained, or labels)"},
                {"id", CLI_TEXT, &d->id_column, "COL", "predict prints it, and a tab, first"},
                {"label-separators", CLI_TEXT, &d->label_separators, "CHARS",
                 "in a cell (default as trained, or ,;|)"},
            },
        .tree_flags =
            {
                {"label-map", CLI_TEXT, &d->label_map, "TSV",
                 "names to tree numbers, such as C02.782; adds ancestors"},
                {"label-depth", CLI_COUNT, &d->label_depth, "N", "keep only the top N levels"},
            },
    };
    wf_documents_init(d, sizeof *d);
}

static int convert(int argc, char **argv)
{
    cli_run run;
    cli_run_init(&run);
    wf_svm_format format = WF_SVM_WARPFIT;
    const cli_flag flags[] = {{"to", CLI_CHOICE, &format, "warpfit|liblinear", "the format"}, {0}};
    const cli_syntax syntax = {
        .usage = "svm convert MODEL OUT",
        .about = "Rewrites a model of warpfit, LIBLINEAR, SVM-light or SVM-perf.",
        .min_arguments = 2,
        .max_arguments = 2,
        .tables = {flags},
    };
    const cli_arguments args = cli_parse(&syntax, argc, argv);
    wf_svm *svm = NULL;
    wf_status st = cli_run_start(&run);
    if (st == WF_OK) st = wf_check_output(args.items[1], args.items, 1, &run.err);
    if (st == WF_OK) st = wf_svm_load(args.items[0], &svm, &run.err);
    cli_cancel_on_signals();
    if (st == WF_OK) st = wf_svm_save(svm, args.items[1], format, &run.err);
    wf_svm_free(svm);
    return cli_run_finish(&run, st);
}

int cli_svm(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    if (strcmp(name, "train") == 0) return cli_svm_train(argc - 1, argv + 1);
    if (strcmp(name, "predict") == 0) return cli_svm_predict(argc - 1, argv + 1);
    if (strcmp(name, "test") == 0) return cli_svm_test(argc - 1, argv + 1);
    if (strcmp(name, "convert") == 0) return convert(argc - 1, argv + 1);

    const cli_syntax syntax = {
        .usage = "svm train|predict|test|convert ...",
        .about = "  train DATA -o MODEL   learn a linear SVM for each label\n"
                 "  predict MODEL DATA    print each document's labels\n"
                 "  test MODEL DATA       score those against the true labels\n"
                 "  convert MODEL OUT     rewrite a model in another format\n\n"
                 "Add --help to any of them to list its options.",
        .min_arguments = 1,
        .max_arguments = 1,
    };
    cli_parse(&syntax, argc < 2 ? argc : 2, argv);
    cli_wrong_usage(&syntax, "there is no command \"svm %s\"", name);
}
