/* The GPU's table of word2vec kernels, and what the methods' rounds share.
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
    static const w2v_method *const methods[] = {&w2v_pairs, &w2v_groups, &w2v_tiles, &w2v_bags};
    return *methods[wf_w2v_items_of(setup)];
}

/* The workspace holds the stashes, any sums, and then the method's own part. */
size_t sums_bytes(const wf_device *device, const wf_w2v_model *model)
{
    const size_t n_quads = size_t{2} * model->in.n_rows * row_quads(model->in);
    return device->is_deterministic ? 4 * n_quads * sizeof(fixed_t) : 0;
}

size_t workspace_bytes(const wf_device *device, const wf_w2v_setup *setup,
                       const wf_w2v_model *model)
{
    const w2v_method &method = method_of(setup);
    return model->in_flight * method.lay_out(*setup, *model).n_bytes + sums_bytes(device, model) +
           (method.planning_bytes ? method.planning_bytes(*setup, *model) : 0);
}

void train(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
           const wf_w2v_model *model, const wf_w2v_step *step)
{
    const w2v_method &method = method_of(setup);
    w2v_round work = {*setup, *model, {}, {}, step->tally, method.lay_out(*setup, *model)};
    char *sums = model->workspace + model->in_flight * work.stash.n_bytes;
    work.sums = device->is_deterministic ? reinterpret_cast<fixed_t *>(sums) : nullptr;
    work.planning = sums + sums_bytes(device, model);
    method.train(device, stream, work, *step);
}

} // namespace

void w2v_clear_loads(wf_device *device, wf_stream stream, const w2v_round &work)
{
    device->runtime->fill(device, stream, work.model.loads, 0,
                          2 * sizeof *work.model.loads * work.setup.n_words);
}

void w2v_take_sums(wf_device *device, wf_stream stream, const w2v_round &work)
{
    if (work.sums)
        WF_LAUNCH(device, stream, take_sums,
                  wf_div_up(2 * size_t{work.setup.n_words}, block_threads), block_threads, work);
}

const wf_word2vec_kernels cuda_word2vec = {workspace_bytes, w2v_subsample, w2v_group, train};

} // namespace wf
