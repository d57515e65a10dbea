/* Finding a table's separator, decimal mark and header, from its first rows. */
#include "table/state.h"

#include "core/error.h"
#include "core/size.h"
#include "io/number.h"

#include <string.h>
#include <zlib.h>

#define SAMPLE_BYTES (64 * WF_KIB)
enum { MAX_COUNTED_WIDTH = 1023, MAX_TITLE_ROWS = 255 };

/* What the first rows look like when cut at one separator. */
typedef struct survey {
    size_t width, n_agreeing; /* The commonest number of cells, and the rows that have it. */
    unsigned decimal_marks;
    size_t n_cells, n_numbers;
    size_t n_titles; /* The rows above the header, or above the data if there is none. */
    size_t n_columns;
    bool has_header, has_hint;
} survey;

#define COMPARED_CELLS 8

typedef struct row_shape {
    size_t n_cells, n_filled;
    bool has_hint, has_number;
    uLong sums[COMPARED_CELLS]; /* Of its first cells, if the hint is a column's number; else 0. */
} row_shape;

static row_shape shape_of(const wf_table *t, const wf_table_row *row, const char *hint)
{
    row_shape shape = {row->n_cells, wf_table_n_filled(t)};
    const wf_span name = wf_cell_trim((wf_span){hint, hint ? strlen(hint) : 0});
    uint64_t number;
    const bool is_numbered = wf_parse_count(name, &number) && number <= row->n_cells;
    for (size_t i = 0; i < row->n_cells; i++) {
        if (is_numbered && i < COMPARED_CELLS && row->cells[i].size)
            shape.sums[i] = crc32_z(0, (const Bytef *)row->cells[i].data, row->cells[i].size);
        shape.has_number |= wf_cell_marks(row->cells[i]) != 0;
        shape.has_hint |= name.size > 0 && wf_cell_is_name(row->cells[i], name);
    }
    shape.has_hint &= !is_numbered; /* A larger number may be a name, such as a year. */
    return shape;
}

/* A column's name does not come again among its values, as a label does. */
static bool recurs(const row_shape *rows, size_t n_rows)
{
    for (size_t below = 1; below < n_rows; below++)
        for (size_t i = 0; i < COMPARED_CELLS; i++)
            if (rows->sums[i] && rows->sums[i] == rows[below].sums[i]) return true;
    return false;
}

static void place_header(survey *s, const row_shape *rows, size_t n_rows)
{
    size_t at = 0;
    while (at < n_rows && !(rows[at].has_hint && rows[at].n_filled >= WF_MIN(s->width, 2)))
        at++;
    /* A spreadsheet pads a title with empty cells, to the width of the table. */
    for (size_t need = s->width; at == n_rows && need > 0; need--)
        for (at = 0; at < n_rows && rows[at].n_filled < need;)
            at++;
    if (at == n_rows) return;
    s->n_titles = at;
    s->n_columns = rows[at].n_cells;
    s->has_hint = rows[at].has_hint;
    s->has_header = s->has_hint || !(rows[at].has_number || recurs(rows + at, n_rows - at));
}

/* Reads a copy of the start, so nothing is consumed. The copy may end inside a row, and a fault in
 * it is reported when the real reading gets there. */
static wf_status take_survey(wf_input *in, char separator, const char *hint, survey *s,
                             wf_error *err)
{
    wf_span start;
    wf_table t = {.separator = separator};
    WF_TRY(wf_input_peek(in, SAMPLE_BYTES, &start, err));
    start.size = WF_MIN(start.size, SAMPLE_BYTES);
    WF_TRY(wf_input_from_memory(start, wf_input_name(in), &t.in, err));

    *s = (survey){0};
    row_shape first[MAX_TITLE_ROWS + 1];
    size_t n_rows = 0, n_of_width[MAX_COUNTED_WIDTH + 1] = {0};
    for (wf_table_row row; wf_table_next(&t, &row, NULL) == WF_OK && row.n_cells; n_rows++) {
        if (n_rows < WF_COUNT(first)) first[n_rows] = shape_of(&t, &row, hint);
        for (size_t i = 0; i < row.n_cells; i++, s->n_cells++) {
            const unsigned marks = wf_cell_marks(row.cells[i]);
            s->n_numbers += marks != 0;
            if (marks != WF_EITHER_MARK) s->decimal_marks |= marks;
        }
        n_of_width[WF_MIN(row.n_cells, MAX_COUNTED_WIDTH)]++;
    }
    for (size_t width = 1; width <= MAX_COUNTED_WIDTH; width++)
        if (n_of_width[width] >= WF_MAX(s->n_agreeing, 1))
            s->n_agreeing = n_of_width[s->width = width];
    place_header(s, first, WF_MIN(n_rows, WF_COUNT(first)));
    wf_input_free(t.in);
    wf_table_release(&t);
    return WF_OK;
}

wf_status wf_table_open(wf_input *in, char separator, wf_table **out, wf_error *err)
{
    /* The earlier wins a tie, as 1,5;2,5 has more commas than semicolons. */
    const char *candidates = separator ? (char[]){separator, '\0'} : "\t;,| ";
    wf_table t = {.in = in, .separator = (char)(separator ? separator : ',')};
    wf_span start;
    *out = NULL;
    WF_TRY(wf_input_peek(in, SAMPLE_BYTES, &start, err));
    for (size_t most = 0; *candidates && !(*candidates == ' ' && most > 0); candidates++) {
        const bool is_fallback = most == 0 && *candidates == t.separator;
        if (!is_fallback && !memchr(start.data, *candidates, start.size)) continue;
        survey s;
        WF_TRY(take_survey(in, *candidates, NULL, &s, err));
        if (is_fallback) t.decimal_marks = s.decimal_marks;
        const bool is_prose = *candidates == ' ' && 2 * s.n_numbers < s.n_cells;
        if (s.width < 2 || s.n_agreeing <= most || is_prose) continue;
        most = s.n_agreeing;
        t.separator = *candidates;
        t.decimal_marks = s.decimal_marks;
    }
    if (!(*out = malloc(sizeof t))) return wf_fail_memory(err);
    **out = t;
    return WF_OK;
}

wf_status wf_table_read_header(wf_table *t, const char *hint, wf_error *err)
{
    survey s;
    wf_table_row row = {0};
    WF_TRY(take_survey(t->in, t->separator, hint, &s, err));
    if (hint && !s.has_hint && t->separator == ',' && !strchr(hint, ',')) {
        /* It may be one column of such as 1,5. */
        survey whole;
        WF_TRY(take_survey(t->in, ';', hint, &whole, err));
        if (whole.has_hint) {
            s = whole;
            t->separator = ';';
            t->decimal_marks = whole.decimal_marks;
        }
    }
    if (s.n_columns == 0) { /* No row can be read. If that is for a fault, say which. */
        WF_TRY(wf_table_next(t, &row, err));
        return wf_fail(err, WF_ERR_FORMAT, "%s: the table %s", wf_input_name(t->in),
                       row.n_cells ? "has no header in its first 64 KiB" : "is empty");
    }
    for (size_t i = 0; i < s.n_titles + s.has_header; i++)
        WF_TRY(wf_table_next(t, &row, err));
    t->width = s.has_header ? row.n_cells : s.n_columns;
    return s.has_header ? wf_table_keep_names(t, &row, err) : WF_OK;
}
