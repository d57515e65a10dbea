/* The GPU's table of word2vec kernels, and the loop that launches a batch's rounds. */
#include "word2vec.cuh"

namespace wf
{
namespace
{

size_t workspace_bytes(const wf_device *device, const wf_w2v_setup *setup,
                       const wf_w2v_model *model)
{
    const w2v_method &method = setup->combine ? w2v_groups : w2v_pairs;
    return model->in_flight * method.lay_out(*setup, *model).n_bytes;
}

template <const w2v_method &method>
void train(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
           const wf_w2v_model *model, const wf_w2v_step *step)
{
    w2v_round work = {*setup, *model, {}, {}, step->tally, method.lay_out(*setup, *model)};
    for (uint32_t segment = 0; segment < wf_w2v_n_segments(setup, &step->plan); segment++) {
        device->runtime->fill(device, stream, model->loads, 0,
                              2 * sizeof *model->loads * setup->n_words);
        work.plan = wf_w2v_segment(setup, &step->plan, segment);
        for (uint32_t i = 0; i < wf_w2v_n_rounds(model, step->host_counts[segment]); i++) {
            work.round = wf_w2v_round_of(setup, model, step, segment, i);
            method.launch_round(device, stream, work);
        }
    }
}

} // namespace

const wf_word2vec_kernels cuda_word2vec = {workspace_bytes, w2v_subsample, w2v_group,
                                           train<w2v_groups>, train<w2v_pairs>};

} // namespace wf
