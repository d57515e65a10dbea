/* A record is its cells in the order id, labels, text. Each starts with its part and its size. */
#include "corpus/document_table.h"

#include "core/error.h"
#include "core/size.h"
#include "io/number.h"
#include "table/table.h"

#include <stdio.h>
#include <string.h>

enum { ID, LABELS, TEXT, N_PARTS, ONE_LABEL };

#define YES "1 1.0 true yes"
#define NO "0 0.0 false no"
#define JUDGED_COLUMNS 64

typedef struct cell_head {
    size_t part;
    size_t size;
} cell_head;

/* What the first rows show of the chosen columns. The masks have a bit for each one of text. */
typedef struct survey {
    const wf_document_table *table;
    bool has_named_labels;
    uint64_t numbers, words, signs;
} survey;

static void survey_row(void *user, const wf_table_row *row)
{
    survey *s = user;
    for (int part = LABELS; part <= TEXT; part++) {
        for (size_t i = 0; i < WF_MIN(WF_N_ITEMS(size_t, s->table->columns[part]), JUDGED_COLUMNS);
             i++) {
            const size_t column = WF_ITEMS(size_t, s->table->columns[part])[i];
            if (column >= row->n_cells || wf_cell_is_missing(row->cells[column])) continue;
            const wf_span cell = row->cells[column];
            if (wf_span_is(cell, wf_table_name(s->table->table, column)))
                continue; /* A second header. */
            if (part == LABELS) s->has_named_labels |= !wf_cell_is_one_of(cell, YES " " NO);
            if (part == TEXT) *(wf_cell_is_number(cell) ? &s->numbers : &s->words) |= 1ull << i;
            if (part == TEXT && !wf_parse_count(cell, &(uint64_t){0})) s->signs |= 1ull << i;
        }
    }
}

/* As words, numbers would lose their sign, their fraction and their size. */
static wf_status survey_columns(wf_document_table *table, bool takes_numbers, wf_error *err)
{
    survey s = {table};
    WF_TRY(wf_table_preview(table->table, survey_row, &s, err));
    table->has_indicators = WF_N_ITEMS(size_t, table->columns[LABELS]) > 1 && !s.has_named_labels;
    const uint64_t measured = s.numbers & ~s.words & (s.words ? s.signs : UINT64_MAX);
    if (!measured || takes_numbers || !table->columns[LABELS].size) return WF_OK;
    const size_t column = WF_ITEMS(size_t, table->columns[TEXT])[__builtin_ctzll(measured)];
    return wf_fail_at(err, table->file, wf_table_dialect(table->table).skip_rows + 1,
                      "column %zu, %s, holds numbers, not text; give numbers as features in "
                      "LIBSVM's format, or from Python",
                      column + 1, wf_quoted(wf_span_of(wf_table_name(table->table, column))));
}

wf_status wf_document_table_open(wf_input *in, const wf_columns *columns, wf_dialect dialect,
                                 wf_document_table *out, wf_error *err)
{
    const wf_table_rules rules = {dialect, columns->are_events ? columns->labels : columns->text,
                                  .skips_totals = columns->labels != NULL};
    WF_TRY(wf_table_open(in, &rules, &out->table, err));
    const char *const lists[N_PARTS] = {columns->id, columns->labels, columns->text};
    for (int part = N_PARTS; part-- > 0;)
        if (lists[part])
            WF_TRY(wf_table_find_list(out->table, lists[part], &out->columns[part], err));
    out->file = wf_input_name(in);
    return survey_columns(out, columns->are_events, err);
}

void wf_document_table_free(wf_document_table *table)
{
    wf_table_free(table->table);
    for (int part = 0; part < N_PARTS; part++)
        wf_buffer_free(&table->columns[part]);
}

static wf_status add_cell(size_t part, wf_span cell, wf_buffer *records, wf_error *err)
{
    WF_TRY(wf_buffer_append(records, &(cell_head){part, cell.size}, sizeof(cell_head), err));
    return wf_buffer_append(records, cell.data, cell.size, err);
}

static wf_status add_indicator(const wf_document_table *table, const wf_table_row *row,
                               size_t column, wf_buffer *records, wf_error *err)
{
    const wf_span cell = row->cells[column];
    if (wf_cell_is_missing(cell) || wf_cell_is_one_of(cell, NO)) return WF_OK;
    if (!wf_cell_is_one_of(cell, YES))
        return wf_fail_at(err, table->file, row->line,
                          "%s in column %zu is not 0 or 1, as the cells above it are",
                          wf_quoted(cell), column + 1);
    char number[24];
    snprintf(number, sizeof number, "%zu", column + 1);
    const char *name = wf_table_name(table->table, column);
    return add_cell(ONE_LABEL, wf_span_of(*name ? name : number), records, err);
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
            const size_t column = WF_ITEMS(size_t, table->columns[part])[i];
            if (part == LABELS && table->has_indicators) {
                WF_TRY(add_indicator(table, &row, column, records, err));
                continue;
            }
            WF_TRY(add_cell(part, row.cells[column], records, err));
            n_bytes[part] += row.cells[column].size;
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
        WF_TRY(head.part == TEXT        ? wf_document_add_text(doc, cell, err)
               : head.part == ONE_LABEL ? wf_document_add_label(doc, cell, err)
               : head.part == ID
                   ? wf_document_set_id(doc, cell, err)
                   : wf_document_add_label_cell(doc, cell, columns->label_separators, err));
    }
    return WF_OK;
}
