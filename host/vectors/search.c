/* Nearest neighbours and analogies: builds the queries, and sends them to a device in batches. */
#include "vectors/vectors.h"

#include "core/blas.h"
#include "core/bounds.h"
#include "core/error.h"
#include "core/size.h"
#include "train/arena.h"
#include "train/context.h"

#include <math.h>
#include <stdlib.h>

#define MAX_BATCH_QUERIES 4096

typedef struct searcher {
    const wf_host *host;
    const wf_keyed_rows *rows;
    float *inverse_norms;
    wf_queries asked;
    wf_hit *hits;

    wf_search search; /* Its n_queries is the size of a full batch. */
    float *d_queries, *queries;
    uint32_t *d_excluded, *excluded;
} searcher;

static double dot(const float *a, const float *b, uint32_t dim)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (uint32_t i = 0; i < dim; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

static double inverse_norm(const float *values, uint32_t dim)
{
    const double square = dot(values, values, dim);
    return square > 1e-70 ? 1 / sqrt(square) : 0; /* The result must fit a float. */
}

static const float *row_of(const wf_keyed_rows *rows, uint32_t row)
{
    return rows->values + (size_t)row * rows->dim;
}

double wf_cosine(const float *a, const float *b, uint32_t dim)
{
    return dot(a, b, dim) * (inverse_norm(a, dim) * inverse_norm(b, dim));
}

static void reserve(void *self, wf_arena *arena, size_t n)
{
    searcher *s = self;
    wf_search *search = &s->search;
    const wf_device *device = arena->device;
    const size_t row_bytes = search->dim * sizeof(float);
    const size_t excluded_bytes = WF_N_EXCLUDED * sizeof *s->excluded;

    search->n_queries = (uint32_t)n;
    search->rows = wf_arena_view(arena, WF_FOR_MODEL, s->rows->values, search->n_rows * row_bytes);
    search->inverse_norms =
        wf_arena_view(arena, WF_FOR_TABLES, s->inverse_norms, search->n_rows * sizeof(float));
    search->queries = s->d_queries = wf_arena_take(arena, WF_FOR_INPUT, n, row_bytes);
    search->excluded = s->d_excluded = wf_arena_take(arena, WF_FOR_INPUT, n, excluded_bytes);
    search->hits = wf_arena_take(arena, WF_FOR_WORKSPACE, n * search->k, sizeof *search->hits);
    search->scratch = wf_arena_take(
        arena, WF_FOR_WORKSPACE,
        device->search->n_scratch(device, search->n_queries, search->n_rows), sizeof(float));
    s->queries = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, n, row_bytes);
    s->excluded = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, n, excluded_bytes);
}

static void build_query(const searcher *s, wf_query query, size_t index)
{
    const uint32_t dim = s->search.dim, terms[WF_N_EXCLUDED] = {query.a, query.b, query.c};
    float *values = s->queries + index * dim;
    memset(values, 0, dim * sizeof *values);
    memcpy(s->excluded + index * WF_N_EXCLUDED, terms, sizeof terms);
    for (size_t term = 0; term < WF_N_EXCLUDED; term++) {
        if (terms[term] == WF_NO_ROW) continue;
        const uint32_t n_own = s->rows->keys.count;
        const float *row = terms[term] < n_own
                               ? row_of(s->rows, terms[term])
                               : s->asked.outsiders + (size_t)(terms[term] - n_own) * dim;
        const float scale = (term == 0 ? -1.0f : 1.0f) * (float)inverse_norm(row, dim);
        for (uint32_t i = 0; i < dim; i++)
            values[i] += scale * row[i];
    }
    const float scale = (float)inverse_norm(values, dim);
    for (uint32_t i = 0; i < dim; i++)
        values[i] *= scale;
}

static wf_status run_batches(const searcher *s, wf_device *device, wf_error *err)
{
    const size_t n_queries = s->asked.count;
    const wf_runtime *runtime = device->runtime;
    const double began = wf_now();
    wf_search batch = s->search;
    for (size_t done = 0; done < n_queries;) {
        const size_t n = WF_MIN(n_queries - done, s->search.n_queries);
        batch.n_queries = (uint32_t)n;
        for (size_t i = 0; i < n; i++)
            build_query(s, s->asked.items[done + i], i);
        runtime->upload(device, WF_STREAM_0, s->d_queries, s->queries,
                        n * batch.dim * sizeof(float));
        runtime->upload(device, WF_STREAM_0, s->d_excluded, s->excluded,
                        n * WF_N_EXCLUDED * sizeof *s->excluded);
        device->search->search(device, WF_STREAM_0, &batch);
        runtime->download(device, WF_STREAM_0, s->hits + done * batch.k, batch.hits,
                          n * batch.k * sizeof *s->hits);
        WF_TRY(wf_device_drain(device, err));

        done += n;
        const wf_progress progress = {
            .stage = "search", .unit = "queries", .done = done, .total = n_queries};
        WF_TRY(wf_tell_progress(s->host, progress, began, err));
    }
    return WF_OK;
}

static wf_status run(void *job, wf_arena *arena, wf_error *err)
{
    searcher s = *(const searcher *)job;
    size_t n_queries;
    WF_TRY(wf_reserve_blas(s.host->n_threads, err));
    WF_TRY(wf_fit(arena, reserve, &s, 1, s.search.n_queries, &n_queries, err));
    reserve(&s, arena, n_queries);
    WF_TRY(wf_device_status(arena->device, err));
    return run_batches(&s, arena->device, err);
}

wf_status wf_vectors_search(wf_context *ctx, const wf_vectors *vectors, uint32_t n_rows,
                            wf_queries queries, uint32_t k, wf_hit *hits, wf_error *err)
{
    const size_t n_queries = queries.count;
    if (n_queries == 0 || k == 0) return WF_OK;
    const uint32_t dim = vectors->rows.dim;
    searcher s = {.host = &ctx->host,
                  .rows = &vectors->rows,
                  .asked = queries,
                  .hits = hits,
                  .inverse_norms = malloc(n_rows * sizeof(float)),
                  .search = {.n_rows = n_rows,
                             .dim = dim,
                             .n_queries = (uint32_t)WF_MIN(n_queries, MAX_BATCH_QUERIES),
                             .k = k}};
    if (!s.inverse_norms) return wf_fail_memory(err);
    wf_range_push("search");
#pragma omp parallel for num_threads(ctx->host.n_threads)
    for (uint32_t row = 0; row < n_rows; row++)
        s.inverse_norms[row] = (float)inverse_norm(row_of(s.rows, row), dim);

    const wf_status st = wf_context_run(ctx, 2.0 * n_rows * dim * (double)n_queries, run, &s, err);
    wf_range_pop();
    free(s.inverse_norms);
    return st;
}

static wf_status check_row(const wf_vectors *vectors, uint32_t row, wf_error *err)
{
    return wf_check_range("a row", row, 0, wf_vectors_count(vectors) - 1, err);
}

wf_status wf_vectors_nearest(wf_context *ctx, const wf_vectors *vectors, const uint32_t *rows,
                             size_t n_rows, uint32_t k, wf_hit *hits, wf_error *err)
{
    for (size_t i = 0; i < n_rows; i++)
        WF_TRY(check_row(vectors, rows[i], err));
    wf_query *queries = calloc(n_rows + 1, sizeof *queries);
    if (!queries) return wf_fail_memory(err);
    for (size_t i = 0; i < n_rows; i++)
        queries[i] = (wf_query){WF_NO_ROW, rows[i], WF_NO_ROW};
    const wf_status st = wf_vectors_search(ctx, vectors, wf_vectors_count(vectors),
                                           (wf_queries){queries, n_rows}, k, hits, err);
    free(queries);
    return st;
}

wf_status wf_vectors_analogy(wf_context *ctx, const wf_vectors *vectors, uint32_t a, uint32_t b,
                             uint32_t c, uint32_t k, wf_hit *hits, wf_error *err)
{
    WF_TRY(check_row(vectors, WF_MAX(a, WF_MAX(b, c)), err));
    return wf_vectors_search(ctx, vectors, wf_vectors_count(vectors),
                             (wf_queries){&(wf_query){a, b, c}, 1}, k, hits, err);
}

wf_status wf_vectors_analogy_of(wf_context *ctx, const wf_vectors *vectors, const char *a,
                                const char *b, const char *c, uint32_t k, wf_hit *hits,
                                wf_error *err)
{
    const char *const keys[WF_N_EXCLUDED] = {a, b, c};
    const uint32_t n_rows = wf_vectors_count(vectors), dim = vectors->rows.dim;
    uint32_t rows[WF_N_EXCLUDED];
    float *values = malloc(WF_N_EXCLUDED * sizeof *values * dim);
    wf_status st = values ? WF_OK : wf_fail_memory(err);
    for (uint32_t i = 0; st == WF_OK && i < WF_N_EXCLUDED; i++) {
        rows[i] = WF_MIN(wf_vectors_find(vectors, keys[i], strlen(keys[i])), n_rows + i);
        st = wf_vectors_look_up(vectors, keys[i], strlen(keys[i]), values + (size_t)i * dim, err);
    }
    if (st == WF_OK)
        st = wf_vectors_search(ctx, vectors, n_rows,
                               (wf_queries){&(wf_query){rows[0], rows[1], rows[2]}, 1, values}, k,
                               hits, err);
    free(values);
    return st;
}

wf_status wf_vectors_nearest_to(wf_context *ctx, const wf_vectors *vectors, const float *values,
                                size_t n_queries, uint32_t k, wf_hit *hits, wf_error *err)
{
    const uint32_t n_rows = wf_vectors_count(vectors), dim = vectors->rows.dim;
    WF_TRY(wf_check_range("the number of queries", (double)n_queries, 0, WF_MAX_KEYS, err));
    for (size_t i = 0; i < n_queries * dim; i++)
        if (!isfinite(values[i]))
            return wf_fail(err, WF_ERR_ARGUMENT, "query %zu has a value that is not finite",
                           i / dim);
    wf_query *queries = calloc(n_queries + 1, sizeof *queries);
    if (!queries) return wf_fail_memory(err);
    for (uint32_t i = 0; i < n_queries; i++)
        queries[i] = (wf_query){WF_NO_ROW, n_rows + i, WF_NO_ROW};
    const wf_status st = wf_vectors_search(ctx, vectors, n_rows,
                                           (wf_queries){queries, n_queries, values}, k, hits, err);
    free(queries);
    for (size_t i = 0; i < n_queries; i++)
        for (size_t j = inverse_norm(values + i * dim, dim) > 0 ? k : 0; j < k; j++)
            hits[i * k + j] = wf_no_hit();
    return st;
}
