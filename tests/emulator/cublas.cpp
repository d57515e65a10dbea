/* A naive cuBLAS. */
#include "emulator.hpp"

#include <cublas_v2.h>

struct cublasContext {
    cudaStream_t stream;
};

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle)
{
    *handle = new cublasContext{};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle)
{
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t streamId)
{
    handle->stream = streamId;
    return CUBLAS_STATUS_SUCCESS;
}

namespace
{

/* A column-major matrix, as it is after any transposing. */
template <typename Real> struct operand {
    const Real *values;
    size_t lead;
    bool is_transposed;

    Real at(size_t row, size_t column) const
    {
        return is_transposed ? values[row * lead + column] : values[column * lead + row];
    }

    bool holds(size_t n_rows, size_t n_columns) const
    {
        if (is_transposed) std::swap(n_rows, n_columns);
        return lead >= n_rows &&
               emulator::is_device_memory(values, ((n_columns - 1) * lead + n_rows) * sizeof(Real));
    }
};

template <typename Real>
operand<Real> operand_of(const Real *values, int lead, cublasOperation_t operation)
{
    return {values, static_cast<size_t>(lead), operation != CUBLAS_OP_N};
}

template <typename Real>
cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                    int m, int n, int k, const Real *alpha, const Real *A, int lda, const Real *B,
                    int ldb, const Real *beta, Real *C, int ldc)
{
    const operand<Real> a = operand_of(A, lda, transa), b = operand_of(B, ldb, transb);
    if (!a.holds(m, k) || !b.holds(k, n) || !operand_of(C, ldc, CUBLAS_OP_N).holds(m, n))
        return CUBLAS_STATUS_INVALID_VALUE;

    const cudaError_t result = emulator::queue(handle->stream, [=, scale = *alpha, keep = *beta] {
        for (int column = 0; column < n; column++) {
            for (int row = 0; row < m; row++) {
                Real sum = 0, &cell = C[static_cast<size_t>(column) * ldc + row];
                for (int i = 0; i < k; i++)
                    sum += a.at(row, i) * b.at(i, column);
                cell = scale * sum + (keep != 0 ? keep * cell : 0);
            }
        }
    });
    return result == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

} // namespace

void *emulator::find_in_cublas(const char *name)
{
    const std::pair<std::string, void *> symbols[] = {
        {"cublasCreate_v2", reinterpret_cast<void *>(cublasCreate_v2)},
        {"cublasDestroy_v2", reinterpret_cast<void *>(cublasDestroy_v2)},
        {"cublasSetStream_v2", reinterpret_cast<void *>(cublasSetStream_v2)},
        {"cublasSgemm_v2", reinterpret_cast<void *>(gemm<float>)},
        {"cublasDgemm_v2", reinterpret_cast<void *>(gemm<double>)},
    };
    for (const auto &[known, address] : symbols)
        if (known == name) return address;
    emulator::die("this part of cuBLAS is not emulated");
}
