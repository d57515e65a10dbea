/* A naive cuSPARSE. */
#include "emulator.hpp"

#if __has_include(<cusparse.h>)

#include <cusparse.h>

struct cusparseContext {
    cudaStream_t stream;
};

struct cusparseSpMatDescr {
    int64_t n_rows, n_columns, n_entries;
    const int32_t *starts, *columns;
    const float *values;
};

struct cusparseDnMatDescr {
    int64_t n_rows, n_columns, stride;
    float *values;
};

namespace
{

constexpr size_t workspace_bytes = 100;

cusparseStatus_t succeed_if(bool is_valid)
{
    return is_valid ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_INVALID_VALUE;
}

cusparseStatus_t create(cusparseHandle_t *handle)
{
    *handle = new cusparseContext{};
    return CUSPARSE_STATUS_SUCCESS;
}

template <typename T> cusparseStatus_t destroy(const T *object)
{
    delete object;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t set_stream(cusparseHandle_t handle, cudaStream_t stream)
{
    handle->stream = stream;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t create_sparse(cusparseConstSpMatDescr_t *out, int64_t n_rows, int64_t n_columns,
                               int64_t n_entries, const int32_t *starts, const int32_t *columns,
                               const float *values, cusparseIndexType_t start_type,
                               cusparseIndexType_t column_type, cusparseIndexBase_t base,
                               cudaDataType type)
{
    *out = new cusparseSpMatDescr{n_rows, n_columns, n_entries, starts, columns, values};
    return succeed_if(start_type == CUSPARSE_INDEX_32I && column_type == CUSPARSE_INDEX_32I &&
                      base == CUSPARSE_INDEX_BASE_ZERO && type == CUDA_R_32F && values);
}

cusparseStatus_t create_dense(cusparseDnMatDescr_t *out, int64_t n_rows, int64_t n_columns,
                              int64_t stride, float *values, cudaDataType type,
                              cusparseOrder_t order)
{
    *out = new cusparseDnMatDescr{n_rows, n_columns, stride, values};
    return succeed_if(stride >= n_columns && type == CUDA_R_32F && order == CUSPARSE_ORDER_ROW);
}

cusparseStatus_t measure(cusparseHandle_t, cusparseOperation_t, cusparseOperation_t, const float *,
                         cusparseConstSpMatDescr_t, cusparseConstDnMatDescr_t, const float *,
                         cusparseDnMatDescr_t, cudaDataType, cusparseSpMMAlg_t, size_t *n_bytes)
{
    *n_bytes = workspace_bytes;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t multiply(cusparseHandle_t handle, cusparseOperation_t on_a,
                          cusparseOperation_t on_b, const float *scale,
                          cusparseConstSpMatDescr_t sparse, cusparseConstDnMatDescr_t dense,
                          const float *keep, cusparseDnMatDescr_t product, cudaDataType,
                          cusparseSpMMAlg_t, void *workspace)
{
    emulator::queue(handle->stream, [a = *sparse, b = *dense, c = *product] {
        if (a.starts[a.n_rows] != a.n_entries) emulator::die("cusparseSpMM: a wrong entry count");
        for (int64_t row = 0; row < c.n_rows; row++) {
            for (int64_t column = 0; column < c.n_columns; column++) {
                float sum = 0;
                for (int32_t at = a.starts[row]; at < a.starts[row + 1]; at++)
                    sum += a.values[at] * b.values[a.columns[at] * b.stride + column];
                c.values[row * c.stride + column] = sum;
            }
        }
    });
    return succeed_if(on_a == CUSPARSE_OPERATION_NON_TRANSPOSE && on_b == on_a && *scale == 1 &&
                      *keep == 0 && sparse->n_columns == dense->n_rows &&
                      sparse->n_rows == product->n_rows && dense->n_columns == product->n_columns &&
                      emulator::is_device_memory(workspace, workspace_bytes));
}

} // namespace

void *emulator::find_in_cusparse(const char *name)
{
    const std::pair<std::string, void *> symbols[] = {
        {"cusparseCreate", reinterpret_cast<void *>(create)},
        {"cusparseDestroy", reinterpret_cast<void *>(destroy<cusparseContext>)},
        {"cusparseSetStream", reinterpret_cast<void *>(set_stream)},
        {"cusparseCreateConstCsr", reinterpret_cast<void *>(create_sparse)},
        {"cusparseDestroySpMat", reinterpret_cast<void *>(destroy<cusparseSpMatDescr>)},
        {"cusparseCreateDnMat", reinterpret_cast<void *>(create_dense)},
        {"cusparseCreateConstDnMat", reinterpret_cast<void *>(create_dense)},
        {"cusparseDestroyDnMat", reinterpret_cast<void *>(destroy<cusparseDnMatDescr>)},
        {"cusparseSpMM_bufferSize", reinterpret_cast<void *>(measure)},
        {"cusparseSpMM", reinterpret_cast<void *>(multiply)},
    };
    for (const auto &[known, address] : symbols)
        if (known == name) return address;
    emulator::die("this part of cuSPARSE is not emulated");
}

#endif
