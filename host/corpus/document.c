#include "corpus/document.h"

#include "core/error.h"
#include "core/size.h"
#include "io/unicode.h"

#include <stdlib.h>
#include <string.h>

#define MAX_LABELS 65536u

void wf_document_clear(wf_document *doc)
{
    doc->text.size = doc->indices.size = doc->values.size = doc->labels.size = doc->id.size = 0;
    doc->members = doc->n_bad_bytes = doc->n_labels = 0;
    doc->has_spaced_label = false;
}

void wf_document_free(wf_document *doc)
{
    WF_FREE_BUFFERS(&doc->text, &doc->indices, &doc->values, &doc->labels, &doc->id);
}

wf_status wf_document_add_text(wf_document *doc, wf_span text, wf_error *err)
{
    if (doc->text.size > 0) WF_TRY(wf_buffer_append(&doc->text, " ", 1, err));
    return wf_buffer_append(&doc->text, text.data, text.size, err);
}

/* Appends valid text, with a stand-in for each space or control character. */
static wf_status append_name(wf_document *doc, wf_buffer *to, wf_span name, char stand_in,
                             wf_error *err)
{
    size_t at = to->size;
    WF_TRY(wf_utf8_repair(name, to, &doc->n_bad_bytes, err));
    for (; at < to->size; at++)
        if ((unsigned char)to->data[at] <= ' ') to->data[at] = stand_in;
    return WF_OK;
}

static wf_span trim(wf_span text, const char *unwanted)
{
    while (text.size > 0 && strchr(unwanted, text.data[text.size - 1]))
        text.size--;
    while (text.size > 0 && strchr(unwanted, text.data[0]))
        text = wf_span_after(text, 1);
    return text;
}

wf_status wf_document_add_label(wf_document *doc, wf_span name, wf_error *err)
{
    name = trim(name, " \t\n");
    if (name.size == 0) return WF_OK;
    if (doc->n_labels++ == MAX_LABELS)
        return wf_fail(err, WF_ERR_FORMAT, "the document has more labels than the limit of %u",
                       MAX_LABELS);
    WF_TRY(append_name(doc, &doc->labels, name, doc->keeps_spaces ? ' ' : '_', err));
    return wf_buffer_append(&doc->labels, "", 1, err);
}

/* Takes the text before the first of the stops, and that stop. */
static wf_span take_until(wf_span *text, const char *stops)
{
    wf_span taken = {text->data, 0};
    while (taken.size < text->size && !strchr(stops, text->data[taken.size]))
        taken.size++;
    const size_t n_used = WF_MIN(taken.size + 1, text->size);
    *text = wf_span_after(*text, n_used);
    return taken;
}

/* pandas saves a list as ['a', "b's, too"], an array as ['a' 'b'], a tuple as ('a',) and a set as
 * {'a'} or set(). R saves c("a", "b"), and PostgreSQL {a,b}. Leaves what the brackets hold. */
static bool open_list(wf_span *cell)
{
    static const char *const forms[][2] = {{"[", "]"},    {"{", "}"},  {"('", ")"},   {"(\"", ")"},
                                           {"c(\"", ")"}, {"()", ")"}, {"set()", ")"}};
    for (size_t i = 0; i < WF_COUNT(forms); i++) {
        const size_t n_opening = strcspn(forms[i][0], "[{(") + 1;
        if (cell->size <= n_opening || !wf_starts_with(*cell, forms[i][0]) ||
            cell->data[cell->size - 1] != *forms[i][1])
            continue;
        *cell = (wf_span){cell->data + n_opening, cell->size - n_opening - 1};
        return true;
    }
    return false;
}

static wf_status add_label_list(wf_document *doc, wf_span rest, const char *separators,
                                wf_error *err)
{
    if (!*separators) separators = memchr(rest.data, ',', rest.size) ? "," : " ";
    while ((rest = trim(rest, " \n,[]")).size > 0) {
        const char quote[] = {*rest.data, '\0'};
        const bool is_quoted = *quote == '\'' || *quote == '"';
        if (is_quoted) take_until(&rest, quote);
        const wf_span name = take_until(&rest, is_quoted ? quote : separators);
        WF_TRY(wf_document_add_label(doc, trim(name, " []'\""), err));
    }
    return WF_OK;
}

wf_status wf_document_add_label_cell(wf_document *doc, wf_span cell, const char *separators,
                                     wf_error *err)
{
    if (open_list(&cell)) return add_label_list(doc, cell, separators, err);
    while (cell.size > 0) {
        const wf_span name = trim(take_until(&cell, separators), " ");
        doc->has_spaced_label |= memchr(name.data, ' ', name.size) != NULL;
        WF_TRY(wf_document_add_label(doc, name, err));
    }
    return WF_OK;
}

wf_status wf_document_set_id(wf_document *doc, wf_span id, wf_error *err)
{
    return append_name(doc, &doc->id, id, ' ', err);
}

typedef struct feature {
    uint32_t index;
    float value;
} feature;

static int by_index(const void *a, const void *b)
{
    const uint32_t left = ((const feature *)a)->index, right = ((const feature *)b)->index;
    return (left > right) - (left < right);
}

static bool is_rising(const uint32_t *indices, size_t n)
{
    int n_falls = 0;
    for (size_t i = 1; i < n; i++)
        n_falls |= indices[i - 1] >= indices[i];
    return !n_falls;
}

wf_status wf_document_sort(wf_document *doc, wf_error *err)
{
    uint32_t *indices = WF_ITEMS(uint32_t, doc->indices);
    float *values = WF_ITEMS(float, doc->values);
    const size_t n = WF_N_ITEMS(uint32_t, doc->indices);
    if (n < 2 || is_rising(indices, n)) return WF_OK;

    feature *features = malloc(n * sizeof *features);
    if (!features) return wf_fail_memory(err);
    for (size_t i = 0; i < n; i++)
        features[i] = (feature){indices[i], values[i]};
    qsort(features, n, sizeof *features, by_index);
    for (size_t i = 0; i < n; i++) {
        indices[i] = features[i].index;
        values[i] = features[i].value;
    }
    free(features);
    for (size_t i = 1; i < n; i++)
        if (indices[i - 1] == indices[i])
            return wf_fail(err, WF_ERR_FORMAT, "feature %u occurs twice", indices[i]);
    return WF_OK;
}
