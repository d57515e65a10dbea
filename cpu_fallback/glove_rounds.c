/* Mirrors the rounds of cuda/glove.cu, with sums in a fixed order and no locks.
 *
 * The model stands still through a round, so a record's gift to its context is a multiple of its
 * word's row. Threads first share out the items, in chunks, and file a short note of each gift in
 * the bucket of its row. Then they share out the buckets, whose sums fit a core's cache, and add
 * the gifts in the order of the chunks. Little but the notes passes between cores. */
#include "crew.h"
#include "glove.h"

enum {
    N_CHUNKS = 64,   /* At most. */
    CHUNK_STEP = 32, /* A chunk has a multiple of so many items. */
    N_BUCKETS = 128, /* For the words, and as many for the contexts. */
    BLOCK_ROWS = 16, /* They share a bucket, as their loads share a cache line. */
    SIDE_BY_SIDE = 2,
    NOTES_AHEAD = 4,
};

typedef struct note {
    uint32_t row;
    uint32_t giver; /* For a context, a word. For a word, an item. */
    float error;    /* A context's. */
    float load;
} note;

/* Where each bucket's notes begin and end, among a chunk's. */
typedef struct __attribute__((aligned(64))) chunk {
    uint32_t starts[2 * N_BUCKETS + 1];
} chunk;

typedef struct round_room {
    wf_vec *changes; /* Each item's to the two parts of its word. With Adam, its gradients' sum. */
    chunk *chunks;
    note *notes;
} round_room;

static size_t changes_bytes(const wf_glove_model *model)
{
    return wf_round_up(2 * sizeof(float) * model->width * model->in_flight, 64);
}

static size_t most_chunks(const wf_glove_model *model)
{
    return WF_MIN(wf_div_up(model->in_flight, CHUNK_STEP), N_CHUNKS);
}

size_t wf_cpu_glove_round_bytes(const wf_glove_model *model)
{
    return changes_bytes(model) + most_chunks(model) * sizeof(chunk) +
           (WF_GLOVE_ITEM_RECORDS + 1) * sizeof(note) * model->in_flight;
}

static round_room room_of(const wf_glove_model *model)
{
    chunk *chunks = (chunk *)(model->workspace + changes_bytes(model));
    return (round_room){(wf_vec *)model->workspace, chunks, (note *)(chunks + most_chunks(model))};
}

WF_INLINE const wf_vec *row_of(const worker *w, uint32_t row)
{
    return side_of(w, row, WF_EFFECT_KEEP).row;
}

/* The words' buckets come first, and then the contexts'. */
WF_INLINE uint32_t bucket_at(uint32_t place, bool is_context)
{
    return place + is_context * N_BUCKETS;
}

WF_INLINE uint32_t bucket_of(uint32_t row, bool is_context)
{
    return bucket_at(row / BLOCK_ROWS % N_BUCKETS, is_context);
}

/* ---- Items ----------------------------------------------------------------------------------- */

/* With AdaGrad, the word's row moves in own. Returns the miss. */
WF_INLINE float step_word(const worker *w, const wf_vec *word, wf_vec *own, uint32_t row,
                          float log_count, float weight)
{
    const wf_vec *gains = (const wf_vec *)w->model.gains, *context = row_of(w, row);
    const float miss = dot(w, w->is_adam ? word : own, context) - log_count;
    for (size_t v = 0; v < w->n_vecs; v++) {
        const wf_vec gradient = weight * miss * (gains[v] * context[v]);
        if (w->is_adam)
            own[v] += gradient;
        else
            move(w, (side){own, 0, WF_EFFECT_STORE}, (wf_glove_decay){0}, v, gradient);
    }
    return miss;
}

/* Each record of an item waits for the one before, so a few items take turns. ends are where the
 * buckets' next notes go. Returns the sum of f d^2. */
WF_INLINE float note_items(const worker *w, round_room room, const wf_glove_item *items,
                           uint32_t first, uint32_t end, uint32_t *ends)
{
    const uint32_t n = WF_MIN(end - first, SIDE_BY_SIDE);
    const size_t n_own = 2 * w->n_vecs;
    const wf_glove_item *own = items + first, *next[SIDE_BY_SIDE];
    wf_vec *changes = room.changes + first * n_own;
    float weights[SIDE_BY_SIDE][WF_GLOVE_ITEM_RECORDS], loss = 0;
    uint32_t longest = 0;
    for (uint32_t k = 0; k < n; k++) {
        next[k] = items + WF_MIN(first + k + SIDE_BY_SIDE, end - 1);
        longest = WF_MAX(longest, own[k].n_records);
        for (size_t v = 0; v < n_own; v++)
            changes[k * n_own + v] = w->is_adam ? wf_splat(0) : row_of(w, own[k].word)[v];
        const float load = fminf(weigh(w, own + k, weights[k]), WF_GLOVE_MAX_LOAD);
        room.notes[ends[bucket_of(own[k].word, false)]++] = (note){own[k].word, first + k, 0, load};
        wf_prefetch_to_read((const float *)row_of(w, next[k]->word), 2 * w->model.width);
    }
    for (uint32_t place = 0; place < longest; place++) {
        for (uint32_t k = 0; k < n; k++) {
            if (place >= own[k].n_records) continue;
            wf_prefetch_to_read((const float *)row_of(w, row_ahead(w, own + k, next[k], place)),
                                w->model.width);
            const uint32_t row = w->model.n_words + own[k].contexts[place];
            const float weight = weights[k][place];
            const float miss = step_word(w, row_of(w, own[k].word), changes + k * n_own, row,
                                         own[k].log_counts[place], weight);
            room.notes[ends[bucket_of(row, true)]++] =
                (note){row, own[k].word, weight * miss, weight};
            loss += weight * miss * miss;
        }
    }
    for (uint32_t k = 0; !w->is_adam && k < n; k++)
        for (size_t v = 0; v < n_own; v++)
            changes[k * n_own + v] -= row_of(w, own[k].word)[v];
    return loss;
}

WF_INLINE double note_chunk(const worker *w, round_room room, const wf_glove_item *items,
                            uint32_t first, uint32_t end, chunk *out)
{
    uint32_t ends[2 * N_BUCKETS] = {0};
    for (const wf_glove_item *item = items + first; item < items + end; item++) {
        ends[bucket_of(item->word, false)]++;
        for (uint32_t i = 0; i < item->n_records; i++)
            ends[bucket_of(w->model.n_words + item->contexts[i], true)]++;
    }
    out->starts[0] = first * (WF_GLOVE_ITEM_RECORDS + 1);
    for (size_t i = 0; i < WF_COUNT(ends); i++)
        out->starts[i + 1] = out->starts[i] + ends[i];
    memcpy(ends, out->starts, sizeof ends);

    double loss = 0;
    for (uint32_t i = first; i < end; i += SIDE_BY_SIDE)
        loss += note_items(w, room, items, i, end, ends);
    return loss;
}

/* ---- Buckets --------------------------------------------------------------------------------- */

WF_INLINE const wf_vec *gift_of(const worker *w, round_room room, note n, bool is_context)
{
    return is_context ? row_of(w, n.giver) : room.changes + 2 * w->n_vecs * n.giver;
}

/* A context's sums are of its gradients and their squares. */
WF_INLINE void add_gift(const worker *w, const wf_vec *gift, note n, bool is_context)
{
    const wf_vec *gains = (const wf_vec *)w->model.gains + w->n_vecs;
    wf_vec *sums = (wf_vec *)wf_row(w->model.sums, n.row);
    for (size_t v = 0; v < w->n_vecs; v++) {
        wf_vec change = gift[v];
        if (is_context) change = n.error * (gains[v] * change);
        sums[v] += change;
        if (!w->is_adam && is_context) sums[w->n_vecs + v] += change * change;
        if (!w->is_adam && !is_context) sums[w->n_vecs + v] += gift[w->n_vecs + v];
    }
    w->model.loads[n.row] += n.load;
}

WF_INLINE void add_bucket(const worker *w, round_room room, uint32_t n_chunks, uint32_t bucket,
                          bool is_context)
{
    for (const chunk *c = room.chunks; c < room.chunks + n_chunks; c++) {
        const uint32_t *next = (c + 1 < room.chunks + n_chunks ? c + 1 : c)->starts + bucket;
        wf_prefetch_to_read((const float *)(room.notes + next[0]),
                            (next[1] - next[0]) * sizeof(note) / sizeof(float));
        for (uint32_t at = c->starts[bucket], end = c->starts[bucket + 1]; at < end; at++) {
            const uint32_t ahead = at + NOTES_AHEAD + (at + NOTES_AHEAD < end ? 0 : next[0] - end);
            if (ahead < next[1]) {
                const note soon = room.notes[ahead];
                wf_prefetch_to_read((const float *)gift_of(w, room, soon, is_context),
                                    is_context ? w->model.width : w->model.sums.dim);
                wf_prefetch_to_write(wf_row(w->model.sums, soon.row), w->model.sums.dim);
            }
            add_gift(w, gift_of(w, room, room.notes[at], is_context), room.notes[at], is_context);
        }
    }
}

/* Adam takes one step on the summed gradient, whose scale it ignores, so it needs no damping. */
WF_INLINE void apply_sums(const worker *w, uint32_t row, bool is_context)
{
    const side own = side_of(w, row, WF_EFFECT_STORE);
    const wf_glove_decay decay = start_step(w, own);
    const float scale = wf_glove_damping(w->model.loads[row]);
    wf_vec *sums = (wf_vec *)wf_row(w->model.sums, row), *state = own.row + w->n_vecs;
    for (size_t v = 0; v < w->n_vecs; v++) {
        if (w->is_adam) {
            move(w, own, decay, v, sums[v]);
            continue;
        }
        if (is_context)
            sums[v] = WF_ADAGRAD_CHANGE(w->model.step, sums[v], wf_inverse_root(state[v]));
        own.row[v] += scale * sums[v];
        state[v] += sums[w->n_vecs + v];
    }
    memset(sums, 0, w->model.sums.stride * sizeof(float));
    w->model.loads[row] = 0;
}

/* Each row fetches the one in its place in the bucket's next block. */
WF_INLINE void apply_bucket(const worker *w, uint32_t bucket, bool is_context)
{
    const size_t step = (size_t)BLOCK_ROWS * N_BUCKETS, first = is_context ? w->model.n_words : 0,
                 end = first + w->model.n_words;
    for (size_t block = first / step * step + (size_t)BLOCK_ROWS * bucket; block < end;
         block += step) {
        for (size_t row = WF_MAX(block, first); row < WF_MIN(block + BLOCK_ROWS, end); row++) {
            if (row + step < end && w->model.loads[row + step] > 0)
                wf_prefetch_to_write(wf_row(w->model.rows, (uint32_t)(row + step)),
                                     w->model.rows.stride);
            if (w->model.loads[row] > 0) apply_sums(w, (uint32_t)row, is_context);
        }
    }
}

/* A bucket keeps its thread from round to round, and so its sums their cache. */
WF_INLINE void move_rows(const worker *w, round_room room, uint32_t n_chunks, bool is_context)
{
#pragma omp for schedule(static, 1)
    for (uint32_t i = 0; i < N_BUCKETS; i++) {
        add_bucket(w, room, n_chunks, bucket_at(i, is_context), is_context);
        apply_bucket(w, i, is_context);
    }
}

/* Every thread calls it, and gets its own part of the loss. */
WF_INLINE double take_part(const wf_glove_model *model, bool is_adam, const wf_glove_item *items,
                           uint32_t n_items)
{
    const worker w = worker_of(model, is_adam);
    const round_room room = room_of(model);
    const uint32_t n_each = (uint32_t)wf_round_up(wf_div_up(n_items, N_CHUNKS), CHUNK_STEP);
    const uint32_t n_chunks = (uint32_t)wf_div_up(n_items, n_each);
    double loss = 0;
#pragma omp for schedule(dynamic)
    for (uint32_t i = 0; i < n_chunks; i++)
        loss += note_chunk(&w, room, items, i * n_each, WF_MIN((i + 1) * n_each, n_items),
                           &room.chunks[i]);
    move_rows(&w, room, n_chunks, true); /* While the words are still as they were. */
    move_rows(&w, room, n_chunks, false);
    return loss;
}

void wf_cpu_glove_round(wf_device *device, wf_stream stream, const wf_glove_model *model,
                        const wf_glove_item *items, uint32_t n_items, double *loss)
{
    double sum = 0;
    wf_crew_begin(&device->crew, device->n_threads);
#pragma omp parallel num_threads(device->crew.size) reduction(+ : sum)
    {
        const unsigned mode = wf_flush_denormals();
        sum += model->optimizer == WF_GLOVE_ADAM ? take_part(model, true, items, n_items)
                                                 : take_part(model, false, items, n_items);
        wf_restore_denormals(mode);
    }
    wf_crew_end(&device->crew);
    *loss += sum / 2;
}
