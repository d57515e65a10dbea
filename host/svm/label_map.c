#include "svm/label_map.h"

#include "core/error.h"
#include "core/size.h"
#include "corpus/document.h"
#include "io/number.h"
#include "io/unicode.h"
#include "table/table.h"

#include <strings.h>

#define MAX_PATH_BYTES 1024 /* Each of its ancestors is kept too. */
#define NO_COLUMN SIZE_MAX
#define ADVICE "add a header that names the right column \"path\""

/* Where the paths are, as far as the first rows tell. */
typedef struct layout {
    uint64_t header_line; /* Of a header that names their column; or 0. */
    bool is_mesh;
    size_t column; /* That one, or where MeSH numbers stand, or NO_COLUMN. */
    uint64_t n_rows, n_mesh;
    size_t width; /* The most cells that a row fills: rows may be padded with empty ones. */
} layout;

/* Rows that could be read otherwise. */
typedef struct doubts {
    uint64_t n_rows;
    uint64_t first_line;
    wf_phrase taken, other; /* The path of the first, and its other cell. */
} doubts;

/* A letter and two digits, which end the cell or its first level. */
static bool is_mesh_number(wf_span cell)
{
    const char *c = cell.data;
    return (cell.size == 3 || (cell.size > 3 && c[3] == '.')) && c[0] >= 'A' && c[0] <= 'Z' &&
           wf_is_digit(c[1]) && wf_is_digit(c[2]);
}

/* As a.b is, and neither "St. Louis" nor "etc.". */
static bool is_dotted(wf_span cell)
{
    return cell.size > 2 && memchr(cell.data + 1, '.', cell.size - 2) &&
           !memmem(cell.data, cell.size, ". ", 2);
}

static bool is_heading(wf_span cell)
{
    return cell.size == 4 && strncasecmp(cell.data, "path", 4) == 0;
}

static size_t last_that(bool (*is_it)(wf_span), const wf_table_row *row, size_t except)
{
    for (size_t i = row->n_cells; i-- > 0;)
        if (i != except && is_it(row->cells[i])) return i;
    return NO_COLUMN;
}

static size_t count_filled(const wf_table_row *row, size_t *width)
{
    size_t n = 0;
    for (size_t i = 0; i < row->n_cells; i++) {
        n += row->cells[i].size > 0;
        if (row->cells[i].size && i >= *width) *width = i + 1;
    }
    return n;
}

/* More than a few odd names would make, though a tree's top level has no dots. */
static bool are_many(uint64_t n, uint64_t n_rows)
{
    return 3 * n > n_rows;
}

static void survey(void *user, const wf_table_row *row)
{
    layout *found = user;
    if (found->header_line || count_filled(row, &found->width) < 2) return;
    const size_t heading = last_that(is_heading, row, NO_COLUMN);
    const size_t number = last_that(is_mesh_number, row, NO_COLUMN);
    if (found->n_rows++ == 0 && heading != NO_COLUMN && number == NO_COLUMN &&
        last_that(is_dotted, row, NO_COLUMN) == NO_COLUMN)
        *found = (layout){.header_line = row->line, .column = heading};
    if (number != NO_COLUMN && found->n_mesh++ == 0) found->column = number;
    found->is_mesh = are_many(found->n_mesh, found->n_rows);
}

/* It is past the row's end if the row has no path. */
static size_t path_column(const layout *map, const wf_table_row *row)
{
    const size_t number = map->is_mesh ? last_that(is_mesh_number, row, NO_COLUMN) : NO_COLUMN;
    if (number != NO_COLUMN) return number;
    if (map->header_line || map->column < row->n_cells) return map->column;
    return WF_MIN(row->n_cells, map->width) - 1;
}

static void add_doubt(doubts *d, const wf_table_row *row, size_t taken, size_t other)
{
    if (d->n_rows++ > 0) return;
    d->first_line = row->line;
    d->taken = wf_phrase_quote(row->cells[taken]);
    d->other = wf_phrase_quote(row->cells[other]);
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

typedef struct reader {
    const char *name;
    layout layout;
    wf_document doc;
    wf_bad_bytes bad;
    uint64_t n_rows, n_likely; /* The latter have a path that looks like one. */
    doubts rivals;             /* Another cell looks like the path too. */
    doubts guesses;            /* Of three cells or more, none does. */
} reader;

static void weigh_choice(reader *r, const wf_table_row *row, size_t path, size_t n_filled)
{
    bool (*is_path)(wf_span) = r->layout.is_mesh ? is_mesh_number : is_dotted;
    const size_t rival = last_that(is_path, row, path);
    const bool is_likely = is_path(row->cells[path]);
    r->n_rows++;
    r->n_likely += is_likely;
    if (rival != NO_COLUMN && (n_filled > 2 || !is_likely))
        add_doubt(&r->rivals, row, path, rival);
    else if (n_filled > 2 && !is_likely)
        add_doubt(&r->guesses, row, path, path);
}

static wf_status add_row(reader *r, const wf_table_row *row, wf_error *err)
{
    const size_t n_filled = count_filled(row, &r->layout.width);
    const size_t path = path_column(&r->layout, row);
    if (row->line <= r->layout.header_line || n_filled < 2 || path >= row->n_cells) return WF_OK;
    if (row->cells[path].size > MAX_PATH_BYTES)
        return wf_fail_at(err, r->name, row->line, "the path is longer than the limit of %d bytes",
                          MAX_PATH_BYTES);
    if (!r->layout.header_line) weigh_choice(r, row, path, n_filled);
    for (size_t i = 0; i < row->n_cells; i++)
        if (i != path) WF_TRY(add_pair(&r->doc, row->cells[i], row->cells[path], err));
    wf_bad_bytes_add(&r->bad, r->doc.n_bad_bytes, r->name, row->line);
    r->doc.n_bad_bytes = 0;
    return WF_OK;
}

static wf_status read_rows(reader *r, const wf_host *host, wf_table *table, wf_error *err)
{
    for (wf_table_row row;;) {
        WF_TRY(wf_table_next(table, &row, err));
        if (row.n_cells == 0) break;
        WF_TRY(add_row(r, &row, err));
    }
    wf_bad_bytes_warn(&r->bad, host);
    if (r->doc.labels.size == 0)
        return wf_fail(err, WF_ERR_FORMAT, "%s: no row holds a name, a tab and a tree number",
                       r->name);
    if (are_many(r->rivals.n_rows, r->n_rows))
        wf_warn_at(host, r->name, r->rivals.first_line,
                   "the path may be %s, but %s is taken; " ADVICE, r->rivals.other.text,
                   r->rivals.taken.text);
    else if (r->guesses.n_rows > 0 && r->n_likely == 0)
        wf_warn_at(host, r->name, r->guesses.first_line,
                   "no column looks like paths, so the last cell, %s, is taken for one; " ADVICE,
                   r->guesses.taken.text);
    return WF_OK;
}

wf_status wf_label_map_read(const wf_host *host, const char *path, wf_buffer *pairs, wf_error *err)
{
    wf_input *in;
    wf_table *table = NULL;
    WF_TRY(wf_input_open(path, &in, err));
    reader r = {wf_input_name(in), .doc.labels = *pairs};
    wf_status st = wf_input_as_text(in, err);
    const wf_table_rules rules = {.dialect.header = WF_HEADER_NO, .is_ragged = true};
    if (st == WF_OK) st = wf_table_open(in, &rules, &table, err);
    if (st == WF_OK) st = wf_table_preview(table, survey, &r.layout, err);
    if (!r.layout.is_mesh && !r.layout.header_line) r.layout.column = NO_COLUMN;
    if (st == WF_OK) st = read_rows(&r, host, table, err);
    *pairs = r.doc.labels;
    wf_table_free(table);
    wf_input_free(in);
    return st;
}
