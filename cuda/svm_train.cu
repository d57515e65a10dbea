/* A pass of dual coordinate descent over each label.
 * Owns: a block, which is one warp, a tile of 1 or 8 labels per grid stride; a lane, every 32nd
 *   entry of the row at hand for all those labels, and a copy of one label's problem. Each visit
 *   needs the last one's weights, so more warps would only add barriers. Every sum has a fixed
 *   order, the same at both widths, so a label's bits do not depend on its tile.
 * Traffic: for each entry, 8 B and a scattered sector of weights; latency bound. So the lanes fetch
 *   what is known of 32 rows at once, and a row's first entries are fetched while the row before it
 *   is visited. */
#include "svm_row.cuh"

namespace wf
{
namespace
{

constexpr unsigned wide = 8; /* The labels whose weights for a column fill a sector. */

/* The label whose problem this lane has. */
template <unsigned width> __device__ unsigned own_label()
{
    return lane_index() % width;
}

/* Each lane speaks for its own label, and gets a bit for every label. */
template <unsigned width> __device__ unsigned labels_where(bool is_so)
{
    return width == 1 ? is_so : __ballot_sync(all_lanes, is_so) % (1u << width);
}

/* Each lane gives its own label's value, and gets every label's. */
template <unsigned width> __device__ by_label<width> of_all_labels(float own)
{
    by_label<width> all;
#pragma unroll
    for (unsigned label = 0; label < width; label++)
        all.each[label] = width == 1 ? own : __shfl_sync(all_lanes, own, label);
    return all;
}

/* Each lane gets its own label's value, of those that one lane holds. */
template <unsigned width> __device__ float own_of(const by_label<width> &held, unsigned holder)
{
    float own = 0;
#pragma unroll
    for (unsigned label = 0; label < width; label++) {
        const float value = __shfl_sync(all_lanes, held.each[label], holder);
        if (label == own_label<width>()) own = value;
    }
    return own;
}

/* One tile's part of a pass. */
template <unsigned width> struct tile {
    wf_svm_problem problem; /* Of this lane's label. */
    by_label<width> *weights;
    size_t first_cell;               /* Of its marks and alphas. */
    unsigned unsolved, visiting_all; /* A bit for each label. */

    /* Whether this lane's label is among some that a lane holds. */
    __device__ static bool is_among(unsigned labels, unsigned holder)
    {
        return __shfl_sync(all_lanes, labels, holder) >> own_label<width>() & 1;
    }

    /* Visits the 32 rows from a place in the order. Each lane holds what is known of one. */
    __device__ void visit_some(const wf_svm_pass &pass, uint32_t first)
    {
        const bool has_row = lane_index() < pass.n_visits - first;
        const uint32_t index = pass.order[has_row ? first + lane_index() : first];
        const size_t cell = first_cell + index;
        auto *all_alphas = reinterpret_cast<by_label<width> *>(pass.alphas);
        const wf_svm_marks marks = has_row ? pass.marks[cell] : wf_svm_marks{};
        const unsigned visitors = has_row ? visiting_all | (unsolved & ~marks.parked) : 0;
        const extent own = extent_of(pass.rows, index);
        const float own_norm = pass.norms[index], own_weight = wf_svm_row_weight(&pass, index);
        by_label<width> alphas = {};
        if (visitors) alphas = all_alphas[cell];

        unsigned left = __ballot_sync(all_lanes, visitors);
        for (piece coming(pass.rows, first_row_of(left, own)); left;) {
            const unsigned holder = __ffs(static_cast<int>(left)) - 1;
            const piece row = coming;
            left &= left - 1;
            coming = {pass.rows, first_row_of(left, own)};

            const bool is_positive = is_among(marks.positive, holder);
            const bool visits = width == 1 || is_among(visitors, holder);
            const float norm = __shfl_sync(all_lanes, own_norm, holder);
            wf_svm_step step = {own_of(alphas, holder)};
            const float score = dot<width>(pass.rows, row, weights);
            const float weight = __shfl_sync(all_lanes, own_weight, holder);
            if (visits)
                step = wf_svm_visit(&problem, {is_positive, score, step.alpha, norm, weight});

            const unsigned parked = (marks.parked & ~visitors) | labels_where<width>(step.parks);
            if (holder == lane_index()) pass.marks[cell].parked = parked;
            if (!labels_where<width>(step.change != 0)) continue;
            add_row(pass.rows, row, of_all_labels<width>(step.change), weights);
            const by_label<width> moved = of_all_labels<width>(step.alpha);
            if (holder == lane_index()) all_alphas[cell] = moved;
        }
    }
};

/* With a count that is known beforehand, the unrolled loads are all in flight at once. */
template <typename Weights>
__device__ void copy_weights(Weights *to, const Weights *from, uint32_t n)
{
    const uint32_t n_own = n / warp_lanes + (lane_index() < n % warp_lanes);
#pragma unroll 16
    for (size_t i = 0; i < n_own; i++)
        to[i * warp_lanes + lane_index()] = from[i * warp_lanes + lane_index()];
}

template <unsigned width, bool is_staged>
__global__ void __launch_bounds__(warp_lanes, WF_SVM_TILES_PER_PLANNER)
    train_labels(wf_svm_pass pass)
{
    for (size_t index = blockIdx.x; index < pass.n_tiles; index += gridDim.x) {
        wf_svm_problem *problem = pass.problems + index * width + own_label<width>();
        auto *home = reinterpret_cast<by_label<width> *>(pass.weights) + index * pass.n_columns;
        tile<width> t = {*problem, is_staged ? dynamic_shared<by_label<width>>() : home,
                         index * pass.rows.n_rows};
        t.unsolved = labels_where<width>(!t.problem.is_solved);
        if (!t.unsolved) continue;
        t.visiting_all = labels_where<width>(t.problem.visits_all) & t.unsolved;
        if (is_staged) copy_weights(t.weights, home, pass.n_columns);
        __syncwarp();

        wf_svm_begin_pass(&t.problem);
        for (uint32_t first = 0; first < pass.n_visits; first += warp_lanes)
            t.visit_some(pass, first);
        wf_svm_end_pass(&t.problem, pass.n_visits);

        __syncwarp(); /* Before the next tile's weights replace these. */
        if (is_staged) copy_weights(home, t.weights, pass.n_columns);
        if (t.unsolved >> lane_index() & 1) *problem = t.problem;
    }
}

/* A visit in shared memory waits for no cache, and is several times as short. So it pays to keep
 * the weights there even if a multiprocessor's labels must take a few turns. */
bool is_worth_staging(const cuda_device *gpu, uint32_t n_labels, uint32_t n_columns)
{
    constexpr size_t max_turns = 4, reserved_bytes = WF_KIB; /* The driver's, in each block. */
    const size_t n_at_once =
        (gpu->max_shared_bytes + reserved_bytes) / (n_columns * sizeof(float) + reserved_bytes);
    const size_t n_wanted = wf_div_up(n_labels, gpu->n_multiprocessors);
    return WF_MIN(n_wanted, WF_SVM_TILES_PER_PLANNER) <= max_turns * n_at_once;
}

} // namespace

/* Outside shared memory, a label alone uses 4 bytes of each sector that it fetches, and a wide tile
 * up to all 32. But tiles have an eighth of the warps, and each visits every row that any of its
 * labels has left active: on text, a serial chain nearly twice as long, for a quarter of the
 * sectors. A few labels wait only for latency, and are better off alone. Tiles pay once the sectors
 * are what limits, which is about when every multiprocessor can have one. */
uint32_t svm_tile_width(const wf_device *device, wf_svm_demand demand)
{
    const auto *gpu = static_cast<const cuda_device *>(device);
    const uint32_t n_labels = WF_MIN(demand.n_labels, demand.n_fitting);
    const bool is_narrow = device->variants.has_narrow_svm_tiles ||
                           n_labels < wide * gpu->n_multiprocessors ||
                           is_worth_staging(gpu, n_labels, demand.n_columns);
    return is_narrow ? 1 : wide;
}

void svm_pass(wf_device *device, wf_stream stream, const wf_svm_pass *pass)
{
    const auto in_tiles = train_labels<wide, false>;
    const auto alone = train_labels<1, false>;
    const auto staged = train_labels<1, true>;
    if (pass->width == wide) {
        WF_LAUNCH(device, stream, in_tiles, pass->n_tiles, warp_lanes, *pass);
    } else if (!is_worth_staging(as_cuda(device), pass->n_tiles, pass->n_columns)) {
        WF_LAUNCH(device, stream, alone, pass->n_tiles, warp_lanes, *pass);
    } else {
        WF_CUDA(device, allow_all_shared(device, staged));
        WF_LAUNCH(device, stream, staged, pass->n_tiles,
                  block_shape(warp_lanes, pass->n_columns * sizeof(float)), *pass);
    }
}

} // namespace wf
