/* warpfit nearest and warpfit analogy */
#include "cli/print.h"
#include "cli/run.h"

#include <stdlib.h>
#include <string.h>

#define MAX_HITS (1u << 20) /* That --all holds at once. */

typedef struct job {
    cli_run run;
    uint32_t k;
    bool wants_all;
    const char *path;
    cli_arguments words;
    wf_vectors *vectors;
} job;

static const wf_option options[] = {
    {"top", WF_FIELD(job, k), "how many words to list", .is_common = true, .letter = 'k'},
    {"all", WF_FIELD(job, wants_all), "list the neighbours of every word", .is_common = true},
    {0},
};

/* Whether the word is the key in another case, in angle brackets, or the last part of its IRI. */
static bool may_mean(const char *word, const char *key)
{
    size_t length = strlen(word);
    if (length > 2 && word[0] == '<' && word[length - 1] == '>') {
        word++;
        length -= 2;
    }
    if (length == 0 || length > strlen(key)) return false;
    const char *tail = key + strlen(key) - length;
    return strncasecmp(word, tail, length) == 0 && (tail == key || strchr("/#:", tail[-1]));
}

/* The failure names a key that may have been meant. */
static wf_status find_word(job *j, const char *word, uint32_t *row)
{
    *row = wf_vectors_find(j->vectors, word, strlen(word));
    if (*row != WF_NO_ROW) return WF_OK;

    const char *key;
    for (uint32_t other = 0; (key = wf_vectors_key(j->vectors, other, NULL)); other++)
        if (may_mean(word, key))
            return cli_fail(&j->run, WF_ERR_FORMAT, "%s has no \"%s\", but has \"%s\"", j->path,
                            word, key);
    return cli_fail(&j->run, WF_ERR_FORMAT, "%s has no \"%s\"", j->path, word);
}

/* The one object is printed a word at a time, so that it is never held in memory. */
static void print_neighbours(const job *j, uint32_t row, const wf_hit *hits, bool is_first)
{
    if (!j->run.wants_json) {
        cli_print_hits(j->vectors, row, hits, j->k);
        return;
    }
    cJSON *result = cJSON_CreateObject();
    cli_json_add_key(result, "word", j->vectors, row);
    cli_json_add_hits(result, "nearest", j->vectors, hits, j->k);
    cli_print_json_part(is_first ? "{\"results\":[" : ",", result, 0);
}

/* With no words, lists the neighbours of every row. */
static wf_status list_neighbours(job *j)
{
    const size_t n_rows = j->words.count ? j->words.count : wf_vectors_count(j->vectors);
    const size_t step = j->words.count ? n_rows : MAX_HITS / j->k + 1;
    uint32_t *rows = cli_must_have(calloc(step, sizeof *rows));
    wf_hit *hits = cli_must_have(calloc(step, j->k * sizeof *hits));
    wf_status st = WF_OK;
    for (size_t first = 0; st == WF_OK && first < n_rows; first += step) {
        const size_t n = n_rows - first < step ? n_rows - first : step;
        for (size_t i = 0; st == WF_OK && i < n; i++) {
            rows[i] = (uint32_t)(first + i);
            if (j->words.count) st = find_word(j, j->words.items[i], &rows[i]);
        }
        if (st == WF_OK)
            st = wf_vectors_nearest(j->run.ctx, j->vectors, rows, n, j->k, hits, &j->run.err);
        for (size_t i = 0; st == WF_OK && i < n; i++)
            print_neighbours(j, rows[i], hits + i * j->k, first + i == 0);
    }
    if (st == WF_OK && j->run.wants_json) puts("]}");
    free(rows);
    free(hits);
    return st;
}

static wf_status answer(job *j)
{
    uint32_t rows[3];
    wf_status st = WF_OK;
    for (size_t i = 0; st == WF_OK && i < 3; i++)
        st = find_word(j, j->words.items[i], &rows[i]);
    wf_hit *hits = cli_must_have(calloc(j->k, sizeof *hits));
    if (st == WF_OK)
        st = wf_vectors_analogy(j->run.ctx, j->vectors, rows[0], rows[1], rows[2], j->k, hits,
                                &j->run.err);
    if (st == WF_OK && j->run.wants_json) {
        cJSON *object = cJSON_CreateObject();
        cli_json_add_hits(object, "answers", j->vectors, hits, j->k);
        cli_print_json(object);
    } else if (st == WF_OK) {
        cli_print_hits(j->vectors, WF_NO_ROW, hits, j->k);
    }
    free(hits);
    return st;
}

static int query(cli_syntax syntax, wf_status (*search)(job *j), int argc, char **argv)
{
    job j = {.k = 10};
    syntax.shared = "Device json quiet";
    syntax.groups[0] = (cli_group){"Search", options, &j, .except = search == answer ? "all" : ""};
    const cli_arguments args = cli_run_parse(&j.run, syntax, argc, argv);
    j.path = args.items[0];
    j.words = (cli_arguments){args.items + 1, args.count - 1};
    if (j.wants_all == (j.words.count > 0)) cli_wrong_usage("give either words or --all");
    if (j.k == 0) cli_wrong_usage("-k must be at least 1");

    wf_status st = cli_run_start(&j.run);
    if (st == WF_OK) st = wf_vectors_load(j.run.ctx, j.path, &j.vectors, &j.run.err);
    if (st == WF_OK && j.k > wf_vectors_count(j.vectors)) j.k = wf_vectors_count(j.vectors);
    if (st == WF_OK) st = search(&j);
    wf_vectors_free(j.vectors);
    return cli_run_finish(&j.run, st);
}

int cli_nearest(int argc, char **argv)
{
    const cli_syntax syntax = {
        .usage = "nearest VECTORS WORD... | --all",
        .examples = "nearest vectors.bin king queen\nnearest vectors.bin --all -k 3\n",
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
