/* Graphs with a triple, or the two ends of an edge, on each line. */
#include "core/error.h"
#include "core/size.h"
#include "graph/triple_lines.h"
#include "io/cut.h"
#include "io/number.h"
#include "table/state.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_FIELDS 16
#define NO_COLUMN SIZE_MAX
#define LINES_ALONE 64 /* Threads rest this long after an unusual line, as more may follow. */

enum { SUBJECT, PREDICATE, OBJECT, N_ROLES };

typedef struct row {
    wf_span fields[MAX_FIELDS];
    size_t n_fields; /* Up to the last that is not empty, whether or not it was kept. */
    uint64_t line;
    bool is_last;
} row;

/* What the rows show, for warnings. */
typedef struct signs {
    bool has_ignored_columns;
    bool may_be_weighted, has_shown_weights;
    double most_second, most_third;
} signs;

typedef struct reader {
    wf_input *in;
    wf_table *table; /* Not for tabs or spaces: there, a name may start with a quote. */
    char separator;
    wf_triple_sink *sink;
    size_t width;            /* That of the header, or else of the first edge. */
    size_t columns[N_ROLES]; /* Set with the width. */
    bool has_header;
    wf_buffer repaired[N_ROLES];
    signs signs;
    uint64_t first_doubtful_comment;

    /* A thread works on a copy of the reader, and leaves its signs here. */
    const wf_lines *own_lines;
    signs *signs_of_parts;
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

static void cut_fields(wf_span line, char separator, row *to)
{
    for (size_t i = 0; line.size; i++)
        add_field(to, i, take_field(&line, separator));
}

/* As the table would, if any quotes lie tightly round whole cells. */
static bool cut_usual_cells(wf_span line, char separator, row *to)
{
    for (size_t i = 0; line.size; i++) {
        wf_span cell;
        if (*line.data == '"') {
            wf_cut(&line, '"');
            if (!memchr(line.data, '"', line.size)) return false;
            cell = wf_cut(&line, '"');
            if (wf_cut(&line, separator).size) return false;
        } else {
            cell = wf_cut(&line, separator);
            if (memchr(cell.data, '"', cell.size)) return false;
        }
        add_field(to, i, wf_cell_trim(cell));
    }
    return true;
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
    if (line.data) cut_fields(line, r->separator, next);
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
    r->signs.has_ignored_columns = r->width > (columns[PREDICATE] == NO_COLUMN ? 2 : 3);
    r->signs.may_be_weighted = false;
    wf_say(r->sink->host, WF_NOTE, "%s:%" PRIu64 ": taken as a header", wf_input_name(r->in),
           first->line);
    return r->has_header = true;
}

static bool is_comment(const row *given)
{
    return starts_with(given->fields[0], '#') || starts_with(given->fields[0], '%');
}

static bool is_first_doubtful_comment(const reader *r, const row *given)
{
    const wf_span first = given->fields[0];
    return !r->first_doubtful_comment && is_comment(given) && first.size > 1 &&
           first.data[1] != ' ' && (given->n_fields == 2 || given->n_fields == 3);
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
static void watch_for_weights(signs *s, const row *given)
{
    double first, second, third;
    s->may_be_weighted =
        s->may_be_weighted && given->n_fields > 2 && wf_parse_double(given->fields[2], &third);
    if (!s->may_be_weighted) return;
    s->has_shown_weights |= third != floor(third) || !wf_parse_double(given->fields[0], &first);
    if (wf_parse_double(given->fields[1], &second)) s->most_second = fmax(s->most_second, second);
    s->most_third = fmax(s->most_third, third);
}

static wf_status make_key(reader *r, int role, uint64_t line, wf_span *key, wf_error *err)
{
    *key = wf_without_brackets(*key);
    if (wf_utf8_is_valid(*key)) return WF_OK;
    if (r->own_lines) return WF_ERR_FORMAT; /* The warning needs the line's number. */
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
        r->signs.has_ignored_columns |= given->fields[2].size > 2; /* NetworkX's attributes. */
        given->n_fields = 2;
    }
    WF_TRY(check_shape(r, given, err));
    watch_for_weights(&r->signs, given);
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
    return r->own_lines ? r->sink->take(r->sink->user, r->own_lines->part, &triple, err)
                        : wf_give_triple(r->sink, &triple, err);
}

static wf_status take_usual_line(reader *r, wf_span line, row *given)
{
    given->n_fields = 0;
    memset(given->fields, 0, WF_MIN(r->width, MAX_FIELDS) * sizeof *given->fields);
    if (!r->table)
        cut_fields(line, r->separator, given);
    else if (!cut_usual_cells(line, r->separator, given))
        return WF_ERR_FORMAT;
    if (is_first_doubtful_comment(r, given)) return WF_ERR_FORMAT;
    return given->n_fields == 0 || is_comment(given) ? WF_OK : take_row(r, given, NULL);
}

static wf_status parse_lines(void *user, wf_lines *lines)
{
    reader own = *(const reader *)user;
    own.own_lines = lines;
    row given = {0};
    wf_status st = WF_OK;
    while (st == WF_OK && lines->text.size) {
        const wf_span line = wf_first_line(lines);
        st = take_usual_line(&own, line, &given);
        if (st == WF_OK) wf_drop_line(lines, line);
    }
    own.signs_of_parts[lines->part] = own.signs;
    return st;
}

static void keep_signs(void *user, size_t part)
{
    reader *r = user;
    signs *all = &r->signs;
    const signs *more = &r->signs_of_parts[part];
    all->has_ignored_columns |= more->has_ignored_columns;
    all->may_be_weighted &= more->may_be_weighted;
    all->has_shown_weights |= more->has_shown_weights;
    all->most_second = fmax(all->most_second, more->most_second);
    all->most_third = fmax(all->most_third, more->most_third);
}

static wf_status read_rows(reader *r, wf_error *err)
{
    if (r->separator == ',' || r->separator == ';')
        WF_TRY(wf_table_open(r->in, r->separator, &r->table, err));
    wf_line_reader threads = {r->in, r->sink, parse_lines, keep_signs, r};
    uint64_t last_alone = 0;
    for (row next, title = {0};;) {
        const bool is_near_failure = threads.read_failure.status != WF_OK;
        if (r->width && (wf_input_line_number(r->in) >= last_alone || is_near_failure)) {
            WF_TRY(wf_read_usual_lines(&threads, err));
            last_alone = wf_input_line_number(r->in) + LINES_ALONE;
        }
        WF_TRY(next_row(r, &next, err));
        if (is_first_doubtful_comment(r, &next)) r->first_doubtful_comment = next.line;
        if (!next.is_last && (next.n_fields == 0 || is_comment(&next))) continue;
        if (r->width == 0 && next.n_fields == 1) { /* A title, if a header follows. */
            title = title.line ? title : next;
            continue;
        }
        if (r->width == 0 && take_header(r, &next)) {
            title.line = 0;
            continue;
        }
        if (title.line) return check_shape(r, &title, err);
        if (next.is_last) return wf_pass_on(&threads.read_failure, err);
        WF_TRY(take_row(r, &next, err));
    }
}

static void warn(const reader *r)
{
    const wf_host *host = r->sink->host;
    const char *file = wf_input_name(r->in);
    const signs *s = &r->signs;
    if (s->has_ignored_columns)
        wf_say(host, WF_WARNING, "%s: ignored all but each edge's two ends and any predicate",
               file);
    if (r->first_doubtful_comment)
        wf_say(host, WF_WARNING,
               "%s:%" PRIu64 ": skipped as a comment; a name that starts so needs angle brackets",
               file, r->first_doubtful_comment);
    if (s->may_be_weighted && (s->has_shown_weights || s->most_second > s->most_third))
        wf_say(host, WF_WARNING,
               "%s: the numbers in its third column were read as nodes; if they are weights or "
               "predicates, add a header such as \"source target weight\"",
               file);
}

wf_status wf_read_edge_list(wf_input *in, char separator, wf_triple_sink *sink, wf_error *err)
{
    signs signs_of_parts[WF_MAX_PARTS];
    reader r = {.in = in,
                .separator = separator,
                .sink = sink,
                .signs = {.may_be_weighted = true},
                .signs_of_parts = signs_of_parts};
    const wf_status st = read_rows(&r, err);
    if (st == WF_OK) warn(&r);
    wf_table_free(r.table);
    for (size_t i = 0; i < WF_COUNT(r.repaired); i++)
        wf_buffer_free(&r.repaired[i]);
    return st;
}
