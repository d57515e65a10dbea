/* warpfit word2vec */
#include "cli/inputs.h"

int cli_word2vec(int argc, char **argv)
{
    cli_run run;
    wf_corpus_options reading;
    wf_word2vec_options opts;
    wf_corpus_options_init(&reading, sizeof reading);
    wf_word2vec_options_init(&opts, sizeof opts);
    const cli_syntax syntax = {
        .usage = "word2vec CORPUS... -o VECTORS",
        .examples =
            "word2vec corpus.txt --tokenize words -o vectors.bin\n"
            "word2vec corpus.txt --dim 300 --epochs 10 --checkpoint long.run -o vectors.txt\n",
        .about = "Trains a vector for each word, by skip-gram with negative "
                 "sampling. " CLI_ABOUT_CORPORA,
        .min_arguments = 1,
        .max_arguments = -1,
        .shared = "format " CLI_TRAINING,
        .formats = CLI_CORPUS_FORMATS,
        .groups = {{"Output", cli_vectors_options, &run},
                   {"Training", wf_word2vec_table.options, &opts},
                   {"Corpus", wf_corpus_table.options, &reading}},
    };
    cli_run_parse(&run, syntax, argc, argv);
    if (!run.vectors_path) cli_wrong_usage("name the output with -o");

    wf_corpus *corpus = NULL;
    wf_vectors *vectors;
    wf_report *report;
    wf_status st = wf_word2vec_options_check(&opts, &run.err);
    if (st == WF_OK) st = cli_run_start(&run);
    if (st == WF_OK) st = cli_read_corpus(&run, &reading, &corpus);
    if (st == WF_OK) st = cli_check_room(&run, wf_corpus_vocabulary_size(corpus), opts.dim);
    if (st == WF_OK) st = wf_word2vec_train(run.ctx, corpus, &opts, &vectors, &report, &run.err);
    if (st == WF_OK) st = cli_deliver(&run, vectors, report, "word2vec");
    wf_corpus_free(corpus);
    return cli_run_finish(&run, st);
}
