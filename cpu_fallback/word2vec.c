/* The CPU's table of word2vec kernels, for one instruction set. */
#include "word2vec.h"

#include "cpu.h"

static size_t workspace_bytes(const wf_device *device, const wf_w2v_setup *setup,
                              const wf_w2v_model *model)
{
    const wf_w2v_method *method = setup->combine ? &wf_cpu_w2v_groups : &wf_cpu_w2v_pairs;
    return wf_cpu_w2v_n_stashes(device, model) * method->lay_out(setup, model).n_bytes;
}

static void train_groups(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
                         const wf_w2v_model *model, const wf_w2v_step *step)
{
    wf_cpu_w2v_train(device, &wf_cpu_w2v_groups, setup, model, step);
}

static void train_pairs(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
                        const wf_w2v_model *model, const wf_w2v_step *step)
{
    wf_cpu_w2v_train(device, &wf_cpu_w2v_pairs, setup, model, step);
}

const wf_word2vec_kernels WF_ISA(wf_cpu_word2vec) = {
    .workspace_bytes = workspace_bytes,
    .subsample = wf_cpu_w2v_subsample,
    .group = wf_cpu_w2v_group,
    .train_groups = train_groups,
    .train_pairs = train_pairs,
};
