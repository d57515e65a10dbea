/* The CPU's table of word2vec kernels, for one instruction set. */
#include "word2vec.h"

#include "cpu.h"

static const wf_w2v_method *const methods[] = {[WF_W2V_WINDOWS] = &wf_cpu_w2v_pairs,
                                               [WF_W2V_GROUPS] = &wf_cpu_w2v_groups,
                                               [WF_W2V_TILES] = &wf_cpu_w2v_tiles,
                                               [WF_W2V_BAGS] = &wf_cpu_w2v_bags};

static size_t workspace_bytes(const wf_device *device, const wf_w2v_setup *setup,
                              const wf_w2v_model *model)
{
    const wf_stash_layout stash = methods[wf_w2v_items_of(setup)]->lay_out(setup, model);
    return wf_cpu_w2v_n_stashes(device, model) * stash.n_bytes;
}

static void train(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
                  const wf_w2v_model *model, const wf_w2v_step *step)
{
    wf_cpu_w2v_train(device, methods[wf_w2v_items_of(setup)], setup, model, step);
}

const wf_word2vec_kernels WF_ISA(wf_cpu_word2vec) = {
    .workspace_bytes = workspace_bytes,
    .subsample = wf_cpu_w2v_subsample,
    .group = wf_cpu_w2v_group,
    .train = train,
};
