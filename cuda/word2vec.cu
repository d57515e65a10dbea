/* The GPU's table of word2vec kernels, and the loop that launches a batch's rounds.
 *
 * take_sums ends a deterministic round, whose changes were summed in fixed point.
 * Owns: a warp, 32 loads per grid stride, and then in turn each of their rows that the round met.
 * Traffic: every load read; 96 B per quad of those rows. */
#include "word2vec.cuh"

namespace wf
{
namespace
{

constexpr unsigned block_threads = 128;

__global__ void __launch_bounds__(block_threads, 4) take_sums(w2v_round work)
{
    const size_t n_rows = 2 * size_t{work.setup.n_words};
    for (size_t first = size_t{blockIdx.x} * block_threads + warp_index() * warp_lanes;
         first < n_rows; first += size_t{gridDim.x} * block_threads) {
        const size_t own = first + lane_index();
        unsigned met = __ballot_sync(all_lanes, own < n_rows && work.model.loads[own] >
                                                                    wf_w2v_load_stamp(work.round));
        for (; met; met &= met - 1) {
            const size_t row = first + __ffs(met) - 1;
            for (uint32_t quad = lane_index(); quad < row_quads(work.model.in);
                 quad += warp_lanes) {
                float4 *to = model_quad(work, row, quad);
                *to = add_scaled(*to, 1, take_fixed_quad(fixed_quad(work, row, quad)));
            }
        }
    }
}

const w2v_method &method_of(const wf_w2v_setup *setup)
{
    static const w2v_method *const methods[] = {&w2v_pairs, &w2v_groups, &w2v_tiles};
    return *methods[wf_w2v_items_of(setup)];
}

size_t workspace_bytes(const wf_device *device, const wf_w2v_setup *setup,
                       const wf_w2v_model *model)
{
    const w2v_method &method = method_of(setup);
    const size_t n_sums =
        device->is_deterministic ? size_t{8} * setup->n_words * row_quads(model->in) : 0;
    return model->in_flight * method.lay_out(*setup, *model).n_bytes + n_sums * sizeof(fixed_t);
}

void train(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
           const wf_w2v_model *model, const wf_w2v_step *step)
{
    const w2v_method &method = method_of(setup);
    w2v_round work = {*setup, *model, {}, {}, step->tally, method.lay_out(*setup, *model)};
    if (device->is_deterministic)
        work.sums =
            reinterpret_cast<fixed_t *>(model->workspace + model->in_flight * work.stash.n_bytes);
    for (uint32_t segment = 0; segment < wf_w2v_n_segments(setup, &step->plan); segment++) {
        device->runtime->fill(device, stream, model->loads, 0,
                              2 * sizeof *model->loads * setup->n_words);
        work.plan = wf_w2v_segment(setup, &step->plan, segment);
        for (uint32_t i = 0; i < wf_w2v_n_rounds(model, step->host_counts[segment]); i++) {
            work.round = wf_w2v_round_of(setup, model, step, segment, i);
            method.launch_round(device, stream, work);
            if (work.sums)
                WF_LAUNCH(device, stream, take_sums,
                          wf_div_up(2 * size_t{setup->n_words}, block_threads), block_threads,
                          work);
        }
    }
}

} // namespace

const wf_word2vec_kernels cuda_word2vec = {workspace_bytes, w2v_subsample, w2v_group, train};

} // namespace wf
