#include "io/label_map.h"

#include "core/error.h"
#include "core/size.h"
#include "io/document.h"
#include "io/number.h"
#include "io/table.h"
#include "io/unicode.h"

#include <inttypes.h>

#define MAX_PATH_BYTES 1024 /* Each of its ancestors is kept too. */

/* A letter and two digits, which end the cell or its first level. */
static bool is_mesh_number(wf_span cell)
{
    const char *c = cell.data;
    return (cell.size == 3 || (cell.size > 3 && c[3] == '.')) && c[0] >= 'A' && c[0] <= 'Z' &&
           wf_is_digit(c[1]) && wf_is_digit(c[2]);
}

/* Rows may be padded with empty cells. *width is the most that any so far has filled. */
static size_t path_column(const wf_table_row *row, size_t *width)
{
    for (size_t i = *width; i < row->n_cells; i++)
        if (row->cells[i].size) *width = i + 1;
    for (size_t i = row->n_cells; i-- > 0;)
        if (is_mesh_number(row->cells[i])) return i;
    return WF_MIN(row->n_cells, *width) - 1;
}

/* Adds both, or neither if one is blank. */
static wf_status add_pair(wf_document *doc, wf_span name, wf_span path, wf_error *err)
{
    const size_t before = doc->labels.size;
    doc->n_labels = 0; /* A map may have any number. */
    WF_TRY(wf_document_add_label(doc, name, err));
    const size_t between = doc->labels.size;
    if (between > before) WF_TRY(wf_document_add_label(doc, path, err));
    if (doc->labels.size == between) doc->labels.size = before;
    return WF_OK;
}

static wf_status read_rows(const wf_host *host, wf_table *table, const char *name, wf_document *doc,
                           wf_error *err)
{
    wf_bad_bytes bad = {0};
    for (size_t width = 0;;) {
        wf_table_row row;
        WF_TRY(wf_table_next(table, &row, err));
        if (row.n_cells == 0) break;
        const size_t path = path_column(&row, &width);
        if (row.n_cells > 1 && row.cells[path].size > MAX_PATH_BYTES)
            return wf_fail(err, WF_ERR_FORMAT,
                           "%s:%" PRIu64 ": the path is longer than the limit of %d bytes", name,
                           row.line, MAX_PATH_BYTES);
        for (size_t i = 0; i < row.n_cells; i++)
            if (i != path) WF_TRY(add_pair(doc, row.cells[i], row.cells[path], err));
        wf_bad_bytes_add(&bad, doc->n_bad_bytes, name, row.line);
        doc->n_bad_bytes = 0;
    }
    wf_bad_bytes_warn(&bad, host);
    if (doc->labels.size > 0) return WF_OK;
    return wf_fail(err, WF_ERR_FORMAT, "%s: no row holds a name, a tab and a tree number", name);
}

wf_status wf_label_map_read(const wf_host *host, const char *path, wf_buffer *pairs, wf_error *err)
{
    wf_input *in;
    wf_table *table = NULL;
    wf_document doc = {.labels = *pairs};
    wf_status st = wf_input_open(path, &in, err);
    if (st == WF_OK) st = wf_input_as_text(in, err);
    if (st == WF_OK) st = wf_table_open(in, 0, &table, err);
    if (st == WF_OK) st = read_rows(host, table, wf_input_name(in), &doc, err);
    *pairs = doc.labels;
    wf_table_free(table);
    wf_input_free(in);
    return st;
}
