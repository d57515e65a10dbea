#include "table/label_file.h"

#include "core/error.h"
#include "core/size.h"
#include "io/cut.h"
#include "io/number.h"
#include "io/paths.h"
#include "io/unicode.h"
#include "table/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define MAX_NUMBERED_CLASSES 20
#define NO_COLUMN SIZE_MAX

/* A repeat counts once, and an empty cell yields to a value. */
static wf_status add_further(wf_labels *labels, uint32_t name, wf_label label, wf_error *err)
{
    wf_label *first = WF_ITEMS(wf_label, labels->labels) + name;
    if (first->text == WF_NO_KEY) *first = label;
    for (const wf_label *own = first; own; own = wf_next_label(labels, own))
        if (own->text == label.text || label.text == WF_NO_KEY) return WF_OK;
    label.next = first->next;
    WF_TRY(wf_buffer_append(&labels->further, &label, sizeof label, err));
    first->next = (uint32_t)WF_N_ITEMS(wf_label, labels->further);
    return WF_OK;
}

static wf_status add_label(wf_labels *labels, wf_span name, wf_span text, wf_label label,
                           wf_error *err)
{
    const wf_span bad = wf_utf8_is_valid(name) ? text : name;
    if (!wf_utf8_is_valid(bad))
        return wf_fail_at(err, labels->file, label.line, "%s is not UTF-8; convert with iconv",
                          wf_quoted(bad));
    if (name.size == 0) return wf_fail_at(err, labels->file, label.line, "the name is empty");
    uint32_t id;
    label.text = WF_NO_KEY;
    if (text.size) WF_TRY(wf_keys_add(&labels->texts, text, &label.text, err));
    WF_TRY(wf_keys_add(&labels->names, name, &id, err));
    if (id == WF_N_ITEMS(wf_label, labels->labels))
        return wf_buffer_append(&labels->labels, &label, sizeof label, err);
    return add_further(labels, id, label, err);
}

/* What to read of a table. */
typedef struct request {
    const char *path;
    const char *name_column, *value_column;
    bool has_values;
    const wf_host *host; /* May be NULL. */
} request;

/* The name of the only column that has one of these; NULL if there are none or several. */
static const char *usual_column(const wf_table *table, const char *names)
{
    const char *found = NULL;
    for (size_t i = 0; i < wf_table_width(table); i++) {
        if (!wf_cell_is_one_of(wf_span_of(wf_table_name(table, i)), names)) continue;
        if (found) return NULL;
        found = wf_table_name(table, i);
    }
    return found;
}

static request with_usual_columns(const wf_table *table, request wanted)
{
    const char *name = usual_column(table, "name id node entity word"),
               *value = usual_column(table, "label labels class category value score");
    if (!wanted.has_values || wanted.name_column || wanted.value_column || !name || !value)
        return wanted;
    return (request){wanted.path, name, value, true, wanted.host};
}

static wf_status find_columns(const wf_table *table, request wanted, const char *file, size_t *name,
                              size_t *value, wf_error *err)
{
    *name = 0;
    if (wanted.name_column) WF_TRY(wf_table_find(table, wanted.name_column, name, err));
    *value = wanted.has_values ? *name == 0 : NO_COLUMN;
    if (wanted.value_column) return wf_table_find(table, wanted.value_column, value, err);
    if (!wanted.has_values || wf_table_width(table) > 1) return WF_OK;
    return wf_fail(err, WF_ERR_FORMAT,
                   "%s: is empty or has one column, but needs a name and a value on each line",
                   file);
}

/* Rows of several lengths, with no header, list a name and then its labels. In any other table, a
 * third column is something else. */
typedef struct lengths {
    size_t least, most;
    uint64_t first_long; /* The line. */
} lengths;

static wf_status check_lengths(lengths l, bool has_header, const char *file, wf_error *err)
{
    if (l.most <= 2 || (l.least < l.most && !has_header)) return WF_OK;
    return wf_fail_at(err, file, l.first_long,
                      "over two columns; say which hold the name and the value, with the options "
                      "id and label, or give each label a line of its own");
}

static wf_status add_cell(const wf_table *table, const wf_table_row *row, size_t name, size_t value,
                          wf_labels *labels, wf_error *err)
{
    wf_label label = {.number = NAN, .line = row->line};
    const bool is_there = value < row->n_cells;
    label.is_number =
        value != NO_COLUMN &&
        (!is_there || wf_table_number(table, row, value, &label.number, NULL) == WF_OK);
    return add_label(labels, name < row->n_cells ? row->cells[name] : (wf_span){0},
                     is_there ? row->cells[value] : (wf_span){0}, label, err);
}

static wf_status read_table(wf_table *table, request wanted, wf_labels *labels, wf_error *err)
{
    size_t name, value;
    WF_TRY(find_columns(table, wanted, labels->file, &name, &value, err));
    const bool has_values = value != NO_COLUMN;

    /* Only the known names can settle a guess that there is a header, or a doubt. */
    const bool is_told = wanted.host && wanted.host->dialect.header;
    const bool is_guessed = !is_told && *wf_table_name(table, name);
    labels->may_have_header = is_guessed || wf_table_dialect(table).header == WF_HEADER_AUTO;
    if (wanted.host) wf_report_dialect(wanted.host, labels->file, wf_table_dialect(table));
    if (is_guessed)
        WF_TRY(add_label(labels, wf_span_of(wf_table_name(table, name)),
                         wf_span_of(has_values ? wf_table_name(table, value) : ""),
                         (wf_label){.line = 1}, err));
    lengths l = {SIZE_MAX};
    for (wf_table_row row;;) {
        WF_TRY(wf_table_next(table, &row, err));
        if (row.n_cells == 0)
            return check_lengths(l,
                                 is_guessed || wf_table_dialect(table).header == WF_HEADER_YES ||
                                     wanted.name_column,
                                 labels->file, err);
        if (row.line == 1 && name < row.n_cells && row.cells[name].size == 0)
            continue; /* As pandas heads an index. */
        if (wanted.value_column && *wf_table_name(table, value) &&
            row.n_filled > wf_table_width(table))
            return wf_fail_at(
                err, labels->file, row.line,
                "the row has more cells than the header; quote a cell that holds the separator");
        WF_TRY(add_cell(table, &row, name, value, labels, err));
        if (!has_values || wanted.value_column || row.n_filled < 2) continue;
        if (l.most <= 2) l.first_long = row.line;
        l.least = WF_MIN(l.least, row.n_filled);
        l.most = WF_MAX(l.most, row.n_filled);
        for (size_t further = 2; further < row.n_filled; further++)
            WF_TRY(add_cell(table, &row, name, further, labels, err));
    }
}

static wf_status start_labels(const char *file, wf_labels **out, wf_error *err)
{
    *out = calloc(1, sizeof **out);
    return *out && ((*out)->file = strdup(file)) ? WF_OK : wf_fail_memory(err);
}

static wf_status finish_labels(wf_status st, wf_labels **out, wf_error *err)
{
    if (st == WF_OK && (*out)->names.count == 0)
        st = wf_fail(err, WF_ERR_FORMAT, "%s: empty: no names", (*out)->file);
    if (st == WF_OK) return st;
    wf_labels_free(*out);
    *out = NULL;
    return st;
}

static wf_status load(request wanted, wf_labels **out, wf_error *err)
{
    wf_input *in;
    wf_table *table = NULL;
    /* In a plain list, a name may hold commas without quotes. */
    const bool is_plain = !wanted.has_values && !wf_path_is(wanted.path, ".csv");
    const wf_table_rules rules = {
        wanted.host ? wanted.host->dialect : (wf_dialect){0}, wanted.value_column,
        is_plain            ? "\t"
        : wanted.has_values ? WF_NAME_SEPARATORS
                            : "\t;,",
        .is_ragged = wanted.has_values && !wanted.value_column, .allows_doubt = true};
    *out = NULL;
    WF_TRY(wf_input_open(wanted.path, &in, err));
    wf_status st = start_labels(wf_input_name(in), out, err);
    if (st == WF_OK) st = wf_input_as_text(in, err);
    if (st == WF_OK) st = wf_table_open(in, &rules, &table, err);
    if (st == WF_OK) st = read_table(table, with_usual_columns(table, wanted), *out, err);
    wf_table_free(table);
    wf_input_free(in);
    return finish_labels(st, out, err);
}

wf_status wf_label_file_read(const wf_host *host, const char *path, const char *name_column,
                             const char *value_column, wf_labels **out, wf_error *err)
{
    return load((request){path, name_column, value_column, .has_values = true, host}, out, err);
}

wf_status wf_labels_load(const char *path, const char *name_column, const char *value_column,
                         wf_labels **out, wf_error *err)
{
    return wf_label_file_read(NULL, path, name_column, value_column, out, err);
}

wf_status wf_names_load(const char *path, wf_labels **out, wf_error *err)
{
    return load((request){.path = path}, out, err);
}

wf_status wf_labels_create(const char *const *names, const char *const *values, size_t n,
                           wf_labels **out, wf_error *err)
{
    wf_status st = start_labels("labels", out, err);
    for (size_t i = 0; st == WF_OK && i < n; i++) {
        wf_label label = {.number = NAN, .line = i + 1};
        label.is_number = !*values[i] || (wf_parse_double(wf_span_of(values[i]), &label.number) &&
                                          !isinf(label.number));
        st = add_label(*out, wf_span_of(names[i]), wf_span_of(values[i]), label, err);
    }
    return finish_labels(st, out, err);
}

void wf_labels_free(wf_labels *labels)
{
    if (!labels) return;
    free(labels->file);
    wf_keys_free(&labels->names);
    WF_FREE_BUFFERS(&labels->labels, &labels->further);
    wf_keys_free(&labels->texts);
    free(labels);
}

bool wf_labels_are_quantities(const wf_labels *labels)
{
    bool has_fraction = false;
    if (labels->further.size) return false;
    for (uint32_t name = labels->may_have_header; name < labels->names.count; name++) {
        const wf_label *label = wf_label_of(labels, name);
        if (!label->is_number) return false;
        has_fraction |= label->number > floor(label->number);
    }
    return has_fraction || labels->texts.count - labels->may_have_header > MAX_NUMBERED_CLASSES;
}

uint32_t wf_find_label(const wf_labels *labels, uint32_t name, const wf_keys *known)
{
    const wf_span key = wf_keys_get(&labels->names, name);
    const uint32_t id = wf_keys_find(known, key);
    return id != WF_NO_KEY ? id : wf_keys_find(known, wf_without_brackets(key));
}

uint32_t wf_first_label(const wf_labels *labels, const wf_keys *known)
{
    if (!labels->may_have_header || wf_find_label(labels, 0, known) != WF_NO_KEY) return 0;
    const uint32_t text = wf_label_of(labels, 0)->text;
    for (uint32_t name = 1; text != WF_NO_KEY && name < labels->names.count; name++)
        if (wf_label_of(labels, name)->text == text) return 0;
    return 1;
}

static wf_status check_single(const wf_labels *labels, uint32_t name, wf_error *err)
{
    const wf_label *first = wf_label_of(labels, name), *other = wf_next_label(labels, first);
    if (!other) return WF_OK;
    return wf_fail_at(err, labels->file, other->line,
                      "%s has another value on line %" PRIu64 ", and here a name may have only one",
                      wf_quoted(wf_keys_get(&labels->names, name)), first->line);
}

wf_status wf_labels_check_single(const wf_labels *labels, wf_error *err)
{
    for (uint32_t name = 0; name < labels->names.count; name++)
        WF_TRY(check_single(labels, name, err));
    return WF_OK;
}

wf_status wf_label_check_number(const wf_labels *labels, uint32_t name, wf_error *err)
{
    const wf_label *label = wf_label_of(labels, name);
    if (label->is_number || label->text == WF_NO_KEY) return check_single(labels, name, err);
    const wf_span text = wf_keys_get(&labels->texts, label->text);
    return wf_fail_at(err, labels->file, label->line, "%s is not a number", wf_quoted(text));
}
