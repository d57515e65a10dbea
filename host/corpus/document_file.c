#include "corpus/document_file.h"

#include "core/error.h"
#include "core/size.h"
#include "io/cut.h"
#include "io/number.h"
#include "io/paths.h"
#include "table/table.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool is_blank_or_comment(wf_span line)
{
    const wf_span first = wf_next_field(&line);
    return first.size == 0 || first.data[0] == '#';
}

/* In text every line is a document. In LIBSVM, a row without labels or features is a space. */
static bool is_record(wf_parser *parse, wf_span line)
{
    if (parse == wf_parse_fasttext || !is_blank_or_comment(line)) return true;
    return parse == wf_parse_libsvm && line.size > 0 && !memchr(line.data, '#', line.size);
}

/* The first that is neither blank nor a comment. */
static wf_span first_line(wf_span text)
{
    for (;;) {
        const size_t n_left = text.size;
        const wf_span line = wf_cut(&text, '\n');
        if (line.size == n_left || !is_blank_or_comment(line)) return line;
    }
}

static bool is_header(wf_span line, uint64_t *n_rows)
{
    uint64_t n;
    return wf_parse_count(wf_next_field(&line), n_rows) &&
           wf_parse_count(wf_next_field(&line), &n) && wf_parse_count(wf_next_field(&line), &n) &&
           wf_next_field(&line).size == 0;
}

/* Whether it holds only the characters of LIBSVM, and more colons than a time of day would. */
static bool is_clearly_libsvm(wf_span line)
{
    size_t n_colons = 0;
    for (size_t at = 0; at < line.size && line.data[at] != '#'; at++) {
        if (!strchr("0123456789:.,+-eEqid \t", line.data[at])) return false;
        n_colons += line.data[at] == ':';
    }
    return n_colons > 2;
}

/* Whether most lines go on from a label with a comma, as if the file were CSV. */
static bool has_commas_after_labels(wf_span text)
{
    int balance = 0;
    while (text.size) {
        wf_span line = wf_cut(&text, '\n'), word = wf_next_field(&line);
        if (!wf_starts_with(word, WF_FASTTEXT_PREFIX)) continue;
        const bool has_comma = memchr(word.data, ',', word.size);
        wf_cut(&word, ',');
        balance += has_comma && !wf_starts_with(word, "_") ? 1 : -1;
    }
    return balance > 0;
}

static wf_status refuse_near_misses(const wf_document_file *file, wf_span start, wf_error *err)
{
    const char *name = wf_input_name(file->in);
    if (wf_json_kind_of(start) == WF_JSON_DOCUMENT)
        return wf_fail_at(err, name, 1,
                          "this is a JSON array, or an object over several lines; make JSON Lines "
                          "of it with: jq -c '.[]' %s",
                          name);
    if (file->parse != wf_parse_fasttext || !has_commas_after_labels(start)) return WF_OK;
    return wf_fail_at(err, name, 1,
                      "a comma follows the label, but only a space ends it; if the comma is part "
                      "of the label, give the format text");
}

static bool is_named_as_table(const char *path)
{
    return wf_path_is(path, ".csv") || wf_path_is(path, ".tsv");
}

/* NULL if neither its name nor its start tells. */
static wf_parser *choose_parser(const char *path, wf_span start, wf_document_hints hints)
{
    static wf_parser *const parsers[] = {[WF_FORMAT_TABLE] = wf_parse_table_record,
                                         [WF_FORMAT_TEXT] = wf_parse_fasttext,
                                         [WF_FORMAT_JSONL] = wf_parse_json,
                                         [WF_FORMAT_LIBSVM] = wf_parse_libsvm};
    const wf_span line = first_line(start);
    if (hints.dialect.format) return parsers[hints.dialect.format];
    if (wf_json_kind_of(line) || wf_path_is(path, ".jsonl")) return wf_parse_json;
    if (hints.names_columns || hints.dialect.separator || hints.dialect.header)
        return wf_parse_table_record;
    if (memmem(start.data, start.size, WF_FASTTEXT_PREFIX, strlen(WF_FASTTEXT_PREFIX)))
        return wf_parse_fasttext;
    if (is_clearly_libsvm(line)) return wf_parse_libsvm;
    if (is_named_as_table(path)) return wf_parse_table_record;
    return NULL;
}

/* A model that learnt from numbered columns is tested on such a table, with no names to find. */
static wf_parser *choose_by_columns(wf_input *in, const wf_columns *columns,
                                    wf_document_hints hints)
{
    const bool has_numbered_labels = columns->labels && isdigit((unsigned char)*columns->labels);
    if (has_numbered_labels || wf_is_table_with(in, columns->text)) return wf_parse_table_record;
    return hints.expects_text ? wf_parse_fasttext : wf_parse_libsvm;
}

wf_status wf_document_file_open(const char *path, const wf_columns *columns,
                                wf_document_hints hints, wf_document_file *file, wf_error *err)
{
    *file = (wf_document_file){0};
    WF_TRY((hints.is_live ? wf_input_open_live : wf_input_open)(path, &file->in, err));
    WF_TRY(wf_input_as_text(file->in, err));
    return wf_document_file_adopt(file->in, columns, hints, file, err);
}

wf_status wf_document_file_adopt(wf_input *in, const wf_columns *columns, wf_document_hints hints,
                                 wf_document_file *file, wf_error *err)
{
    wf_span start;
    *file = (wf_document_file){in};
    if (hints.dialect.format > WF_FORMAT_LIBSVM)
        return wf_fail(err, WF_ERR_ARGUMENT,
                       "the format of documents is table, text, jsonl or libsvm");
    const char *name = wf_input_name(in);
    hints.names_columns |= is_named_as_table(name) && wf_is_table_with(in, columns->text);
    WF_TRY(wf_input_peek(file->in, 64 * WF_KIB, &start, err));
    file->parse = choose_parser(name, start, hints);
    if (!hints.dialect.format) WF_TRY(refuse_near_misses(file, start, err));
    if (!file->parse) file->parse = choose_by_columns(file->in, columns, hints);
    if (file->parse == wf_parse_table_record)
        return wf_document_table_open(file->in, columns, hints.dialect, &file->table, err);

    WF_TRY(wf_input_skip_to_line(file->in, hints.dialect.skip_rows + 1ull, err));
    WF_TRY(wf_input_peek(file->in, 64 * WF_KIB, &start, err));
    const wf_span first = first_line(start);
    file->has_header = file->parse == wf_parse_libsvm && is_header(first, &file->n_claimed);
    for (wf_span line = wf_span_of(""); file->has_header && is_blank_or_comment(line);)
        WF_TRY(wf_input_line(file->in, &line, err));
    return WF_OK;
}

void wf_document_file_free(wf_document_file *file)
{
    wf_document_table_free(&file->table);
    wf_input_free(file->in);
    *file = (wf_document_file){0};
}

static wf_status next_line(wf_document_file *file, wf_buffer *records, uint64_t *number,
                           wf_error *err)
{
    wf_span line;
    do
        WF_TRY(wf_input_line(file->in, &line, err));
    while (line.data && !is_record(file->parse, line));
    *number = line.data ? wf_input_line_number(file->in) : 0;
    return wf_buffer_append(records, line.data, line.size, err);
}

wf_status wf_document_file_next(wf_document_file *file, wf_buffer *records, uint64_t *line,
                                wf_error *err)
{
    WF_TRY(file->table.table ? wf_document_table_next(&file->table, records, line, err)
                             : next_line(file, records, line, err));
    file->n_records += *line > 0;
    return *line ? wf_buffer_append(records, "\n", 1, err) : WF_OK;
}

wf_document_remarks wf_document_file_remarks(const wf_document_file *file)
{
    const wf_table *table = file->table.table;
    return (wf_document_remarks){.file = wf_input_name(file->in),
                                 .dialect = table ? wf_table_dialect(table) : (wf_dialect){0},
                                 .n_claimed = file->has_header ? file->n_claimed : file->n_records,
                                 .n_found = file->n_records,
                                 .totals_line = table ? wf_table_totals_line(table) : 0,
                                 .units_line = file->table.units_line};
}

void wf_document_remarks_warn(const wf_document_remarks *remarks, const wf_host *host)
{
    if (remarks->dialect.format) wf_report_dialect(host, remarks->file, remarks->dialect);
    if (remarks->n_claimed != remarks->n_found)
        wf_say(host, WF_WARNING, "%s: its header says %" PRIu64 " rows, but it has %" PRIu64,
               remarks->file, remarks->n_claimed, remarks->n_found);
    if (remarks->units_line)
        wf_warn_at(host, remarks->file, remarks->units_line,
                   "the first row has labels but no text, and counts as a document; if it holds "
                   "units, remove it");
    wf_warn_of_totals(host, remarks->file, remarks->totals_line);
}
