/* Nearest neighbours and analogies, against a search in double precision. */
#include "check.h"

#include "core/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Frees the values. */
static wf_vectors *vectors_of(float *values, uint32_t n_rows, uint32_t dim)
{
    char(*names)[12] = calloc(n_rows, sizeof *names);
    const char **keys = calloc(n_rows, sizeof *keys);
    for (uint32_t row = 0; row < n_rows; row++) {
        snprintf(names[row], sizeof names[row], "w%u", row);
        keys[row] = names[row];
    }
    wf_vectors *vectors;
    CHECK_OK(wf_vectors_create(keys, NULL, values, n_rows, dim, &vectors, &err));
    free(names);
    free(keys);
    free(values);
    return vectors;
}

static wf_vectors *random_vectors(uint32_t n_rows, uint32_t dim)
{
    uint64_t random = 3;
    float *values = calloc((size_t)n_rows * dim, sizeof *values);
    for (uint32_t row = 0; row < n_rows; row++)
        for (uint32_t i = 0; row != 4 && i < dim; i++) /* Row 4 is zero. */
            values[row * dim + i] = (float)((row + 1) * (next_uniform(&random) - 0.5));
    return vectors_of(values, n_rows, dim);
}

static void add_unit(double *sum, double sign, const wf_vectors *vectors, uint32_t row)
{
    const size_t dim = wf_vectors_dim(vectors);
    const float *values = wf_vectors_values(vectors) + row * dim;
    double square = 0;
    for (size_t i = 0; i < dim; i++)
        square += (double)values[i] * values[i];
    for (size_t i = 0; square > 0 && i < dim; i++)
        sum[i] += sign * values[i] / sqrt(square);
}

static double cosine(const wf_vectors *vectors, const uint32_t terms[3], uint32_t row)
{
    double query[64] = {0}, unit[64] = {0}, dot = 0, square = 0;
    for (int i = 0; i < 3; i++)
        if (terms[i] != WF_NO_ROW) add_unit(query, i == 0 ? -1 : 1, vectors, terms[i]);
    add_unit(unit, 1, vectors, row);
    for (size_t i = 0; i < WF_COUNT(query); i++) {
        dot += query[i] * unit[i];
        square += query[i] * query[i];
    }
    return square > 0 ? dot / sqrt(square) : 0;
}

/* Each hit must be the best that is left, but for rounding. */
static void check_hits(const wf_vectors *vectors, const uint32_t terms[3], const wf_hit *hits,
                       uint32_t k)
{
    const uint32_t n_rows = wf_vectors_count(vectors);
    double *left = calloc(n_rows, sizeof *left);
    for (uint32_t row = 0; row < n_rows; row++)
        left[row] = row == terms[0] || row == terms[1] || row == terms[2]
                        ? -INFINITY
                        : cosine(vectors, terms, row);
    for (uint32_t i = 0; i < k; i++) {
        double best = -INFINITY;
        for (uint32_t row = 0; row < n_rows; row++)
            best = fmax(best, left[row]);
        assert_int_equal(hits[i].row == WF_NO_ROW, isinf(best) != 0);
        if (hits[i].row == WF_NO_ROW) continue;
        check_close("the hit's cosine", i, hits[i].cosine, left[hits[i].row], 1e-5);
        check_close("the best cosine", i, hits[i].cosine, best, 1e-5);
        if (i > 0 && hits[i].cosine == hits[i - 1].cosine)
            assert_true(hits[i].row > hits[i - 1].row);
        left[hits[i].row] = -INFINITY;
    }
    free(left);
}

static void check_search(wf_context *ctx, uint32_t n_rows, uint32_t dim, uint32_t n_queries,
                         uint32_t k)
{
    wf_vectors *vectors = random_vectors(n_rows, dim);
    uint32_t *rows = calloc(n_queries, sizeof *rows);
    wf_hit *hits = calloc((size_t)n_queries * k, sizeof *hits);
    for (uint32_t i = 0; i < n_queries; i++)
        rows[i] = i % n_rows;

    CHECK_OK(wf_vectors_nearest(ctx, vectors, rows, n_queries, k, hits, &err));
    for (uint32_t i = 0; i < n_queries; i++)
        check_hits(vectors, (uint32_t[]){WF_NO_ROW, rows[i], WF_NO_ROW}, hits + (size_t)i * k, k);
    CHECK_OK(wf_vectors_analogy(ctx, vectors, 0, n_rows / 2, n_rows - 1, k, hits, &err));
    check_hits(vectors, (uint32_t[]){0, n_rows / 2, n_rows - 1}, hits, k);

    free(rows);
    free(hits);
    wf_vectors_free(vectors);
}

static void search_finds_the_best_rows(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    check_search(ctx, 1100, 50, 19, 10); /* Past a tile of rows, and a grid of queries. */
    check_search(ctx, 2100, 3, 2, 10);   /* Past the scores that a block loads at once. */
    check_search(ctx, 33, 3, 5, 40);     /* More hits than rows. */
    check_search(ctx, 1, 1, 1, 1);
    wf_context_free(ctx);
}

/* A GPU's thread has every 256th row, and keeps four at a time. Here the rows near the query are
 * those of two threads, at n_angles angles in no order, so that with few of them most hits tie. */
static void check_crowded(wf_context *ctx, uint32_t n_angles, uint32_t k)
{
    enum { THREADS = 256, N_ROWS = 11 * THREADS + 9, QUERY = 2 * THREADS + 7, MAX_HITS = 26 };
    float *values = calloc(N_ROWS, 2 * sizeof *values);
    for (uint32_t row = 0; row < N_ROWS; row++) {
        const bool is_near = row % THREADS == 7 || row % THREADS == 200;
        values[2 * row] = is_near ? 8 : -8;
        values[2 * row + 1] = row == QUERY ? 0 : (float)(wf_wang_hash(row) % n_angles);
    }
    wf_vectors *vectors = vectors_of(values, N_ROWS, 2);
    wf_hit hits[MAX_HITS];
    CHECK_OK(wf_vectors_nearest(ctx, vectors, (uint32_t[]){QUERY}, 1, k, hits, &err));
    check_hits(vectors, (uint32_t[]){WF_NO_ROW, QUERY, WF_NO_ROW}, hits, k);
    wf_vectors_free(vectors);
}

static void one_thread_may_hold_many_hits(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    check_crowded(ctx, 100, 26);
    check_crowded(ctx, 3, 26);
    check_crowded(ctx, 1, 26);
    check_crowded(ctx, 100, 9);
    wf_context_free(ctx);
}

static void queries_go_in_batches_that_fit(void **state)
{
    wf_context_options opts;
    wf_context_options_init(&opts, sizeof opts);
    opts.threads = 1;
    opts.device_memory_bytes = 16 * WF_KIB;
    wf_context *ctx = context_for(state, &opts);
    check_search(ctx, 300, 4, 25, 2);

    ctx->device_memory_bytes = 100;
    wf_vectors *vectors = random_vectors(300, 4);
    wf_hit hit;
    CHECK_FAILS(wf_vectors_analogy(ctx, vectors, 0, 1, 2, 1, &hit, &err), WF_ERR_MEMORY,
                "but 100 bytes");
    wf_vectors_free(vectors);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(search_finds_the_best_rows),
        ON_BOTH_BACKENDS(one_thread_may_hold_many_hits),
        ON_BOTH_BACKENDS(queries_go_in_batches_that_fit),
    };
    return RUN_TESTS(tests);
}
