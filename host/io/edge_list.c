/* Graphs with a triple, or the two ends of an edge, on each line. */
#include "core/error.h"
#include "core/size.h"
#include "io/cut.h"
#include "io/number.h"
#include "io/table.h"
#include "io/triples.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_FIELDS 16
#define NO_COLUMN SIZE_MAX

enum { SUBJECT, PREDICATE, OBJECT, N_ROLES };

typedef struct row {
    wf_span fields[MAX_FIELDS];
    size_t n_fields; /* Up to the last that is not empty, whether or not it was kept. */
    uint64_t line;
    bool is_last;
} row;

typedef struct reader {
    wf_input *in;
    wf_table *table; /* Not for tabs or spaces: there, a name may start with a quote. */
    char separator;
    wf_triple_sink *sink;
    size_t width;            /* That of the header, or else of the first edge. */
    size_t columns[N_ROLES]; /* Set with the width. */
    bool has_header;
    wf_buffer repaired[N_ROLES];

    /* For warnings. */
    bool has_ignored_columns;
    uint64_t first_doubtful_comment;
    bool may_be_weighted, has_shown_weights;
    double most_second, most_third;
} reader;

static wf_span take_field(wf_span *line, char separator)
{
    return separator == ' ' ? wf_next_field(line) : wf_trim_spaces(wf_cut(line, separator));
}

static void add_field(row *to, size_t index, wf_span field)
{
    if (index < MAX_FIELDS) to->fields[index] = field;
    if (field.size) to->n_fields = index + 1;
}

static wf_status next_row(reader *r, row *next, wf_error *err)
{
    *next = (row){0};
    if (r->table) {
        wf_table_row cells;
        WF_TRY(wf_table_next(r->table, &cells, err));
        for (size_t i = 0; i < cells.n_cells; i++)
            add_field(next, i, cells.cells[i]);
        next->line = cells.line;
        next->is_last = cells.n_cells == 0;
        return WF_OK;
    }
    wf_span line;
    WF_TRY(wf_input_line(r->in, &line, err));
    next->line = wf_input_line_number(r->in);
    next->is_last = !line.data;
    for (size_t i = 0; line.data && line.size; i++)
        add_field(next, i, take_field(&line, r->separator));
    return WF_OK;
}

static bool is_one_of(wf_span field, const char *words)
{
    wf_span list = {words, strlen(words)};
    for (wf_span word; (word = wf_next_field(&list)).size;)
        if (field.data && word.size == field.size &&
            strncasecmp(word.data, field.data, word.size) == 0)
            return true;
    return false;
}

static bool starts_with(wf_span field, char c)
{
    return field.size && *field.data == c;
}

static wf_span unquote(wf_span field)
{
    const bool is_quoted =
        field.size >= 2 && field.data[0] == '"' &&
        memchr(field.data + 1, '"', field.size - 1) == field.data + field.size - 1;
    return is_quoted ? (wf_span){field.data + 1, field.size - 2} : field;
}

/* A line that names both ends of an edge is a header, and says where they are. */
static bool take_header(reader *r, const row *first)
{
    static const char *const names[N_ROLES] = {
        "subject head source from src node1 node_1 id_1 ?s",
        "predicate relation relationship rel property label ?p",
        "object tail target to dst destination node2 node_2 id_2 ?o",
    };
    size_t *columns = r->columns;
    for (int role = 0; role < N_ROLES; role++) {
        columns[role] = NO_COLUMN;
        for (size_t i = WF_MIN(first->n_fields, MAX_FIELDS); i--;)
            if (is_one_of(unquote(first->fields[i]), names[role])) columns[role] = i;
    }
    if (columns[SUBJECT] == NO_COLUMN || columns[OBJECT] == NO_COLUMN) return false;
    if (columns[PREDICATE] == NO_COLUMN && columns[OBJECT] == columns[SUBJECT] + 2)
        columns[PREDICATE] = columns[SUBJECT] + 1;
    r->width = first->n_fields;
    r->has_ignored_columns = r->width > (columns[PREDICATE] == NO_COLUMN ? 2 : 3);
    r->may_be_weighted = false;
    wf_say(r->sink->host, WF_NOTE, "%s:%" PRIu64 ": taken as a header", wf_input_name(r->in),
           first->line);
    return r->has_header = true;
}

static bool is_comment(reader *r, const row *given)
{
    const wf_span first = given->fields[0];
    if (!starts_with(first, '#') && !starts_with(first, '%')) return false;
    if (!r->first_doubtful_comment && first.size > 1 && first.data[1] != ' ' &&
        (given->n_fields == 2 || given->n_fields == 3))
        r->first_doubtful_comment = given->line;
    return true;
}

static wf_status check_shape(reader *r, const row *given, wf_error *err)
{
    const char *file = wf_input_name(r->in);
    const size_t n = given->n_fields;
    if (r->width == 0 && (n == 2 || n == 3)) {
        r->width = n;
        memcpy(r->columns, (size_t[]){0, n == 3 ? 1 : NO_COLUMN, n - 1}, sizeof r->columns);
    }
    if (r->width == 0)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s:%" PRIu64
                       ": %zu field%s, but an edge has 2 and a triple 3; put tabs between them",
                       file, given->line, n, n == 1 ? "" : "s");
    if (r->has_header ? n > r->width : n != r->width)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s:%" PRIu64 ": %zu field%s, but the lines before it have %zu", file,
                       given->line, n, n == 1 ? "" : "s", r->width);
    for (int role = 0; role < N_ROLES; role++)
        if (r->columns[role] != NO_COLUMN && given->fields[r->columns[role]].size == 0)
            return wf_fail(err, WF_ERR_FORMAT, "%s:%" PRIu64 ": field %zu is empty", file,
                           given->line, r->columns[role] + 1);
    return WF_OK;
}

/* "a b 0.5" would be read as a triple. Its sign is a third column that has only numbers, which are
 * unlike those of numbered nodes. */
static void watch_for_weights(reader *r, const row *given)
{
    double first, second, third;
    r->may_be_weighted = r->may_be_weighted && wf_parse_double(given->fields[2], &third);
    if (!r->may_be_weighted) return;
    r->has_shown_weights |= third != floor(third) || !wf_parse_double(given->fields[0], &first);
    if (wf_parse_double(given->fields[1], &second)) r->most_second = fmax(r->most_second, second);
    r->most_third = fmax(r->most_third, third);
}

static wf_status make_key(reader *r, int role, uint64_t line, wf_span *key, wf_error *err)
{
    *key = wf_without_brackets(*key);
    if (wf_utf8_is_valid(*key)) return WF_OK;
    uint64_t n_bad = 0;
    r->repaired[role].size = 0;
    WF_TRY(wf_utf8_repair(*key, &r->repaired[role], &n_bad, err));
    wf_bad_bytes_add(&r->sink->bad, n_bad, wf_input_name(r->in), line);
    *key = (wf_span){r->repaired[role].data, r->repaired[role].size};
    return WF_OK;
}

static wf_status take_row(reader *r, row *given, wf_error *err)
{
    if (given->n_fields > 2 && r->separator == ' ' && starts_with(given->fields[2], '{')) {
        r->has_ignored_columns |= given->fields[2].size > 2; /* NetworkX's attributes. */
        given->n_fields = 2;
    }
    WF_TRY(check_shape(r, given, err));
    watch_for_weights(r, given);
    wf_span keys[N_ROLES] = {0};
    for (int role = 0; role < N_ROLES; role++)
        if (r->columns[role] != NO_COLUMN) keys[role] = given->fields[r->columns[role]];

    /* Where IRIs are in brackets, quotes belong to a literal. Elsewhere they are a spreadsheet's.
     */
    const bool has_literal = starts_with(keys[PREDICATE], '<') && !starts_with(keys[OBJECT], '<') &&
                             !starts_with(keys[OBJECT], '_');
    for (int role = 0; role < N_ROLES; role++) {
        if (!r->table && !has_literal && keys[role].size > 2) keys[role] = unquote(keys[role]);
        WF_TRY(make_key(r, role, given->line, &keys[role], err));
    }
    const wf_triple triple = {keys[SUBJECT], keys[PREDICATE], keys[OBJECT], has_literal,
                              given->line};
    return r->sink->take(r->sink->user, &triple, err);
}

static wf_status read_rows(reader *r, wf_error *err)
{
    if (r->separator == ',' || r->separator == ';')
        WF_TRY(wf_table_open(r->in, r->separator, &r->table, err));
    for (row next, title = {0};;) {
        WF_TRY(next_row(r, &next, err));
        if (!next.is_last && (next.n_fields == 0 || is_comment(r, &next))) continue;
        if (r->width == 0 && next.n_fields == 1) { /* A title, if a header follows. */
            title = title.line ? title : next;
            continue;
        }
        if (r->width == 0 && take_header(r, &next)) {
            title.line = 0;
            continue;
        }
        if (title.line) return check_shape(r, &title, err);
        if (next.is_last) return WF_OK;
        WF_TRY(take_row(r, &next, err));
    }
}

static void warn(const reader *r)
{
    const wf_host *host = r->sink->host;
    const char *file = wf_input_name(r->in);
    if (r->has_ignored_columns)
        wf_say(host, WF_WARNING, "%s: ignored all but each edge's two ends and any predicate",
               file);
    if (r->first_doubtful_comment)
        wf_say(host, WF_WARNING,
               "%s:%" PRIu64 ": skipped as a comment; a name that starts so needs angle brackets",
               file, r->first_doubtful_comment);
    if (r->may_be_weighted && (r->has_shown_weights || r->most_second > r->most_third))
        wf_say(host, WF_WARNING,
               "%s: the numbers in its third column were read as nodes; if they are weights or "
               "predicates, add a header such as \"source target weight\"",
               file);
}

wf_status wf_read_edge_list(wf_input *in, char separator, wf_triple_sink *sink, wf_error *err)
{
    reader r = {.in = in, .separator = separator, .sink = sink, .may_be_weighted = true};
    const wf_status st = read_rows(&r, err);
    if (st == WF_OK) warn(&r);
    wf_table_free(r.table);
    for (size_t i = 0; i < WF_COUNT(r.repaired); i++)
        wf_buffer_free(&r.repaired[i]);
    return st;
}
