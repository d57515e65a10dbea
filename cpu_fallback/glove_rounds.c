/* Mirrors the rounds of cuda/glove.cu, with sums in a fixed order and no locks.
 *
 * The model stands still through a round, so its items can be taken a few at a time. Threads first
 * share out those items, and stash what each would add. Then they share out the rows, and each adds
 * what its own rows get, in the order of the items. */
#include "glove.h"

#include <omp.h>

enum {
    ITEMS_PER_THREAD = 128, /* Between barriers. Fewer wait too often, and more leave the cache. */
    SIDE_BY_SIDE = 2,
    ROWS_PER_OWNER = 16, /* A cache line of loads. */
};

/* With AdaGrad, the word's row moves in its stash, which ends with the change to both parts. With
 * Adam that is the sum of its gradients. */
typedef struct stash {
    wf_vec *word;
    wf_vec *gradients; /* Of the contexts. */
    float *weights;    /* The records', and then their sum. */
} stash;

static size_t stash_floats(const wf_glove_model *model)
{
    return wf_round_up(
        (size_t)(2 + WF_GLOVE_ITEM_RECORDS) * model->width + WF_GLOVE_ITEM_RECORDS + 1, 16);
}

WF_INLINE stash stash_of(const worker *w, size_t index)
{
    wf_vec *word = (wf_vec *)((float *)w->model.workspace + index * stash_floats(&w->model));
    return (stash){word, word + 2 * w->n_vecs,
                   (float *)(word + (2 + WF_GLOVE_ITEM_RECORDS) * w->n_vecs)};
}

static uint32_t items_at_once(const wf_device *device, const wf_glove_model *model)
{
    return WF_MIN(model->in_flight, ITEMS_PER_THREAD * device->n_threads);
}

size_t wf_cpu_glove_stash_bytes(const wf_device *device, const wf_glove_model *model)
{
    return items_at_once(device, model) * stash_floats(model) * sizeof(float);
}

WF_INLINE const wf_vec *word_of(const worker *w, const wf_glove_item *item)
{
    return side_of(w, item->word, WF_EFFECT_KEEP).row;
}

/* Returns f d^2. next is the item that will take this one's place. */
WF_INLINE float stash_record(const worker *w, const wf_glove_item *item, const wf_glove_item *next,
                             uint32_t place, stash to)
{
    const size_t n_vecs = w->n_vecs;
    const wf_vec *gains = (const wf_vec *)w->model.gains;
    const wf_vec *word = w->is_adam ? word_of(w, item) : to.word;
    const wf_vec *context =
        side_of(w, w->model.n_words + item->contexts[place], WF_EFFECT_KEEP).row;
    wf_vec *gradient = to.gradients + place * n_vecs;
    wf_prefetch_to_read(wf_row(w->model.rows, row_ahead(w, item, next, place)), w->model.width);
    /* Another core has read this stash since it was last written. */
    wf_prefetch_to_write((const float *)(gradient + LOOKAHEAD * n_vecs), w->model.width);

    const float miss = dot(w, word, context) - item->log_counts[place];
    const float error = to.weights[place] * miss;
    for (size_t v = 0; v < n_vecs; v++) {
        const wf_vec of_word = error * (gains[v] * context[v]);
        gradient[v] = error * (gains[n_vecs + v] * word[v]);
        if (w->is_adam)
            to.word[v] += of_word;
        else
            move(w, (side){to.word, 0, WF_EFFECT_STORE}, (wf_glove_decay){0}, v, of_word);
    }
    return error * miss;
}

/* Each record of an item waits for the one before, so the items take turns. Returns the sum of
 * f d^2. last is the round's last item. */
WF_INLINE float stash_items(const worker *w, const wf_glove_item *items, uint32_t n_items,
                            const wf_glove_item *last, size_t first_stash)
{
    stash to[SIDE_BY_SIDE];
    const wf_glove_item *next[SIDE_BY_SIDE];
    uint32_t longest = 0;
    for (uint32_t k = 0; k < n_items; k++) {
        to[k] = stash_of(w, first_stash + k);
        next[k] = items + WF_MIN(k + SIDE_BY_SIDE, last - items);
        longest = WF_MAX(longest, items[k].n_records);
        for (size_t v = 0; v < 2 * w->n_vecs; v++)
            to[k].word[v] = w->is_adam ? wf_splat(0) : word_of(w, items + k)[v];
        to[k].weights[WF_GLOVE_ITEM_RECORDS] = weigh(w, items + k, to[k].weights);
        wf_prefetch_to_read((const float *)word_of(w, next[k]), 2 * w->model.width);
    }
    float loss = 0;
    for (uint32_t place = 0; place < longest; place++)
        for (uint32_t k = 0; k < n_items; k++)
            if (place < items[k].n_records)
                loss += stash_record(w, items + k, next[k], place, to[k]);
    for (uint32_t k = 0; !w->is_adam && k < n_items; k++)
        for (size_t v = 0; v < 2 * w->n_vecs; v++)
            to[k].word[v] -= word_of(w, items + k)[v];
    return loss;
}

WF_INLINE bool is_own(uint32_t row, uint32_t thread, uint32_t n_threads)
{
    return row / ROWS_PER_OWNER % n_threads == thread;
}

/* Lists the records whose contexts a thread owns, and starts to fetch what they need. */
WF_INLINE uint32_t list_own(const worker *w, const wf_glove_item *item, stash from, uint32_t thread,
                            uint32_t n_threads, uint8_t *places)
{
    uint32_t n = 0;
    for (uint32_t i = 0; i < item->n_records; i++) {
        places[n] = (uint8_t)i;
        n += is_own(w->model.n_words + item->contexts[i], thread, n_threads);
    }
    for (uint32_t i = 0; i < n; i++) {
        wf_prefetch_to_read((const float *)(from.gradients + places[i] * w->n_vecs),
                            w->model.width);
        wf_prefetch_to_write(wf_row(w->model.sums, w->model.n_words + item->contexts[places[i]]),
                             w->model.sums.dim);
    }
    if (is_own(item->word, thread, n_threads)) {
        wf_prefetch_to_read((const float *)from.word, w->model.sums.dim);
        wf_prefetch_to_write(wf_row(w->model.sums, item->word), w->model.sums.dim);
    }
    wf_prefetch_to_read(from.weights, WF_GLOVE_ITEM_RECORDS + 1);
    return n;
}

/* A context's sums are of its gradients and their squares. */
WF_INLINE void add_own(const worker *w, const wf_glove_item *items, uint32_t n_items)
{
    const uint32_t thread = (uint32_t)omp_get_thread_num(),
                   n_threads = (uint32_t)omp_get_num_threads();
    const size_t n_vecs = w->n_vecs;
    uint8_t places[2][WF_GLOVE_ITEM_RECORDS];
    uint32_t n_next = list_own(w, items, stash_of(w, 0), thread, n_threads, places[0]);
    for (uint32_t k = 0; k < n_items; k++) {
        const wf_glove_item *item = &items[k];
        const stash from = stash_of(w, k);
        const uint32_t n = n_next;
        if (k + 1 < n_items)
            n_next =
                list_own(w, item + 1, stash_of(w, k + 1), thread, n_threads, places[(k + 1) % 2]);

        for (const uint8_t *place = places[k % 2]; place < places[k % 2] + n; place++) {
            const uint32_t row = w->model.n_words + item->contexts[*place];
            wf_vec *sums = (wf_vec *)wf_row(w->model.sums, row);
            for (size_t v = 0; v < n_vecs; v++) {
                const wf_vec gradient = from.gradients[*place * n_vecs + v];
                sums[v] += gradient;
                if (!w->is_adam) sums[n_vecs + v] += gradient * gradient;
            }
            w->model.loads[row] += from.weights[*place];
        }
        if (!is_own(item->word, thread, n_threads)) continue;
        for (size_t v = 0; v < w->model.sums.dim / WF_LANES; v++)
            ((wf_vec *)wf_row(w->model.sums, item->word))[v] += from.word[v];
        w->model.loads[item->word] += fminf(from.weights[WF_GLOVE_ITEM_RECORDS], WF_GLOVE_MAX_LOAD);
    }
}

/* Adam takes one step on the summed gradient, whose scale it ignores, so it needs no damping. */
WF_INLINE void apply_sums(const worker *w, uint32_t row)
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
        if (row >= w->model.n_words)
            sums[v] = WF_ADAGRAD_CHANGE(w->model.step, sums[v], wf_inverse_root(state[v]));
        own.row[v] += scale * sums[v];
        state[v] += sums[w->n_vecs + v];
    }
    memset(sums, 0, w->model.sums.stride * sizeof(float));
    w->model.loads[row] = 0;
}

/* Each row fetches the one in its place in this thread's next run of rows. */
WF_INLINE void apply_own(const worker *w)
{
    const size_t step = ROWS_PER_OWNER * (size_t)omp_get_num_threads(),
                 n_rows = w->model.rows.n_rows;
    for (size_t first = ROWS_PER_OWNER * (size_t)omp_get_thread_num(); first < n_rows;
         first += step) {
        for (uint32_t row = (uint32_t)first; row < WF_MIN(first + ROWS_PER_OWNER, n_rows); row++) {
            if (row + step < n_rows && w->model.loads[row + step] > 0) {
                wf_prefetch_to_write(wf_row(w->model.rows, row + (uint32_t)step),
                                     w->model.rows.stride);
                wf_prefetch_to_write(wf_row(w->model.sums, row + (uint32_t)step),
                                     w->model.sums.dim);
            }
            if (w->model.loads[row] > 0) apply_sums(w, row);
        }
    }
}

/* Every thread calls it, and gets its own part of the loss. */
WF_INLINE double take_part(const wf_glove_model *model, bool is_adam, const wf_glove_item *items,
                           uint32_t n_items, uint32_t at_once)
{
    const worker w = worker_of(model, is_adam);
    double loss = 0;
    for (uint32_t first = 0; first < n_items; first += at_once) {
        const uint32_t end = WF_MIN(first + at_once, n_items);
#pragma omp for schedule(static)
        for (uint32_t i = first; i < end; i += SIDE_BY_SIDE)
            loss += stash_items(&w, items + i, WF_MIN(end - i, SIDE_BY_SIDE), items + n_items - 1,
                                i - first);
        add_own(&w, items + first, end - first);
#pragma omp barrier
    }
    apply_own(&w);
    return loss;
}

void wf_cpu_glove_round(wf_device *device, wf_stream stream, const wf_glove_model *model,
                        const wf_glove_item *items, uint32_t n_items, double *loss)
{
    const uint32_t at_once = items_at_once(device, model);
    double sum = 0;
#pragma omp parallel num_threads(device->n_threads) reduction(+ : sum)
    {
        const unsigned mode = wf_flush_denormals();
        sum += model->optimizer == WF_GLOVE_ADAM ? take_part(model, true, items, n_items, at_once)
                                                 : take_part(model, false, items, n_items, at_once);
        wf_restore_denormals(mode);
    }
    *loss += sum / 2;
}
