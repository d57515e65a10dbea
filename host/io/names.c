#include "io/names.h"

#include "core/error.h"
#include "io/number.h"
#include "io/unicode.h"

#include <math.h>
#include <stdlib.h>

typedef struct entry {
    double value; /* Infinite if it is no number. */
    wf_span name;
    uint32_t id;
} entry;

static int naturally(const void *a, const void *b)
{
    const entry *left = a, *right = b;
    if (left->value != right->value) return left->value < right->value ? -1 : 1;
    return strcmp(left->name.data, right->name.data);
}

wf_status wf_sort_names(const wf_keys *names, wf_keys *sorted, uint32_t *ranks, wf_error *err)
{
    entry *entries = malloc(names->count * sizeof *entries);
    if (!entries) return wf_fail_memory(err);
    for (uint32_t id = 0; id < names->count; id++) {
        entry *e = &entries[id];
        *e = (entry){.name = wf_keys_get(names, id), .id = id};
        if (!wf_parse_double(e->name, &e->value) || !isfinite(e->value)) e->value = INFINITY;
    }
    qsort(entries, names->count, sizeof *entries, naturally);
    wf_status st = WF_OK;
    for (uint32_t i = 0; st == WF_OK && i < names->count; i++)
        st = wf_keys_add(sorted, entries[i].name, &ranks[entries[i].id], err);
    free(entries);
    return st;
}

wf_status wf_warn_of_cases(const wf_keys *names, const char *plural, const wf_host *host,
                           const char *file, wf_error *err)
{
    wf_keys seen = {0};
    wf_buffer folded = {0};
    wf_status st = WF_OK;
    for (uint32_t name = 0, id = 0; st == WF_OK && name == seen.count && name < names->count;
         name++, folded.size = 0) {
        st = wf_utf8_fold(wf_keys_get(names, name), &folded, err);
        if (st == WF_OK) st = wf_keys_add(&seen, WF_SPAN(folded), &id, err);
        if (st == WF_OK && id != name)
            wf_say(host, WF_WARNING, "%s: the %s %s and %s differ only in case, and count as two",
                   file, plural, wf_quoted(wf_keys_get(names, id)),
                   wf_quoted(wf_keys_get(names, name)));
    }
    wf_keys_free(&seen);
    wf_buffer_free(&folded);
    return st;
}
