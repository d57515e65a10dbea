/* The matrix is counted a row at a time. An inverse index gives a word's positions, and their
 * windows are added into one dense array that stays in cache. Rows come out whole and in order, so
 * nothing is hashed, sorted or merged.
 *
 * A corpus too large to index is taken in slabs. Each slab's rows start from those of the slabs
 * before it, which wait in a store. Sums are fixed-point, so that slabs cannot change them. */
#include "glove/cooccur.h"

#include "backend/token.h"
#include "core/error.h"
#include "core/options.h"
#include "core/size.h"
#include "corpus/corpus.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

#define MAX_WINDOW 1000
#define MAX_SLAB_TOKENS (1u << 31)
#define TASK_RECORDS 65536 /* A task ends once it may make this many. */
#define MAX_TASKS 256

typedef struct cell {
    uint32_t word;
    uint32_t context;
    uint64_t sum;
} cell;

/* The rows counted so far. */
typedef struct partial {
    wf_store cells;
    uint64_t *starts; /* n_words + 1 */
} partial;

/* A thread's dense row. It is all zero between rows. */
typedef struct tally {
    uint64_t *sums;
    uint64_t *marks;    /* A bit for each word. */
    uint32_t *contexts; /* Those added to, with repeats, until they are sorted. */
    uint32_t n_contexts;
    bool is_sparse; /* Otherwise none are listed, and the sums are scanned. */
} tally;

typedef struct task {
    uint32_t first_word, end_word;
    wf_buffer cells;
    wf_error error;
} task;

typedef struct counter {
    const wf_host *host;
    const wf_corpus *corpus;
    wf_record_sink *sink;
    void *user;
    uint32_t n_words;
    uint32_t window;
    double one; /* In fixed point. */
    uint64_t weights[MAX_WINDOW + 1];

    /* The slab at hand, with a window's margin on each side. */
    uint32_t *tokens;
    uint32_t n_tokens;
    uint32_t *positions;
    uint32_t *starts; /* Of each word's positions: n_words + 2. */
    bool is_last_slab;
    bool has_records;

    partial before, after;
    tally *tallies;
    task tasks[MAX_TASKS];
    wf_progress progress;
    double began;
} counter;

/* One is a multiple of 1 to 16, so the usual weights are exact. It is as large as cannot overflow:
 * a window's weights add up to less than 16. */
static void choose_weights(counter *c)
{
    c->one = 720720.0 * 4096;
    while (16 * c->one * (double)c->corpus->counts[0] > 0x1p63)
        c->one /= 2;
    for (uint32_t distance = 1; distance <= c->window; distance++)
        c->weights[distance] = (uint64_t)llround(c->one / distance);
}

static wf_status index_slab(counter *c, uint64_t first, uint64_t end, wf_error *err)
{
    const uint64_t length = wf_corpus_length(c->corpus), from = first - WF_MIN(first, c->window);
    c->n_tokens = (uint32_t)(WF_MIN(end + c->window, length) - from);
    c->is_last_slab = end == length;
    WF_TRY(wf_store_read(&c->corpus->tokens, from * sizeof *c->tokens, c->tokens,
                         c->n_tokens * sizeof *c->tokens, err));

    memset(c->starts, 0, ((size_t)c->n_words + 2) * sizeof *c->starts);
    for (uint64_t at = first - from; at < end - from; at++)
        c->starts[(c->tokens[at] & WF_TOKEN_WORD) + 2]++;
    for (uint32_t word = 0; word < c->n_words; word++)
        c->starts[word + 2] += c->starts[word + 1];
    for (uint64_t at = first - from; at < end - from; at++)
        c->positions[c->starts[(c->tokens[at] & WF_TOKEN_WORD) + 1]++] = (uint32_t)at;
    return WF_OK;
}

/* No address here depends on a sum, so additions need not wait for one another. */
static inline void add(tally *t, uint32_t context, uint64_t weight)
{
    t->contexts[t->n_contexts] = context;
    t->n_contexts += t->is_sparse;
    t->sums[context] += weight;
}

static void add_windows(const counter *c, uint32_t word, tally *into)
{
    tally t = *into;
    const uint32_t end = c->starts[word + 1], n_positions = c->starts[c->n_words];
    for (uint32_t i = c->starts[word]; i < end; i++) {
        const uint32_t soon = c->positions[WF_MIN(i + 6, n_positions - 1)];
        for (int line = -1; line <= 1; line++)
            __builtin_prefetch(c->tokens + WF_MAX(soon, 16) + 16 * line);

        const uint32_t at = c->positions[i], *centre = c->tokens + at;
        const ptrdiff_t left = WF_MIN(c->window, at),
                        right = WF_MIN(c->window, c->n_tokens - 1 - at);
        for (ptrdiff_t d = 1; d <= left && !(centre[1 - d] & WF_TOKEN_STARTS_LINE); d++)
            add(&t, centre[-d] & WF_TOKEN_WORD, c->weights[d]);
        for (ptrdiff_t d = 1; d <= right && !(centre[d] & WF_TOKEN_STARTS_LINE); d++)
            add(&t, centre[d], c->weights[d]);
    }
    *into = t;
}

static wf_status add_earlier_slabs(const counter *c, uint32_t word, tally *t, wf_error *err)
{
    cell block[1024];
    const uint64_t end = c->before.starts[word + 1];
    for (uint64_t at = c->before.starts[word], n; at < end; at += n) {
        n = WF_MIN(end - at, WF_COUNT(block));
        WF_TRY(wf_store_read(&c->before.cells, at * sizeof *block, block, n * sizeof *block, err));
        for (size_t i = 0; i < n; i++)
            add(t, block[i].context, block[i].sum);
    }
    return WF_OK;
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

static uint64_t most_additions(const counter *c, uint32_t word)
{
    return (uint64_t)2 * c->window * (c->starts[word + 1] - c->starts[word]) +
           (c->before.starts[word + 1] - c->before.starts[word]);
}

static wf_status run_task(const counter *c, task *own, tally *t, wf_error *err)
{
    own->cells.size = 0;
    for (uint32_t word = own->first_word; word < own->end_word; word++) {
        t->n_contexts = 0;
        t->is_sparse = most_additions(c, word) < c->n_words;
        WF_TRY(add_earlier_slabs(c, word, t, err));
        add_windows(c, word, t);
        t->n_contexts = order_contexts(t, c->n_words);

        WF_TRY(wf_buffer_reserve(&own->cells, t->n_contexts * sizeof(cell), err));
        void *out = own->cells.data + own->cells.size;
        for (uint32_t i = 0; i < t->n_contexts; i++) {
            const uint32_t context = t->contexts[i];
            if (c->is_last_slab)
                ((wf_record *)out)[i] =
                    (wf_record){word, context, (double)t->sums[context] / c->one};
            else
                ((cell *)out)[i] = (cell){word, context, t->sums[context]};
            t->sums[context] = 0;
        }
        own->cells.size += t->n_contexts * sizeof(cell);
        c->after.starts[word + 1] = t->n_contexts; /* Summed when the slab ends. */
    }
    return WF_OK;
}

/* Cuts the next tasks, from a word on, and returns how many there are. */
static int plan_tasks(counter *c, uint32_t word)
{
    int n_tasks = 0;
    for (; n_tasks < WF_MIN(16 * c->host->n_threads, MAX_TASKS) && word < c->n_words; n_tasks++) {
        c->tasks[n_tasks].first_word = word;
        for (uint64_t most = 0; most < TASK_RECORDS && word < c->n_words; word++)
            most += most_additions(c, word);
        c->tasks[n_tasks].end_word = word;
    }
    return n_tasks;
}

static wf_status count_slab(counter *c, wf_error *err)
{
    for (uint32_t word = 0; word < c->n_words;) {
        const int n_tasks = plan_tasks(c, word);
#pragma omp parallel for schedule(dynamic) num_threads(c->host->n_threads)
        for (int i = 0; i < n_tasks; i++) {
            task *own = &c->tasks[i];
            own->error.status = run_task(c, own, &c->tallies[omp_get_thread_num()], &own->error);
        }
        const uint64_t done_before = c->progress.done;
        for (task *own = c->tasks; own < c->tasks + n_tasks; word = own++->end_word) {
            WF_TRY(wf_pass_on(&own->error, err));
            WF_TRY(c->is_last_slab ? c->sink(c->user, WF_ITEMS(wf_record, own->cells),
                                             WF_N_ITEMS(wf_record, own->cells), err)
                                   : wf_store_append(&c->after.cells, c->host, own->cells.data,
                                                     own->cells.size, err));
            c->has_records |= own->cells.size > 0;
            c->progress.done += c->starts[own->end_word] - c->starts[own->first_word];
        }
        if (c->progress.done > done_before)
            WF_TRY(wf_tell_progress(c->host, c->progress, c->began, err));
    }
    for (uint32_t word = 0; word < c->n_words; word++)
        c->after.starts[word + 1] += c->after.starts[word];

    wf_store_free(&c->before.cells);
    const partial emptied = c->before;
    c->before = c->after;
    c->after = emptied;
    return WF_OK;
}

static bool allocate(counter *c, size_t slab_tokens)
{
    const size_t n_words = c->n_words;
    c->tokens = malloc((slab_tokens + 2 * c->window + 32) * sizeof *c->tokens);
    c->positions = malloc(slab_tokens * sizeof *c->positions);
    c->starts = malloc((n_words + 2) * sizeof *c->starts);
    c->before.starts = calloc(n_words + 1, sizeof *c->before.starts);
    c->after.starts = calloc(n_words + 1, sizeof *c->after.starts);
    c->tallies = calloc((size_t)c->host->n_threads, sizeof *c->tallies);
    bool has_all =
        c->tokens && c->positions && c->starts && c->before.starts && c->after.starts && c->tallies;
    for (int i = 0; has_all && i < c->host->n_threads; i++) {
        tally *t = &c->tallies[i];
        t->sums = calloc(n_words, sizeof *t->sums);
        t->marks = calloc(wf_div_up(n_words, 64), sizeof *t->marks);
        t->contexts = malloc((n_words + 1) * sizeof *t->contexts);
        has_all = t->sums && t->marks && t->contexts;
    }
    return has_all;
}

static void free_counter(counter *c)
{
    for (int i = 0; c->tallies && i < c->host->n_threads; i++) {
        free(c->tallies[i].sums);
        free(c->tallies[i].marks);
        free(c->tallies[i].contexts);
    }
    for (size_t i = 0; i < MAX_TASKS; i++)
        wf_buffer_free(&c->tasks[i].cells);
    wf_store_free(&c->before.cells);
    wf_store_free(&c->after.cells);
    free(c->before.starts);
    free(c->after.starts);
    free(c->tallies);
    free(c->tokens);
    free(c->positions);
    free(c->starts);
    free(c);
}

static const wf_cooccur_options defaults = {.size = sizeof defaults, .window = 15};

void wf_cooccur_options_init(wf_cooccur_options *opts, size_t size)
{
    wf_options_init(opts, size, &defaults, sizeof defaults);
}

static wf_status read_options(const wf_cooccur_options *given, wf_cooccur_options *opts,
                              wf_error *err)
{
    *opts = defaults;
    WF_TRY(wf_options_read(opts, sizeof *opts, WF_SIZE_THROUGH(wf_cooccur_options, window), given,
                           err));
    return wf_check_range("window", opts->window, 1, MAX_WINDOW, err);
}

wf_status wf_cooccur_options_check(const wf_cooccur_options *opts, wf_error *err)
{
    wf_cooccur_options complete;
    return read_options(opts, &complete, err);
}

wf_status wf_count_cooccurrences(const wf_host *host, const wf_corpus *corpus,
                                 const wf_cooccur_options *given, wf_record_sink *sink, void *user,
                                 wf_error *err)
{
    wf_cooccur_options opts;
    WF_TRY(read_options(given, &opts, err));
    counter *c = calloc(1, sizeof *c);
    if (!c) return wf_fail_memory(err);

    /* A quarter of the memory goes to the index, and another to the rows so far. */
    const uint64_t length = wf_corpus_length(corpus);
    const size_t affordable = WF_MAX(host->memory_bytes / 4 / (2 * sizeof(uint32_t)), 1024);
    const size_t slab_tokens =
        wf_div_up(length, wf_div_up(length, WF_MIN(affordable, MAX_SLAB_TOKENS)));
    wf_host frugal = *host;
    frugal.memory_bytes /= 4;
    frugal.on_message = NULL;

    c->host = &frugal;
    c->corpus = corpus;
    c->sink = sink;
    c->user = user;
    c->n_words = corpus->words.count;
    c->window = opts.window;
    c->progress = (wf_progress){.stage = "count", .unit = "words", .total = length};
    c->began = wf_now();
    choose_weights(c);

    wf_status st = allocate(c, slab_tokens) ? WF_OK : wf_fail_memory(err);
    for (uint64_t first = 0; st == WF_OK && first < length; first += slab_tokens) {
        st = index_slab(c, first, WF_MIN(first + slab_tokens, length), err);
        if (st == WF_OK) st = count_slab(c, err);
    }
    if (st == WF_OK && !c->has_records)
        st = wf_fail(err, WF_ERR_FORMAT, "nothing to count: no line keeps two words together");
    free_counter(c);
    return st;
}
