/* CUDA graphs that are a chain of kernels. A node does not tell its kernel's parameters, so each
 * kernel must take one void pointer. */
#include "emulator.hpp"

#include <deque>

struct CUgraphNode_st {
    void (*kernel)(void *);
    void *argument;
    cudaLaunchConfig_t config;
};

struct CUgraph_st {
    std::deque<CUgraphNode_st> nodes;
};

struct CUgraphExec_st : CUgraph_st {
};

cudaError_t cudaGraphCreate(cudaGraph_t *pGraph, unsigned flags)
{
    *pGraph = new CUgraph_st;
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *pGraphNode, cudaGraph_t graph,
                                   const cudaGraphNode_t *pDependencies, size_t numDependencies,
                                   const cudaKernelNodeParams *pNodeParams)
{
    auto &nodes = graph->nodes;
    if (nodes.empty() ? numDependencies != 0
                      : numDependencies != 1 || *pDependencies != &nodes.back())
        emulator::die("only graphs that are a chain are emulated");
    const cudaKernelNodeParams &given = *pNodeParams;
    nodes.push_back({reinterpret_cast<void (*)(void *)>(given.func),
                     *static_cast<void **>(given.kernelParams[0]),
                     {given.gridDim, given.blockDim, given.sharedMemBytes}});
    *pGraphNode = &nodes.back();
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                          unsigned long long flags)
{
    *pGraphExec = new CUgraphExec_st{*graph};
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec)
{
    delete graphExec;
    return cudaSuccess;
}

cudaError_t cudaGraphUpload(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    return emulator::queue(stream, [] {});
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    for (CUgraphNode_st node : graphExec->nodes) {
        node.config.stream = stream;
        const cudaError_t result = cudaLaunchKernelEx(&node.config, node.kernel, node.argument);
        if (result != cudaSuccess) return result;
    }
    return cudaSuccess;
}
