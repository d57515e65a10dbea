/* A record is its cells in the order id, labels, text. Each starts with its part and its size. */
#include "corpus/document_table.h"

#include "core/error.h"
#include "table/table.h"

#include <string.h>

enum { ID, LABELS, TEXT, N_PARTS };

typedef struct cell_head {
    size_t part;
    size_t size;
} cell_head;

wf_status wf_document_table_open(wf_input *in, const wf_columns *columns, wf_dialect dialect,
                                 wf_document_table *out, wf_error *err)
{
    const wf_table_rules rules = {dialect, columns->text, .skips_totals = columns->labels != NULL};
    WF_TRY(wf_table_open(in, &rules, &out->table, err));
    const char *const lists[N_PARTS] = {columns->id, columns->labels, columns->text};
    for (int part = N_PARTS; part-- > 0;)
        if (lists[part])
            WF_TRY(wf_table_find_list(out->table, lists[part], &out->columns[part], err));
    return WF_OK;
}

void wf_document_table_free(wf_document_table *table)
{
    wf_table_free(table->table);
    for (int part = 0; part < N_PARTS; part++)
        wf_buffer_free(&table->columns[part]);
}

wf_status wf_document_table_next(wf_document_table *table, wf_buffer *records, uint64_t *line,
                                 wf_error *err)
{
    wf_table_row row;
    WF_TRY(wf_table_next(table->table, &row, err));
    *line = row.n_cells ? row.line : 0;
    size_t n_bytes[N_PARTS] = {0};
    for (size_t part = 0; *line && part < N_PARTS; part++) {
        for (size_t i = 0; i < WF_N_ITEMS(size_t, table->columns[part]); i++) {
            const wf_span cell = row.cells[WF_ITEMS(size_t, table->columns[part])[i]];
            WF_TRY(
                wf_buffer_append(records, &(cell_head){part, cell.size}, sizeof(cell_head), err));
            WF_TRY(wf_buffer_append(records, cell.data, cell.size, err));
            n_bytes[part] += cell.size;
        }
    }
    if (table->n_rows++ == 0 && n_bytes[LABELS] && !n_bytes[TEXT]) table->units_line = *line;
    return WF_OK;
}

wf_status wf_parse_table_record(wf_span record, const wf_columns *columns, wf_document *doc,
                                wf_error *err)
{
    cell_head head;
    for (size_t at = 0; at < record.size; at += sizeof head + head.size) {
        memcpy(&head, record.data + at, sizeof head);
        const wf_span cell = {record.data + at + sizeof head, head.size};
        WF_TRY(head.part == TEXT ? wf_document_add_text(doc, cell, err)
               : head.part == ID
                   ? wf_document_set_id(doc, cell, err)
                   : wf_document_add_label_cell(doc, cell, columns->label_separators, err));
    }
    return WF_OK;
}
