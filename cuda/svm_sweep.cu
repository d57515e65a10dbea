/* Sweeps of the labels' working sets.
 * Owns: a block, which is one warp, a label per grid stride; a lane, every 32nd entry of the row at
 *   hand, and a copy of the label's problem.
 * Traffic: as in a pass, but of a few hundred rows, whose weights stay in L2; latency bound. */
#include "svm_row.cuh"

namespace wf
{
namespace
{

/* One label's floats, among those of its tile. */
struct strided {
    float *first;
    size_t width;

    __device__ by_label<1> &operator[](uint32_t index) const
    {
        return *reinterpret_cast<by_label<1> *>(first + index * width);
    }
};

struct label {
    strided weights, alphas;
    const wf_svm_marks *marks;
    unsigned bit;

    /* Appends the rows of some lanes to a list, in the lanes' order. */
    __device__ static void append(unsigned lanes, uint32_t row, uint32_t *list, uint32_t *n_listed)
    {
        if (lanes >> lane_index() & 1) list[*n_listed + rank_in(lanes)] = row;
        *n_listed += __popc(lanes);
    }

    __device__ uint32_t list_active(const wf_svm_pass &pass, uint32_t *list) const
    {
        uint32_t n_listed = 0;
        for (uint32_t first = 0; first < pass.n_visits; first += warp_lanes) {
            const bool has_row = lane_index() < pass.n_visits - first;
            const uint32_t row = pass.order[has_row ? first + lane_index() : first];
            append(__ballot_sync(all_lanes, has_row && !(marks[row].parked & bit)), row, list,
                   &n_listed);
        }
        return n_listed;
    }

    /* Each of some lanes holds a row. Returns those whose rows stay in the set. */
    __device__ unsigned visit_some(const wf_svm_pass &pass, wf_svm_problem *problem, unsigned lanes,
                                   uint32_t index) const
    {
        const bool has_row = lanes >> lane_index() & 1;
        const extent own = extent_of(pass.rows, index);
        const unsigned positives = __ballot_sync(all_lanes, marks[index].positive & bit);
        const float alpha = has_row ? alphas[index].each[0] : 0, norm = pass.norms[index];
        const float weight = wf_svm_row_weight(&pass, index);

        unsigned left = lanes;
        for (piece coming(pass.rows, first_row_of(left, own)); left;) {
            const unsigned holder = __ffs(static_cast<int>(left)) - 1;
            const piece row = coming;
            left &= left - 1;
            coming = {pass.rows, first_row_of(left, own)};

            const wf_svm_step step = wf_svm_visit(
                problem,
                {(positives >> holder & 1) != 0, dot<1>(pass.rows, row, weights),
                 __shfl_sync(all_lanes, alpha, holder), __shfl_sync(all_lanes, norm, holder),
                 __shfl_sync(all_lanes, weight, holder)});
            lanes &= ~(unsigned{step.parks} << holder);
            if (step.change == 0) continue;
            add_row(pass.rows, row, by_label<1>{step.change}, weights);
            if (holder == lane_index()) alphas[index].each[0] = step.alpha;
        }
        return lanes;
    }
};

__global__ void __launch_bounds__(warp_lanes, WF_SVM_TILES_PER_PLANNER)
    sweep_labels(wf_svm_pass pass)
{
    const size_t width = pass.width, n_rows = pass.rows.n_rows;
    for (size_t index = blockIdx.x; index < pass.n_tiles * width; index += gridDim.x) {
        if (!pass.problems[index].has_working_set) continue;
        const size_t lane = index % width, first_label = index - lane;
        const label own = {{pass.weights + first_label * pass.n_columns + lane, width},
                           {pass.alphas + first_label * n_rows + lane, width},
                           pass.marks + index / width * n_rows,
                           1u << lane};
        wf_svm_sweeps s = wf_svm_start_sweeps(pass.problems[index], pass.n_visits);
        uint32_t n_listed = own.list_active(pass, wf_svm_list(&pass, index, 0));
        while (wf_svm_begin_sweep(&s, n_listed)) {
            __syncwarp(); /* Other lanes wrote the list, and the alphas of its rows. */
            const uint32_t *last = wf_svm_list(&pass, index, s.n_sweeps - 1);
            uint32_t n_kept = 0;
            for (uint32_t first = 0; first < n_listed; first += warp_lanes) {
                const uint32_t visit = first + lane_index();
                const uint32_t row = last[wf_svm_sweep_place(visit, n_listed)];
                const unsigned lanes = __ballot_sync(all_lanes, visit < n_listed);
                label::append(own.visit_some(pass, &s.problem, lanes, row), row,
                              wf_svm_list(&pass, index, s.n_sweeps), &n_kept);
            }
            n_listed = n_kept;
        }
        if (lane_index() == 0) wf_svm_end_sweeps(&s, &pass.problems[index]);
    }
}

} // namespace

void svm_sweep(wf_device *device, wf_stream stream, const wf_svm_pass *pass)
{
    WF_LAUNCH(device, stream, sweep_labels, size_t{pass->n_tiles} * pass->width, warp_lanes, *pass);
}

} // namespace wf
