/* warpfit analogy */
#include "cli/print.h"
#include "cli/query.h"

#include <stdlib.h>

static wf_status answer(cli_run *run, const wf_vectors *vectors, cli_arguments args, uint32_t k)
{
    uint32_t rows[3];
    for (size_t i = 0; i < 3; i++) {
        const wf_status st =
            cli_find_word(run, vectors, args.items[0], args.items[i + 1], &rows[i]);
        if (st != WF_OK) return st;
    }
    k = k < wf_vectors_count(vectors) ? k : wf_vectors_count(vectors);
    wf_hit *hits = calloc(k, sizeof *hits);
    if (!hits) return cli_fail(run, WF_ERR_MEMORY, "out of memory");

    const wf_status st =
        wf_vectors_analogy(run->ctx, vectors, rows[0], rows[1], rows[2], k, hits, &run->err);
    if (st == WF_OK && run->wants_json) {
        cJSON *object = cJSON_CreateObject();
        cli_json_add_hits(object, "answers", vectors, hits, k);
        cli_print_json(object);
    } else if (st == WF_OK) {
        cli_print_hits(vectors, WF_NO_ROW, hits, k);
    }
    free(hits);
    return st;
}

int cli_analogy(int argc, char **argv)
{
    cli_run run;
    cli_query query = {.k = 10};
    const cli_syntax syntax = {
        .usage = "analogy VECTORS A B C",
        .examples = "analogy vectors.bin man king woman\n",
        .about =
            "A is to B as C is to what? Prints the answers and their cosines, best first. Good "
            "vectors answer the example with \"queen\".",
        .min_arguments = 4,
        .max_arguments = 4,
        .shared = "Device json quiet",
        .groups = {{"Search", cli_query_options, &query, .except = "all"}},
    };
    const cli_arguments args = cli_run_parse(&run, syntax, argc, argv);
    if (query.k == 0) cli_wrong_usage("-k must be at least 1");

    wf_vectors *vectors = NULL;
    wf_status st = cli_run_start(&run);
    if (st == WF_OK) st = wf_vectors_load(run.ctx, args.items[0], &vectors, &run.err);
    if (st == WF_OK) st = answer(&run, vectors, args, query.k);
    wf_vectors_free(vectors);
    return cli_run_finish(&run, st);
}
