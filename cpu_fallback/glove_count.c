/* Counting co-occurrences; a thread owns a task. Where the GPU sorts, a word's windows are added
 * into one dense array that stays in cache, so rows come out in order with nothing hashed or
 * merged. */
#include "glove.h"

#include "backend/token.h"

#include <omp.h>
#include <stdlib.h>

#define CACHE_LINE_BYTES 64

/* A thread's dense row. It is all zero between rows. */
typedef struct tally {
    uint64_t *sums;
    uint64_t *marks;    /* A bit for each word. */
    uint32_t *contexts; /* Those added to, with repeats, until they are sorted. */
    uint32_t n_contexts;
    bool is_sparse; /* Otherwise none are listed, and the sums are scanned. */
} tally;

static size_t tally_bytes(size_t n_words)
{
    return wf_round_up((n_words + wf_div_up(n_words, 64)) * sizeof(uint64_t) +
                           (n_words + 1) * sizeof(uint32_t),
                       CACHE_LINE_BYTES);
}

static tally tally_of(const wf_glove_slab *slab, size_t thread)
{
    uint64_t *sums = (uint64_t *)(slab->workspace + thread * tally_bytes(slab->n_words));
    uint64_t *marks = sums + slab->n_words;
    return (tally){sums, marks, (uint32_t *)(marks + wf_div_up(slab->n_words, 64))};
}

/* No address here depends on a sum, so additions need not wait for one another. */
static inline void add(tally *t, uint32_t context, uint64_t weight)
{
    t->contexts[t->n_contexts] = context;
    t->n_contexts += t->is_sparse;
    t->sums[context] += weight;
}

static void add_windows(const wf_glove_slab *slab, uint32_t word, tally *into)
{
    tally t = *into;
    const uint32_t end = slab->starts[word + 1], n_positions = slab->starts[slab->n_words];
    for (uint32_t i = slab->starts[word]; i < end; i++) {
        const uint32_t soon = slab->positions[WF_MIN(i + 6, n_positions - 1)];
        for (int line = -1; line <= 1; line++)
            __builtin_prefetch(slab->tokens + WF_MAX(soon, 16) + 16 * line);

        const uint32_t at = slab->positions[i], *centre = slab->tokens + at;
        const ptrdiff_t left = WF_MIN(slab->window, at),
                        right = WF_MIN(slab->window, slab->n_tokens - 1 - at);
        for (ptrdiff_t d = 1; d <= left && !(centre[1 - d] & WF_TOKEN_STARTS_LINE); d++)
            add(&t, centre[-d] & WF_TOKEN_WORD, slab->weights[d]);
        for (ptrdiff_t d = 1; d <= right && !(centre[d] & WF_TOKEN_STARTS_LINE); d++)
            add(&t, centre[d], slab->weights[d]);
    }
    *into = t;
}

static int by_id(const void *a, const void *b)
{
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

/* These three leave each of a row's contexts once, in order, and return how many there are. */
static uint32_t order_by_sorting(const tally *t)
{
    uint32_t n = 0;
    qsort(t->contexts, t->n_contexts, sizeof *t->contexts, by_id);
    for (uint32_t i = 0; i < t->n_contexts; i++)
        if (n == 0 || t->contexts[i] != t->contexts[n - 1]) t->contexts[n++] = t->contexts[i];
    return n;
}

static uint32_t order_by_marks(const tally *t, uint32_t n_words)
{
    uint32_t n = 0;
    for (uint32_t i = 0, end = t->n_contexts; i < end; i++)
        t->marks[t->contexts[i] / 64] |= (uint64_t)1 << t->contexts[i] % 64;
    for (uint32_t block = 0; block < wf_div_up(n_words, 64); block++) {
        for (uint64_t marks = t->marks[block]; marks; marks &= marks - 1)
            t->contexts[n++] = 64 * block + (uint32_t)__builtin_ctzll(marks);
        t->marks[block] = 0;
    }
    return n;
}

static uint32_t order_by_scanning(const tally *t, uint32_t n_words)
{
    uint32_t n = 0;
    for (uint32_t word = 0; word < n_words; word++) {
        t->contexts[n] = word;
        n += t->sums[word] != 0;
    }
    return n;
}

/* A sparse row goes through the marks, unless it is so short that scanning them would cost more. */
static uint32_t order_contexts(const tally *t, uint32_t n_words)
{
    if (!t->is_sparse) return order_by_scanning(t, n_words);
    return t->n_contexts <= n_words / 4096 ? order_by_sorting(t) : order_by_marks(t, n_words);
}

/* Moves a row out of the tally. */
static void take_row(const wf_glove_slab *slab, uint32_t word, const tally *t, wf_glove_rows *task)
{
    const uint32_t n = order_contexts(t, slab->n_words), first = task->n_results;
    const double one = slab->one;
    for (uint32_t i = 0; i < n; i++) {
        const uint32_t context = t->contexts[i];
        const uint64_t sum = t->sums[context];
        if (slab->is_last)
            ((wf_record *)task->result)[first + i] = (wf_record){word, context, (double)sum / one};
        else
            ((wf_glove_cell *)task->result)[first + i] = (wf_glove_cell){word, context, sum};
        t->sums[context] = 0;
    }
    slab->row_ends[word] = task->n_results = first + n;
}

static uint32_t count_task(wf_glove_slab slab, wf_glove_rows task, tally t)
{
    task.n_results = 0;
    for (uint32_t word = task.first_word, first = 0, end = 0; word < task.end_word; word++) {
        while (end < task.n_earlier && task.earlier[end].word == word)
            end++;
        const uint64_t n_places =
            (uint64_t)2 * slab.window * (slab.starts[word + 1] - slab.starts[word]);
        t.n_contexts = 0;
        t.is_sparse = n_places + (end - first) < slab.n_words;
        for (; first < end; first++)
            add(&t, task.earlier[first].context, task.earlier[first].sum);
        add_windows(&slab, word, &t);
        take_row(&slab, word, &t, &task);
    }
    return task.n_results;
}

size_t wf_cpu_glove_count_bytes(const wf_device *device, const wf_glove_slab *slab)
{
    return device->n_threads * tally_bytes(slab->n_words);
}

void wf_cpu_glove_count(wf_device *device, wf_stream stream, const wf_glove_slab *slab,
                        wf_glove_rows *tasks, uint32_t n_tasks)
{
#pragma omp parallel for schedule(dynamic) num_threads(device->n_threads)
    for (uint32_t i = 0; i < n_tasks; i++)
        tasks[i].n_results =
            count_task(*slab, tasks[i], tally_of(slab, (size_t)omp_get_thread_num()));
}
