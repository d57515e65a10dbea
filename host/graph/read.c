/* Reading a graph: which triples count, and their ids. */
#include "core/bounds.h"
#include "core/error.h"
#include "core/key_queue.h"
#include "core/pages.h"
#include "graph/graph.h"
#include "graph/options.h"
#include "graph/triple_arrays.h"
#include "io/cut.h"
#include "io/paths.h"
#include "train/context.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define RDF_TYPE "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
#define OWL_THING "http://www.w3.org/2002/07/owl#Thing"
#define TRIPLES_PER_REPORT 65536
#define MAX_WEIGHT 1e30 /* So that sums of them fit a float. */

enum { NODES, PREDICATES, THINGS, N_SETS };

/* What one thread has taken since the last commit. */
typedef struct part {
    _Alignas(64) wf_key_queue queues[N_SETS]; /* That of the nodes has two for each triple. */
    wf_buffer weights;                        /* float: one for each triple. */
    uint64_t n_taken, n_literals;
    bool has_weights;
    bool has_kind[2];   /* A plain edge, and a triple. */
    wf_buffer excluded; /* uint32_t: the predicates that no commit has seen yet. */
} part;

typedef struct builder {
    const wf_host *host;
    wf_graph_read_options opts;
    wf_graph *graph;
    wf_triple_sink sink;
    const char *file;
    wf_progress progress;
    double began;

    part *parts;
    wf_buffer triples; /* wf_id_triple */
    wf_keys things;    /* By name: their type triples may be excluded, and make no nodes. */
    wf_keys excluded;
    bool *was_excluded;
    uint64_t n_literals;
    const char *last_files[2]; /* With a plain edge, and with a triple. */
} builder;

static wf_status add_triple(const builder *b, part *own, const wf_triple *triple, wf_error *err)
{
    if (WF_MAX(WF_MAX(triple->subject.size, triple->predicate.size), triple->object.size) >
        WF_MAX_TOKEN_BYTES)
        return wf_fail_at(err, b->file, triple->line, "a term is longer than the limit of %s",
                          wf_phrase_bytes(WF_MAX_TOKEN_BYTES).text);
    const double given = triple->has_weight ? triple->weight : 1;
    if (!(given >= 0 && given <= MAX_WEIGHT))
        return wf_fail_at(err, b->file, triple->line,
                          "the weight is %s; weights run from 0 to 1e30, and the option "
                          "unweighted ignores them",
                          given < 0         ? "negative"
                          : isfinite(given) ? "too large"
                                            : "not a finite number");
    const float weight = given > 0 ? fmaxf((float)given, FLT_MIN) : 0;
    WF_TRY(wf_buffer_append(&own->weights, &weight, sizeof weight, err));
    own->has_weights |= triple->has_weight && given > 0;
    own->has_kind[triple->predicate.size > 0] = true;
    WF_TRY(wf_key_queue_push(&own->queues[NODES], &b->graph->nodes, triple->subject, err));
    WF_TRY(wf_key_queue_push(&own->queues[NODES], &b->graph->nodes, triple->object, err));
    return wf_key_queue_push(&own->queues[PREDICATES], &b->graph->predicates, triple->predicate,
                             err);
}

static bool names_a_thing(const wf_triple *triple)
{
    return triple->subject.size <= WF_MAX_TOKEN_BYTES &&
           ((wf_span_is(triple->object, OWL_THING) && wf_span_is(triple->predicate, RDF_TYPE)) ||
            (wf_span_is(triple->object, "owl:Thing") && wf_span_is(triple->predicate, "rdf:type")));
}

static wf_status take_triple(void *user, size_t index, const wf_triple *triple, wf_error *err)
{
    const builder *b = user;
    part *own = &b->parts[index];
    if (names_a_thing(triple))
        WF_TRY(wf_key_queue_push(&own->queues[THINGS], &b->things, triple->subject, err));

    const uint32_t id = wf_keys_find(&b->excluded, triple->predicate);
    if (id != WF_NO_KEY) {
        if (!b->was_excluded[id]) WF_TRY(wf_buffer_append(&own->excluded, &id, sizeof id, err));
    } else if (triple->has_literal && !b->opts.literals) {
        own->n_literals++;
    } else {
        WF_TRY(add_triple(b, own, triple, err));
    }
    own->n_taken++;
    return WF_OK;
}

static wf_status number_keys(builder *b, size_t n_parts, wf_error *err)
{
    wf_keys *const sets[N_SETS] = {&b->graph->nodes, &b->graph->predicates, &b->things};
    for (int set = 0; set < N_SETS; set++) {
        wf_key_queue *queues[WF_MAX_PARTS];
        for (size_t i = 0; i < n_parts; i++)
            queues[i] = &b->parts[i].queues[set];
        WF_TRY(wf_keys_number(sets[set], queues, n_parts, b->host->n_threads, err));
    }
    return WF_OK;
}

static wf_status gather_triples(builder *b, size_t n_parts, wf_error *err)
{
    _Static_assert(WF_NO_PREDICATE == WF_NO_KEY, "a plain edge's predicate is an empty key");
    size_t starts[WF_MAX_PARTS + 1] = {WF_N_ITEMS(wf_id_triple, b->triples)};
    for (size_t i = 0; i < n_parts; i++)
        starts[i + 1] = starts[i] + WF_N_ITEMS(uint32_t, b->parts[i].queues[PREDICATES].ids);
    const size_t n_bytes = (starts[n_parts] - starts[0]) * sizeof(wf_id_triple);
    WF_TRY(wf_buffer_reserve(&b->triples, n_bytes, err));
    b->triples.size += n_bytes;

#pragma omp parallel for num_threads(b->host->n_threads) if (n_parts > 1)
    for (size_t i = 0; i < n_parts; i++) {
        const uint32_t *nodes = WF_ITEMS(uint32_t, b->parts[i].queues[NODES].ids);
        const uint32_t *predicates = WF_ITEMS(uint32_t, b->parts[i].queues[PREDICATES].ids);
        const float *weights = WF_ITEMS(float, b->parts[i].weights);
        wf_id_triple *triples = WF_ITEMS(wf_id_triple, b->triples) + starts[i];
        for (size_t j = 0; j < starts[i + 1] - starts[i]; j++)
            triples[j] = (wf_id_triple){nodes[2 * j], predicates[j], nodes[2 * j + 1], weights[j]};
    }
    return WF_OK;
}

static void add_counts(builder *b, const part *own)
{
    b->progress.done += own->n_taken;
    b->n_literals += own->n_literals;
    b->graph->has_weights |= own->has_weights;
    for (int kind = 0; kind < 2; kind++)
        if (own->has_kind[kind]) b->last_files[kind] = b->file;
    for (size_t i = 0; i < WF_N_ITEMS(uint32_t, own->excluded); i++)
        b->was_excluded[WF_ITEMS(uint32_t, own->excluded)[i]] = true;
}

static void clear_part(part *own)
{
    for (int set = 0; set < N_SETS; set++)
        wf_key_queue_clear(&own->queues[set]);
    own->n_taken = own->n_literals = own->excluded.size = own->weights.size = 0;
    own->has_weights = own->has_kind[0] = own->has_kind[1] = false;
}

static wf_status commit_parts(void *user, size_t n_kept, size_t n_used, wf_error *err)
{
    builder *b = user;
    const uint64_t n_reports = b->progress.done / TRIPLES_PER_REPORT;
    WF_TRY(number_keys(b, n_kept, err));
    WF_TRY(gather_triples(b, n_kept, err));
    for (size_t i = 0; i < n_used; i++) {
        if (i < n_kept) add_counts(b, &b->parts[i]);
        clear_part(&b->parts[i]);
    }
    if (b->progress.done / TRIPLES_PER_REPORT == n_reports) return WF_OK;
    return wf_tell_progress(b->host, b->progress, b->began, err);
}

static void free_parts(builder *b)
{
    for (size_t i = 0; b->parts && i < WF_MAX_PARTS; i++) {
        for (int set = 0; set < N_SETS; set++)
            wf_key_queue_free(&b->parts[i].queues[set]);
        WF_FREE_BUFFERS(&b->parts[i].excluded, &b->parts[i].weights);
    }
    free(b->parts);
}

static wf_status start(builder *b, wf_context *ctx, const wf_graph_read_options *given,
                       const char *name, wf_error *err)
{
    *b = (builder){.host = &ctx->host,
                   .graph = calloc(1, sizeof *b->graph),
                   .sink = {take_triple, commit_parts, b, &ctx->host, &b->opts},
                   .parts = wf_pages_alloc(WF_MAX_PARTS * sizeof *b->parts),
                   .progress = {.stage = "read", .unit = "triples"},
                   .began = wf_now()};
    wf_range_push("read graph");
    if (!b->parts) return wf_fail_memory(err);
    memset(b->parts, 0, WF_MAX_PARTS * sizeof *b->parts);
    WF_TRY(wf_graph_read_options_read(given, &b->opts, err));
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

static const char *describe_directions(const builder *b)
{
    bool has[2] = {false}; /* Directed edges, and undirected ones. */
    for (int kind = 0; kind < 2; kind++)
        has[b->graph->is_undirected[kind]] |= b->last_files[kind] != NULL;
    return !has[1] ? "directed" : has[0] ? "only the triples directed" : "undirected";
}

static wf_status complete(builder *b, wf_error *err)
{
    wf_graph *graph = b->graph;
    if (b->opts.weighted && !graph->has_weights)
        return wf_fail(err, WF_ERR_FORMAT,
                       "%s: the option weighted is given, but no edge has a weight", graph->name);
    graph->is_undirected[0] = !b->opts.directed;
    graph->is_undirected[1] = b->opts.undirected;
    WF_TRY(wf_graph_link(graph, b->host, &b->triples, err));
    b->progress.total = b->progress.done;
    WF_TRY(wf_tell_progress(b->host, b->progress, b->began, err));

    wf_bad_bytes_warn(&b->sink.bad, b->host);
    for (uint32_t i = 0; i < b->excluded.count; i++)
        if (!b->was_excluded[i])
            wf_say(b->host, WF_WARNING,
                   "no triple has the excluded predicate %s; give its whole IRI",
                   wf_keys_get(&b->excluded, i).data);
    wf_say(b->host, WF_NOTE, "graph: %u nodes, %u predicates, %" PRIu64 " edges (%s%s)",
           graph->nodes.count, graph->predicates.count, graph->n_edges, describe_directions(b),
           graph->has_weights ? ", weighted" : "");
    if (b->n_literals)
        wf_say(b->host, WF_NOTE,
               "left out %" PRIu64 " triples with literals, which the option literals keeps",
               b->n_literals);
    return wf_graph_annotate(graph, b->host, &b->opts, &b->things, err);
}

static wf_status finish(builder *b, wf_status st, wf_graph **out, wf_error *err)
{
    free_parts(b);
    if (st == WF_OK) st = complete(b, err);
    wf_range_pop();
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
