#include "verify/samples.h"

#include "core/error.h"
#include "core/random.h"
#include "core/size.h"
#include "vectors/vectors.h"

#include <math.h>
#include <stdio.h>

#define LINE_WORDS 40
#define EDGES_PER_NODE 8
#define N_PREDICATES 20
#define NAME_BYTES 12
#define MAX_EXTRA_FEATURES 128 /* In a band, to set labels apart. */

/* From 0 to n - 1. */
static uint32_t draw(uint32_t *count, uint32_t n)
{
    const double uniform = wf_philox((wf_bits){{++*count}}, 0).word[0] * 0x1p-32;
    return (uint32_t)pow(n + 1, uniform) - 1;
}

static wf_status put_name(wf_buffer *text, uint32_t number, char after, wf_error *err)
{
    char name[NAME_BYTES + 1];
    return wf_buffer_append(text, name, (size_t)sprintf(name, "n%u%c", number, after), err);
}

static wf_status make_corpus(wf_samples *s, wf_context *ctx, wf_sample_sizes sizes, wf_buffer *text,
                             wf_error *err)
{
    for (uint32_t count = 0; count < sizes.n_tokens;) {
        const uint32_t word = draw(&count, sizes.n_words);
        WF_TRY(put_name(text, word, count % LINE_WORDS ? ' ' : '\n', err));
    }
    wf_corpus_options opts;
    wf_corpus_options_init(&opts, sizeof opts);
    opts.min_count = 1;
    WF_TRY(wf_corpus_from_text(ctx, text->data, text->size, &opts, &s->own.corpus, err));
    s->corpus = s->own.corpus;
    return WF_OK;
}

static wf_status make_graph(wf_samples *s, wf_context *ctx, uint32_t n_nodes, wf_buffer *text,
                            wf_error *err)
{
    text->size = 0;
    for (uint32_t edge = 0, count = 0; edge < n_nodes * EDGES_PER_NODE; edge++) {
        WF_TRY(put_name(text, edge / EDGES_PER_NODE, '\t', err));
        WF_TRY(put_name(text, n_nodes + draw(&count, N_PREDICATES), '\t', err));
        WF_TRY(put_name(text, draw(&count, n_nodes), '\n', err));
    }
    WF_TRY(wf_graph_from_text(ctx, text->data, text->size, NULL, &s->own.graph, err));
    s->graph = s->own.graph;
    return WF_OK;
}

/* Every other feature of a document is one that its label favours. */
static wf_status make_documents(wf_samples *s, wf_sample_sizes sizes, wf_error *err)
{
    const uint32_t band =
        sizes.n_words / sizes.document_length + WF_MIN(sizes.n_labels, MAX_EXTRA_FEATURES);
    WF_TRY(wf_buffer_reserve(&s->own.label_names, (size_t)sizes.n_labels * NAME_BYTES, err));
    WF_TRY(wf_buffer_append(&s->own.starts, &(uint64_t){0}, sizeof(uint64_t), err));
    for (uint32_t row = 0, count = 0; row < sizes.n_documents; row++) {
        const uint32_t label = row % sizes.n_labels;
        char *name = s->own.label_names.data + (size_t)label * NAME_BYTES;
        sprintf(name, "%u", label);
        WF_TRY(wf_buffer_append(&s->own.labels, &name, sizeof name, err));
        for (uint32_t i = 0; i < sizes.document_length; i++) {
            const uint32_t index = 1 + i * band + (draw(&count, band) + i % 2 * label) % band;
            WF_TRY(wf_buffer_append(&s->own.indices, &index, sizeof index, err));
        }
        WF_TRY(wf_buffer_append(&s->own.starts, &(uint64_t){WF_N_ITEMS(uint32_t, s->own.indices)},
                                sizeof(uint64_t), err));
    }
    s->own.documents = (wf_documents){sizeof(wf_documents), .n_rows = sizes.n_documents,
                                      .starts = WF_ITEMS(uint64_t, s->own.starts),
                                      .indices = WF_ITEMS(uint32_t, s->own.indices),
                                      .labels = WF_ITEMS(const char *const, s->own.labels)};
    s->documents = &s->own.documents;
    return WF_OK;
}

static wf_status make_vectors(wf_samples *s, uint32_t n_rows, wf_error *err)
{
    wf_keys keys = {0};
    wf_status st = WF_OK;
    for (uint32_t row = 0, id; st == WF_OK && row < n_rows; row++) {
        char name[NAME_BYTES];
        st = wf_keys_add(&keys, (wf_span){name, (size_t)sprintf(name, "%u", row)}, &id, err);
    }
    if (st == WF_OK) st = wf_vectors_at_random(&keys, WF_SAMPLE_DIM, &s->own.vectors, err);
    s->vectors = s->own.vectors;
    wf_keys_free(&keys);
    return st;
}

wf_status wf_samples_complete(wf_samples *s, wf_context *ctx, wf_sample_sizes sizes, wf_error *err)
{
    wf_buffer text = {0};
    wf_status st = s->corpus || !sizes.n_tokens ? WF_OK : make_corpus(s, ctx, sizes, &text, err);
    if (st == WF_OK && !s->graph && sizes.n_nodes)
        st = make_graph(s, ctx, sizes.n_nodes, &text, err);
    wf_buffer_free(&text);
    WF_TRY(st);
    if (!s->points && sizes.n_points)
        WF_TRY(wf_points_generate(ctx, sizes.n_points, 1, &s->own.points, err));
    if (!s->points) s->points = s->own.points;
    if (!s->documents && sizes.n_documents) WF_TRY(make_documents(s, sizes, err));
    if (!s->vectors && sizes.n_vectors) WF_TRY(make_vectors(s, sizes.n_vectors, err));
    if (s->records || !sizes.window) return WF_OK;
    const wf_cooccur_options opts = {sizeof opts, sizes.window};
    return wf_records_from_corpus(ctx, s->corpus, &opts, &s->records, err);
}

void wf_samples_free(wf_samples *s)
{
    wf_records_free(s->records);
    wf_corpus_free(s->own.corpus);
    wf_graph_free(s->own.graph);
    wf_points_free(s->own.points);
    wf_vectors_free(s->own.vectors);
    WF_FREE_BUFFERS(&s->own.starts, &s->own.indices, &s->own.labels, &s->own.label_names);
}
