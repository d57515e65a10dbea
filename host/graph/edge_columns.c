#include "graph/edge_columns.h"

#include "core/error.h"
#include "core/keys.h"
#include "core/size.h"
#include "io/cut.h"
#include "io/number.h"

#include <math.h>

#define WEIGHT_KEY "'weight': "

int wf_graph_column_role(const char *name)
{
    static const char *const names[WF_N_ROLES] = {
        "subject head source from src node1 node_1 id_1 source_id user ?s",
        "predicate relation relationship rel property label ?p",
        "object tail target to dst destination node2 node_2 id_2 target_id item ?o",
        "weight weights strength score rating value count",
    };
    int role = WF_WEIGHT;
    while (role >= 0 && !wf_cell_is_one_of(wf_unquote(wf_span_of(name)), names[role]))
        role--;
    return role;
}

bool wf_find_weight(wf_span attributes, double *weight)
{
    const char *key = attributes.size
                          ? memmem(attributes.data, attributes.size, WEIGHT_KEY, strlen(WEIGHT_KEY))
                          : NULL;
    if (!key) return false;
    wf_span rest = wf_span_after(attributes, (size_t)(key - attributes.data) + strlen(WEIGHT_KEY));
    if (wf_starts_with(rest, "np.")) wf_cut(&rest, '('); /* As in np.float64(0.5). */
    size_t size = 0;
    while (size < rest.size && !strchr(",})", rest.data[size]))
        size++;
    if (!wf_parse_double((wf_span){rest.data, size}, weight)) *weight = NAN;
    return true;
}

/* Whether the header names both ends. A column that is called weight comes before its synonyms. */
static bool find_named_columns(const wf_table *table, size_t *of)
{
    size_t weight = WF_NO_COLUMN;
    for (size_t i = WF_MIN(wf_table_width(table), WF_MAX_EDGE_COLUMNS); i--;) {
        const int role = wf_graph_column_role(wf_table_name(table, i));
        if (role >= 0) of[role] = i;
        if (wf_cell_is_one_of(wf_unquote(wf_span_of(wf_table_name(table, i))), "weight"))
            weight = i;
    }
    if (weight != WF_NO_COLUMN) of[WF_WEIGHT] = weight;
    if (of[WF_SUBJECT] == WF_NO_COLUMN || of[WF_OBJECT] == WF_NO_COLUMN) return false;
    if (of[WF_PREDICATE] == WF_NO_COLUMN && of[WF_OBJECT] == of[WF_SUBJECT] + 2 &&
        of[WF_WEIGHT] != of[WF_SUBJECT] + 1)
        of[WF_PREDICATE] = of[WF_SUBJECT] + 1;
    return true;
}

/* What the first rows show of their first three columns, after any column of row names. */
typedef struct survey {
    size_t start;
    wf_table_row first; /* But for its cells. */
    bool is_count;      /* The first row is a lone number. */
    bool has_other_attributes, has_names[WF_N_TERMS], has_fractions;
    wf_keys values[WF_N_TERMS];
} survey;

static void survey_row(void *user, const wf_table_row *row)
{
    survey *s = user;
    if (!s->first.line) s->is_count = row->n_filled == 1 && wf_cell_is_number(*row->cells);
    if (!s->first.line) s->first = *row;
    s->has_other_attributes |= row->attributes.size > strlen(" {}") &&
                               (!wf_find_weight(row->attributes, &(double){0}) ||
                                memmem(row->attributes.data, row->attributes.size, ", '", 3));
    if (row->n_filled < s->start + WF_N_TERMS) return;
    const wf_span *cells = row->cells + s->start;
    for (int i = 0; i < WF_N_TERMS; i++) {
        s->has_names[i] |= !wf_cell_is_number(cells[i]) || wf_starts_with(cells[WF_PREDICATE], "<");
        wf_keys_add(&s->values[i], cells[i], &(uint32_t){0}, NULL);
    }
    s->has_fractions |= !wf_parse_count(wf_plain_integer(cells[WF_OBJECT]), &(uint64_t){0});
}

/* A third column of names holds objects. One of numbers holds weights, unless nodes are numbered
 * and it could number them too. Then only a few names between the two make it a triple. */
static wf_format judge_three_columns(const survey *s)
{
    if (s->has_names[WF_OBJECT]) return WF_FORMAT_TRIPLES;
    if (s->has_names[WF_SUBJECT] || s->has_fractions) return WF_FORMAT_EDGES;
    return s->has_names[WF_PREDICATE] && s->values[WF_PREDICATE].count <= s->values[WF_OBJECT].count
               ? WF_FORMAT_TRIPLES
               : WF_FORMAT_AUTO;
}

/* Puts the terms in the first columns. Returns why it cannot, or NULL. A weight that the header or
 * the options promise is the last of three or four columns. */
static const char *place_terms(const survey *s, wf_format format, const wf_graph_read_options *opts,
                               wf_edge_columns *c)
{
    const size_t n = c->width - s->start, named = c->of[WF_WEIGHT];
    const bool is_told = opts->weighted || opts->unweighted;
    const bool is_named =
        named == c->width - 1 && (n > 3 || !s->has_names[WF_OBJECT] || format == WF_FORMAT_EDGES);
    if (s->is_count)
        return "this is a count, not an edge; in OpenKE's files, replace it with the header "
               "\"head tail relation\"";
    if (n < 2u + (format == WF_FORMAT_TRIPLES))
        return "too few cells, as an edge has 2 and a triple 3; put tabs between them";
    if (format <= WF_FORMAT_TABLE) {
        format = judge_three_columns(s);
        if (n == 2 || (n == 3 && (is_named || opts->weighted || (is_told && !format))))
            format = WF_FORMAT_EDGES;
        else if (n > 3 && !(n == 4 && (is_told || is_named) && format == WF_FORMAT_TRIPLES))
            return "over 3 cells; add a header such as \"source target\", or give the format "
                   "edges, triples or adjlist";
        else if (!format)
            return "the third column may hold weights or nodes; give the option weighted, or the "
                   "format edges or triples, or add a header such as \"head relation tail\"";
    }
    const bool is_triple = format == WF_FORMAT_TRIPLES;
    c->of[WF_SUBJECT] = s->start;
    c->of[WF_PREDICATE] = is_triple ? s->start + 1 : WF_NO_COLUMN;
    c->of[WF_OBJECT] = s->start + 1 + is_triple;
    if (named <= c->of[WF_OBJECT]) c->of[WF_WEIGHT] = WF_NO_COLUMN;
    return NULL;
}

/* With the option weighted, a weight that has no known name is in the first spare column. */
static void settle_weight(size_t start, const wf_graph_read_options *opts, wf_edge_columns *c)
{
    size_t n_spare = 0;
    for (size_t i = start; i < c->width; i++) {
        bool is_used = false;
        for (int role = 0; role < WF_N_ROLES; role++)
            is_used |= c->of[role] == i;
        if (!is_used && opts->weighted && c->of[WF_WEIGHT] == WF_NO_COLUMN)
            c->of[WF_WEIGHT] = i;
        else
            n_spare += !is_used;
    }
    c->has_others = !opts->unweighted && (c->has_others || n_spare > 0);
    if (opts->unweighted) c->of[WF_WEIGHT] = WF_NO_COLUMN;
}

wf_status wf_choose_edge_columns(const wf_table *table, const char *file,
                                 const wf_graph_read_options *opts, wf_edge_columns *c,
                                 wf_error *err)
{
    const wf_dialect dialect = wf_table_dialect(table);
    const bool has_header = dialect.header == WF_HEADER_YES;
    survey s = {wf_table_has_row_names(table)};
    const wf_status st = wf_table_preview(table, survey_row, &s, err);
    *c = (wf_edge_columns){has_header ? wf_table_width(table) : s.first.n_filled,
                           {WF_NO_COLUMN, WF_NO_COLUMN, WF_NO_COLUMN, WF_NO_COLUMN},
                           s.has_other_attributes};
    while (has_header && c->width > 1 && !*wf_table_name(table, c->width - 1))
        c->width--;
    const bool is_named =
        has_header && find_named_columns(table, c->of) && dialect.format <= WF_FORMAT_TABLE;
    const char *fault =
        st != WF_OK || !s.first.line || is_named ? NULL : place_terms(&s, dialect.format, opts, c);
    for (int i = 0; i < WF_N_TERMS; i++)
        wf_keys_free(&s.values[i]);
    settle_weight(s.start, opts, c);
    return fault ? wf_fail_at(err, file, s.first.line, "%s", fault) : st;
}
