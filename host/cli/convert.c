/* warpfit convert */
#include "cli/print.h"
#include "cli/run.h"

int cli_convert(int argc, char **argv)
{
    cli_run run;
    const cli_syntax syntax = {
        .usage = "convert VECTORS OUT",
        .examples = "convert vectors.bin vectors.txt\nconvert vectors.bin vectors.npy\n",
        .about = "Rewrites vectors, bit for bit, in the format that OUT's name asks for. *.bin is "
                 "word2vec's binary format, *.npy is NumPy's with a *.keys.txt beside it, and "
                 "anything else is word2vec's text format.",
        .min_arguments = 2,
        .max_arguments = 2,
        .shared = "json quiet",
    };
    const cli_arguments args = cli_run_parse(&run, syntax, argc, argv);
    const char *input = args.items[0], *output = run.vectors_path = args.items[1];
    run.inputs.count = 1;
    run.opts.device = "cpu";

    wf_vectors *vectors = NULL;
    wf_status st = cli_run_start(&run);
    if (st == WF_OK) st = wf_vectors_load(run.ctx, input, &vectors, &run.err);
    cli_cancel_on_signals();
    if (st == WF_OK) st = wf_vectors_save(run.ctx, vectors, output, &run.err);
    if (st == WF_OK && run.wants_json) {
        cJSON *object = cJSON_CreateObject();
        cJSON_AddNumberToObject(object, "rows", wf_vectors_count(vectors));
        cJSON_AddNumberToObject(object, "dim", wf_vectors_dim(vectors));
        cli_print_json(object);
    }
    wf_vectors_free(vectors);
    return cli_run_finish(&run, st);
}
