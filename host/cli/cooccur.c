/* warpfit cooccur */
#include "cli/embed.h"
#include "cli/print.h"

#include <inttypes.h>

static void report(const cli_embedding *e, uint64_t n_records)
{
    const uint32_t n_words = wf_corpus_vocabulary_size(e->corpus);
    if (e->run.wants_json) {
        cJSON *object = cJSON_CreateObject();
        cJSON_AddNumberToObject(object, "vocabulary", n_words);
        cJSON_AddNumberToObject(object, "records", (double)n_records);
        cli_json_add_figures(cJSON_AddObjectToObject(object, "seconds"), e->run.stages,
                             e->run.n_stages);
        cli_print_json(object);
    } else if (!e->run.display.is_quiet) {
        fprintf(stderr, "%" PRIu64 " records of %u words, in %.1f s\n", n_records, n_words,
                e->run.stages[0].value);
    }
}

int cli_cooccur(int argc, char **argv)
{
    cli_embedding e;
    wf_cooccur_options opts;
    cli_embedding_init(&e, "cooccur");
    wf_cooccur_options_init(&opts, sizeof opts);
    const char *vocabulary = NULL;
    const cli_flag flags[] = {
        {"out", CLI_TEXT, &e.output, "RECORDS", "the records", 'o'},
        {"vocab-out", CLI_TEXT, &vocabulary, "VOCAB", "their vocabulary"},
        {"window", CLI_COUNT, &opts.window, "N", "context words on each side"},
        {0},
    };
    const cli_syntax syntax = {
        .usage = "cooccur CORPUS... -o RECORDS --vocab-out VOCAB",
        .about = "Counts how often words are near each other, into the files that Stanford's\n"
                 "vocab_count and cooccur write.",
        .min_arguments = 1,
        .max_arguments = -1,
        .tables = {flags, e.corpus_flags, e.run.device_flags, e.run.memory_flags,
                   e.run.output_flags},
    };
    e.inputs = cli_parse(&syntax, argc, argv);
    cli_check_usage(&e, &syntax, vocabulary);
    if (!vocabulary) cli_wrong_usage(&syntax, "name the vocabulary with --vocab-out");

    wf_error *err = &e.run.err;
    uint64_t n_records = 0;
    wf_status st = wf_cooccur_options_check(&opts, err);
    if (st == WF_OK) st = cli_run_start(&e.run);
    if (st == WF_OK) st = cli_check_files(&e.run, e.output, e.inputs);
    if (st == WF_OK) st = cli_check_files(&e.run, vocabulary, e.inputs);
    if (st == WF_OK) st = cli_read_corpus(&e);
    cli_cancel_on_signals();
    if (st == WF_OK)
        st = wf_cooccur_save(e.run.ctx, e.corpus, &opts, e.output, vocabulary, &n_records, err);
    cli_end_stage(&e.run, "count");
    if (st == WF_OK) report(&e, n_records);
    return cli_embedding_finish(&e, st);
}
