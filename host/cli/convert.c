/* warpfit convert */
#include "cli/print.h"
#include "cli/run.h"

int cli_convert(int argc, char **argv)
{
    cli_run run;
    cli_run_init(&run);
    run.opts.device = "cpu";
    const cli_syntax syntax = {
        .usage = "convert VECTORS OUT",
        .about = "Rewrites vectors, bit for bit, in the format of OUT's name: *.bin is word2vec\n"
                 "binary, *.npy NumPy with a *.keys.txt beside it, anything else word2vec text.",
        .min_arguments = 2,
        .max_arguments = 2,
        .tables = {run.output_flags},
    };
    const cli_arguments args = cli_parse(&syntax, argc, argv);
    const char *input = args.items[0], *output = args.items[1];
    cli_check_distinct(&run, &syntax, output, NULL);

    wf_vectors *vectors = NULL;
    wf_status st = cli_run_start(&run);
    if (st == WF_OK) st = wf_vectors_check_output(output, 0, 0, &input, 1, &run.err);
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
