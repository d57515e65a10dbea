/* Graphs as NetworkX's adjacency lists, and as Matrix Market's lists of coordinates. */
#include "graph/triples.h"
#include "io/number.h"

#include <math.h>

/* The next line that is not blank or a comment, without its first field. It is empty at the end. */
static wf_status next_line(wf_input *in, char comment, wf_span *first, wf_span *rest, wf_error *err)
{
    do {
        WF_TRY(wf_input_line(in, rest, err));
        *first = rest->data ? wf_next_field(rest) : (wf_span){0};
    } while (rest->data && (first->size == 0 || *first->data == comment));
    return WF_OK;
}

static wf_status give_edge(wf_input *in, wf_triple edge, wf_triple_sink *sink, wf_error *err)
{
    edge.line = wf_input_line_number(in);
    if (wf_utf8_is_valid(edge.subject) && wf_utf8_is_valid(edge.object))
        return wf_give_triple(sink, &edge, err);
    return wf_fail_at(err, wf_input_name(in), edge.line, "a name is not UTF-8; convert with iconv");
}

/* An edge of weight 0 is none, but names its nodes. */
static wf_status give_node(wf_input *in, wf_span name, wf_triple_sink *sink, wf_error *err)
{
    return give_edge(in, (wf_triple){name, .object = name, .has_weight = true}, sink, err);
}

wf_status wf_read_adjacency_list(wf_input *in, wf_triple_sink *sink, wf_error *err)
{
    for (wf_span node, rest;;) {
        WF_TRY(next_line(in, '#', &node, &rest, err));
        if (node.size == 0) return WF_OK;
        WF_TRY(give_node(in, node, sink, err));
        for (wf_span other; (other = wf_next_field(&rest)).size && *other.data != '#';)
            WF_TRY(give_edge(in, (wf_triple){node, .object = other}, sink, err));
    }
}

wf_status wf_read_matrix_market(wf_input *in, wf_triple_sink *sink, wf_error *err)
{
    const char *file = wf_input_name(in);
    wf_span row, rest;
    WF_TRY(wf_input_line(in, &rest, err));
    if (!rest.data || !memmem(rest.data, rest.size, "coordinate", strlen("coordinate")))
        return wf_fail_at(err, file, 1, "only Matrix Market's coordinate format is read");
    const bool is_symmetric = !memmem(rest.data, rest.size, "general", strlen("general"));

    uint64_t sizes[3], ends[2];
    WF_TRY(next_line(in, '%', &row, &rest, err));
    if (!wf_parse_count(row, sizes) || !wf_parse_count(wf_next_field(&rest), sizes + 1) ||
        !wf_parse_count(wf_next_field(&rest), sizes + 2) || sizes[0] != sizes[1])
        return wf_fail_at(err, file, wf_input_line_number(in),
                          "a graph needs the sizes of a square matrix here");
    for (uint64_t n_entries = 0;; n_entries++) {
        WF_TRY(next_line(in, '%', &row, &rest, err));
        if (row.size == 0 && n_entries == sizes[2]) return WF_OK;
        if (row.size == 0)
            return wf_fail(err, WF_ERR_FORMAT,
                           "%s: it promises %" PRIu64 " entries, but has %" PRIu64, file, sizes[2],
                           n_entries);
        const wf_span column = wf_next_field(&rest);
        if (!wf_parse_count(row, ends) || !wf_parse_count(column, ends + 1))
            return wf_fail_at(err, file, wf_input_line_number(in),
                              "this is not a row and a column");
        const wf_span value = wf_next_field(&rest);
        wf_triple edge = {row, .object = column, .weight = 1};
        if (value.size && !wf_parse_double(value, &edge.weight)) edge.weight = NAN;
        edge.has_weight = value.size && (!sink->opts->unweighted || edge.weight == 0);
        WF_TRY(give_edge(in, edge, sink, err));
        if (!is_symmetric || !sink->opts->directed || ends[0] == ends[1]) continue;
        edge.subject = column;
        edge.object = row;
        WF_TRY(give_edge(in, edge, sink, err));
    }
}
