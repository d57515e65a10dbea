/* The matrix is counted in tasks of whole rows. An inverse index gives the positions of a task's
 * words, and the device adds up their windows, so rows come out complete and in order.
 *
 * A corpus too large to index is taken in slabs. Each slab's rows start from those of the slabs
 * before it, which wait in a store. Sums are fixed-point, so that slabs cannot change them. */
#include "glove/counter.h"

#include "core/error.h"
#include "glove/slab_index.h"

#include <math.h>
#include <stdlib.h>

#define STREAM WF_STREAM_0

_Static_assert(sizeof(wf_glove_cell) == sizeof(wf_record), "either can be a task's result");

/* The rows counted so far. */
typedef struct partial {
    wf_store cells;
    uint64_t *starts; /* n_words + 1 */
} partial;

typedef struct counter {
    wf_counting *job;
    wf_host frugal; /* For the partials. */
    wf_device *device;
    wf_count_sizes sizes;
    wf_count_memory memory;
    uint64_t weights[WF_MAX_COUNT_WINDOW + 1];

    wf_slab_index index;
    partial before, after;
    wf_glove_rows tasks[WF_MAX_COUNT_TASKS];
    uint32_t n_tasks;
    wf_buffer runs;
    wf_progress progress;
    double began;
} counter;

/* Returns one in fixed point. It is a multiple of 1 to 16, so the usual weights are exact, and as
 * large as cannot overflow: a window's weights add up to less than 16. */
static double choose_weights(const wf_counting *job, uint64_t *weights)
{
    double one = 720720.0 * 4096;
    while (16 * one * (double)job->corpus->counts[0] > 0x1p63)
        one /= 2;
    for (uint32_t distance = 1; distance <= job->window; distance++)
        weights[distance] = (uint64_t)llround(one / distance);
    return one;
}

static const uint32_t *show(wf_device *device, uint32_t *d_copy, const uint32_t *array, size_t n)
{
    if (device->sees_host_memory) return array;
    device->runtime->upload(device, STREAM, d_copy, array, n * sizeof *array);
    return d_copy;
}

static wf_status start_slab(counter *c, uint64_t first, uint64_t end, wf_error *err)
{
    const wf_slab_index *index = &c->index;
    wf_count_memory *m = &c->memory;
    WF_TRY(wf_slab_index_build(&c->index, first, end, err));
    m->slab.tokens = show(c->device, m->d_tokens, index->tokens, index->n_tokens);
    m->slab.positions = show(c->device, m->d_positions, index->positions, end - first);
    m->slab.starts = show(c->device, m->d_starts, index->starts, c->sizes.n_words + 1);
    m->slab.n_tokens = index->n_tokens;
    m->slab.is_last = end == c->sizes.length;
    return WF_OK;
}

static uint64_t most_additions(const counter *c, uint32_t first_word, uint32_t end_word)
{
    const uint64_t n_positions = c->index.starts[end_word] - c->index.starts[first_word];
    return 2 * c->sizes.window * n_positions +
           (c->before.starts[end_word] - c->before.starts[first_word]);
}

/* A task's part of one of the arrays that hold cells or records. */
static void *part_of(const counter *c, void *array, uint32_t task)
{
    return array ? (wf_glove_cell *)array + (size_t)task * c->memory.slab.max_cells : NULL;
}

/* Cuts the next tasks, from a word on, and returns where they end. */
static uint32_t plan_tasks(counter *c, uint32_t word)
{
    const wf_count_sizes *sizes = &c->sizes;
    for (c->n_tasks = 0; c->n_tasks < sizes->n_tasks && word < sizes->n_words; c->n_tasks++) {
        const uint32_t first = word++;
        while (word < sizes->n_words && most_additions(c, first, word + 1) <= sizes->task_additions)
            word++;
        c->tasks[c->n_tasks] = (wf_glove_rows){
            .first_word = first,
            .end_word = word,
            .first_position = c->index.starts[first],
            .end_position = c->index.starts[word],
            .earlier = part_of(c, c->memory.earlier.device, c->n_tasks),
            .n_earlier = (uint32_t)(c->before.starts[word] - c->before.starts[first]),
            .result = part_of(c, c->memory.results.device, c->n_tasks)};
    }
    return word;
}

static wf_status read_earlier_cells(const counter *c, wf_error *err)
{
    wf_error failure = {WF_OK};
#pragma omp parallel for schedule(dynamic) num_threads(c->frugal.n_threads)
    for (uint32_t i = 0; i < c->n_tasks; i++) {
        const wf_glove_rows *task = &c->tasks[i];
        wf_error own;
        if (wf_store_read(&c->before.cells,
                          c->before.starts[task->first_word] * sizeof(wf_glove_cell),
                          part_of(c, c->memory.earlier.host, i),
                          task->n_earlier * sizeof(wf_glove_cell), &own) != WF_OK) {
#pragma omp critical(wf_read_earlier_cells)
            failure = own;
        }
    }
    return wf_pass_on(&failure, err);
}

static wf_status run_tasks(counter *c, wf_error *err)
{
    wf_device *device = c->device;
    const wf_count_memory *m = &c->memory;
    const uint32_t n_to_copy = device->sees_host_memory ? 0 : c->n_tasks;
    if (c->before.cells.size > 0) WF_TRY(read_earlier_cells(c, err));
    for (uint32_t i = 0; i < n_to_copy; i++)
        if (c->tasks[i].n_earlier)
            device->runtime->upload(device, STREAM, part_of(c, m->earlier.device, i),
                                    part_of(c, m->earlier.host, i),
                                    c->tasks[i].n_earlier * sizeof(wf_glove_cell));

    device->glove->count_rows(device, STREAM, &m->slab, c->tasks, c->n_tasks);

    for (uint32_t i = 0; i < n_to_copy; i++) {
        const wf_glove_rows *task = &c->tasks[i];
        device->runtime->download(device, STREAM, part_of(c, m->results.host, i), task->result,
                                  task->n_results * sizeof(wf_glove_cell));
        device->runtime->download(device, STREAM, (uint32_t *)m->row_ends.host + task->first_word,
                                  m->slab.row_ends + task->first_word,
                                  (task->end_word - task->first_word) * sizeof(uint32_t));
    }
    return wf_device_drain(device, err);
}

static wf_status keep_cells(counter *c, wf_error *err)
{
    const uint32_t *row_ends = c->memory.row_ends.host;
    for (uint32_t i = 0; i < c->n_tasks; i++) {
        const wf_glove_rows *task = &c->tasks[i];
        for (uint32_t word = task->first_word; word < task->end_word; word++)
            c->after.starts[word + 1] = c->after.starts[task->first_word] + row_ends[word];
        WF_TRY(wf_store_append(&c->after.cells, &c->frugal, part_of(c, c->memory.results.host, i),
                               task->n_results * sizeof(wf_glove_cell), err));
    }
    return WF_OK;
}

static wf_status give_records(counter *c, wf_error *err)
{
    wf_counting *job = c->job;
    const uint32_t *row_ends = c->memory.row_ends.host;
    c->runs.size = 0;
    for (uint32_t i = 0; i < c->n_tasks; i++) {
        wf_record *records = part_of(c, c->memory.results.host, i);
        uint32_t first = 0;
        for (uint32_t word = c->tasks[i].first_word; word < c->tasks[i].end_word; word++) {
            const wf_record_run run = {records + first, word, row_ends[word] - first};
            if (run.count) WF_TRY(wf_buffer_append(&c->runs, &run, sizeof run, err));
            first = row_ends[word];
        }
    }
    job->next_word = c->tasks[c->n_tasks - 1].end_word;
    job->has_records |= c->runs.size > 0;
    job->sink_failure.status = job->sink(job->user, WF_ITEMS(wf_record_run, c->runs),
                                         WF_N_ITEMS(wf_record_run, c->runs), &job->sink_failure);
    return wf_pass_on(&job->sink_failure, err);
}

static wf_status count_slab(counter *c, uint64_t first, uint64_t end, wf_error *err)
{
    WF_TRY(start_slab(c, first, end, err));
    for (uint32_t word = c->job->next_word; word < c->sizes.n_words;) {
        word = plan_tasks(c, word);
        WF_TRY(run_tasks(c, err));
        WF_TRY(c->memory.slab.is_last ? give_records(c, err) : keep_cells(c, err));
        const uint64_t done = word < c->sizes.n_words ? first + c->index.starts[word] : end;
        if (done == c->progress.done) continue;
        c->progress.done = done;
        WF_TRY(wf_tell_progress(c->job->host, c->progress, c->began, err));
    }
    wf_store_free(&c->before.cells);
    const partial emptied = c->before;
    c->before = c->after;
    c->after = emptied;
    return WF_OK;
}

static wf_status count_slabs(counter *c, wf_arena *arena, wf_error *err)
{
    const wf_counting *job = c->job;
    const wf_count_sizes *sizes = &c->sizes;
    const double one = choose_weights(job, c->weights);
    c->memory = wf_reserve_counting(arena, sizes, c->weights);
    c->memory.slab.one = one;
    WF_TRY(wf_device_status(c->device, err));
    WF_TRY(wf_slab_index_open(&c->index, job->host, job->corpus, job->window, sizes->slab_tokens,
                              err));
    c->before.starts = calloc(sizes->n_words + 1, sizeof *c->before.starts);
    c->after.starts = calloc(sizes->n_words + 1, sizeof *c->after.starts);
    if (!c->before.starts || !c->after.starts) return wf_fail_memory(err);

    for (uint64_t first = 0; first < sizes->length; first += sizes->slab_tokens)
        WF_TRY(count_slab(c, first, WF_MIN(first + sizes->slab_tokens, sizes->length), err));
    return WF_OK;
}

wf_status wf_count(wf_counting *job, wf_arena *arena, const wf_count_sizes *sizes, wf_error *err)
{
    WF_TRY(wf_pass_on(&job->sink_failure, err));
    counter *c = malloc(sizeof *c);
    if (!c) return wf_fail_memory(err);
    *c = (counter){
        .job = job,
        .frugal = {job->host->n_threads, job->host->memory_bytes / 4, job->host->temp_dir},
        .device = arena->device,
        .sizes = *sizes,
        .progress = {.stage = "count", .unit = "words", .total = sizes->length},
        .began = wf_now()};
    const wf_status st = count_slabs(c, arena, err);

    wf_arena_keep_only(arena, NULL);
    wf_slab_index_free(&c->index);
    wf_store_free(&c->before.cells);
    wf_store_free(&c->after.cells);
    wf_buffer_free(&c->runs);
    free(c->before.starts);
    free(c->after.starts);
    free(c);
    return st;
}
