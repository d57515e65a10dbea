/* Of the host's memory, a quarter goes to the index, a quarter to the rows of earlier slabs and an
 * eighth to the tasks at hand. A GPU has its own copies, and room to sort. */
#include "glove/count_memory.h"

#include <sys/mman.h>

#define MIN_SLAB_TOKENS 1024
#define MAX_SLAB_TOKENS (1u << 31)
#define MIN_TASK_ADDITIONS 1024
#define CPU_TASK_ADDITIONS 65536
#define GPU_TASK_ADDITIONS (4u << 20) /* Enough to fill a large GPU. Pinning more takes long. */
#define TASKS_PER_THREAD 16

/* A task's result has at most one cell for each addition, and a row at most one for each word. */
static size_t max_cells(const wf_count_sizes *sizes)
{
    return WF_MAX(sizes->task_additions, sizes->n_words);
}

/* Most tasks use little of their room, and huge pages would make all of it resident. */
static wf_twin take_twin(wf_arena *arena, size_t count, size_t size)
{
    const wf_twin twin = wf_take_twin(arena, WF_FOR_WORKSPACE, count, size);
    if (twin.host && twin.host == twin.device) madvise(twin.host, count * size, MADV_NOHUGEPAGE);
    return twin;
}

wf_count_memory wf_reserve_counting(wf_arena *arena, const wf_count_sizes *sizes,
                                    const uint64_t *weights)
{
    const wf_device *device = arena->device;
    wf_count_memory m = {.slab = {.n_words = sizes->n_words,
                                  .window = sizes->window,
                                  .max_cells = (uint32_t)max_cells(sizes)}};
    if (!device->sees_host_memory) {
        m.d_tokens = wf_arena_take(arena, WF_FOR_INPUT, sizes->slab_tokens + 2 * sizes->window,
                                   sizeof *m.d_tokens);
        m.d_positions =
            wf_arena_take(arena, WF_FOR_INPUT, sizes->slab_tokens, sizeof *m.d_positions);
        m.d_starts = wf_arena_take(arena, WF_FOR_TABLES, sizes->n_words + 1, sizeof *m.d_starts);
    }
    const size_t n_cells = sizes->n_tasks * max_cells(sizes);
    if (sizes->slab_tokens < sizes->length)
        m.earlier = take_twin(arena, n_cells, sizeof(wf_glove_cell));
    m.results = take_twin(arena, n_cells, sizeof(wf_glove_cell));
    m.row_ends = take_twin(arena, sizes->n_words, sizeof *m.slab.row_ends);

    m.slab.row_ends = m.row_ends.device;
    m.slab.weights =
        wf_arena_view(arena, WF_FOR_TABLES, weights, (sizes->window + 1) * sizeof *weights);
    m.slab.workspace = wf_arena_take_filled(
        arena, WF_FOR_WORKSPACE, device->glove->count_workspace_bytes(device, &m.slab), 1, 0);
    return m;
}

static void reserve(void *sizes, wf_arena *arena, size_t unused)
{
    wf_reserve_counting(arena, sizes, NULL);
}

/* Halves whichever takes more, the slab or the task, until both fit. */
static bool fit_device(const wf_arena *arena, wf_count_sizes *sizes)
{
    for (;;) {
        const wf_arena trial = wf_measure(arena, reserve, sizes, 1);
        if (wf_arena_total(&trial) <= arena->budget_bytes) return true;

        const bool can_cut_slab = sizes->slab_tokens > MIN_SLAB_TOKENS;
        const bool can_cut_task =
            sizes->task_additions > WF_MAX(sizes->n_words, MIN_TASK_ADDITIONS);
        if (!can_cut_slab && !can_cut_task) return false;
        if (!can_cut_task ||
            (can_cut_slab && trial.bytes[WF_FOR_INPUT] > trial.bytes[WF_FOR_WORKSPACE]))
            sizes->slab_tokens = wf_div_up(sizes->slab_tokens, 2);
        else
            sizes->task_additions /= 2;
    }
}

bool wf_plan_counting(const wf_host *host, const wf_arena *arena, const wf_corpus *corpus,
                      uint32_t window, wf_count_sizes *sizes)
{
    const wf_device *device = arena->device;
    const uint64_t length = wf_corpus_length(corpus);
    const size_t affordable_tokens =
        WF_MAX(host->memory_bytes / 4 / (2 * sizeof(uint32_t)), MIN_SLAB_TOKENS);
    const size_t n_slabs = wf_div_up(length, WF_MIN(affordable_tokens, MAX_SLAB_TOKENS));
    const size_t affordable_cells = host->memory_bytes / 8 / (2 * sizeof(wf_glove_cell));
    *sizes = (wf_count_sizes){length, corpus->words.count, window, wf_div_up(length, n_slabs)};

    if (!device->sees_host_memory) {
        const size_t wanted = WF_MIN(2 * window * length, GPU_TASK_ADDITIONS);
        sizes->task_additions = WF_MAX(WF_MIN(wanted, affordable_cells), MIN_TASK_ADDITIONS);
        sizes->n_tasks = 1;
        return fit_device(arena, sizes);
    }
    const size_t n_threads = WF_MIN(device->n_threads, WF_MAX_COUNT_TASKS);
    const size_t n_wanted = WF_MIN(TASKS_PER_THREAD * n_threads, WF_MAX_COUNT_TASKS);
    const size_t n_cells = WF_MIN(affordable_cells, 2 * window * length);
    sizes->task_additions =
        WF_MAX(WF_MIN(n_cells / n_wanted, CPU_TASK_ADDITIONS), MIN_TASK_ADDITIONS);
    sizes->n_tasks =
        (uint32_t)WF_MAX(WF_MIN(affordable_cells / max_cells(sizes), n_wanted), n_threads);
    return true;
}
