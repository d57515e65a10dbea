#include "graph/operator.h"

#include "core/error.h"
#include "core/size.h"

#define MAX_CHUNK_ENTRIES ((size_t)1 << 23)

static void reserve(wf_operator *op, wf_arena *arena)
{
    for (int i = 0; i < 2 && op->capacity; i++) {
        op->blocks[i] =
            wf_arena_take_host(arena, WF_PINNED_MEMORY, wf_chunk_bytes(op->capacity), 1);
        op->d_blocks[i] = wf_arena_take(arena, WF_FOR_INPUT, wf_chunk_bytes(op->capacity), 1);
    }
    for (int i = 0; i < 2 && !op->capacity; i++) {
        const wf_sparse a = wf_stored_view(op->stored[i]);
        const size_t n_bytes = wf_stored_n_entries(op->stored[i]) * sizeof(float);
        op->resident[i] = (wf_sparse){
            wf_arena_view(arena, WF_FOR_INPUT, a.starts, ((size_t)a.n_rows + 1) * sizeof *a.starts),
            wf_arena_view(arena, WF_FOR_INPUT, a.columns, n_bytes),
            wf_arena_view(arena, WF_FOR_INPUT, a.values, n_bytes), a.n_rows};
    }
}

static size_t measure(wf_operator *op)
{
    wf_arena measured = {.device = op->device, .only_measures = true};
    reserve(op, &measured);
    return wf_arena_total(&measured);
}

wf_status wf_operator_open(wf_operator *op, const wf_host *host, wf_arena *arena, size_t n_more,
                           wf_error *err)
{
    wf_device *device = op->device = arena->device;
    const size_t budget_bytes = arena->budget_bytes;
    const bool has_spilled =
        !wf_stored_view(op->stored[0]).values || !wf_stored_view(op->stored[1]).values;
    if (has_spilled || n_more + measure(op) > budget_bytes) {
        const size_t longest =
            WF_MAX(wf_stored_longest(op->stored[0]), wf_stored_longest(op->stored[1]));
        size_t wanted =
            WF_MIN(WF_MIN(MAX_CHUNK_ENTRIES, host->memory_bytes / 8 / wf_chunk_bytes(1)),
                   wf_stored_n_entries(op->stored[0]));
        for (; op->capacity = WF_MAX(wanted, longest), n_more + measure(op) > budget_bytes;
             wanted /= 2)
            if (wanted <= longest) return wf_arena_refuse(arena, n_more + measure(op), err);

        wf_say(host, WF_NOTE, "the matrix of %s streams%s through %s",
               wf_phrase_bytes(4 * op->stored[0]->values.size).text,
               has_spilled ? " from disk" : "", wf_phrase_bytes(measure(op)).text);
        for (int i = 0; i < WF_N_STREAMS; i++)
            op->copied[i] = device->runtime->event_create(device);
    }
    reserve(op, arena);
    return wf_device_status(device, err);
}

void wf_operator_close(wf_operator *op)
{
    for (int i = 0; op->device && i < WF_N_STREAMS; i++)
        op->device->runtime->event_free(op->device, op->copied[i]);
}

/* Chunks write different rows, so their kernels may overlap. */
static wf_status stream_chunks(const wf_operator *op, const wf_stored *a, wf_matrix b,
                               wf_matrix product, wf_error *err)
{
    wf_device *device = op->device;
    const wf_runtime *runtime = device->runtime;
    wf_sparse rows;
    for (uint32_t first = 0, n = 0; first < a->n_rows; first += rows.n_rows, n++) {
        const wf_stream own = n % WF_N_STREAMS;
        if (n >= WF_N_STREAMS) WF_TRY(wf_device_wait(device, op->copied[own], err));
        WF_TRY(wf_stored_read(a, first, op->blocks[own], op->capacity, &rows, err));

        const wf_sparse to = wf_chunk_at(op->d_blocks[own], op->capacity, rows.n_rows);
        const size_t n_bytes = rows.starts[rows.n_rows] * sizeof(float);
        runtime->upload(device, own, (void *)to.starts, rows.starts,
                        (rows.n_rows + 1) * sizeof *rows.starts);
        runtime->upload(device, own, (void *)to.columns, rows.columns, n_bytes);
        runtime->upload(device, own, (void *)to.values, rows.values, n_bytes);
        runtime->record(device, own, op->copied[own]);
        device->sparse->multiply(device, own, to, b, wf_rows_of(product, first, rows.n_rows));
    }
    return WF_OK;
}

wf_status wf_operator_multiply(const wf_operator *op, bool is_transposed, wf_matrix b,
                               wf_matrix product, wf_error *err)
{
    wf_device *device = op->device;
    if (!op->capacity) {
        device->sparse->multiply(device, WF_STREAM_0, op->resident[is_transposed], b, product);
        return WF_OK;
    }
    WF_TRY(wf_device_drain(device, err));
    WF_TRY(stream_chunks(op, op->stored[is_transposed], b, product, err));
    return wf_device_drain(device, err);
}
