/* warpfit plot */
#include "cli/inputs.h"

typedef struct job {
    const char *output, *labels_path, *name_column, *label_column;
} job;

#define FIELD(name) WF_FIELD(job, name)

static const wf_option options[] = {
    {"out", FIELD(output), "the picture to save", .role = WF_WRITES, .is_common = true,
     .letter = 'o', .value = "SVG"},
    {"labels", FIELD(labels_path), "a table of names and classes, which give the colours",
     .role = WF_READS, .is_common = true, .value = "FILE"},
    {"id", FIELD(name_column), "its column of names", .needs = "labels", .value = "COL"},
    {"label", FIELD(label_column), "its column of classes", .needs = "labels", .value = "COL"},
    {0},
};

int cli_plot(int argc, char **argv)
{
    cli_run run;
    job j = {"map.svg"};
    wf_map_options opts;
    wf_map_options_init(&opts, sizeof opts);
    const cli_syntax syntax = {
        .usage = "plot VECTORS [WORD...] [-o SVG]",
        .examples = "plot vectors.bin king dog -k 10 -o words.svg\n"
                    "plot nodes.bin --labels labels.tsv -o nodes.svg\n",
        .about = "Draws a map on which similar vectors lie close together. It shows the given "
                 "words, or else the labelled names, or else the commonest words.",
        .min_arguments = 1,
        .max_arguments = -1,
        .shared = "Layout Device quiet",
        .formats = CLI_TABLE_FORMATS,
        .groups = {{"Labels", options, &j}, {"Map", wf_map_table.options, &opts}},
    };
    const cli_arguments args = cli_run_parse(&run, syntax, argc, argv);
    opts.keys = args.items + 1;
    opts.n_keys = args.count - 1;
    run.inputs.count = 1;
    if (opts.neighbours && !opts.n_keys) cli_wrong_usage("--neighbours needs some words");

    wf_vectors *vectors = NULL;
    wf_labels *labels = NULL;
    wf_status st = cli_run_start(&run);
    if (st == WF_OK && j.labels_path)
        st = wf_labels_read(run.ctx, j.labels_path, j.name_column, j.label_column, &labels,
                            &run.err);
    if (st == WF_OK) st = wf_vectors_load(run.ctx, args.items[0], &vectors, &run.err);
    for (size_t i = 0; st == WF_OK && i < opts.n_keys; i++)
        st = cli_check_word(&run, vectors, opts.keys[i]);
    opts.labels = labels;
    if (st == WF_OK) st = wf_vectors_plot(run.ctx, vectors, &opts, j.output, &run.err);
    if (st == WF_OK && !run.display.is_quiet) fprintf(stderr, "saved %s\n", j.output);
    wf_labels_free(labels);
    wf_vectors_free(vectors);
    return cli_run_finish(&run, st);
}
