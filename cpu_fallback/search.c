/* Mirrors cuda/search.cu. A thread owns some queries, and scores them against a tile of rows at a
 * time, so that the scores are still in its cache when it picks from them. */
#include "cpu.h"

#include "core/size.h"

#include <cblas.h>
#include <omp.h>

enum { TILE_QUERIES = 256, TILE_ROWS = 512, GLANCE_ROWS = 32 };

static size_t n_scratch(const wf_device *device, uint32_t n_queries, uint32_t n_rows)
{
    return (size_t)device->n_threads * WF_MIN(n_queries, TILE_QUERIES) * TILE_ROWS;
}

/* The hits so far are a heap with the worst on top. Puts a hit in its place. */
static void replace_worst(wf_hit *heap, uint32_t n, wf_hit hit)
{
    size_t at = 0;
    for (size_t child = 1; child < n; at = child, child = 2 * at + 1) {
        child += child + 1 < n && wf_hit_is_better(heap[child], heap[child + 1]);
        if (!wf_hit_is_better(hit, heap[child])) break;
        heap[at] = heap[child];
    }
    heap[at] = hit;
}

static void sort_best_first(wf_hit *heap, uint32_t n)
{
    while (n-- > 1) {
        const wf_hit last = heap[n];
        heap[n] = heap[0];
        replace_worst(heap, n, last);
    }
}

static bool any_above(const float *dots, const float *inverse_norms, float cosine)
{
    int n_above = 0;
#pragma omp simd reduction(+ : n_above)
    for (uint32_t i = 0; i < GLANCE_ROWS; i++)
        n_above += dots[i] * inverse_norms[i] > cosine;
    return n_above;
}

/* After the first tiles, few rows beat the worst hit, so most are passed over at a glance. */
static void pick(const wf_search *search, uint32_t query, const float *dots, uint32_t first_row,
                 uint32_t n_rows)
{
    wf_hit *heap = search->hits + (size_t)query * search->k;
    const float *inverse_norms = search->inverse_norms + first_row;
    const wf_excluded excluded = wf_excluded_from(search, query);
    for (uint32_t first = 0; first < n_rows; first += GLANCE_ROWS) {
        if (first + GLANCE_ROWS <= n_rows &&
            !any_above(dots + first, inverse_norms + first, heap->cosine))
            continue;
        for (uint32_t i = first; i < WF_MIN(first + GLANCE_ROWS, n_rows); i++) {
            const wf_hit hit = {first_row + i, dots[i] * inverse_norms[i]};
            if (hit.cosine > heap->cosine && !wf_is_excluded(excluded, hit.row))
                replace_worst(heap, search->k, hit);
        }
    }
}

static void search_queries(const wf_search *search, uint32_t first, uint32_t n, float *dots)
{
    const size_t dim = search->dim, k = search->k;
    for (size_t i = first * k; i < (first + n) * k; i++)
        search->hits[i] = wf_no_hit();

    for (uint32_t row = 0; row < search->n_rows; row += TILE_ROWS) {
        const uint32_t n_rows = WF_MIN(search->n_rows - row, TILE_ROWS);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)n, (int)n_rows, (int)dim, 1,
                    search->queries + first * dim, (int)dim, search->rows + row * dim, (int)dim, 0,
                    dots, TILE_ROWS);
        for (size_t i = 0; i < n; i++)
            pick(search, first + (uint32_t)i, dots + i * TILE_ROWS, row, n_rows);
    }
    for (size_t i = first; i < first + n; i++)
        sort_best_first(search->hits + i * k, search->k);
}

static void search_all(wf_device *device, wf_stream stream, const wf_search *search)
{
    const uint32_t n_queries = search->n_queries;
    const uint32_t step = (uint32_t)WF_MIN(wf_div_up(n_queries, device->n_threads), TILE_QUERIES);
#pragma omp parallel num_threads(device->n_threads)
    {
        omp_set_num_threads(1); /* For OpenBLAS, and only within this region. */
        float *dots = search->scratch + (size_t)omp_get_thread_num() * step * TILE_ROWS;
#pragma omp for schedule(dynamic)
        for (uint32_t first = 0; first < n_queries; first += step)
            search_queries(search, first, WF_MIN(n_queries - first, step), dots);
    }
}

const wf_search_kernels wf_cpu_search = {.n_scratch = n_scratch, .search = search_all};
