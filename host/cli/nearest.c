/* warpfit nearest */
#include "cli/print.h"
#include "cli/query.h"

#include <stdlib.h>

static void print_json(const wf_vectors *vectors, const uint32_t *rows, size_t n_rows,
                       const wf_hit *hits, uint32_t k)
{
    cJSON *object = cJSON_CreateObject(), *results = cJSON_AddArrayToObject(object, "results");
    for (size_t i = 0; i < n_rows; i++) {
        cJSON *result = cJSON_CreateObject();
        cli_json_add_key(result, "word", vectors, rows[i]);
        cli_json_add_hits(result, "nearest", vectors, hits + i * k, k);
        cJSON_AddItemToArray(results, result);
    }
    cli_print_json(object);
}

/* With no words, lists the neighbours of every row. */
static wf_status list_neighbours(cli_run *run, const wf_vectors *vectors, const char *path,
                                 cli_arguments words, uint32_t k)
{
    const uint32_t n_vectors = wf_vectors_count(vectors);
    const size_t n_rows = words.count ? words.count : n_vectors;
    k = k < n_vectors ? k : n_vectors;
    uint32_t *rows = calloc(n_rows, sizeof *rows);
    wf_hit *hits = calloc(n_rows, k * sizeof *hits);

    wf_status st = WF_OK;
    if (!rows || !hits) {
        st =
            cli_fail(run, WF_ERR_MEMORY, "out of memory for %u neighbours of %zu words", k, n_rows);
        goto done;
    }
    for (size_t i = 0; st == WF_OK && i < n_rows; i++) {
        rows[i] = (uint32_t)i;
        if (words.count) st = cli_find_word(run, vectors, path, words.items[i], &rows[i]);
    }
    if (st == WF_OK) st = wf_vectors_nearest(run->ctx, vectors, rows, n_rows, k, hits, &run->err);
    if (st != WF_OK) goto done;

    if (run->wants_json) print_json(vectors, rows, n_rows, hits, k);
    for (size_t i = 0; !run->wants_json && i < n_rows; i++)
        cli_print_hits(vectors, rows[i], hits + i * k, k);
done:
    free(rows);
    free(hits);
    return st;
}

int cli_nearest(int argc, char **argv)
{
    cli_run run;
    cli_query query = {.k = 10};
    const cli_syntax syntax = {
        .usage = "nearest VECTORS WORD... | --all",
        .examples = "nearest vectors.bin king queen\nnearest vectors.bin --all -k 3\n",
        .about = "Prints a line for each neighbour, best first: the word, the neighbour and the "
                 "cosine between their vectors.",
        .min_arguments = 1,
        .max_arguments = -1,
        .shared = "Device json quiet",
        .groups = {{"Search", cli_query_options, &query}},
    };
    const cli_arguments args = cli_run_parse(&run, syntax, argc, argv);
    const cli_arguments words = {args.items + 1, args.count - 1};
    if (query.wants_all == (words.count > 0)) cli_wrong_usage("give either words or --all");
    if (query.k == 0) cli_wrong_usage("-k must be at least 1");

    wf_vectors *vectors = NULL;
    wf_status st = cli_run_start(&run);
    if (st == WF_OK) st = wf_vectors_load(run.ctx, args.items[0], &vectors, &run.err);
    if (st == WF_OK) st = list_neighbours(&run, vectors, args.items[0], words, query.k);
    wf_vectors_free(vectors);
    return cli_run_finish(&run, st);
}
