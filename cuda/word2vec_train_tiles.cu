/* The successive method. word2vec_tile_plan.cuh says what a tile is.
 *
 * list_tiles and scale_tiles plan a stretch of rounds, on the side stream.
 * Owns: a warp, one tile per grid stride; a lane, one row at a time.
 * Traffic: two atomics and 8 B written per row.
 *
 * score_staged finds a round's errors and its words' changes, on tensor cores.
 * Owns: a block, one tile; a warp, 8 quads of every row to stage, then 16 words x 8 columns of the
 *   errors, then 16 words x 8 quads of the changes.
 * Traffic: each row read once, in float4s; two rows written per word.
 *
 * apply_staged finds the columns' changes from the stash, and adds all to the model.
 * Owns: a block, one tile; a warp, 16 words or columns.
 * Traffic: one float4 atomic per quad of each row.
 *
 * score_tiles and apply_tiles do the same as a panel, where there are no tensor cores, or a tile
 * has too many words or dimensions to stage.
 * Owns: a warp, 8 columns x 4 words of the errors at a time; a thread, one quad of the changes to
 *   three words, and then of two columns or one word. */
#include "word2vec_tile_staged.cuh"

namespace wf
{
namespace
{

/* With these, a multiprocessor holds four blocks of each half of a round, and two of a planner. */
constexpr unsigned plan_threads = 128, planners_at_once = 2;
constexpr unsigned staged_threads = 128, wide_threads = 2 * staged_threads, tiles_at_once = 4;

/* Asking for 16 planners holds each to 32 registers, but not every GPU has the threads for 16. */
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr unsigned max_planners = 16;
#else
constexpr unsigned max_planners = 8;
#endif

__global__ void __launch_bounds__(plan_threads, max_planners)
    list_tiles(wf_w2v_setup setup, const __grid_constant__ stretch s)
{
    for_each_tile(s, [&](uint32_t round, uint32_t item, tile_plan plan) {
        list_tile(setup, s, round, item, plan);
    });
}

__global__ void __launch_bounds__(plan_threads, max_planners)
    scale_tiles(wf_w2v_setup setup, const __grid_constant__ stretch s)
{
    for_each_tile(s, [&](uint32_t round, uint32_t item, tile_plan plan) {
        scale_tile(setup, s, round, plan);
    });
}

template <typename Products>
__global__ void __launch_bounds__(wide_threads, Products::blocks_at_once)
    score_staged(w2v_round work, planned_tiles tiles, staging shape)
{
    tile_scorer<Products> scorer(work, tiles.room, shape, blockIdx.x);
    scorer.score(tiles.of(blockIdx.x));
    add_to_tally<wide_threads>(work.tally, scorer.loss, scorer.n_pairs);
}

template <typename Products, bool is_deterministic>
__global__ void __launch_bounds__(wide_threads, Products::blocks_at_once)
    apply_staged(w2v_round work, planned_tiles tiles, staging shape)
{
    const tile_plan plan = plan_of_one_set(tiles.of(blockIdx.x), tiles.room);
    const staged_stash stash(work, blockIdx.x);
    const uint32_t n_columns = plan.size->n_columns, n_warps = blockDim.x / warp_lanes;
    if (warp_index() == n_warps - 1) apply_words<is_deterministic>(work, plan, shape, stash);
#pragma unroll 1
    for (uint32_t set = set_rows * warp_index(); set < n_columns; set += set_rows * n_warps)
        apply_columns<Products, is_deterministic>(work, plan, shape, stash, set);
}

__device__ panel panel_of(const w2v_round &work, uint32_t slot, tile_plan plan, tile_room room)
{
    panel p = open_panel(work, slot, plan.size->n_columns, plan.size->n_words);
    p.words = plan.words + room.n_words;
    return p;
}

__global__ void __launch_bounds__(score_threads, 4) score_tiles(w2v_round work, planned_tiles tiles)
{
    stage_clock clock;
    float loss = 0, n_pairs = 0;
    for (uint32_t slot = blockIdx.x; slot < work.round.n_items; slot += gridDim.x) {
        const tile_plan plan(tiles.of(slot), tiles.room);
        const panel p = panel_of(work, slot, plan, tiles.room);
        copy_rows(p, work.model.in, [&](uint32_t k) { return plan.words[k]; });
        __syncthreads();
        clock.end(work, WF_W2V_GATHER_IN);

        const auto pair_of = [&](uint32_t column, uint32_t k) {
            return pair_in_tile(work.setup, plan.windows[k], column);
        };
        find_errors<4>(work, p, work.model.out, pair_of, &loss, &n_pairs);
        __syncthreads();
        find_changes<3>(p, work.model.out);
        clock.end(work, WF_W2V_PRODUCTS);
    }
    add_to_tally<score_threads>(work.tally, loss, n_pairs);
}

template <bool is_deterministic>
__global__ void __launch_bounds__(apply_threads, 4) apply_tiles(w2v_round work, planned_tiles tiles)
{
    stage_clock clock;
    for (uint32_t slot = blockIdx.x; slot < work.round.n_items; slot += gridDim.x) {
        const tile_plan plan(tiles.of(slot), tiles.room);
        const panel p = panel_of(work, slot, plan, tiles.room);
        const auto add = [&](uint32_t row, uint32_t quad, float4 change) {
            row_adder<is_deterministic>(work, row < tiles.room.n_words, plan.words[row], quad)
                .add(0, add_scaled({}, plan.scales[row], change));
        };
        apply_columns(p, [&](uint32_t column, uint32_t quad, float4 change) {
            add(tiles.room.n_words + column, quad, change);
        });
        clock.end(work, WF_W2V_UPDATE_OUT);
        for (uint32_t i = threadIdx.x; i < p.n_copies * p.n_quads; i += apply_threads)
            add(i / p.n_quads, i % p.n_quads, p.changes[i]);
        clock.end(work, WF_W2V_UPDATE_IN);
    }
}

/* ---- Rounds ---------------------------------------------------------------------------------- */

wf_stash_layout lay_out(const wf_w2v_setup &setup, const wf_w2v_model &model)
{
    const tile_room room = room_for(setup);
    size_t bytes[WF_MAX_STASH_PARTS] = {};
    wf_matrix padded = model.in;
    padded.dim = wf_round_up(padded.dim, 4 * size_t{slab_quads});
    size_panel(bytes, room.n_rows - room.n_words, room.n_words, padded);
    bytes[PANEL_WORDS] = 0; /* They are in the plan. */
    return wf_stash_lay_out(bytes);
}

/* The driver and the tally take a little of each block's shared memory. */
constexpr size_t reserved_bytes = WF_KIB;

/* With the largest chunk that leaves room for the other tiles, or else with one set of columns. */
staging fit_staging(const w2v_round &work, size_t all_bytes)
{
    const tile_room room = room_for(work.setup);
    for (uint32_t chunk = wf_round_up(wf_w2v_max_columns(&work.setup), group_rows);;
         chunk -= group_rows) {
        const staging shape(room, work.model.in, chunk);
        if (chunk <= set_rows ||
            shape.end * sizeof(float4) + reserved_bytes <= all_bytes / tiles_at_once)
            return shape;
    }
}

/* A round's kernels, and their blocks. */
class round_launcher
{
    using staged_kernel = void (*)(w2v_round, planned_tiles, staging);
    const staging shape;
    const size_t shared_bytes = shape.end * sizeof(float4);
    staged_kernel score = nullptr, apply = nullptr; /* If tiles are staged. */

    template <typename Products> void take_staged(wf_device *device)
    {
        score = score_staged<Products>;
        apply =
            device->is_deterministic ? apply_staged<Products, true> : apply_staged<Products, false>;
        WF_CUDA(device, allow_all_shared(device, score));
    }

public:
    round_launcher(wf_device *device, const w2v_round &work)
        : shape(fit_staging(work, as_cuda(device)->max_shared_bytes))
    {
        if (as_cuda(device)->code_version < first_mma_version ||
            device->variants.has_unstaged_tiles || work.setup.tile > set_rows ||
            shared_bytes + reserved_bytes > as_cuda(device)->max_shared_bytes)
            return;
        if (work.setup.is_precise)
            take_staged<float_products>(device);
        else
            take_staged<tf32_products>(device);
    }

    void launch(wf_device *device, wf_stream stream, const w2v_round &work,
                planned_tiles tiles) const
    {
        const uint32_t n_tiles = work.round.n_items;
        if (!score) {
            const auto add = device->is_deterministic ? apply_tiles<true> : apply_tiles<false>;
            WF_LAUNCH(device, stream, score_tiles, n_tiles, score_threads, work, tiles);
            WF_LAUNCH(device, stream, add, n_tiles, apply_threads, work, tiles);
            return;
        }
        const unsigned n_threads =
            device->variants.has_wide_tile_blocks ? wide_threads : staged_threads;
        WF_LAUNCH(device, stream, score, exactly(n_tiles),
                  block_shape(n_threads, shared_bytes).early(), work, tiles, shape);
        WF_LAUNCH(device, stream, apply, exactly(n_tiles), block_shape(n_threads).early(), work,
                  tiles, shape);
    }
};

/* ---- Stretches ------------------------------------------------------------------------------- */

/* After the stashes come two stretches' plans, and one's tables. A stretch is short enough for
 * those to stay in the L2 cache beside the model's common rows. */
struct planning_memory {
    uint32_t n_rounds, n_cells;
    size_t plan_bytes, table_bytes;

    planning_memory(const wf_w2v_setup &setup, const wf_w2v_model &model)
    {
        constexpr size_t stretch_rows = 1 << 19;
        const tile_room room = room_for(setup);
        const size_t round_rows = size_t{model.in_flight} * room.n_rows;
        const size_t of_segment = wf_div_up(wf_div_up(setup.segment, setup.tile), model.in_flight);
        const size_t most = WF_MIN(of_segment, max_stretch_rounds);
        n_rounds = WF_MIN(wf_div_up(stretch_rows, round_rows), most);
        n_cells = WF_MIN(round_rows, 2 * size_t{setup.n_words}) * 3 / 2;
        plan_bytes = sizeof(uint4) * n_rounds * model.in_flight * room.n_quads;
        table_bytes = (sizeof *stretch::loads + sizeof *stretch::keys) * n_rounds * n_cells;
    }
};

size_t planning_bytes(const wf_w2v_setup &setup, const wf_w2v_model &model)
{
    const planning_memory memory(setup, model);
    return 2 * memory.plan_bytes + memory.table_bytes;
}

/* Cuts a batch's rounds into stretches, and plans each in the half that the last one left alone. */
class stretch_planner
{
    const w2v_round &work;
    const wf_w2v_step &step;
    const planning_memory memory;
    uint32_t segment = 0, round = 0, half = 0;

    bool finds_round()
    {
        for (; segment < wf_w2v_n_segments(&work.setup, &step.plan); segment++, round = 0)
            if (round < wf_w2v_n_rounds(&work.model, step.host_counts[segment])) return true;
        return false;
    }

public:
    stretch_planner(const w2v_round &first, const wf_w2v_step &batch)
        : work(first), step(batch), memory(work.setup, work.model)
    {
    }

    /* Past the batch's end, it has no rounds. */
    stretch plan_next(wf_device *device)
    {
        char *plans = work.planning + (half ^= 1) * memory.plan_bytes;
        stretch s = {{}, 0, {}, {reinterpret_cast<uint4 *>(plans), room_for(work.setup)}};
        if (!finds_round()) return s;

        const uint32_t end = wf_w2v_n_rounds(&work.model, step.host_counts[segment]);
        s.segment = wf_w2v_segment(&work.setup, &step.plan, segment);
        while (round < end && s.n_rounds < memory.n_rounds)
            s.rounds[s.n_rounds++] =
                wf_w2v_round_of(&work.setup, &work.model, &step, segment, round++);
        s.in_flight = work.model.in_flight;
        s.n_cells = memory.n_cells;
        s.loads = reinterpret_cast<unsigned long long *>(work.planning + 2 * memory.plan_bytes);
        s.keys = reinterpret_cast<uint32_t *>(s.loads + size_t{memory.n_rounds} * s.n_cells);

        const size_t n_blocks =
            WF_MIN(wf_div_up(size_t{s.n_rounds} * s.in_flight, plan_threads / warp_lanes),
                   size_t{planners_at_once} * as_cuda(device)->n_multiprocessors);
        device->runtime->fill(device, side_stream, s.loads, 0, memory.table_bytes);
        WF_LAUNCH(device, side_stream, list_tiles, n_blocks, plan_threads, work.setup, s);
        WF_LAUNCH(device, side_stream, scale_tiles, n_blocks, plan_threads, work.setup, s);
        return s;
    }
};

void train(wf_device *device, wf_stream stream, w2v_round work, const wf_w2v_step &step)
{
    const wf_runtime &runtime = *device->runtime;
    wf_event *event = runtime.event_create(device);
    if (!event) return;
    const auto hand_over = [&](wf_stream from, wf_stream to) {
        runtime.record(device, from, event);
        runtime.stream_wait(device, to, event);
    };

    const round_launcher launcher(device, work);
    stretch_planner planner(work, step);
    hand_over(stream, side_stream);
    for (stretch now = planner.plan_next(device); now.n_rounds > 0;) {
        hand_over(side_stream, stream);
        hand_over(stream, side_stream); /* The stretch before has let go of its half. */
        const stretch next = planner.plan_next(device);
        for (uint32_t i = 0; i < now.n_rounds; i++) {
            work.round = now.rounds[i];
            if (work.sums && work.round.index == 0) w2v_clear_loads(device, stream, work);
            launcher.launch(device, stream, work,
                            {now.tiles.of(i * now.in_flight), now.tiles.room});
            w2v_take_sums(device, stream, work);
        }
        now = next;
    }
    runtime.event_free(device, event);
}

} // namespace

const w2v_method w2v_tiles = {lay_out, train, planning_bytes};

} // namespace wf
