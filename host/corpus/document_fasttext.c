/* A line of text, in which any word that starts with __label__ is a label, as in fastText. */
#include "core/error.h"
#include "corpus/document.h"
#include "io/number.h"

#include <string.h>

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
        }
        at = rest.data;
    }
    return wf_document_add_text(doc, (wf_span){text, (size_t)(end - text)}, err);
}
