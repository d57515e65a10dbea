/* Scoring by cuSPARSE's SpMM, to compare with. It is opened on first use, as cuBLAS is. */
#include "svm.cuh"

#if __has_include(<cusparse.h>)

#include "library.cuh"

#include <cstdlib>
#include <cusparse.h>

struct wf_cusparse {
    void *library;
    cusparseHandle_t handle;
    struct scratch {
        void *d_memory;
        size_t n_bytes;
    } starts, workspace;
};

namespace wf
{
namespace
{

/* Calls a function of the library by name. True on success. */
#define CALL(name, ...) call<decltype(name)>(device, state, #name, __VA_ARGS__)

template <typename Function, typename... Args>
bool call(wf_device *device, const wf_cusparse *state, const char *name, Args... args)
{
    auto *function = reinterpret_cast<Function *>(dlsym(state->library, name));
    const cusparseStatus_t status = function ? function(args...) : CUSPARSE_STATUS_NOT_SUPPORTED;
    if (status != CUSPARSE_STATUS_SUCCESS && device->failure.status == WF_OK)
        wf_error_set(&device->failure, WF_ERR_DEVICE, "%s: %s failed with status %d",
                     device->info.id, name, static_cast<int>(status));
    return status == CUSPARSE_STATUS_SUCCESS;
}

wf_cusparse *start(wf_device *device, wf_stream stream)
{
    void *library = open_library(device, "cuSPARSE", "cusparse", CUSPARSE_VER_MAJOR);
    if (!library) return nullptr;
    auto *state = static_cast<wf_cusparse *>(calloc(1, sizeof(wf_cusparse)));
    if (!state) {
        wf_error_set(&device->failure, WF_ERR_MEMORY, "out of memory");
        return nullptr;
    }
    state->library = library;
    if (CALL(cusparseCreate, &state->handle))
        CALL(cusparseSetStream, state->handle, as_cuda(device)->streams[stream]);
    return state;
}

void release(wf_device *device, wf_cusparse::scratch *scratch)
{
    if (scratch->d_memory) device->runtime->release(device, WF_DEVICE_MEMORY, scratch->d_memory);
    *scratch = {};
}

bool reserve(wf_device *device, wf_cusparse::scratch *scratch, size_t n_bytes)
{
    if (n_bytes <= scratch->n_bytes) return true;
    release(device, scratch);
    *scratch = {device->runtime->allocate(device, WF_DEVICE_MEMORY, 2 * n_bytes), 2 * n_bytes};
    return scratch->d_memory != nullptr;
}

/* cuSPARSE wants the starts as narrow as the columns, so a strided copy takes their low halves. */
bool narrow_starts(wf_device *device, wf_stream stream, wf_sparse rows, wf_cusparse *state)
{
    const size_t n = size_t{rows.n_rows} + 1;
    return reserve(device, &state->starts, 4 * n) &&
           WF_CUDA(device,
                   cudaMemcpy2DAsync(state->starts.d_memory, 4, rows.starts, 8, 4, n,
                                     cudaMemcpyDeviceToDevice, as_cuda(device)->streams[stream]));
}

void multiply(wf_device *device, wf_cusparse *state, cusparseConstSpMatDescr_t a,
              cusparseConstDnMatDescr_t b, cusparseDnMatDescr_t c)
{
    const cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
    const float one = 1, zero = 0;
    size_t n_bytes = 0;
    if (CALL(cusparseSpMM_bufferSize, state->handle, plain, plain, &one, a, b, &zero, c, CUDA_R_32F,
             CUSPARSE_SPMM_CSR_ALG2, &n_bytes) &&
        reserve(device, &state->workspace, n_bytes))
        CALL(cusparseSpMM, state->handle, plain, plain, &one, a, b, &zero, c, CUDA_R_32F,
             CUSPARSE_SPMM_CSR_ALG2, state->workspace.d_memory);
}

} // namespace

void cusparse_score(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring,
                    wf_cusparse **opened)
{
    if (!*opened && device->failure.status == WF_OK) *opened = start(device, stream);
    wf_cusparse *state = *opened;
    if (!state || device->failure.status != WF_OK) return;
    const wf_sparse a = scoring->rows;
    const wf_matrix b = scoring->weights, c = scoring->products;
    cusparseConstSpMatDescr_t rows = nullptr;
    cusparseConstDnMatDescr_t weights = nullptr;
    cusparseDnMatDescr_t products = nullptr;
    if (narrow_starts(device, stream, a, state) &&
        CALL(cusparseCreateConstCsr, &rows, a.n_rows, b.n_rows, scoring->n_entries,
             state->starts.d_memory, a.columns, a.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
             CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F) &&
        CALL(cusparseCreateConstDnMat, &weights, b.n_rows, b.dim, b.stride, b.values, CUDA_R_32F,
             CUSPARSE_ORDER_ROW) &&
        CALL(cusparseCreateDnMat, &products, a.n_rows, b.dim, c.stride, c.values, CUDA_R_32F,
             CUSPARSE_ORDER_ROW))
        multiply(device, state, rows, weights, products);
    if (rows) CALL(cusparseDestroySpMat, rows);
    if (weights) CALL(cusparseDestroyDnMat, weights);
    if (products) CALL(cusparseDestroyDnMat, products);
}

void cusparse_close(wf_device *device, wf_cusparse *state)
{
    if (!state) return;
    if (state->handle) CALL(cusparseDestroy, state->handle);
    release(device, &state->starts);
    release(device, &state->workspace);
    free(state);
}

} // namespace wf

#else /* A toolkit need not have it. */

void wf::cusparse_score(wf_device *device, wf_stream, const wf_svm_scoring *, wf_cusparse **)
{
    wf_error_set(&device->failure, WF_ERR_DEVICE, "this warpfit was built without cuSPARSE");
}

void wf::cusparse_close(wf_device *, wf_cusparse *)
{
}

#endif
