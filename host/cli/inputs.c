#include "cli/inputs.h"

#include "cli/print.h"

#include <stdlib.h>
#include <string.h>

wf_status cli_read_corpus(cli_run *run, const wf_corpus_options *opts, wf_corpus **corpus)
{
    cli_end_stage(run, NULL);
    const wf_status st =
        wf_corpus_read(run->ctx, run->inputs.items, run->inputs.count, opts, corpus, &run->err);
    cli_end_stage(run, "read");
    return st;
}

wf_status cli_read_graph(cli_run *run, const wf_graph_read_options *opts, wf_graph **graph)
{
    cli_end_stage(run, NULL);
    const wf_status st =
        wf_graph_read(run->ctx, run->inputs.items, run->inputs.count, opts, graph, &run->err);
    cli_end_stage(run, "read");
    return st;
}

wf_status cli_check_room(cli_run *run, uint32_t n_rows, uint32_t dim)
{
    if (!cli_writes()) return WF_OK;
    return wf_vectors_check_output(run->vectors_path, n_rows, dim, NULL, 0, &run->err);
}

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

wf_status cli_check_word(cli_run *run, const wf_vectors *vectors, const char *word)
{
    const char *path = run->inputs.items[0], *key;
    float *values = cli_must_have(calloc(wf_vectors_dim(vectors), sizeof *values));
    const bool has_values = wf_vectors_look_up(vectors, word, strlen(word), values, NULL) == WF_OK;
    bool is_known = wf_vectors_find(vectors, word, strlen(word)) != WF_NO_ROW;
    for (uint32_t i = 0; has_values && i < wf_vectors_dim(vectors); i++)
        is_known |= values[i] != 0;
    free(values);
    if (is_known) return WF_OK;

    for (uint32_t row = 0; (key = wf_vectors_key(vectors, row, NULL)); row++)
        if (may_mean(word, key))
            return cli_fail(run, WF_ERR_FORMAT, "%s has no \"%s\", but has \"%s\"", path, word,
                            key);
    return cli_fail(run, WF_ERR_FORMAT, "%s has no \"%s\"%s", path, word,
                    has_values ? ", nor any of its n-grams" : "");
}
