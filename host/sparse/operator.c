#include "sparse/operator.h"

#include "core/error.h"
#include "core/size.h"

#define MAX_CHUNK_ENTRIES ((size_t)1 << 23)

enum { COPIED, N_MARKS };

static wf_sparse view(wf_arena *arena, const wf_stored *matrix)
{
    const wf_sparse a = wf_stored_view(matrix);
    return (wf_sparse){wf_arena_view(arena, WF_FOR_INPUT, a.starts, matrix->starts.size),
                       wf_arena_view(arena, WF_FOR_INPUT, a.columns, matrix->columns.size),
                       wf_arena_view(arena, WF_FOR_INPUT, a.values, matrix->values.size), a.n_rows};
}

static bool has_spilled(const wf_stored *matrix)
{
    return !wf_stored_view(matrix).values;
}

/* ---- Transposed by the device ---------------------------------------------------------------- */

/* With n_more bytes for whatever else is wanted at the same time. */
static void reserve_both(void *self, wf_arena *arena, size_t n_more)
{
    wf_operator *op = self;
    const uint64_t n_entries = wf_stored_n_entries(op->matrix);
    op->resident[0] = view(arena, op->matrix);
    wf_arena_take(arena, WF_FOR_WORKSPACE, n_more, 1);
    op->room = (wf_sparse_room){
        wf_arena_take(arena, WF_FOR_INPUT, (size_t)op->n_columns + 1, sizeof(uint64_t)),
        wf_arena_take(arena, WF_FOR_INPUT, n_entries, sizeof(uint32_t)),
        wf_arena_take(arena, WF_FOR_INPUT, n_entries, sizeof(float)), op->n_columns};
}

static size_t scratch_bytes(const wf_operator *op)
{
    return op->device->sparse->transpose_bytes(op->device, wf_stored_n_entries(op->matrix),
                                               op->n_columns);
}

/* The scratch is gone again before the caller takes its n_more bytes. */
static bool can_device_transpose(wf_operator *op, const wf_arena *arena)
{
    size_t n_more = WF_MAX(scratch_bytes(op), op->n_more);
    return !has_spilled(op->matrix) &&
           wf_fit(arena, reserve_both, op, n_more, n_more, &n_more, NULL) == WF_OK;
}

static wf_status transpose_on_device(wf_operator *op, wf_arena *arena, wf_error *err)
{
    wf_device *device = op->device;
    wf_arena brief = {.device = device};
    reserve_both(op, arena, 0);
    const wf_sparse_room out = op->room;
    void *scratch = wf_arena_take(&brief, WF_FOR_WORKSPACE, scratch_bytes(op), 1);
    if (scratch)
        device->sparse->transpose(device, WF_STREAM_0, op->resident[0],
                                  wf_stored_n_entries(op->matrix), out, scratch);
    op->resident[1] = (wf_sparse){out.starts, out.columns, out.values, out.n_rows};
    wf_arena_free(&brief);
    return wf_device_status(device, err);
}

/* ---- Transposed by the host ------------------------------------------------------------------ */

/* With a capacity of 0, nothing streams. The caller's bytes count, but it takes them later. */
static void reserve(void *self, wf_arena *arena, size_t capacity)
{
    wf_operator *op = self;
    op->capacity = capacity;
    if (arena->only_measures) wf_arena_take(arena, WF_FOR_WORKSPACE, op->n_more, 1);
    for (int i = 0; i < WF_N_SLOTS && capacity; i++) {
        op->blocks[i] = wf_arena_take_host(arena, WF_PINNED_MEMORY, wf_chunk_bytes(capacity), 1);
        op->d_blocks[i] = wf_arena_take(arena, WF_FOR_INPUT, wf_chunk_bytes(capacity), 1);
    }
    if (capacity) return;
    op->resident[0] = view(arena, op->matrix);
    op->resident[1] = view(arena, &op->transposed);
}

static wf_status transpose_on_host(wf_operator *op, const wf_host *host, wf_arena *arena,
                                   wf_error *err)
{
    size_t capacity = 0;
    WF_TRY(wf_stored_transpose(op->matrix, op->n_columns, host, &op->transposed, err));
    const bool is_on_disk = has_spilled(op->matrix) || has_spilled(&op->transposed);
    if (is_on_disk || wf_fit(arena, reserve, op, 0, 0, &capacity, NULL) != WF_OK) {
        const size_t longest =
            WF_MAX(wf_stored_longest(op->matrix), wf_stored_longest(&op->transposed));
        const size_t wanted =
            WF_MIN(WF_MIN(MAX_CHUNK_ENTRIES, host->memory_bytes / 8 / wf_chunk_bytes(1)),
                   wf_stored_n_entries(op->matrix));
        WF_TRY(wf_fit(arena, reserve, op, longest, wanted, &capacity, err));
        wf_say(host, WF_NOTE, "the matrix of %s streams%s through %s",
               wf_phrase_bytes(4 * op->matrix->values.size).text, is_on_disk ? " from disk" : "",
               wf_phrase_bytes(WF_N_SLOTS * wf_chunk_bytes(capacity)).text);
        op->ring = wf_ring_open(op->device, WF_N_SLOTS, N_MARKS);
    }
    reserve(op, arena, capacity);
    return wf_device_status(op->device, err);
}

/* ---- Either ---------------------------------------------------------------------------------- */

wf_status wf_operator_open(wf_operator *op, const wf_host *host, wf_arena *arena, size_t n_more,
                           wf_error *err)
{
    op->device = arena->device;
    op->n_more = n_more;
    return can_device_transpose(op, arena) ? transpose_on_device(op, arena, err)
                                           : transpose_on_host(op, host, arena, err);
}

void wf_operator_close(wf_operator *op)
{
    if (op->transposed.n_rows) wf_device_drain(op->device, NULL); /* It may still be read. */
    wf_stored_free(&op->transposed);
    wf_ring_close(&op->ring);
}

static void multiply(wf_device *device, wf_stream stream, wf_sparse a, wf_matrix b,
                     wf_matrix product)
{
    a.is_sorted = true;
    device->sparse->multiply(device, stream, a, b, product);
}

/* Chunks write different rows, so their kernels may overlap. */
static wf_status stream_chunks(const wf_operator *op, const wf_stored *a, wf_matrix b,
                               wf_matrix product, wf_error *err)
{
    wf_device *device = op->device;
    const wf_runtime *runtime = device->runtime;
    wf_sparse rows;
    for (uint32_t first = 0, n = 0; first < a->n_rows; first += rows.n_rows, n++) {
        const wf_stream own = (wf_stream)wf_ring_slot(&op->ring, n);
        if (n >= WF_N_SLOTS) WF_TRY(wf_ring_wait(&op->ring, n, COPIED, err));
        WF_TRY(wf_stored_read(a, first, op->blocks[own], op->capacity, &rows, err));

        const wf_sparse to = wf_chunk_at(op->d_blocks[own], op->capacity, rows.n_rows);
        const size_t n_bytes = rows.starts[rows.n_rows] * sizeof(float);
        runtime->upload(device, own, (void *)to.starts, rows.starts,
                        (rows.n_rows + 1) * sizeof *rows.starts);
        runtime->upload(device, own, (void *)to.columns, rows.columns, n_bytes);
        runtime->upload(device, own, (void *)to.values, rows.values, n_bytes);
        wf_ring_mark(&op->ring, n, COPIED, own);
        multiply(device, own, to, b, wf_rows_of(product, first, rows.n_rows));
    }
    return WF_OK;
}

wf_status wf_operator_multiply(const wf_operator *op, bool is_transposed, wf_matrix b,
                               wf_matrix product, wf_error *err)
{
    wf_device *device = op->device;
    if (!op->capacity) {
        multiply(device, WF_STREAM_0, op->resident[is_transposed], b, product);
        return WF_OK;
    }
    WF_TRY(wf_device_drain(device, err));
    WF_TRY(stream_chunks(op, is_transposed ? &op->transposed : op->matrix, b, product, err));
    return wf_device_drain(device, err);
}
