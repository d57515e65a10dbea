#include "svm/labels.h"

#include "core/error.h"
#include "corpus/document.h"
#include "io/number.h"
#include "io/unicode.h"

#include <math.h>
#include <stdlib.h>

/* One of a name's paths. */
typedef struct link {
    wf_span path;
    uint32_t next;
} link;

/* Takes the first of some names that each end in NUL. */
static wf_span take_name(wf_span *names)
{
    const wf_span name = {names->data, strlen(names->data)};
    *names = (wf_span){name.data + name.size + 1, names->size - name.size - 1};
    return name;
}

/* Lengthens *ancestor, which starts empty, by a level. False once it is the whole path. */
static bool descend(wf_span path, wf_span *ancestor)
{
    if (ancestor->size == path.size) return false;
    const char *dot = memchr(path.data + ancestor->size + 1, '.', path.size - ancestor->size - 1);
    *ancestor = (wf_span){path.data, dot ? (size_t)(dot - path.data) : path.size};
    return true;
}

static wf_status fold(wf_svm_labeler *labeler, wf_span *name, wf_error *err)
{
    labeler->folded.size = 0;
    WF_TRY(wf_utf8_fold(*name, &labeler->folded, err));
    *name = WF_SPAN(labeler->folded);
    return WF_OK;
}

static wf_status add_link(wf_svm_labeler *labeler, wf_span name, wf_span path, wf_error *err)
{
    uint32_t id;
    WF_TRY(fold(labeler, &name, err));
    WF_TRY(wf_keys_add(&labeler->names, name, &id, err));
    if (id == WF_N_ITEMS(uint32_t, labeler->firsts))
        WF_TRY(wf_buffer_append(&labeler->firsts, &(uint32_t){WF_NO_KEY}, sizeof id, err));
    uint32_t *first = WF_ITEMS(uint32_t, labeler->firsts) + id;
    const link added = {path, *first};
    *first = (uint32_t)WF_N_ITEMS(link, labeler->links);
    WF_TRY(wf_buffer_append(&labeler->links, &added, sizeof added, err));

    for (wf_span ancestor = {0}; descend(path, &ancestor);)
        WF_TRY(wf_keys_add(&labeler->paths, ancestor, &id, err));
    return WF_OK;
}

wf_status wf_svm_labeler_init(wf_svm_labeler *labeler, wf_span map, uint32_t depth, wf_error *err)
{
    *labeler = (wf_svm_labeler){.depth = map.size > 0 && depth == 0 ? UINT32_MAX : depth};
    while (map.size > 0) {
        const wf_span name = take_name(&map);
        if (name.size > 0 && map.size > 0) WF_TRY(add_link(labeler, name, take_name(&map), err));
    }
    return WF_OK;
}

void wf_svm_labeler_free(wf_svm_labeler *labeler)
{
    wf_keys_free(&labeler->names);
    WF_FREE_BUFFERS(&labeler->firsts, &labeler->links);
    wf_keys_free(&labeler->paths);
    WF_FREE_BUFFERS(&labeler->folded, &labeler->composed);
    wf_keys_free(&labeler->unmapped);
}

/* The labels of one document, so far. */
typedef struct found {
    wf_keys *known;
    wf_buffer *ids;
    size_t first;
} found;

static wf_status add_label(found f, wf_span name, wf_error *err)
{
    uint32_t id;
    WF_TRY(wf_keys_add(f.known, name, &id, err));
    for (size_t i = f.first; i < WF_N_ITEMS(uint32_t, *f.ids); i++)
        if (WF_ITEMS(uint32_t, *f.ids)[i] == id) return WF_OK;
    return wf_buffer_append(f.ids, &id, sizeof id, err);
}

static wf_status add_path(found f, wf_span path, uint32_t depth, wf_error *err)
{
    if (depth == 0) return add_label(f, path, err);
    for (wf_span ancestor = {0}; depth-- > 0 && descend(path, &ancestor);)
        WF_TRY(add_label(f, ancestor, err));
    return WF_OK;
}

static wf_status add_mapped(wf_svm_labeler *labeler, found f, wf_span name, wf_error *err)
{
    wf_span folded = name;
    WF_TRY(fold(labeler, &folded, err));
    uint32_t id = wf_keys_find(&labeler->names, folded);
    if (id == WF_NO_KEY)
        return wf_keys_find(&labeler->paths, name) != WF_NO_KEY
                   ? add_path(f, name, labeler->depth, err)
                   : wf_keys_add(&labeler->unmapped, name, &id, err);
    const link *links = WF_ITEMS(link, labeler->links);
    for (uint32_t at = WF_ITEMS(uint32_t, labeler->firsts)[id]; at != WF_NO_KEY;
         at = links[at].next)
        WF_TRY(add_path(f, links[at].path, labeler->depth, err));
    return WF_OK;
}

wf_status wf_svm_spell_plainly(wf_svm_labeler *labeler, bool are_numbers_alike, wf_span *name,
                               wf_error *err)
{
    labeler->composed.size = 0;
    WF_TRY(wf_utf8_compose(are_numbers_alike ? wf_plain_integer(*name) : *name, &labeler->composed,
                           err));
    *name = WF_SPAN(labeler->composed);
    return WF_OK;
}

wf_status wf_svm_find_labels(wf_svm_labeler *labeler, wf_span names, wf_keys *known, wf_buffer *ids,
                             wf_error *err)
{
    const found f = {known, ids, WF_N_ITEMS(uint32_t, *ids)};
    while (names.size > 0) {
        wf_span name = take_name(&names);
        if (!labeler->keeps_spelling && wf_keys_find(known, name) == WF_NO_KEY)
            WF_TRY(wf_svm_spell_plainly(labeler, labeler->depth == 0, &name, err));
        WF_TRY(labeler->names.count ? add_mapped(labeler, f, name, err)
                                    : add_path(f, name, labeler->depth, err));
    }
    return WF_OK;
}

void wf_svm_labeler_warn(const wf_svm_labeler *labeler, const wf_host *host)
{
    if (labeler->unmapped.count == 0) return;
    const wf_span first = wf_keys_get(&labeler->unmapped, 0);
    wf_say(host, WF_WARNING, "left out %u name%s that the label map lacks, such as %s",
           labeler->unmapped.count, labeler->unmapped.count == 1 ? "" : "s", wf_quoted(first));
}

wf_status wf_svm_find_label(const wf_keys *labels, wf_span name, uint32_t *label, wf_error *err)
{
    wf_document spelt = {0};
    *label = wf_keys_find(labels, name);
    if (wf_starts_with(name, WF_FASTTEXT_PREFIX))
        name = wf_span_after(name, strlen(WF_FASTTEXT_PREFIX));
    if (*label == WF_NO_KEY && wf_document_add_label(&spelt, name, NULL) == WF_OK && spelt.n_labels)
        *label = wf_keys_find(labels, wf_plain_integer(wf_span_of(spelt.labels.data)));
    wf_document_free(&spelt);
    if (*label != WF_NO_KEY) return WF_OK;
    return wf_fail(err, WF_ERR_ARGUMENT, "there is no label %s; they are such as %s",
                   wf_quoted(name), wf_quoted(wf_keys_get(labels, 0)));
}
