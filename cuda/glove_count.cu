/* Counting co-occurrences. Every place in a window becomes a pair: (word, context) as its key, and
 * its weight. The pairs are sorted, and those with one key are added up. A row with more pairs than
 * fit is taken in turns, each of which sorts new pairs together with the sums so far.
 * Owns: a thread, one side of a window, one cell or one row per grid stride; nothing is shared.
 * Traffic: 16 B written per pair, coalesced, and then the sort's eight passes over them, which
 *   take nearly all the time. */
#include "glove_count.cuh"

#include "backend/token.h"
#include "core/sort.h"
#include "sort.cuh"

#include <utility>

namespace wf
{
namespace
{

constexpr unsigned block_threads = 256;

/* The key of a place that lies outside its line. It sorts last, and there is always one, so the
 * last sum is dropped unseen. */
constexpr uint64_t no_key = UINT64_MAX;

struct pairs {
    uint64_t *keys;
    uint64_t *weights;
};

__device__ uint32_t first_index()
{
    return blockIdx.x * block_threads + threadIdx.x;
}

/* Writes n + 1 pairs. */
__global__ void __launch_bounds__(block_threads)
    list_cells(const wf_glove_cell *cells, uint32_t n, pairs out)
{
    for (uint32_t i = first_index(); i <= n; i += gridDim.x * block_threads) {
        out.keys[i] = i < n ? wf_pair(cells[i].word, cells[i].context) : no_key;
        out.weights[i] = i < n ? cells[i].sum : 0;
    }
}

/* Writes n_sides x window pairs, distance by distance, so that a warp's stores are adjacent. */
__global__ void __launch_bounds__(block_threads)
    list_windows(wf_glove_slab slab, uint32_t first_position, uint32_t n_sides, pairs out)
{
    for (uint32_t side = first_index(); side < n_sides; side += gridDim.x * block_threads) {
        const bool is_left = side % 2 == 0;
        uint32_t at = slab.positions[first_position + side / 2], token = slab.tokens[at];
        const uint32_t word = token & WF_TOKEN_WORD, last = is_left ? 0 : slab.n_tokens - 1;
        bool is_in_line = true;
        for (uint32_t distance = 1, i = side; distance <= slab.window; distance++, i += n_sides) {
            is_in_line &= at != last;
            if (is_in_line) {
                const uint32_t nearer = token;
                at = is_left ? at - 1 : at + 1;
                token = slab.tokens[at];
                is_in_line = !((is_left ? nearer : token) & WF_TOKEN_STARTS_LINE);
            }
            out.keys[i] = is_in_line ? wf_pair(word, token & WF_TOKEN_WORD) : no_key;
            out.weights[i] = slab.weights[distance];
        }
    }
}

__global__ void __launch_bounds__(block_threads)
    write_results(wf_glove_slab slab, wf_glove_rows task, pairs sums)
{
    for (uint32_t i = first_index(); i < task.n_results; i += gridDim.x * block_threads) {
        const uint32_t word = wf_high(sums.keys[i]), context = wf_low(sums.keys[i]);
        const uint64_t sum = sums.weights[i];
        if (slab.is_last)
            static_cast<wf_record *>(task.result)[i] = {word, context,
                                                        static_cast<double>(sum) / slab.one};
        else
            static_cast<wf_glove_cell *>(task.result)[i] = {word, context, sum};
    }
}

__global__ void __launch_bounds__(block_threads)
    find_row_ends(wf_glove_rows task, const uint64_t *keys, uint32_t *row_ends)
{
    for (uint32_t word = task.first_word + first_index(); word < task.end_word;
         word += gridDim.x * block_threads)
        row_ends[word] = wf_count_below(keys, task.n_results, wf_pair(word + 1, 0));
}

/* Beside a task's sums and no_key, a turn has room for a window, and for as many pairs as a row has
 * sums. So sorting those again at most doubles the work on a row. */
size_t max_pairs(const wf_glove_slab &slab)
{
    return size_t{slab.max_cells} + 1 + 2 * slab.window + slab.n_words;
}

size_t n_blocks(size_t n_threads)
{
    return wf_div_up(n_threads, block_threads);
}

void count_task(wf_device *device, wf_stream stream, const wf_glove_slab &slab, wf_glove_rows *task)
{
    const size_t capacity = max_pairs(slab);
    auto *arrays = reinterpret_cast<uint64_t *>(slab.workspace);
    pairs sums = {arrays, arrays + capacity},
          spare = {arrays + 2 * capacity, arrays + 3 * capacity};
    void *scratch = arrays + 4 * capacity;

    size_t n = size_t{task->n_earlier} + 1;
    WF_LAUNCH(device, stream, list_cells, n_blocks(n), block_threads, task->earlier,
              task->n_earlier, sums);
    for (uint32_t next = task->first_position; next < task->end_position && n > 0;) {
        const size_t n_fitting = (capacity - n) / (2 * slab.window);
        const auto n_sides =
            static_cast<uint32_t>(2 * WF_MIN(n_fitting, task->end_position - next));
        WF_LAUNCH(device, stream, list_windows, n_blocks(n_sides), block_threads, slab, next,
                  n_sides, pairs{sums.keys + n, sums.weights + n});
        next += n_sides / 2;
        n += size_t{n_sides} * slab.window;
        sort_by_key(device, stream, sums.keys, sums.weights, n, scratch);
        n = sum_by_key(device, stream, sums.keys, sums.weights, n, spare.keys, spare.weights,
                       scratch);
        std::swap(sums, spare);
    }
    task->n_results = n > 0 ? static_cast<uint32_t>(n - 1) : 0;
    WF_LAUNCH(device, stream, write_results, n_blocks(task->n_results), block_threads, slab, *task,
              sums);
    WF_LAUNCH(device, stream, find_row_ends, n_blocks(task->end_word - task->first_word),
              block_threads, *task, sums.keys, slab.row_ends);
}

} // namespace

size_t count_workspace_bytes(const wf_device *device, const wf_glove_slab *slab)
{
    const size_t n = max_pairs(*slab);
    return n <= WF_SORT_MAX_PAIRS ? 4 * n * sizeof(uint64_t) + wf_sort_scratch_bytes(n) : SIZE_MAX;
}

void count_rows(wf_device *device, wf_stream stream, const wf_glove_slab *slab,
                wf_glove_rows *tasks, uint32_t n_tasks)
{
    for (uint32_t i = 0; i < n_tasks; i++)
        count_task(device, stream, *slab, &tasks[i]);
}

} // namespace wf
