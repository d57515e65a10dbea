/* warpfit nearest and warpfit analogy */
#include "cli/inputs.h"
#include "cli/print.h"

#include <stdlib.h>
#include <string.h>

#define MAX_HITS (1u << 20) /* That --all holds at once. */

typedef struct job {
    cli_run run;
    uint32_t k;
    bool wants_all;
    const char *path, *queries_path;
    cli_arguments words;
    wf_vectors *vectors, *queries;
} job;

static const wf_option options[] = {
    {"top", WF_FIELD(job, k), "how many words to list", .is_common = true, .letter = 'k'},
    {"all", WF_FIELD(job, wants_all), "list the neighbours of every word", .is_common = true},
    {"queries", WF_FIELD(job, queries_path),
     "list those of each vector in another file, as from embed", .role = WF_READS,
     .is_common = true, .value = "FILE"},
    {0},
};

/* The one object is printed a word at a time, so that it is never held in memory. */
static void print_neighbours(const job *j, cli_key query, const wf_hit *hits, bool is_first)
{
    if (!j->run.wants_json) {
        cli_print_hits(j->vectors, query, hits, j->k);
        return;
    }
    cJSON *result = cJSON_CreateObject();
    cli_json_add_key(result, "word", query);
    cli_json_add_hits(result, "nearest", j->vectors, hits, j->k);
    cli_print_json_part(is_first ? "{\"results\":[" : ",", result, 0);
}

static cli_key query_at(const job *j, size_t index)
{
    if (j->words.count) return (cli_key){j->words.items[index], strlen(j->words.items[index])};
    return cli_key_of(j->queries ? j->queries : j->vectors, (uint32_t)index);
}

/* Both take n queries from the first on. A word is not its own neighbour. */
static wf_status search_by_rows(job *j, size_t first, size_t n, uint32_t *rows, wf_hit *hits)
{
    for (size_t i = 0; i < n; i++) {
        const cli_key key = query_at(j, first + i);
        rows[i] = wf_vectors_find(j->vectors, key.text, key.length);
        if (rows[i] == WF_NO_ROW) rows[i] = 0; /* Its hits are replaced below. */
    }
    wf_status st = wf_vectors_nearest(j->run.ctx, j->vectors, rows, n, j->k, hits, &j->run.err);
    float *values = cli_must_have(calloc(wf_vectors_dim(j->vectors), sizeof *values));
    for (size_t i = 0; st == WF_OK && i < n; i++) {
        const cli_key key = query_at(j, first + i);
        if (wf_vectors_find(j->vectors, key.text, key.length) != WF_NO_ROW) continue;
        st = wf_vectors_look_up(j->vectors, key.text, key.length, values, &j->run.err);
        if (st == WF_OK)
            st = wf_vectors_nearest_to(j->run.ctx, j->vectors, values, 1, j->k, hits + i * j->k,
                                       &j->run.err);
    }
    free(values);
    return st;
}

static wf_status search_by_values(job *j, size_t first, size_t n, wf_hit *hits)
{
    const wf_vectors *from = j->queries;
    if (wf_vectors_dim(from) != wf_vectors_dim(j->vectors))
        return cli_fail(&j->run, WF_ERR_FORMAT, "%s has the dimension %u, but %s has %u",
                        j->queries_path, wf_vectors_dim(from), j->path, wf_vectors_dim(j->vectors));
    return wf_vectors_nearest_to(j->run.ctx, j->vectors,
                                 wf_vectors_values(from) + first * wf_vectors_dim(from), n, j->k,
                                 hits, &j->run.err);
}

static wf_status list_neighbours(job *j)
{
    const size_t n_all =
        j->words.count ? j->words.count : wf_vectors_count(j->queries ? j->queries : j->vectors);
    const size_t step = j->words.count ? n_all : MAX_HITS / j->k + 1;
    uint32_t *rows = cli_must_have(calloc(step, sizeof *rows));
    wf_hit *hits = cli_must_have(calloc(step, j->k * sizeof *hits));
    wf_status st = WF_OK;
    for (size_t first = 0; st == WF_OK && first < n_all; first += step) {
        const size_t n = n_all - first < step ? n_all - first : step;
        st = j->queries ? search_by_values(j, first, n, hits)
                        : search_by_rows(j, first, n, rows, hits);
        for (size_t i = 0; st == WF_OK && i < n; i++)
            print_neighbours(j, query_at(j, first + i), hits + i * j->k, first + i == 0);
    }
    if (st == WF_OK && j->run.wants_json) puts("]}");
    free(rows);
    free(hits);
    return st;
}

static wf_status answer(job *j)
{
    const char *const *words = j->words.items;
    wf_hit *hits = cli_must_have(calloc(j->k, sizeof *hits));
    const wf_status st = wf_vectors_analogy_of(j->run.ctx, j->vectors, words[0], words[1], words[2],
                                               j->k, hits, &j->run.err);
    if (st == WF_OK && j->run.wants_json) {
        cJSON *object = cJSON_CreateObject();
        cli_json_add_hits(object, "answers", j->vectors, hits, j->k);
        cli_print_json(object);
    } else if (st == WF_OK) {
        cli_print_hits(j->vectors, (cli_key){0}, hits, j->k);
    }
    free(hits);
    return st;
}

static int query(cli_syntax syntax, wf_status (*search)(job *j), int argc, char **argv)
{
    job j = {.k = 10};
    syntax.shared = "Device json quiet";
    syntax.groups[0] =
        (cli_group){"Search", options, &j, .except = search == answer ? "all queries" : ""};
    const cli_arguments args = cli_run_parse(&j.run, syntax, argc, argv);
    j.path = args.items[0];
    j.words = (cli_arguments){args.items + 1, args.count - 1};
    if (j.wants_all + (j.words.count > 0) + (j.queries_path != NULL) != 1)
        cli_wrong_usage("give either words or --all or --queries");
    if (j.k == 0) cli_wrong_usage("-k must be at least 1");

    wf_status st = cli_run_start(&j.run);
    if (st == WF_OK) st = wf_vectors_load(j.run.ctx, j.path, &j.vectors, &j.run.err);
    if (st == WF_OK && j.k > wf_vectors_count(j.vectors)) j.k = wf_vectors_count(j.vectors);
    if (st == WF_OK && j.queries_path)
        st = wf_vectors_load(j.run.ctx, j.queries_path, &j.queries, &j.run.err);
    for (size_t i = 0; st == WF_OK && i < j.words.count; i++)
        st = cli_check_word(&j.run, j.vectors, j.words.items[i]);
    if (st == WF_OK) st = search(&j);
    wf_vectors_free(j.queries);
    wf_vectors_free(j.vectors);
    return cli_run_finish(&j.run, st);
}

int cli_nearest(int argc, char **argv)
{
    const cli_syntax syntax = {
        .usage = "nearest VECTORS WORD... | --all | --queries FILE",
        .examples = "nearest vectors.bin king queen\nnearest vectors.bin --all -k 3\n"
                    "nearest papers.bin --queries queries.bin -k 5\n",
        .about = "Prints a line for each neighbour, best first: the word, the neighbour and the "
                 "cosine between their vectors.",
        .min_arguments = 1,
        .max_arguments = -1,
    };
    return query(syntax, list_neighbours, argc, argv);
}

int cli_analogy(int argc, char **argv)
{
    const cli_syntax syntax = {
        .usage = "analogy VECTORS A B C",
        .examples = "analogy vectors.bin man king woman\n",
        .about =
            "A is to B as C is to what? Prints the answers and their cosines, best first. Good "
            "vectors answer the example with \"queen\".",
        .min_arguments = 4,
        .max_arguments = 4,
    };
    return query(syntax, answer, argc, argv);
}
