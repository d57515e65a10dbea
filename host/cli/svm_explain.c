/* warpfit svm explain */
#include "cli/print.h"
#include "cli/run.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct explanation {
    const wf_svm *svm;
    wf_svm_reason *reasons;
    size_t n_reasons;
    bool has_documents;
} explanation;

static void print_table(const explanation *e)
{
    puts(e->has_documents ? "document\tlabel\tscore\tfeature\tweight\tvalue\teffect"
                          : "label\tfeature\tweight");
    for (const wf_svm_reason *r = e->reasons; r < e->reasons + e->n_reasons; r++) {
        if (e->has_documents) printf("%" PRIu64 "\t", r->document + 1);
        printf("%s\t", wf_svm_label(e->svm, r->label));
        if (e->has_documents) printf("%.4g\t", r->score);
        if (r->feature == WF_SVM_BIAS || wf_svm_word_count(e->svm))
            fputs(r->feature == WF_SVM_BIAS ? "(bias)" : wf_svm_word(e->svm, r->feature), stdout);
        else
            printf("%" PRIu32, r->feature);
        printf("\t%.4g", r->weight);
        if (e->has_documents) printf("\t%.4g\t%.4g", r->value, r->weight * r->value);
        putchar('\n');
    }
}

static cJSON *as_json(const explanation *e)
{
    cJSON *object = cJSON_CreateObject(), *all = cJSON_AddArrayToObject(object, "explanations");
    cJSON *features = NULL;
    for (const wf_svm_reason *r = e->reasons; r < e->reasons + e->n_reasons; r++) {
        cJSON *item = cJSON_CreateObject();
        cJSON_AddItemToArray(r->feature == WF_SVM_BIAS ? all : features, item);
        if (r->feature == WF_SVM_BIAS) {
            if (e->has_documents)
                cJSON_AddNumberToObject(item, "document", (double)r->document + 1);
            cJSON_AddStringToObject(item, "label", wf_svm_label(e->svm, r->label));
            if (e->has_documents) cJSON_AddNumberToObject(item, "score", r->score);
            cJSON_AddNumberToObject(item, "bias", r->weight);
            features = cJSON_AddArrayToObject(item, "features");
            continue;
        }
        if (wf_svm_word_count(e->svm))
            cJSON_AddStringToObject(item, "feature", wf_svm_word(e->svm, r->feature));
        else
            cJSON_AddNumberToObject(item, "feature", r->feature);
        cJSON_AddNumberToObject(item, "weight", r->weight);
        if (e->has_documents) cJSON_AddNumberToObject(item, "value", r->value);
    }
    return object;
}

int cli_svm_explain(int argc, char **argv)
{
    cli_run run;
    wf_documents documents;
    wf_svm_explain_options opts;
    wf_documents_init(&documents, sizeof documents);
    wf_svm_explain_options_init(&opts, sizeof opts);
    const cli_syntax syntax = {
        .usage = "svm explain MODEL [DATA...]",
        .examples = "svm explain topics.svm --label pets\n"
                    "svm explain topics.svm new.txt --top 3\n",
        .about = "Prints the features that speak most for each label, and most against it. With "
                 "DATA, it prints those that decided each document: a feature's effect is its "
                 "weight times its value, and all the effects add up to the score.",
        .min_arguments = 1,
        .max_arguments = -1,
        .shared = "Layout Device json quiet",
        .formats = CLI_DOCUMENT_FORMATS,
        .groups = {{"Explaining", wf_svm_explain_table.options, &opts},
                   {"Documents", wf_documents_table.options, &documents, .only = "text"}},
    };
    const cli_arguments args = cli_run_parse(&run, syntax, argc, argv);
    documents.paths = args.items + 1;
    documents.n_paths = args.count - 1;

    wf_svm *svm = NULL;
    wf_status st = cli_run_start(&run);
    if (st == WF_OK) st = wf_svm_load(args.items[0], &svm, &run.err);
    explanation e = {svm, .has_documents = documents.n_paths > 0};
    if (st == WF_OK)
        st = wf_svm_explain(run.ctx, svm, e.has_documents ? &documents : NULL, &opts, &e.reasons,
                            &e.n_reasons, &run.err);
    cli_clear_bar(&run.display);
    if (st == WF_OK && run.wants_json) cli_print_result(&run, as_json(&e));
    if (st == WF_OK && !run.wants_json) print_table(&e);
    free(e.reasons);
    wf_svm_free(svm);
    return cli_run_finish(&run, st);
}
