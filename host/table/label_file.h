/* Files that give each of some names a value, or several: labels, PageRank scores, or nothing but
 * the names. */
#pragma once

#include "core/host.h"
#include "core/keys.h"

typedef struct wf_label {
    uint32_t text; /* Among the texts; WF_NO_KEY for an empty cell. */
    uint32_t next; /* The name's next label, among the further ones and from 1; 0 if none. */
    bool is_number;
    double number; /* NaN for such as NA. */
    uint64_t line;
} wf_label;

struct wf_labels {
    char *file;
    wf_keys names;
    wf_buffer labels;  /* wf_label: one for each name. */
    wf_buffer further; /* wf_label */
    wf_keys texts;
    bool may_have_header; /* As the first name. Only whoever knows the real names can tell. */
};

static inline const wf_label *wf_label_of(const wf_labels *labels, uint32_t name)
{
    return WF_ITEMS(const wf_label, labels->labels) + name;
}

/* NULL after a name's last. */
static inline const wf_label *wf_next_label(const wf_labels *labels, const wf_label *label)
{
    return label->next ? WF_ITEMS(const wf_label, labels->further) + label->next - 1 : NULL;
}

/* Fails if a name has several values. */
wf_status wf_labels_check_single(const wf_labels *labels, wf_error *err);

/* As wf_labels_load, but in the dialect of the host, unless that is NULL. */
wf_status wf_label_file_read(const wf_host *host, const char *path, const char *name_column,
                             const char *value_column, wf_labels **out, wf_error *err);

/* Takes the first column, whatever else there is. */
wf_status wf_names_load(const char *path, wf_labels **out, wf_error *err);

/* The first name that is not a header. One that is known, or whose value is a number or a class
 * that recurs, is not. */
uint32_t wf_first_label(const wf_labels *labels, const wf_keys *known);

/* Looks a name up as it is, and then without angle brackets. */
uint32_t wf_find_label(const wf_labels *labels, uint32_t name, const wf_keys *known);

/* Fails unless the value is one number, or missing. */
wf_status wf_label_check_number(const wf_labels *labels, uint32_t name, wf_error *err);
