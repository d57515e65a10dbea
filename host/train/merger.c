#include "train/merger.h"

#include "backend/sparse.h"
#include "core/error.h"
#include "core/host.h"
#include "core/size.h"

#include <math.h>

#define BLOCK_FLOATS ((size_t)1 << 18) /* It stays in cache, and hides a network's latency. */
#define MAX_BLOCK_ROWS 16384
#define MIN_PARALLEL_ROWS 256
#define CYCLE_SCALE 23         /* See wf_plan_merges. */
#define MIN_MERGE_WORK 60000   /* Of each rank, between merges. */
#define MIN_UNSEEN_WORK 420000 /* Of all the others. It is what makes a rank's rows stale. */
#define MANY_RANKS 16          /* With fewer, half as many rows go stale within a cycle. */

/* Ranks that merge often agree on a change before any has made all of it, so the mean would be too
 * little. At 2, rows that each rank had settled would swing for ever. */
#define LEEWAY 1.5f

/* Some rows of a part, where the host can reach them. */
typedef struct block {
    wf_matrix rows;
    float *d_values;
} block;

/* More ranks need more merges, and so does a larger input, but less than in proportion. A cycle
 * takes time for each row. */
wf_merge_plan wf_plan_merges(const wf_team *team, double n_tokens, uint32_t n_rows, double least)
{
    const double n_ranks = wf_team_size(team);
    least = fmax(least, fmin(8, (double)MAX_BLOCK_ROWS / n_rows)); /* So few rows cost nothing. */
    const double n_cycles = ceil(fmax(sqrt(n_ranks * n_tokens / n_rows) / CYCLE_SCALE, least));
    const double work = fmax(MIN_MERGE_WORK, MIN_UNSEEN_WORK / fmax(n_ranks - 1, 1));
    const double n_levels = log2(n_tokens / n_ranks / n_cycles / work);
    return (wf_merge_plan){(uint32_t)n_cycles, (uint32_t)fmax(n_levels, 0)};
}

/* Not by the stride, which is each rank's own device's. */
static uint32_t block_rows(uint32_t dim)
{
    return (uint32_t)WF_MIN(BLOCK_FLOATS / dim, MAX_BLOCK_ROWS);
}

static size_t bytes_of(wf_matrix rows)
{
    return ((size_t)(rows.n_rows - 1) * rows.stride + rows.dim) * sizeof(float);
}

static wf_status fetch(const wf_merger *m, wf_matrix part, uint32_t first, block *b, wf_error *err)
{
    *b = (block){part, wf_row(part, first)};
    b->rows.n_rows = WF_MIN(part.n_rows - first, block_rows(part.dim));
    b->rows.values = m->staged ? m->staged : b->d_values;
    if (!m->staged) return WF_OK;
    m->device->runtime->download(m->device, WF_STREAM_0, m->staged, b->d_values, bytes_of(b->rows));
    return wf_device_drain(m->device, err);
}

static void put_back(const wf_merger *m, const block *b)
{
    if (m->staged)
        m->device->runtime->upload(m->device, WF_STREAM_0, b->d_values, m->staged,
                                   bytes_of(b->rows));
}

wf_status wf_merger_rebase(wf_merger *m, size_t part, wf_error *err)
{
    const wf_matrix rows = m->model.parts[part];
    m->device->runtime->download_rows(m->device, WF_STREAM_0, m->agreed[part], rows.values,
                                      rows.n_rows, rows.dim * sizeof(float),
                                      rows.stride * sizeof(float));
    return wf_device_drain(m->device, err);
}

wf_status wf_merger_open(wf_merger *m, wf_arena *arena, wf_error *err)
{
    m->sums = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, BLOCK_FLOATS, sizeof(float));
    m->squares = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, MAX_BLOCK_ROWS, sizeof(float));
    m->changed = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, MAX_BLOCK_ROWS, sizeof(uint32_t));
    const wf_matrix first = m->model.parts[0];
    if (!m->device->sees_host_memory)
        m->staged = wf_arena_take_host(arena, WF_PINNED_MEMORY, block_rows(first.dim),
                                       first.stride * sizeof(float));
    for (size_t i = 0; i < m->model.n_parts; i++) {
        const wf_matrix part = m->model.parts[i];
        m->agreed[i] =
            wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, part.n_rows, part.dim * sizeof(float));
        WF_TRY(wf_device_drain(m->device, err));
        WF_TRY(wf_merger_rebase(m, i, err));
    }
    return WF_OK;
}

static void measure_changes(const wf_merger *m, wf_matrix rows, const float *agreed)
{
    const size_t dim = rows.dim;
#pragma omp parallel for num_threads(m->n_threads) if (rows.n_rows > MIN_PARALLEL_ROWS)
    for (uint32_t row = 0; row < rows.n_rows; row++) {
        const float *now = wf_row(rows, row), *then = agreed + row * dim;
        float square = 0;
#pragma omp simd reduction(+ : square)
        for (size_t i = 0; i < dim; i++)
            square += (now[i] - then[i]) * (now[i] - then[i]);
        m->squares[row] = square;
    }
}

static void take_changes(const wf_merger *m, wf_matrix rows, const float *agreed, size_t n_changed)
{
    const size_t dim = rows.dim;
#pragma omp parallel for num_threads(m->n_threads) if (n_changed > MIN_PARALLEL_ROWS)
    for (size_t k = 0; k < n_changed; k++) {
        const float *now = wf_row(rows, m->changed[k]), *then = agreed + m->changed[k] * dim;
#pragma omp simd
        for (size_t i = 0; i < dim; i++)
            m->sums[k * dim + i] = now[i] - then[i];
    }
}

static void add_changes(const wf_merger *m, wf_matrix rows, float *agreed, size_t n_changed)
{
    const size_t dim = rows.dim;
#pragma omp parallel for num_threads(m->n_threads) if (n_changed > MIN_PARALLEL_ROWS)
    for (size_t k = 0; k < n_changed; k++) {
        const float *sum = m->sums + k * dim;
        float *now = wf_row(rows, m->changed[k]), *then = agreed + m->changed[k] * dim, square = 0;
#pragma omp simd reduction(+ : square)
        for (size_t i = 0; i < dim; i++)
            square += sum[i] * sum[i];
        const float scale = wf_overlap_scale(LEEWAY * m->squares[m->changed[k]], square);
#pragma omp simd
        for (size_t i = 0; i < dim; i++)
            now[i] = then[i] += scale * sum[i];
    }
}

/* The squared lengths go first. They show which rows no rank has changed: often two in five. */
static wf_status merge_block(wf_merger *m, wf_matrix rows, float *agreed, wf_error *err)
{
    measure_changes(m, rows, agreed);
    WF_TRY(wf_team_sum(m->team, m->squares, rows.n_rows, WF_FLOATS, err));
    size_t n_changed = 0;
    for (uint32_t row = 0; row < rows.n_rows; row++)
        if (m->squares[row] != 0) m->changed[n_changed++] = row;
    take_changes(m, rows, agreed, n_changed);
    WF_TRY(wf_team_sum(m->team, m->sums, n_changed * rows.dim, WF_FLOATS, err));
    add_changes(m, rows, agreed, n_changed);
    return WF_OK;
}

static wf_status merge_rows(wf_merger *m, wf_matrix part, float *agreed, wf_error *err)
{
    block b;
    for (uint32_t first = 0; first < part.n_rows; first += b.rows.n_rows) {
        WF_TRY(fetch(m, part, first, &b, err));
        WF_TRY(merge_block(m, b.rows, agreed + (size_t)first * part.dim, err));
        put_back(m, &b);
    }
    return wf_device_drain(m->device, err);
}

wf_status wf_merge_next(wf_merger *m, bool *has_merged_all, wf_error *err)
{
    WF_TRY(wf_device_drain(m->device, err));
    const double began = wf_now();
    const uint32_t n_levels = m->plan.n_levels;
    const uint32_t n_doublings = (uint32_t)__builtin_ctzll(++m->n_merges);
    const uint32_t level = n_levels - WF_MIN(n_doublings, n_levels);
    const uint32_t n_halvings = level + (level > 0 && wf_team_size(m->team) < MANY_RANKS);
    *has_merged_all = level == 0;
    wf_status st = WF_OK;
    wf_range_push("merge");
    for (size_t i = 0; st == WF_OK && i < m->model.n_parts; i++) {
        wf_matrix part = m->model.parts[i];
        part.n_rows = (uint32_t)wf_div_up(part.n_rows, (size_t)1 << n_halvings);
        st = merge_rows(m, part, m->agreed[i], err);
    }
    wf_range_pop();
    m->seconds += wf_now() - began;
    return st;
}

wf_status wf_merge_owned(wf_merger *m, wf_matrix part, uint32_t n_words, wf_error *err)
{
    WF_TRY(wf_device_drain(m->device, err));
    const double began = wf_now();
    const size_t row_bytes = part.dim * sizeof(float);
    block b;
    for (uint32_t first = 0; first < part.n_rows; first += b.rows.n_rows) {
        WF_TRY(fetch(m, part, first, &b, err));
        memset(m->sums, 0, b.rows.n_rows * row_bytes);
        for (uint32_t row = 0; row < b.rows.n_rows; row++)
            if (wf_is_dealt_to(wf_team_place(m->team), (first + row) % n_words))
                memcpy(m->sums + (size_t)row * part.dim, wf_row(b.rows, row), row_bytes);
        WF_TRY(wf_team_sum(m->team, m->sums, (size_t)b.rows.n_rows * part.dim, WF_FLOATS, err));
        for (uint32_t row = 0; row < b.rows.n_rows; row++)
            memcpy(wf_row(b.rows, row), m->sums + (size_t)row * part.dim, row_bytes);
        put_back(m, &b);
    }
    m->seconds += wf_now() - began;
    return wf_device_drain(m->device, err);
}
