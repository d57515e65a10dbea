#include "cli/query.h"

#include <string.h>

const wf_option cli_query_options[] = {
    {"top", WF_FIELD(cli_query, k), "how many words to list", .is_common = true, .letter = 'k'},
    {"all", WF_FIELD(cli_query, wants_all), "list the neighbours of every word", .is_common = true},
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

wf_status cli_find_word(cli_run *run, const wf_vectors *vectors, const char *path, const char *word,
                        uint32_t *row)
{
    *row = wf_vectors_find(vectors, word, strlen(word));
    if (*row != WF_NO_ROW) return WF_OK;

    const char *key;
    for (uint32_t other = 0; (key = wf_vectors_key(vectors, other, NULL)); other++)
        if (may_mean(word, key))
            return cli_fail(run, WF_ERR_FORMAT, "%s has no \"%s\", but has \"%s\"", path, word,
                            key);
    return cli_fail(run, WF_ERR_FORMAT, "%s has no \"%s\"", path, word);
}
