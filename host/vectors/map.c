/* wf_vectors_plot: choosing what goes on a map. */
#include "core/error.h"
#include "core/options.h"
#include "table/label_file.h"
#include "train/context.h"
#include "vectors/project.h"
#include "vectors/vectors.h"

#include <stdlib.h>

#define MAX_POINTS 10000
#define USUAL_WORDS 200u
#define USUAL_NAMES 3000u
#define MAX_PCA_POINTS 40
#define MAX_WRITTEN_NAMES 100 /* Among more labelled points, names would hide the colours. */
#define FIELD(name) WF_FIELD(wf_map_options, name)

static const wf_option options[] = {
    {"neighbours", FIELD(neighbours), "also draw so many neighbours of each word, in its colour",
     .max = MAX_POINTS, .is_common = true, .letter = 'k'},
    {"top", FIELD(top), "the most points, if no words are given", .min = 1, .max = MAX_POINTS,
     .automatic = "the first 200 rows, or 3000 of the labelled", .is_common = true},
    {"projection", FIELD(projection), "pca keeps directions, and tsne keeps neighbours",
     .choices = WF_CHOICES("auto", "pca", "tsne"), .automatic = "pca for up to 40 points"},
    {0},
};

const wf_option_table wf_map_table = {sizeof(wf_map_options), options};

void wf_map_options_init(wf_map_options *opts, size_t size)
{
    wf_options_init(&wf_map_table, opts, size);
}

typedef struct mapper {
    wf_context *ctx;
    const wf_vectors *vectors;
    wf_map_options opts;
    wf_keys names, classes;
    wf_buffer points, rows;
} mapper;

/* A name that is there already keeps its place. The class may be empty. */
static wf_status add_point(mapper *m, wf_span name, wf_span class, wf_error *err)
{
    const size_t row_bytes = m->vectors->rows.dim * sizeof(float);
    wf_map_point point = {.class = WF_NO_KEY};
    if (wf_keys_find(&m->names, name) != WF_NO_KEY) return WF_OK;
    WF_TRY(wf_check_range("the number of points", m->names.count + 1, 1, MAX_POINTS, err));
    WF_TRY(wf_buffer_reserve(&m->rows, row_bytes, err));
    WF_TRY(wf_vectors_look_up(m->vectors, name.data, name.size,
                              WF_ITEMS(float, m->rows) + WF_N_ITEMS(float, m->rows), err));
    m->rows.size += row_bytes;
    WF_TRY(wf_keys_add(&m->names, name, &(uint32_t){0}, err));
    if (class.size) WF_TRY(wf_keys_add(&m->classes, class, &point.class, err));
    return wf_buffer_append(&m->points, &point, sizeof point, err);
}

static wf_span class_of(const wf_labels *labels, uint32_t name)
{
    const uint32_t text = name == WF_NO_KEY ? WF_NO_KEY : wf_label_of(labels, name)->text;
    return text == WF_NO_KEY ? wf_span_of("") : wf_keys_get(&labels->texts, text);
}

static wf_status add_neighbours(mapper *m, wf_error *err)
{
    const size_t n = m->names.count, k = m->opts.neighbours + 1; /* The first is the word itself. */
    wf_hit *hits = calloc(n * k, sizeof *hits);
    wf_status st = hits ? wf_vectors_nearest_to(m->ctx, m->vectors, WF_ITEMS(float, m->rows), n,
                                                (uint32_t)k, hits, err)
                        : wf_fail_memory(err);
    for (size_t i = 0; st == WF_OK && i < n * k; i++) {
        if (hits[i].row == WF_NO_ROW) continue;
        const size_t n_before = m->names.count;
        st = add_point(m, wf_keys_get(&m->vectors->rows.keys, hits[i].row), wf_span_of(""), err);
        wf_map_point *points = WF_ITEMS(wf_map_point, m->points);
        if (st == WF_OK && m->names.count > n_before) points[n_before].class = points[i / k].class;
    }
    free(hits);
    return st;
}

static wf_status add_keys(mapper *m, wf_error *err)
{
    const wf_labels *labels = m->opts.labels;
    for (size_t i = 0; i < m->opts.n_keys; i++) {
        const wf_span key = wf_span_of(m->opts.keys[i]);
        WF_TRY(add_point(m, key,
                         labels               ? class_of(labels, wf_keys_find(&labels->names, key))
                         : m->opts.neighbours ? key
                                              : wf_span_of(""),
                         err));
    }
    return m->opts.neighbours ? add_neighbours(m, err) : WF_OK;
}

/* Of too many, it takes some at even steps, since a file may list one class after another. */
static wf_status add_labelled(mapper *m, wf_error *err)
{
    const wf_labels *labels = m->opts.labels;
    const wf_keys *keys = &m->vectors->rows.keys;
    const uint64_t most = m->opts.top ? m->opts.top : USUAL_NAMES;
    const uint32_t first = wf_first_label(labels, keys);
    uint64_t n_known = 0, n_met = 0;
    WF_TRY(wf_labels_check_single(labels, err));
    for (uint32_t name = first; name < labels->names.count; name++)
        n_known += wf_find_label(labels, name, keys) != WF_NO_KEY;
    if (n_known == 0)
        return wf_fail(err, WF_ERR_FORMAT, "%s: none of its names has a vector", labels->file);
    for (uint32_t name = first; name < labels->names.count; name++) {
        const uint32_t row = wf_find_label(labels, name, keys);
        if (row != WF_NO_KEY && n_met++ * most >= m->names.count * n_known)
            WF_TRY(add_point(m, wf_keys_get(keys, row), class_of(labels, name), err));
    }
    wf_say(&m->ctx->host, WF_NOTE,
           "%s: %" PRIu64 " of its %u names have a vector, and %u are drawn", labels->file, n_known,
           labels->names.count - first, m->names.count);
    return WF_OK;
}

static wf_status add_first_rows(mapper *m, wf_error *err)
{
    const wf_keys *keys = &m->vectors->rows.keys;
    for (uint32_t row = 0; row < WF_MIN(keys->count, m->opts.top ? m->opts.top : USUAL_WORDS);
         row++)
        WF_TRY(add_point(m, wf_keys_get(keys, row), wf_span_of(""), err));
    return WF_OK;
}

static wf_status draw(mapper *m, const char *path, wf_error *err)
{
    const wf_map_options *opts = &m->opts;
    WF_TRY(wf_check_output(path, NULL, 0, err));
    WF_TRY((opts->n_keys ? add_keys : opts->labels ? add_labelled : add_first_rows)(m, err));
    const uint32_t n = m->names.count;
    const bool is_tsne =
        opts->projection ? opts->projection == WF_PROJECTION_TSNE : n > MAX_PCA_POINTS;
    wf_map_point *points = WF_ITEMS(wf_map_point, m->points);
    WF_TRY(wf_project(WF_ITEMS(float, m->rows), n, m->vectors->rows.dim, is_tsne,
                      m->ctx->host.n_threads, points, err));
    const bool writes_names = opts->n_keys || !opts->labels || n <= MAX_WRITTEN_NAMES;
    return wf_write_map(path, &(wf_map){points, &m->names, &m->classes, writes_names}, err);
}

wf_status wf_vectors_plot(wf_context *ctx, const wf_vectors *vectors, const wf_map_options *opts,
                          const char *path, wf_error *err)
{
    mapper m = {ctx, vectors};
    WF_TRY(wf_options_read(&wf_map_table, opts, &m.opts, err));
    const wf_status st = draw(&m, path, err);
    wf_keys_free(&m.names);
    wf_keys_free(&m.classes);
    WF_FREE_BUFFERS(&m.points, &m.rows);
    return st;
}
