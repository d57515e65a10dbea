/* Graphs as tables, with a triple or the two ends of an edge in each row. */
#include "core/error.h"
#include "core/keys.h"
#include "core/size.h"
#include "graph/edge_columns.h"
#include "graph/triple_lines.h"
#include "io/cut.h"

#include <math.h>

#define LINES_ALONE 64 /* Threads rest this long after an unusual line, as more may follow. */

typedef struct reader {
    wf_input *in;
    wf_table *table;
    wf_triple_sink *sink;
    bool has_header, keeps_quotes;
    wf_edge_columns columns;
    wf_buffer repaired[WF_N_TERMS];
    uint64_t first_doubtful_comment;

    /* The names in a first row that may be a header, until one of them comes again. */
    wf_keys suspects;
    uint64_t suspect_line, n_rows_alone;
    bool is_cleared;

    /* A thread works on a copy of the reader, and leaves its is_cleared here. */
    const wf_lines *own_lines;
    bool *cleared_by_parts;
} reader;

static bool is_comment(const wf_table_row *row)
{
    return wf_starts_with(*row->cells, "#") || wf_starts_with(*row->cells, "%");
}

static bool is_first_doubtful_comment(const reader *r, const wf_table_row *row)
{
    return !r->first_doubtful_comment && is_comment(row) && row->cells->size > 1 &&
           row->cells->data[1] != ' ' && row->n_filled == r->columns.width;
}

static wf_status make_key(reader *r, int role, uint64_t line, wf_span *key, wf_error *err)
{
    *key = wf_without_brackets(*key);
    const bool is_scoped = r->sink->n_files && wf_starts_with(*key, "_:");
    if (wf_utf8_is_valid(*key) && !is_scoped) return WF_OK;
    if (r->own_lines) return WF_ERR_FORMAT; /* A thread has no buffers, nor the line's number. */
    uint64_t n_bad = 0;
    r->repaired[role].size = 0;
    WF_TRY(wf_utf8_repair(*key, &r->repaired[role], &n_bad, err));
    if (is_scoped) WF_TRY(wf_scope_to_file(r->sink, &r->repaired[role], err));
    wf_bad_bytes_add(&r->sink->bad, n_bad, wf_input_name(r->in), line);
    *key = (wf_span){r->repaired[role].data, r->repaired[role].size};
    return WF_OK;
}

/* No column is named like an IRI or a blank node. */
static wf_status watch_for_header(reader *r, const wf_span *keys, uint64_t line, wf_error *err)
{
    const bool is_first = r->suspects.count == 0;
    for (int role = 0; role < WF_N_TERMS; role++) {
        if (keys[role].size == 0) continue;
        if (is_first) WF_TRY(wf_keys_add(&r->suspects, keys[role], &(uint32_t){0}, err));
        r->is_cleared |= is_first ? memchr(keys[role].data, ':', keys[role].size) != NULL
                                  : wf_keys_find(&r->suspects, keys[role]) != WF_NO_KEY;
    }
    if (is_first) r->suspect_line = line;
    return WF_OK;
}

static wf_status read_weight(const reader *r, const wf_table_row *row, wf_triple *triple,
                             wf_error *err)
{
    const size_t column = r->columns.of[WF_WEIGHT];
    if (column == WF_NO_COLUMN) {
        triple->has_weight =
            !r->sink->opts->unweighted && wf_find_weight(row->attributes, &triple->weight);
        return WF_OK;
    }
    triple->has_weight = true;
    triple->weight = NAN;
    if (column >= WF_MIN(row->n_filled, row->n_cells)) return WF_OK;
    return wf_table_number(r->table, row, column, &triple->weight, err);
}

static wf_status take_row(reader *r, const wf_table_row *row, wf_error *err)
{
    const size_t n = row->n_filled;
    if (r->has_header ? n > r->columns.width : n != r->columns.width)
        return wf_fail_at(err, wf_input_name(r->in), row->line,
                          "%zu cell%s, but the rows before it have %zu", n, n == 1 ? "" : "s",
                          r->columns.width);
    wf_span keys[WF_N_TERMS] = {0};
    for (int role = 0; role < WF_N_TERMS; role++) {
        if (r->columns.of[role] < n) keys[role] = row->cells[r->columns.of[role]];
        if (!wf_starts_with(keys[WF_PREDICATE], "<") && wf_span_is(keys[role], "\"\""))
            keys[role].size = 0;
        if (keys[role].size == 0 && r->columns.of[role] != WF_NO_COLUMN &&
            !(role == WF_PREDICATE && r->has_header))
            return wf_fail_at(err, wf_input_name(r->in), row->line, "cell %zu is empty",
                              r->columns.of[role] + 1);
    }

    /* Among IRIs in brackets, quotes belong to a literal. Elsewhere they are a spreadsheet's. */
    const bool has_literal = wf_starts_with(keys[WF_PREDICATE], "<") &&
                             !wf_starts_with(keys[WF_OBJECT], "<") &&
                             !wf_starts_with(keys[WF_OBJECT], "_");
    for (int role = 0; role < WF_N_TERMS; role++) {
        if (r->keeps_quotes && !has_literal) keys[role] = wf_unquote(keys[role]);
        WF_TRY(make_key(r, role, row->line, &keys[role], err));
    }
    if (!r->is_cleared) WF_TRY(watch_for_header(r, keys, row->line, err));
    wf_triple triple = {keys[WF_SUBJECT], keys[WF_PREDICATE], keys[WF_OBJECT], has_literal,
                        row->line};
    WF_TRY(read_weight(r, row, &triple, err));
    return r->own_lines ? r->sink->take(r->sink->user, r->own_lines->part, &triple, err)
                        : wf_give_triple(r->sink, &triple, err);
}

/* A row that starts as the header does may be a repeat of it. */
static wf_status take_usual_line(reader *r, wf_span line, wf_span header)
{
    wf_span cells[WF_MAX_EDGE_COLUMNS];
    wf_table_row row = {cells, WF_MIN(r->columns.width, WF_MAX_EDGE_COLUMNS)};
    row.attributes = wf_table_attributes(r->table, line);
    row.n_filled = wf_table_cut_usual(r->table, line, cells, row.n_cells);
    if (row.n_filled == SIZE_MAX || is_first_doubtful_comment(r, &row) ||
        (r->has_header && cells->size == header.size &&
         memcmp(cells->data, header.data, header.size) == 0))
        return WF_ERR_FORMAT;
    return row.n_filled == 0 || is_comment(&row) ? WF_OK : take_row(r, &row, NULL);
}

static wf_status parse_lines(void *user, wf_lines *lines)
{
    reader own = *(const reader *)user;
    const wf_span header = wf_span_of(wf_table_name(own.table, 0));
    own.own_lines = lines;
    wf_status st = WF_OK;
    while (st == WF_OK && lines->text.size) {
        const wf_span line = wf_first_line(lines);
        st = take_usual_line(&own, line, header);
        if (st == WF_OK) wf_drop_line(lines, line);
    }
    own.cleared_by_parts[lines->part] = own.is_cleared;
    return st;
}

static void keep_part(void *user, size_t part)
{
    reader *r = user;
    r->is_cleared |= r->cleared_by_parts[part];
}

static wf_status read_rows(reader *r, wf_error *err)
{
    wf_line_reader threads = {r->in, r->sink, parse_lines, keep_part, r};
    uint64_t last_alone = 0;
    for (wf_table_row row;;) {
        const bool is_near_failure = threads.read_failure.status != WF_OK;
        if (r->n_rows_alone > 1 && (wf_input_line_number(r->in) >= last_alone || is_near_failure)) {
            WF_TRY(wf_read_usual_lines(&threads, err));
            last_alone = wf_input_line_number(r->in) + LINES_ALONE;
        }
        WF_TRY(wf_table_next(r->table, &row, err));
        if (row.n_cells == 0) return wf_pass_on(&threads.read_failure, err);
        if (is_first_doubtful_comment(r, &row)) r->first_doubtful_comment = row.line;
        if (is_comment(&row)) continue;
        WF_TRY(take_row(r, &row, err));
        r->n_rows_alone++;
    }
}

static wf_status read_table(reader *r, wf_error *err)
{
    const wf_host *host = r->sink->host;
    const char *file = wf_input_name(r->in);
    const wf_table_rules rules = {host->dialect,     .separators = WF_NAME_SEPARATORS,
                                  .comments = "#%",  .has_names = true,
                                  .is_ragged = true, .allows_doubt = true};
    WF_TRY(wf_table_open(r->in, &rules, &r->table, err));
    wf_dialect dialect = wf_table_dialect(r->table);
    r->has_header = dialect.header == WF_HEADER_YES;
    r->is_cleared = dialect.header != WF_HEADER_AUTO || r->sink->opts->is_part;
    r->keeps_quotes = dialect.separator == '\t' || dialect.separator == ' ';
    WF_TRY(wf_choose_edge_columns(r->table, file, r->sink->opts, &r->columns, err));
    WF_TRY(read_rows(r, err));
    if (!r->is_cleared && r->n_rows_alone > 1)
        return wf_fail_at(err, file, r->suspect_line,
                          "no name in this row comes again, so " WF_HEADER_ADVICE);
    if (r->n_rows_alone == 0) return WF_OK;

    const bool is_triple = r->columns.of[WF_PREDICATE] != WF_NO_COLUMN;
    dialect.format = is_triple ? WF_FORMAT_TRIPLES : WF_FORMAT_EDGES;
    wf_report_dialect(host, file, dialect);
    if (r->columns.has_others)
        wf_say(host, WF_WARNING, "%s: ignored all but each edge's two ends%s", file,
               r->columns.of[WF_WEIGHT] != WF_NO_COLUMN
                   ? ", its weight and any predicate"
                   : " and any predicate; the option weighted takes the next column for weights");
    if (r->first_doubtful_comment)
        wf_warn_at(host, file, r->first_doubtful_comment,
                   "skipped as a comment; a name that starts so needs angle brackets");
    return WF_OK;
}

wf_status wf_read_edge_list(wf_input *in, wf_triple_sink *sink, wf_error *err)
{
    bool cleared_by_parts[WF_MAX_PARTS];
    reader r = {in, .sink = sink, .cleared_by_parts = cleared_by_parts};
    const wf_status st = read_table(&r, err);
    wf_table_free(r.table);
    wf_keys_free(&r.suspects);
    for (size_t i = 0; i < WF_COUNT(r.repaired); i++)
        wf_buffer_free(&r.repaired[i]);
    return st;
}
