/* Opening a table: guessing its separator and header from its first rows. */
#include "table/state.h"

#include "core/error.h"
#include "core/keys.h"
#include "core/size.h"
#include "io/cut.h"
#include "io/number.h"

#include <stdio.h>
#include <stdlib.h>

#define USUAL_NAMES                                                                                \
    "id name node entity word text title abstract label labels class category tag tags value "     \
    "weight score rating user item source target from to src dst destination subject predicate "   \
    "object head relation tail node1 node2 node_1 node_2 id_1 id_2 "                               \
    "source_id target_id word1 word2 ?s ?p ?o"

enum { SURVEYED_ROWS = 256, JUDGED_COLUMNS = 64 };

/* ---- The separator --------------------------------------------------------------------------- */

typedef struct shape {
    uint64_t line;
    size_t n_cells, n_filled;
    bool has_hint, has_quotes, starts_with_number, starts_with_hash;
} shape;

/* What the first rows look like when cut at one separator. */
typedef struct survey {
    wf_span hints[2]; /* The first of the list, and all of it, as a name may hold commas. */
    shape rows[SURVEYED_ROWS];
    size_t n_rows, n_cells, n_numbers;
    size_t width, n_agreeing; /* The commonest number of cells, and the rows that have it. */
    const shape *hinted;      /* The row that names the hint. */
} survey;

static void add_shape(void *user, const wf_table_row *row)
{
    survey *s = user;
    if (s->n_rows == SURVEYED_ROWS) return;
    shape *own = &s->rows[s->n_rows++];
    *own = (shape){row->line,
                   row->n_cells,
                   row->n_filled,
                   .has_quotes = row->has_quotes,
                   wf_cell_is_number(*row->cells),
                   wf_cell_is_one_of(*row->cells, "#")};
    uint64_t number; /* One too large for a column may be a name, such as a year. */
    const bool is_name =
        s->hints->size && !(wf_parse_count(*s->hints, &number) && number <= row->n_cells);
    for (size_t i = 0; i < row->n_cells; i++, s->n_cells++) {
        s->n_numbers += wf_cell_is_number(row->cells[i]);
        own->has_hint |= is_name && (wf_cell_is_name(row->cells[i], s->hints[0]) ||
                                     wf_cell_is_name(row->cells[i], s->hints[1]));
    }
}

/* R gives its column of row names no name, and NumPy starts a header with "# ". */
static int shift_of(const wf_table *t, const survey *s, const shape *row)
{
    if (row->has_quotes && row->n_cells + 1 == s->width) return 1;
    return -(t->rules.dialect.separator == ' ' && row->starts_with_hash &&
             row->n_cells == s->width + 1);
}

static wf_status take_survey(const wf_table *t, survey *s, wf_error *err)
{
    wf_span list = wf_span_of(t->rules.hint);
    *s = (survey){.hints[1] = wf_cell_trim(list)};
    s->hints[0] = wf_cell_trim(wf_cut(&list, ','));
    WF_TRY(wf_table_preview(t, add_shape, s, err));
    const shape *end = s->rows + s->n_rows;
    for (const shape *row = s->rows; row < end; row++) {
        size_t n = 0;
        for (const shape *other = row; other < end; other++)
            n += other->n_cells == row->n_cells;
        if (n < s->n_agreeing || (n == s->n_agreeing && row->n_cells < s->width)) continue;
        s->n_agreeing = n;
        s->width = row->n_cells;
    }
    /* A title may hold the name too, but is seldom as wide as the table. */
    for (const shape *row = s->rows; row < end; row++) {
        if (!row->has_hint || row->n_filled < WF_MIN(s->width, 2)) continue;
        const bool fits = row->n_cells == s->width || shift_of(t, s, row);
        if (fits || !s->hinted) s->hinted = row;
        if (fits) break;
    }
    return WF_OK;
}

/* One that finds the hint beats one that does not; then the most rows of one width win. The earlier
 * wins a tie, as 1,5;2,5 has more commas than semicolons. A space and all after it are last
 * resorts. */
static wf_status guess_separator(wf_table *t, survey *s, wf_error *err)
{
    const wf_table_rules *rules = &t->rules;
    char candidates[8], best = WF_NO_SEPARATOR, *separator = &t->rules.dialect.separator;
    snprintf(candidates, sizeof candidates, "%s%c",
             rules->separators ? rules->separators : "\t;,| ", best);
    size_t best_score = 0;
    bool is_last_resort = false;
    for (const char *candidate = candidates; *candidate; candidate++) {
        *separator = *candidate;
        WF_TRY(take_survey(t, s, err));
        is_last_resort |= *candidate == ' ' || *candidate == WF_NO_SEPARATOR;
        const bool is_wide = s->width >= WF_MAX(rules->least_width, 2);
        if (*candidate == ' ' && !rules->separators && 2 * s->n_numbers < s->n_cells) continue;
        const bool finds_hint =
            s->hinted && (s->hinted->n_cells > 1 || *candidate == WF_NO_SEPARATOR);
        size_t score = s->width < 2 ? 0 : !is_wide ? 1 : is_last_resort ? 2 : 2 + s->n_agreeing;
        if (finds_hint) score += 4 * SURVEYED_ROWS;
        if (score > best_score) best = *candidate;
        best_score = WF_MAX(best_score, score);
    }
    *separator = best;
    return WF_OK;
}

/* ---- The decimal mark ------------------------------------------------------------------------ */

typedef struct marks_search {
    const wf_buffer *columns;
    unsigned marks;
} marks_search;

static void add_marks(void *user, const wf_table_row *row)
{
    marks_search *search = user;
    const wf_buffer *columns = search->columns;
    for (size_t i = 0; i < (columns ? WF_N_ITEMS(size_t, *columns) : row->n_cells); i++) {
        const size_t column = columns ? WF_ITEMS(size_t, *columns)[i] : i;
        const unsigned marks = column < row->n_cells ? wf_cell_marks(row->cells[column]) : 0;
        if (marks != WF_EITHER_MARK) search->marks |= marks;
    }
}

wf_status wf_table_find_marks(wf_table *table, const wf_buffer *columns, wf_error *err)
{
    const char given = table->rules.dialect.decimal;
    marks_search search = {columns, !given ? 0 : given == '.' ? WF_DOT : WF_COMMA};
    const wf_status st = given ? WF_OK : wf_table_preview(table, add_marks, &search, err);
    table->decimal_marks = search.marks;
    return st;
}

/* ---- The header ------------------------------------------------------------------------------ */

/* One row beside those below it. The masks have a bit for each of the first columns. */
typedef struct trial {
    uint64_t line;
    int shift;
    wf_keys cells;
    size_t n_usual, n_counting, n_filled;
    uint64_t numbers, texts, numbers_below, texts_below;
    bool recurs;
} trial;

static void try_row(void *user, const wf_table_row *row)
{
    trial *t = user;
    const bool is_tried = row->line == t->line;
    for (size_t i = 0; row->line >= t->line && i < WF_MIN(row->n_filled, JUDGED_COLUMNS); i++) {
        const wf_span cell = row->cells[i];
        if (wf_cell_is_missing(cell)) continue;
        const uint64_t bit = !is_tried || !t->shift ? 1ull << i
                             : t->shift > 0         ? 2ull << i
                                                    : 1ull << i >> 1;
        if (!is_tried) {
            *(wf_cell_is_number(cell) ? &t->numbers_below : &t->texts_below) |= bit;
            t->recurs |= wf_keys_find(&t->cells, cell) != WF_NO_KEY;
            continue;
        }
        uint64_t number;
        *(wf_cell_is_number(cell) ? &t->numbers : &t->texts) |= bit;
        t->n_usual += wf_cell_is_one_of(wf_unquote(cell), USUAL_NAMES);
        t->n_counting += wf_parse_count(cell, &number) && number == t->n_filled;
        t->n_filled++;
        wf_keys_add(&t->cells, cell, &(uint32_t){0}, NULL);
    }
}

static wf_header judge(const trial *t, const wf_table_rules *rules)
{
    const bool heads_numbers = t->texts & t->numbers_below & ~t->texts_below;
    if (t->n_usual >= WF_MIN(t->n_filled, 2) && t->n_usual) return WF_HEADER_YES;
    if (!t->numbers && (heads_numbers || (rules->has_numbers && t->texts))) return WF_HEADER_YES;
    /* pandas heads columns that have no names with 0, 1, 2. */
    if (t->n_filled > 1 && t->n_counting == t->n_filled && !rules->allows_doubt)
        return WF_HEADER_AUTO;
    return t->recurs || (t->numbers && !heads_numbers) ? WF_HEADER_NO : WF_HEADER_AUTO;
}

static wf_status judge_row(const wf_table *t, const survey *s, const shape *row, wf_header *verdict,
                           wf_error *err)
{
    trial own = {row->line, shift_of(t, s, row)};
    const wf_status st = wf_table_preview(t, try_row, &own, err);
    *verdict = judge(&own, &t->rules);
    wf_keys_free(&own.cells);
    return st;
}

/* Any rows may stand above a header. Above data, a title is a line with no separator or number. */
static wf_status place_header(wf_table *t, const survey *s, const shape **first, wf_error *err)
{
    wf_header *header = &t->rules.dialect.header;
    const shape *end = s->rows + s->n_rows, *full = end, *lead = s->rows;
    for (size_t need = s->width; full == end;
         need--) /* A spreadsheet pads a title with empty cells. */
        for (full = s->rows; full < end && full->n_filled < need;)
            full++;
    while (lead < full && !t->rules.dialect.skip_rows && !lead->starts_with_number &&
           lead->n_cells == 1)
        lead++;

    *first = lead;
    if (*header == WF_HEADER_NO) return WF_OK;
    const bool is_exact = t->rules.dialect.skip_rows || (lead < full && shift_of(t, s, lead));
    *first = s->hinted ? s->hinted : is_exact ? lead : full;
    if (s->hinted) *header = WF_HEADER_YES;
    if (*header == WF_HEADER_AUTO) WF_TRY(judge_row(t, s, *first, header, err));
    while (*header == WF_HEADER_AUTO && lead < *first && lead->n_filled == 1 &&
           !lead->starts_with_number)
        lead++;
    if (*header == WF_HEADER_YES || lead == *first) return WF_OK;
    return judge_row(t, s, *first = lead, header, err);
}

/* Fills the gaps in the table's dialect, and consumes all that comes before its data. */
static wf_status guess_dialect(wf_table *t, survey *s, wf_error *err)
{
    wf_dialect *dialect = &t->rules.dialect;
    const char *file = wf_input_name(t->in);
    WF_TRY(wf_input_skip_to_line(t->in, (uint64_t)dialect->skip_rows + 1, err));
    if (!dialect->separator) WF_TRY(guess_separator(t, s, err));
    WF_TRY(take_survey(t, s, err));

    wf_table_row row;
    if (s->n_rows == 0 && t->rules.is_ragged) return WF_OK;
    if (s->n_rows == 0) { /* If that is for a fault, say which. */
        WF_TRY(wf_table_next(t, &row, err));
        return wf_fail(err, WF_ERR_FORMAT, "%s: the table is empty", file);
    }
    const shape *first;
    WF_TRY(place_header(t, s, &first, err));
    if (dialect->header == WF_HEADER_AUTO && !t->rules.allows_doubt)
        return wf_fail_at(err, file, first->line, WF_HEADER_ADVICE);

    /* The reader of a ragged table may want to see its comments. */
    dialect->skip_rows = (uint32_t)(first->line - 1);
    if (first > s->rows || dialect->header == WF_HEADER_YES)
        WF_TRY(wf_input_skip_to_line(t->in, first->line, err));
    if (dialect->header == WF_HEADER_YES) {
        WF_TRY(wf_table_next(t, &row, err));
        WF_TRY(wf_table_keep_names(t, &row, shift_of(t, s, first), err));
    }
    t->width = t->names.size ? WF_N_ITEMS(char *, t->names) : WF_MAX(first->n_cells, s->width);
    return wf_table_find_marks(t, NULL, err);
}

wf_status wf_table_open(wf_input *in, const wf_table_rules *rules, wf_table **out, wf_error *err)
{
    survey s;
    if (!(*out = malloc(sizeof **out))) return wf_fail_memory(err);
    **out = (wf_table){in, *rules};
    (*out)->rules.skips_totals = false;
    const wf_status st = guess_dialect(*out, &s, err);
    (*out)->rules.skips_totals = rules->skips_totals;
    if (st == WF_OK) return st;
    wf_table_free(*out);
    *out = NULL;
    return st;
}

bool wf_is_table_with(wf_input *in, const char *column)
{
    survey s;
    wf_table t = {in, {.hint = column, .separators = "\t;,|"}};
    return guess_separator(&t, &s, NULL) == WF_OK && take_survey(&t, &s, NULL) == WF_OK &&
           s.hinted && (s.hinted == s.rows || (s.width > 1 && s.hinted->n_cells == s.width));
}

wf_dialect wf_table_dialect(const wf_table *table)
{
    wf_dialect dialect = table->rules.dialect;
    if (!dialect.format) dialect.format = WF_FORMAT_TABLE;
    if (dialect.separator == WF_NO_SEPARATOR) dialect.separator = '\0';
    if (!dialect.decimal) dialect.decimal = table->decimal_marks == WF_COMMA ? ',' : '.';
    return dialect;
}

void wf_report_dialect(const wf_host *host, const char *file, wf_dialect dialect)
{
    const bool has_header = dialect.header == WF_HEADER_YES;
    wf_say(host, WF_NOTE, "%s: a table with %s%s%s, and %s line %u", file,
           dialect.separator ? "the separator " : "one column",
           dialect.separator == '\t' ? "tab"
           : dialect.separator       ? wf_quoted(((wf_span){&dialect.separator, 1}))
                                     : "",
           dialect.decimal == ',' ? ", decimal commas" : "",
           has_header ? "a header on" : "no header; it starts on", dialect.skip_rows + 1);
    dialect.header = has_header ? WF_HEADER_YES : WF_HEADER_NO;
    if (host->last_dialect) *host->last_dialect = dialect;
}
