/* Trials of kernels by themselves. */
#include "backend/dense.h"
#include "backend/word2vec_rules.h"
#include "core/error.h"
#include "core/size.h"
#include "corpus/corpus.h"
#include "graph/embed.h"
#include "graph/walks.h"
#include "verify/trials.h"
#include "word2vec/job.h"

#include <stdlib.h>

#define MAX_SOURCES 2000u
#define N_ROWS 300
#define RANDOM_RANGE 0.3f /* Keeps dot products far from the sigmoid's clamp, which is a jump. */

/* The arena owns the copy. */
static wf_status fetch(wf_trial *trial, const void *d_from, size_t n_bytes, void **copy,
                       wf_error *err)
{
    wf_device *device = trial->arena->device;
    *copy = wf_arena_take_host(trial->arena, WF_PAGEABLE_MEMORY, n_bytes, 1);
    if (*copy) device->runtime->download(device, WF_STREAM_0, *copy, d_from, n_bytes);
    return wf_device_drain(device, err);
}

static wf_status add_words(wf_trial *trial, const void *d_words, size_t n_words, wf_error *err)
{
    void *words;
    WF_TRY(fetch(trial, d_words, n_words * sizeof(uint32_t), &words, err));
    for (size_t i = 0; i < n_words; i++)
        WF_TRY(wf_trial_add(trial, ((uint32_t *)words)[i], err));
    return WF_OK;
}

static wf_status add_matrix(wf_trial *trial, wf_matrix matrix, wf_error *err)
{
    float *values;
    WF_TRY(wf_copy_matrix(trial->arena->device, matrix, &values, err));
    const wf_status st =
        wf_trial_add_floats(trial, values, (size_t)matrix.n_rows * matrix.dim, err);
    free(values);
    return st;
}

static wf_matrix random_matrix(wf_trial *trial, uint32_t n_rows, uint64_t seed)
{
    wf_device *device = trial->arena->device;
    const wf_matrix matrix = wf_arena_take_matrix(trial->arena, n_rows, WF_SAMPLE_DIM);
    if (matrix.values) device->matrix->init(device, WF_STREAM_0, matrix, seed, 1);
    return matrix;
}

wf_status wf_try_init(wf_trial *trial, wf_error *err)
{
    const wf_matrix matrix = random_matrix(trial, N_ROWS, 1);
    WF_TRY(wf_device_status(trial->arena->device, err));
    return add_matrix(trial, matrix, err);
}

/* Whole numbers under 2^10, all different, so that every product and sum is exact. */
wf_status wf_try_fragments(wf_trial *trial, wf_error *err)
{
    enum { A = 0, B = A + 16 * 8, C = B + 8 * 8, N_VALUES = C + 16 * 8 };
    wf_device *device = trial->arena->device;
    float values[N_VALUES];
    for (int i = 0; i < N_VALUES; i++)
        values[i] = (float)(i * 37 % N_VALUES) - N_VALUES / 2.0f;
    float *d_values = wf_arena_take(trial->arena, WF_FOR_INPUT, N_VALUES, sizeof *values);
    WF_TRY(wf_device_status(device, err));
    device->runtime->upload(device, WF_STREAM_0, d_values, values, sizeof values);
    trial->is_absent = !device->dense->multiply_fragments(device, WF_STREAM_0, d_values + A,
                                                          d_values + B, d_values + C);
    if (trial->is_absent)
        return wf_fail(err, WF_ERR_DEVICE, "%s: no tensor cores for TF32", device->info.id);
    return add_matrix(trial, (wf_matrix){d_values + C, 16, 8, 8}, err);
}

/* ---- word2vec: the corpus as one segment, and one batch ------------------------------------- */

typedef wf_status batch_fn(wf_trial *trial, wf_w2v_job *job, const wf_trainer *trainer,
                           const wf_batch *batch, wf_error *err);

static wf_status plan_and_call(wf_trial *trial, wf_w2v_job *job, batch_fn *then, wf_error *err)
{
    const wf_store *tokens = &job->corpus->tokens;
    const wf_trainer trainer = wf_w2v_trainer(job);
    trainer.reserve_model(job, trial->arena);
    trainer.reserve_slot(job, trial->arena, 0, 1);
    const size_t n_bytes = job->setup.segment * sizeof(uint32_t);
    void *words = wf_arena_take_host(trial->arena, WF_PAGEABLE_MEMORY, n_bytes, 1);
    WF_TRY(wf_device_status(job->device, err));
    WF_TRY(wf_store_read(tokens, 0, words, n_bytes, err));
    const wf_batch batch = {.n_elements = job->setup.segment,
                            .d_elements =
                                wf_arena_view(trial->arena, WF_FOR_INPUT, words, n_bytes)};
    WF_TRY(wf_device_status(job->device, err));
    trainer.prepare(job, &batch, WF_STREAM_0);
    WF_TRY(wf_device_drain(job->device, err));
    return then(trial, job, &trainer, &batch, err);
}

static wf_status with_plan(wf_trial *trial, batch_fn *then, wf_error *err)
{
    const wf_word2vec_options opts = wf_trial_word2vec_options(trial);
    wf_w2v_tables tables;
    wf_w2v_job job = {trial->arena->device, trial->samples->corpus, &opts, &tables};
    wf_status st = wf_w2v_tables_build(job.corpus, &opts, &tables, err);
    if (st == WF_OK) st = plan_and_call(trial, &job, then, err);
    wf_arena_free(trial->arena); /* It has views of the tables. */
    wf_w2v_tables_free(&tables);
    return st;
}

static wf_status add_plan(wf_trial *trial, wf_w2v_job *job, const wf_trainer *trainer,
                          const wf_batch *batch, wf_error *err)
{
    const wf_w2v_plan *plan = &job->slots[0].plan;
    const wf_w2v_counts counts = *job->slots[0].counts;
    if (!wf_w2v_has_groups(&job->setup)) {
        WF_TRY(add_words(trial, plan->words, counts.n_kept, err));
        return add_words(trial, plan->reaches, counts.n_kept, err);
    }
    WF_TRY(add_words(trial, plan->starts, counts.n_items + 1, err));
    WF_TRY(add_words(trial, plan->members, counts.n_kept, err));
    return add_words(trial, plan->samples, (size_t)2 * counts.n_items * job->setup.n_samples, err);
}

static wf_status train_batch(wf_trial *trial, wf_w2v_job *job, const wf_trainer *trainer,
                             const wf_batch *batch, wf_error *err)
{
    job->device->matrix->init(job->device, WF_STREAM_0, job->model.in, 1, RANDOM_RANGE);
    job->device->matrix->init(job->device, WF_STREAM_0, job->model.out, 2, RANDOM_RANGE);
    trainer->train(job, batch, WF_STREAM_0);
    WF_TRY(add_matrix(trial, job->model.in, err));
    return add_matrix(trial, job->model.out, err);
}

wf_status wf_try_plan(wf_trial *trial, wf_error *err)
{
    return with_plan(trial, add_plan, err);
}

wf_status wf_try_batch(wf_trial *trial, wf_error *err)
{
    return with_plan(trial, train_batch, err);
}

wf_status wf_try_bfloat16(wf_trial *trial, wf_error *err)
{
    wf_device *device = trial->arena->device;
    const uint32_t n_threads = device->n_threads;
    device->n_threads = 1;
    const wf_status st = wf_try_batch(trial, err);
    device->n_threads = n_threads;
    return st;
}

/* ---- Graphs ---------------------------------------------------------------------------------- */

static wf_status add_rows(void *user, wf_rows rows, wf_error *err)
{
    for (uint64_t at = 0; at < rows.starts[rows.count]; at++) {
        WF_TRY(wf_trial_add(user, rows.columns[at], err));
        WF_TRY(wf_trial_add(user, rows.values[at], err));
    }
    return WF_OK;
}

wf_status wf_try_colouring(wf_trial *trial, wf_error *err)
{
    wf_embedding e;
    wf_status st = wf_embedding_open(&e, trial->ctx, trial->samples->graph, NULL, err);
    e.sources.count = WF_MIN(e.sources.count, MAX_SOURCES);
    e.opts.max_per_row = 32; /* So that even a small graph's rows are cut. */
    if (st == WF_OK)
        st = wf_colour(trial->ctx, e.graph, &e.opts, e.sources, add_rows, trial, &e.seconds, err);
    free(e.sources.nodes);
    return st;
}

/* So strong a bias makes some steps run out of tries. */
wf_status wf_try_walks(wf_trial *trial, wf_error *err)
{
    wf_graph_options opts;
    wf_graph_options_init(&opts, sizeof opts);
    opts.solver = WF_GRAPH_WALKS;
    opts.walks = 2;
    opts.length = 12;
    opts.p = 0.05;
    opts.q = 2;
    const wf_graph *graph = trial->samples->graph;
    wf_embedding e;
    wf_store store = {0};
    uint64_t *counts = calloc(wf_n_columns(graph, &opts) + 1ull, sizeof *counts);
    if (!counts) return wf_fail_memory(err);
    wf_status st = wf_embedding_open(&e, trial->ctx, graph, &opts, err);
    e.sources.count = WF_MIN(e.sources.count, MAX_SOURCES);
    if (st == WF_OK) st = wf_make_walks(trial->ctx, graph, &e.opts, e.sources, &store, counts, err);
    for (size_t at = 0; st == WF_OK && at < store.size; at += sizeof(uint32_t)) {
        uint32_t token;
        st = wf_store_read(&store, at, &token, sizeof token, err);
        if (st == WF_OK) st = wf_trial_add(trial, token, err);
    }
    wf_store_free(&store);
    free(counts);
    free(e.sources.nodes);
    return st;
}

/* Row r has the multiples of r + 2, so some columns are long and the primes' are nearly empty. */
wf_status wf_try_transpose(wf_trial *trial, wf_error *err)
{
    enum { N_SPARSE_ROWS = 60, N_COLUMNS = 500, ROOM = 4 * N_COLUMNS };
    wf_arena *arena = trial->arena;
    wf_device *device = arena->device;
    struct entries {
        uint64_t starts[N_COLUMNS + 1];
        uint32_t columns[ROOM];
        float values[ROOM];
    } *a = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, 1, sizeof *a);
    WF_TRY(wf_device_status(device, err));
    memset(a, 0, sizeof *a);
    uint32_t n = 0;
    for (uint32_t row = 0; row < N_SPARSE_ROWS; a->starts[++row] = n) {
        for (uint32_t column = 0; column < N_COLUMNS; column += row + 2, n++) {
            a->columns[n] = column;
            a->values[n] = (float)n;
        }
    }

    const struct entries *d_a = wf_arena_view(arena, WF_FOR_INPUT, a, sizeof *a);
    struct entries *d_out = wf_arena_take_filled(arena, WF_FOR_MODEL, 1, sizeof *d_out, 0), *out;
    void *scratch = wf_arena_take(arena, WF_FOR_WORKSPACE,
                                  device->sparse->transpose_bytes(device, n, N_COLUMNS), 1);
    WF_TRY(wf_device_status(device, err));
    device->sparse->transpose(
        device, WF_STREAM_0, (wf_sparse){d_a->starts, d_a->columns, d_a->values, N_SPARSE_ROWS}, n,
        (wf_sparse_room){d_out->starts, d_out->columns, d_out->values, N_COLUMNS}, scratch);
    WF_TRY(fetch(trial, d_out, sizeof *d_out, (void **)&out, err));
    for (size_t i = 0; i <= N_COLUMNS; i++)
        WF_TRY(wf_trial_add(trial, (double)out->starts[i], err));
    for (size_t i = 0; i < n; i++)
        WF_TRY(wf_trial_add(trial, out->columns[i], err));
    return wf_trial_add_floats(trial, out->values, n, err);
}

/* Each row is twice as long as the last. Its columns are rows of a random matrix. */
static wf_status take_sparse(wf_trial *trial, uint32_t n_entries, wf_sparse *a, wf_error *err)
{
    enum { N_SPARSE_ROWS = 16 };
    wf_arena *arena = trial->arena;
    uint64_t *starts =
        wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, N_SPARSE_ROWS + 1, sizeof *starts);
    uint32_t *columns = wf_arena_take_host(arena, WF_PAGEABLE_MEMORY, n_entries, sizeof *columns);
    WF_TRY(wf_device_status(arena->device, err));
    for (uint32_t row = 0; row <= N_SPARSE_ROWS; row++)
        starts[row] = n_entries >> (N_SPARSE_ROWS - row);
    for (uint32_t i = 0; i < n_entries; i++)
        columns[i] = wf_below(wf_wang_hash(i), N_ROWS);
    *a = (wf_sparse){
        wf_arena_view(arena, WF_FOR_INPUT, starts, (N_SPARSE_ROWS + 1) * sizeof *starts),
        wf_arena_view(arena, WF_FOR_INPUT, columns, n_entries * sizeof *columns), NULL,
        N_SPARSE_ROWS};
    return WF_OK;
}

wf_status wf_try_sparse(wf_trial *trial, wf_error *err)
{
    const uint32_t n_entries = (uint32_t)trial->variant * WF_SPARSE_RUN;
    wf_arena *arena = trial->arena;
    wf_sparse a;
    WF_TRY(take_sparse(trial, n_entries, &a, err));
    const wf_matrix values = wf_arena_take_matrix(arena, 1, n_entries);
    const wf_matrix b = random_matrix(trial, N_ROWS, 1),
                    product = wf_arena_take_matrix(arena, a.n_rows, b.dim);
    WF_TRY(wf_device_status(arena->device, err));
    a.values = values.values;
    arena->device->matrix->init(arena->device, WF_STREAM_0, values, 2, 1);
    arena->device->sparse->multiply(arena->device, WF_STREAM_0, a, b, product);
    return add_matrix(trial, product, err);
}

/* The squares are one row. */
static wf_status take_changes(wf_trial *trial, wf_matrix *changes, wf_matrix *squares,
                              wf_error *err)
{
    wf_device *device = trial->arena->device;
    const wf_matrix now = random_matrix(trial, N_ROWS, 1);
    *changes = random_matrix(trial, N_ROWS, 2);
    *squares = wf_arena_take_matrix(trial->arena, 1, N_ROWS);
    WF_TRY(wf_device_status(device, err));
    device->sparse->take_changes(device, WF_STREAM_0, now, *changes, squares->values);
    return WF_OK;
}

wf_status wf_try_changes(wf_trial *trial, wf_error *err)
{
    wf_matrix changes, squares;
    WF_TRY(take_changes(trial, &changes, &squares, err));
    WF_TRY(add_matrix(trial, changes, err));
    return add_matrix(trial, squares, err);
}

/* A long row meets each change several times, so its changes overlap. */
wf_status wf_try_merge(wf_trial *trial, wf_error *err)
{
    wf_device *device = trial->arena->device;
    wf_matrix changes, squares;
    wf_sparse a;
    WF_TRY(take_sparse(trial, 3 * WF_SPARSE_RUN, &a, err));
    const wf_matrix rows = random_matrix(trial, a.n_rows, 3);
    WF_TRY(take_changes(trial, &changes, &squares, err));
    device->sparse->merge_changes(device, WF_STREAM_0, a, changes, squares.values, rows);
    return add_matrix(trial, rows, err);
}

wf_status wf_try_gram(wf_trial *trial, wf_error *err)
{
    wf_device *device = trial->arena->device;
    const wf_matrix a = random_matrix(trial, N_ROWS, 1);
    const size_t n_cells = (size_t)a.stride * a.stride;
    double *scratch = wf_arena_take(trial->arena, WF_FOR_WORKSPACE,
                                    device->dense->n_scratch(device, a), sizeof *scratch);
    double *d_gram =
        wf_arena_take_filled(trial->arena, WF_FOR_WORKSPACE, n_cells, sizeof *d_gram, 0);
    WF_TRY(wf_device_status(device, err));
    device->dense->add_gram(device, WF_STREAM_0, a, scratch, d_gram);
    void *gram;
    WF_TRY(fetch(trial, d_gram, n_cells * sizeof *d_gram, &gram, err));
    for (size_t i = 0; i < a.dim; i++)
        for (size_t j = i; j < a.dim; j++)
            WF_TRY(wf_trial_add(trial, ((double *)gram)[i * a.stride + j], err));
    return WF_OK;
}

wf_status wf_try_transform(wf_trial *trial, wf_error *err)
{
    wf_device *device = trial->arena->device;
    const wf_matrix a = random_matrix(trial, N_ROWS, 1), t = random_matrix(trial, a.stride, 2);
    const wf_matrix product = wf_arena_take_matrix(trial->arena, N_ROWS, a.dim);
    WF_TRY(wf_device_status(device, err));
    device->dense->transform(device, WF_STREAM_0, a, t.values, product.values);
    return add_matrix(trial, product, err);
}
