/* A line of text, in which any word that starts with __label__ is a label, as in fastText. */
#include "core/error.h"
#include "corpus/document.h"
#include "io/number.h"

#include <string.h>

static bool is_misspelt(wf_span word)
{
    while (wf_starts_with(word, "_"))
        word = wf_span_after(word, 1);
    return word.size > 6 && strncasecmp(word.data, "label", 5) == 0 && strchr("_:", word.data[5]);
}

wf_status wf_parse_fasttext(wf_span line, const wf_columns *columns, wf_document *doc,
                            wf_error *err)
{
    const size_t n_prefix = strlen(WF_FASTTEXT_PREFIX);
    const char *text = line.data, *end = line.data + line.size;
    for (const char *at = text; (at = memchr(at, '_', (size_t)(end - at)));) {
        wf_span rest = {at, (size_t)(end - at)};
        const wf_span word = wf_next_field(&rest);
        if ((at == line.data || at[-1] == ' ' || at[-1] == '\t') && word.size >= n_prefix &&
            memcmp(at, WF_FASTTEXT_PREFIX, n_prefix) == 0) {
            WF_TRY(wf_document_add_text(doc, (wf_span){text, (size_t)(at - text)}, err));
            WF_TRY(wf_document_add_label(doc, (wf_span){at + n_prefix, word.size - n_prefix}, err));
            text = rest.data;
        } else if (at == line.data && columns->labels && is_misspelt(word)) {
            return wf_fail(err, WF_ERR_FORMAT,
                           "%s is no label, as that must start with " WF_FASTTEXT_PREFIX,
                           wf_quoted(word));
        }
        at = rest.data;
    }
    return wf_document_add_text(doc, (wf_span){text, (size_t)(end - text)}, err);
}
