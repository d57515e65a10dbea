#include "io/label_map.h"

#include "core/error.h"
#include "io/document.h"
#include "io/table.h"

static wf_status read_rows(wf_table *table, const char *name, wf_document *doc, wf_error *err)
{
    for (;;) {
        wf_table_row row;
        WF_TRY(wf_table_next(table, &row, err));
        if (row.n_cells == 0) break;
        const wf_span *path = &row.cells[row.n_cells - 1];
        while (path > row.cells && path->size == 0)
            path--;
        for (const wf_span *cell = row.cells; cell < path; cell++) {
            const size_t before = doc->labels.size;
            WF_TRY(wf_document_add_label(doc, *cell, err));
            const size_t between = doc->labels.size;
            if (between > before) WF_TRY(wf_document_add_label(doc, *path, err));
            if (doc->labels.size == between) doc->labels.size = before;
        }
    }
    if (doc->labels.size > 0) return WF_OK;
    return wf_fail(err, WF_ERR_FORMAT, "%s: no row holds a name, a tab and a tree number", name);
}

wf_status wf_label_map_read(const char *path, wf_buffer *pairs, wf_error *err)
{
    wf_input *in;
    wf_table *table = NULL;
    wf_document doc = {.labels = *pairs};
    wf_status st = wf_input_open(path, &in, err);
    if (st == WF_OK) st = wf_input_as_text(in, err);
    if (st == WF_OK) st = wf_table_open(in, 0, &table, err);
    if (st == WF_OK) st = read_rows(table, wf_input_name(in), &doc, err);
    *pairs = doc.labels;
    wf_table_free(table);
    wf_input_free(in);
    return st;
}
