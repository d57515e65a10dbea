/* The names of a table's columns, and finding the ones that a user asks for. */
#include "table/state.h"

#include "core/error.h"
#include "core/size.h"
#include "io/number.h"
#include "io/unicode.h"

#include <stdio.h>
#include <string.h>

static bool are_equal(wf_span a, wf_span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

bool wf_cell_is_name(wf_span cell, wf_span name)
{
    wf_buffer a = {0}, b = {0};
    if (cell.size > 1 && *cell.data == '#' && name.size && *name.data != '#')
        cell = wf_cell_trim(wf_span_after(cell, 1));
    if (cell.size > 4 * name.size) return false; /* No folding shortens text so much. */
    const bool is_name =
        are_equal(cell, name) ||
        (wf_utf8_is_valid(cell) && wf_utf8_is_valid(name) &&
         wf_utf8_fold(cell, &a, NULL) == WF_OK && wf_utf8_fold(name, &b, NULL) == WF_OK &&
         are_equal(WF_SPAN(a), WF_SPAN(b)));
    WF_FREE_BUFFERS(&a, &b);
    return is_name;
}

bool wf_cell_is_one_of(wf_span cell, const char *words)
{
    wf_span list = wf_span_of(words);
    for (wf_span word; (word = wf_next_field(&list)).size;)
        if (word.size == cell.size && strncasecmp(word.data, cell.data, word.size) == 0)
            return true;
    return false;
}

wf_status wf_table_keep_names(wf_table *table, const wf_table_row *header, int shift, wf_error *err)
{
    wf_status st = WF_OK;
    for (ptrdiff_t i = -shift; i < (ptrdiff_t)header->n_cells && st == WF_OK; i++) {
        wf_buffer name = {0};
        uint64_t n_bad = 0;
        st = wf_utf8_repair(i < 0 ? wf_span_of("") : header->cells[i], &name, &n_bad, err);
        if (st == WF_OK) st = wf_buffer_append(&name, "", 1, err);
        if (st == WF_OK) st = wf_buffer_append(&table->names, &name.data, sizeof name.data, err);
        if (st != WF_OK) wf_buffer_free(&name);
    }
    return st;
}

const char *wf_table_name(const wf_table *table, size_t column)
{
    const bool is_named = column < WF_N_ITEMS(char *, table->names); /* A ragged row is longer. */
    return is_named ? WF_ITEMS(char *, table->names)[column] : "";
}

bool wf_table_has_row_names(const wf_table *table)
{
    return table->names.size && !*wf_table_name(table, 0);
}

static wf_status fail_unknown(const wf_table *table, wf_span name, wf_error *err)
{
    char real[sizeof err->message * 3 / 4] = "";
    size_t at = 0, n_listed = 0;
    for (; table->names.size && n_listed < table->width && at + 80 < sizeof real; n_listed++) {
        const wf_span listed = wf_span_of(wf_table_name(table, n_listed));
        at += (size_t)snprintf(real + at, sizeof real - at, "%s%s", at ? ", " : ": ",
                               wf_quoted(listed));
    }
    return wf_fail(err, WF_ERR_FORMAT, "%s: there is no column %s; the table has %zu%s%s",
                   wf_input_name(table->in), wf_quoted(name), table->width, real,
                   n_listed == 0             ? ", and no header to name them"
                   : n_listed < table->width ? " and more"
                                             : "");
}

/* A name spelt exactly wins over those in another case. Returns how many columns have it. */
static size_t count_named(const wf_table *table, wf_span name, size_t *column)
{
    size_t n_found = 0;
    for (int pass = 0; pass < 2 && n_found == 0 && name.size > 0; pass++) {
        for (size_t i = 0; i < table->width; i++) {
            if (!(pass ? wf_cell_is_name : are_equal)(wf_span_of(wf_table_name(table, i)), name))
                continue;
            *column = i;
            n_found++;
        }
    }
    return n_found;
}

static bool is_numbered(const wf_table *table, wf_span text, size_t *column)
{
    uint64_t number;
    if (!wf_parse_count(text, &number) || number < 1 || number > table->width) return false;
    *column = number - 1;
    return true;
}

static wf_status find(const wf_table *table, wf_span name, size_t *column, wf_error *err)
{
    const size_t n_found = count_named(table, name, column);
    if (n_found > 1)
        return wf_fail(err, WF_ERR_FORMAT, "%s: %zu columns are named %s; give its number instead",
                       wf_input_name(table->in), n_found, wf_quoted(name));
    size_t numbered;
    if (!is_numbered(table, name, &numbered))
        return n_found ? WF_OK : fail_unknown(table, name, err);
    if (n_found && *column != numbered)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s: %s is the name of column %zu and the number of another; to count "
                       "columns from 1, pass over the header with --header no --skip-rows %u",
                       wf_input_name(table->in), wf_quoted(name), *column + 1,
                       table->rules.dialect.skip_rows + 1);
    *column = numbered;
    return WF_OK;
}

wf_status wf_table_find(const wf_table *table, const char *name, size_t *column, wf_error *err)
{
    return find(table, wf_cell_trim(wf_span_of(name)), column, err);
}

static wf_status add_range(const wf_table *table, wf_span item, wf_buffer *columns, wf_error *err)
{
    size_t first = 0, last = 0;
    const char *dash = memchr(item.data, '-', item.size);
    const size_t n_before = dash ? (size_t)(dash - item.data) : 0;
    if (!dash || count_named(table, item, &first) ||
        !is_numbered(table, (wf_span){item.data, n_before}, &first) ||
        !is_numbered(table, (wf_span){dash + 1, item.size - n_before - 1}, &last) || last < first) {
        WF_TRY(find(table, item, &first, err));
        last = first;
    }
    for (size_t column = first; column <= last; column++)
        WF_TRY(wf_buffer_append(columns, &column, sizeof column, err));
    return WF_OK;
}

wf_status wf_table_find_list(const wf_table *table, const char *list, wf_buffer *columns,
                             wf_error *err)
{
    for (size_t column;; list++) {
        /* A name may hold commas itself, so the longest run of items that is one goes first. */
        size_t size = strlen(list);
        const char *comma;
        while (!count_named(table, wf_cell_trim((wf_span){list, size}), &column) &&
               (comma = memrchr(list, ',', size)))
            size = (size_t)(comma - list);
        WF_TRY(add_range(table, wf_cell_trim((wf_span){list, size}), columns, err));
        list += size;
        if (*list == '\0') return WF_OK;
    }
}
