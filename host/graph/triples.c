/* Telling graph files apart. */
#include "graph/triples.h"

#include "core/error.h"
#include "core/size.h"
#include "io/cut.h"
#include "io/number.h"
#include "io/paths.h"

#include <string.h>

#define SAMPLE_BYTES (64 * WF_KIB)

/* Takes the next line that is not blank or a comment off the text; empty at its end. */
static wf_span next_line(wf_span *text)
{
    while (text->size) {
        wf_span line = wf_cut(text, '\n'), rest = line;
        const wf_span first = wf_next_field(&rest);
        if (first.size && !strchr("#%", *first.data))
            return (wf_span){first.data, (size_t)(line.data + line.size - first.data)};
    }
    return *text;
}

static bool starts_with(wf_span line, const char *start)
{
    return line.size >= strlen(start) && strncasecmp(line.data, start, strlen(start)) == 0;
}

static bool ends_statement(wf_span line)
{
    wf_span last = {0};
    for (wf_span field; (field = wf_next_field(&line)).size && *field.data != '#';)
        last = field;
    return last.size && strchr(".;,[", last.data[last.size - 1]);
}

/* Terms in brackets with tabs between them, and no full stop, are a table. */
static bool looks_like_turtle(wf_span line)
{
    static const char *const directives[] = {"@prefix", "@base", "prefix ", "base <"};
    for (size_t i = 0; i < WF_COUNT(directives); i++)
        if (starts_with(line, directives[i])) return memchr(line.data, '<', line.size) != NULL;
    return (starts_with(line, "<") || starts_with(line, "_:") || starts_with(line, "[ ")) &&
           (!memchr(line.data, '\t', line.size) || ends_statement(line));
}

static wf_status refuse_other_formats(const char *name, wf_span start, wf_error *err)
{
    const wf_span first = next_line(&(wf_span){start.data, start.size});
    const bool is_xml = starts_with(first, "<?xml") || starts_with(first, "<rdf:RDF") ||
                        starts_with(first, "<graphml") || starts_with(first, "<gexf");
    const char *kind = is_xml && memmem(start.data, start.size, "<graphml", 8)     ? "graphml"
                       : is_xml && memmem(start.data, start.size, "<gexf", 5)      ? "gexf"
                       : starts_with(first, "graph [") || wf_path_is(name, ".gml") ? "gml"
                       : starts_with(first, "*vertices")                           ? "pajek"
                                                                                   : NULL;
    if (kind)
        return wf_fail(
            err, WF_ERR_FORMAT,
            "%s: this format is not read; convert it with NetworkX: write_edgelist(read_%s(path), "
            "\"edges.tsv\", delimiter=\"\\t\", data=False)",
            name, kind);
    if (is_xml)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s: this is XML; convert RDF/XML with: rapper -o ntriples %s", name, name);
    if (!starts_with(first, "{") && !wf_json_kind_of(start)) return WF_OK;
    return wf_fail(err, WF_ERR_FORMAT,
                   "%s: JSON is not read; convert it to N-Triples, or an edge on each line", name);
}

static wf_status guess_format(wf_input *in, wf_format *format, wf_error *err)
{
    static const char *const endings[] = {".adjlist", ".mtx", ".nt", ".ttl", ".nq", ".trig"};
    for (*format = WF_FORMAT_ADJLIST; *format <= WF_FORMAT_TRIG; ++*format)
        if (wf_path_is(wf_input_name(in), endings[*format - WF_FORMAT_ADJLIST])) return WF_OK;

    wf_span start;
    WF_TRY(wf_input_peek(in, SAMPLE_BYTES, &start, err));
    *format = starts_with(start, "%%MatrixMarket") || starts_with(start, "%MatrixMarket")
                  ? WF_FORMAT_MTX
              : looks_like_turtle(next_line(&WF_SPAN(start))) ? WF_FORMAT_TURTLE
                                                              : WF_FORMAT_TABLE;
    return refuse_other_formats(wf_input_name(in), start, err);
}

static wf_status read_text(wf_input *in, wf_triple_sink *sink, wf_error *err)
{
    wf_format format = sink->host->dialect.format;
    if (!format) WF_TRY(guess_format(in, &format, err));
    if (format >= WF_FORMAT_NTRIPLES)
        return wf_read_rdf(in, format - WF_FORMAT_NTRIPLES, sink, err);
    if (format == WF_FORMAT_MTX) return wf_read_matrix_market(in, sink, err);
    if (format == WF_FORMAT_ADJLIST) return wf_read_adjacency_list(in, sink, err);
    if (format == WF_FORMAT_TABLE || format >= WF_FORMAT_EDGES)
        return wf_read_edge_list(in, sink, err);
    return wf_fail(err, WF_ERR_ARGUMENT, "that format is one of documents, not of graphs");
}

wf_status wf_read_triples(wf_input *in, wf_triple_sink *sink, wf_error *err)
{
    WF_TRY(wf_input_as_text(in, err));
    WF_TRY(read_text(in, sink, err));
    sink->n_files++;
    return sink->commit(sink->user, 1, 1, err);
}
