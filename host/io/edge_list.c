/* Graphs with a triple, or the two ends of an edge, on each line. */
#include "core/error.h"
#include "core/size.h"
#include "io/number.h"
#include "io/table.h"
#include "io/triples.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_FIELDS 4

typedef struct row {
    wf_span fields[MAX_FIELDS];
    size_t n_fields; /* Up to the last that is not empty, whether or not it was kept. */
    uint64_t line;
    bool is_last;
} row;

typedef struct reader {
    wf_input *in;
    wf_table
        *table; /* Only for commas and semicolons: between tabs, a name may start with a quote. */
    char separator;
    wf_triple_sink *sink;
    size_t width; /* That of the first edge. */
    wf_buffer repaired[3];
    bool may_be_weighted, has_shown_weights;
} reader;

static wf_span trim(wf_span text)
{
    for (; text.size && text.data[0] == ' '; text.size--)
        text.data++;
    while (text.size && text.data[text.size - 1] == ' ')
        text.size--;
    return text;
}

static wf_span take_field(wf_span *line, char separator)
{
    if (separator == ' ') return wf_next_field(line);
    const char *tab = memchr(line->data, '\t', line->size);
    const wf_span field = {line->data, tab ? (size_t)(tab - line->data) : line->size};
    *line = (wf_span){field.data + field.size + !!tab, line->size - field.size - !!tab};
    return trim(field);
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
    for (size_t i = 0; line.size; i++)
        add_field(next, i, take_field(&line, r->separator));
    return WF_OK;
}

static bool is_one_of(wf_span field, const char *words)
{
    wf_span list = {words, strlen(words)};
    for (wf_span word; (word = wf_next_field(&list)).size;)
        if (word.size == field.size && strncasecmp(word.data, field.data, word.size) == 0)
            return true;
    return false;
}

static wf_span unquote(wf_span field)
{
    const bool is_quoted =
        field.size >= 2 && field.data[0] == '"' &&
        memchr(field.data + 1, '"', field.size - 1) == field.data + field.size - 1;
    return is_quoted ? (wf_span){field.data + 1, field.size - 2} : field;
}

/* A line that names its columns starts with one of these, and names the other end too. */
static bool is_header(const row *first)
{
    static const char others[] = "object tail target to dst destination node2 node_2 id_2 ?o";
    return is_one_of(unquote(first->fields[0]),
                     "subject head source from src node1 node_1 id_1 ?s") &&
           (is_one_of(unquote(first->fields[1]), others) ||
            is_one_of(unquote(first->fields[2]), others));
}

/* "#a" may be a name, but not before the first edge, and "# a" never is. */
static bool is_comment(const reader *r, wf_span first)
{
    return first.size && (*first.data == '#' || *first.data == '%') &&
           (r->width == 0 || first.size == 1 || first.data[1] == ' ');
}

static wf_status check_shape(reader *r, const row *given, wf_error *err)
{
    const char *file = wf_input_name(r->in);
    const size_t n = given->n_fields;
    if (r->width == 0 && (n == 2 || n == 3)) r->width = n;
    if (n != r->width)
        return wf_fail(err, WF_ERR_FORMAT, "%s:%" PRIu64 ": %zu field%s, but %s", file, given->line,
                       n, n == 1 ? "" : "s",
                       r->width == 0   ? "an edge has 2 and a triple 3; put tabs between them"
                       : r->width == 2 ? "the edges before it have 2"
                                       : "the triples before it have 3");
    for (size_t i = 0; i < n; i++)
        if (unquote(given->fields[i]).size == 0 && (i < 2 || given->fields[i].size == 0))
            return wf_fail(err, WF_ERR_FORMAT, "%s:%" PRIu64 ": field %zu is empty", file,
                           given->line, i + 1);
    return WF_OK;
}

/* "a b 0.5" would be read as a triple. Its sign is a third column that has only numbers, and unlike
 * those of numbered nodes. */
static void watch_for_weights(reader *r, const row *given)
{
    double first, third;
    r->may_be_weighted = r->may_be_weighted && wf_parse_double(given->fields[2], &third);
    if (r->may_be_weighted && (third != floor(third) || !wf_parse_double(given->fields[0], &first)))
        r->has_shown_weights = true;
}

static wf_status take_row(reader *r, const row *given, wf_error *err)
{
    WF_TRY(check_shape(r, given, err));
    watch_for_weights(r, given);

    /* Where names are in brackets, quotes make a literal. Elsewhere they are a spreadsheet's. */
    const size_t last = r->width - 1;
    const bool has_literal = *given->fields[0].data == '<' && *given->fields[last].data == '"';
    wf_span keys[3];
    for (size_t i = 0; i <= last; i++) {
        keys[i] = given->fields[i];
        if (!r->table && !(has_literal && i == last) && keys[i].size > 2)
            keys[i] = unquote(keys[i]);
        keys[i] = wf_without_brackets(keys[i]);
        if (wf_utf8_is_valid(keys[i])) continue;
        uint64_t n_bad = 0;
        r->repaired[i].size = 0;
        WF_TRY(wf_utf8_repair(keys[i], &r->repaired[i], &n_bad, err));
        wf_bad_bytes_add(&r->sink->bad, n_bad, wf_input_name(r->in), given->line);
        keys[i] = (wf_span){r->repaired[i].data, r->repaired[i].size};
    }
    const wf_triple triple = {keys[0], last == 2 ? keys[1] : (wf_span){0}, keys[last], has_literal,
                              given->line};
    return r->sink->take(r->sink->user, &triple, err);
}

static wf_status read_rows(reader *r, wf_error *err)
{
    if (r->separator == ',' || r->separator == ';')
        WF_TRY(wf_table_open(r->in, r->separator, &r->table, err));
    for (row next, title = {0};;) {
        WF_TRY(next_row(r, &next, err));
        if (!next.is_last && (next.n_fields == 0 || is_comment(r, next.fields[0]))) continue;
        if (r->width == 0 && next.n_fields == 1) { /* A title, if a header follows. */
            title = title.line ? title : next;
            continue;
        }
        if (r->width == 0 && is_header(&next)) {
            r->has_shown_weights = is_one_of(unquote(next.fields[2]), "weight value count");
            title.line = 0;
            continue;
        }
        if (title.line) return check_shape(r, &title, err);
        if (next.is_last) return WF_OK;
        WF_TRY(take_row(r, &next, err));
    }
}

wf_status wf_read_edge_list(wf_input *in, char separator, wf_triple_sink *sink, wf_error *err)
{
    reader r = {.in = in, .separator = separator, .sink = sink, .may_be_weighted = true};
    const wf_status st = read_rows(&r, err);
    if (st == WF_OK && r.may_be_weighted && r.has_shown_weights)
        wf_say(sink->host, WF_WARNING,
               "%s: its third column holds only numbers, which were read as nodes; if they are "
               "weights, which are not supported, keep the first two columns",
               wf_input_name(in));
    wf_table_free(r.table);
    for (size_t i = 0; i < WF_COUNT(r.repaired); i++)
        wf_buffer_free(&r.repaired[i]);
    return st;
}
