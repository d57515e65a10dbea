/* Reading a graph: which triples count, and their ids. */
#include "core/bounds.h"
#include "core/error.h"
#include "core/options.h"
#include "graph/graph.h"
#include "io/paths.h"
#include "io/triple_arrays.h"
#include "train/context.h"

#include <inttypes.h>
#include <stdlib.h>

#define RDF_TYPE "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
#define OWL_THING "http://www.w3.org/2002/07/owl#Thing"
#define TRIPLES_PER_REPORT 65536
#define MAX_HELD 16

/* Triples wait a little for their ids, so that their nodes' slots can come from memory together. */
typedef struct held_triples {
    wf_buffer text; /* Each one's subject, object and predicate. */
    size_t sizes[MAX_HELD][3];
    uint32_t count;
} held_triples;

typedef struct builder {
    const wf_host *host;
    wf_graph_read_options opts;
    wf_graph *graph;
    wf_triple_sink sink;
    const char *file;
    wf_progress progress;
    double began;

    held_triples held;
    wf_buffer triples; /* wf_id_triple */
    wf_keys things;    /* By name: their type triples may be excluded, and make no nodes. */
    wf_keys excluded;
    bool *was_excluded;
    uint64_t n_literals;
    const char *last_files[2]; /* With a plain edge, and with a triple. */
} builder;

static const wf_graph_read_options defaults = {.size = sizeof defaults};

void wf_graph_read_options_init(wf_graph_read_options *opts, size_t size)
{
    wf_options_init(opts, size, &defaults, sizeof defaults);
}

static bool equals(wf_span key, const char *text)
{
    return key.size == strlen(text) && memcmp(key.data, text, key.size) == 0;
}

static wf_status number_held(builder *b, wf_error *err)
{
    const char *at = b->held.text.data;
    for (uint32_t i = 0; i < b->held.count; i++) {
        const size_t *sizes = b->held.sizes[i];
        const wf_span subject = {at, sizes[0]}, object = {at + sizes[0], sizes[1]};
        const wf_span predicate = {object.data + object.size, sizes[2]};
        at = predicate.data + predicate.size;

        wf_id_triple ids = {.predicate = WF_NO_PREDICATE};
        WF_TRY(wf_keys_add(&b->graph->nodes, subject, &ids.subject, err));
        WF_TRY(wf_keys_add(&b->graph->nodes, object, &ids.object, err));
        if (predicate.size)
            WF_TRY(wf_keys_add(&b->graph->predicates, predicate, &ids.predicate, err));
        WF_TRY(wf_buffer_append(&b->triples, &ids, sizeof ids, err));
    }
    b->held.text.size = b->held.count = 0;
    return WF_OK;
}

static wf_status add_triple(builder *b, const wf_triple *triple, wf_error *err)
{
    if (WF_MAX(WF_MAX(triple->subject.size, triple->predicate.size), triple->object.size) >
        WF_MAX_TOKEN_BYTES)
        return wf_fail(err, WF_ERR_FORMAT, "%s:%" PRIu64 ": a term is longer than the limit of %s",
                       b->file, triple->line, wf_phrase_bytes(WF_MAX_TOKEN_BYTES).text);
    b->last_files[triple->predicate.size > 0] = b->file;
    wf_keys_prefetch(&b->graph->nodes, triple->subject);
    wf_keys_prefetch(&b->graph->nodes, triple->object);
    const wf_span terms[] = {triple->subject, triple->object, triple->predicate};
    for (size_t i = 0; i < WF_COUNT(terms); i++) {
        b->held.sizes[b->held.count][i] = terms[i].size;
        WF_TRY(wf_buffer_append(&b->held.text, terms[i].data, terms[i].size, err));
    }
    return ++b->held.count == MAX_HELD ? number_held(b, err) : WF_OK;
}

static wf_status take_triple(void *user, const wf_triple *triple, wf_error *err)
{
    builder *b = user;
    if (++b->progress.done % TRIPLES_PER_REPORT == 0)
        WF_TRY(wf_tell_progress(b->host, b->progress, b->began, err));
    uint32_t id;
    if ((equals(triple->object, OWL_THING) && equals(triple->predicate, RDF_TYPE)) ||
        (equals(triple->object, "owl:Thing") && equals(triple->predicate, "rdf:type")))
        WF_TRY(wf_keys_add(&b->things, triple->subject, &id, err));

    if ((id = wf_keys_find(&b->excluded, triple->predicate)) != WF_NO_KEY)
        b->was_excluded[id] = true;
    else if (triple->has_literal && !b->opts.literals)
        b->n_literals++;
    else
        return add_triple(b, triple, err);
    return WF_OK;
}

static wf_status start(builder *b, wf_context *ctx, const wf_graph_read_options *given,
                       const char *name, wf_error *err)
{
    *b = (builder){.host = &ctx->host,
                   .opts = defaults,
                   .graph = calloc(1, sizeof *b->graph),
                   .sink = {.take = take_triple, .user = b, .host = &ctx->host},
                   .progress = {.stage = "read", .unit = "triples"},
                   .began = wf_now()};
    wf_range_push("read graph");
    WF_TRY(wf_options_read(&b->opts, sizeof b->opts,
                           WF_SIZE_THROUGH(wf_graph_read_options, pagerank_path), given, err));
    b->was_excluded = calloc(b->opts.n_excluded + 1, sizeof *b->was_excluded);
    if (!b->graph || !b->was_excluded || !(b->graph->name = strdup(name)))
        return wf_fail_memory(err);
    for (size_t i = 0; i < b->opts.n_excluded; i++) {
        uint32_t id;
        const wf_span iri = {b->opts.excluded[i], strlen(b->opts.excluded[i])};
        if (iri.size == 0) return wf_fail(err, WF_ERR_ARGUMENT, "an excluded predicate is empty");
        WF_TRY(wf_keys_add(&b->excluded, wf_without_brackets(iri), &id, err));
    }
    return WF_OK;
}

/* Takes over the input. */
static wf_status read_input(builder *b, wf_input *in, wf_error *err)
{
    b->file = wf_input_name(in);
    const wf_status st = wf_read_triples(in, &b->sink, err);
    wf_input_free(in);
    return st;
}

static wf_status complete(builder *b, wf_error *err)
{
    wf_graph *graph = b->graph;
    WF_TRY(number_held(b, err));
    WF_TRY(wf_graph_link(graph, b->host, WF_ITEMS(wf_id_triple, b->triples),
                         WF_N_ITEMS(wf_id_triple, b->triples), err));
    b->progress.total = b->progress.done;
    WF_TRY(wf_tell_progress(b->host, b->progress, b->began, err));

    wf_bad_bytes_warn(&b->sink.bad, b->host);
    for (uint32_t i = 0; i < b->excluded.count; i++)
        if (!b->was_excluded[i])
            wf_say(b->host, WF_WARNING,
                   "no triple has the excluded predicate %s; give its whole IRI",
                   wf_keys_get(&b->excluded, i).data);
    wf_say(b->host, WF_NOTE, "graph: %u nodes, %u predicates, %" PRIu64 " edges",
           graph->nodes.count, graph->predicates.count, wf_graph_edge_count(graph));
    if (b->n_literals)
        wf_say(b->host, WF_NOTE,
               "left out %" PRIu64 " triples with literals, which the option literals keeps",
               b->n_literals);
    return wf_graph_annotate(graph, b->host, &b->opts, &b->things, err);
}

static wf_status finish(builder *b, wf_status st, wf_graph **out, wf_error *err)
{
    if (st == WF_OK) st = complete(b, err);
    wf_range_pop();
    wf_buffer_free(&b->held.text);
    wf_buffer_free(&b->triples);
    wf_keys_free(&b->things);
    wf_keys_free(&b->excluded);
    free(b->was_excluded);
    *out = st == WF_OK ? b->graph : NULL;
    if (st != WF_OK) wf_graph_free(b->graph);
    return st;
}

wf_status wf_graph_read(wf_context *ctx, const char *const *paths, size_t n_paths,
                        const wf_graph_read_options *opts, wf_graph **out, wf_error *err)
{
    builder b;
    wf_paths files = {0};
    wf_status st =
        start(&b, ctx, opts, n_paths == 1 && strcmp(*paths, "-") != 0 ? *paths : "the input", err);
    if (st == WF_OK) st = wf_paths_expand(paths, n_paths, &files, err);
    for (size_t i = 0; st == WF_OK && i < files.count; i++) {
        wf_input *in;
        st = wf_input_open(wf_paths_get(&files, i), &in, err);
        if (st == WF_OK) st = read_input(&b, in, err);
    }
    if (st == WF_OK && files.count > n_paths && b.last_files[0] && b.last_files[1])
        st = wf_fail(err, WF_ERR_FORMAT,
                     "%s has triples, but %s has two columns, as labels do; name the graph's "
                     "files, not their folder",
                     b.last_files[1], b.last_files[0]);
    st = finish(&b, st, out, err);
    wf_paths_free(&files);
    return st;
}

wf_status wf_graph_from_text(wf_context *ctx, const char *text, size_t n_bytes,
                             const wf_graph_read_options *opts, wf_graph **out, wf_error *err)
{
    builder b;
    wf_input *in;
    wf_status st = start(&b, ctx, opts, "the text", err);
    if (st == WF_OK) st = wf_input_from_memory((wf_span){text, n_bytes}, "the text", &in, err);
    if (st == WF_OK) st = read_input(&b, in, err);
    return finish(&b, st, out, err);
}

wf_status wf_graph_create(wf_context *ctx, const char *const *subjects,
                          const char *const *predicates, const char *const *objects, size_t n,
                          const wf_graph_read_options *opts, wf_graph **out, wf_error *err)
{
    builder b;
    wf_status st = start(&b, ctx, opts, WF_TRIPLE_ARRAYS, err);
    b.file = WF_TRIPLE_ARRAYS;
    if (st == WF_OK) st = wf_read_triple_arrays(subjects, predicates, objects, n, &b.sink, err);
    return finish(&b, st, out, err);
}
