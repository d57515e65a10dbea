#include "cublas.cuh"

#include "core/error.h"
#include "library.cuh"

#include <cstdlib>
#include <cublas_v2.h>

namespace wf
{

struct cublas {
    cublasHandle_t handle;
    decltype(&cublasCreate_v2) create;
    decltype(&cublasDestroy_v2) destroy;
    decltype(&cublasSetStream_v2) set_stream;
    decltype(&cublasSgemm_v2) sgemm;
    decltype(&cublasDgemm_v2) dgemm;
};

namespace
{

bool check(wf_device *device, cublasStatus_t status, const char *call)
{
    if (status != CUBLAS_STATUS_SUCCESS)
        wf_error_set(&device->failure, WF_ERR_DEVICE, "%s: %s failed with status %d",
                     device->info.id, call, static_cast<int>(status));
    return status == CUBLAS_STATUS_SUCCESS;
}

cublas *open_cublas(wf_device *device)
{
    void *library = open_library(device, "cuBLAS", "cublas", CUBLAS_VER_MAJOR);
    if (!library) return nullptr;
    cublas found = {};
    if (!find(library, "cublasCreate_v2", &found.create) ||
        !find(library, "cublasDestroy_v2", &found.destroy) ||
        !find(library, "cublasSetStream_v2", &found.set_stream) ||
        !find(library, "cublasSgemm_v2", &found.sgemm) ||
        !find(library, "cublasDgemm_v2", &found.dgemm)) {
        wf_error_set(&device->failure, WF_ERR_DEVICE, "%s" WF_CANNOT_LOAD "cuBLAS (%s)",
                     device->info.id, dlerror());
        return nullptr;
    }
    if (!check(device, found.create(&found.handle), "cublasCreate")) return nullptr;

    auto *blas = static_cast<cublas *>(malloc(sizeof(cublas)));
    if (blas) return &(*blas = found);
    found.destroy(found.handle);
    wf_error_set(&device->failure, WF_ERR_MEMORY, "out of memory");
    return nullptr;
}

/* NULL on a device that has failed. */
const cublas *cublas_on(wf_device *device, wf_stream stream)
{
    cuda_device *gpu = as_cuda(device);
    if (device->failure.status != WF_OK) return nullptr;
    if (!gpu->blas) gpu->blas = open_cublas(device);
    const cublas *blas = gpu->blas;
    return blas && check(device, blas->set_stream(blas->handle, gpu->streams[stream]),
                         "cublasSetStream")
               ? blas
               : nullptr;
}

} // namespace

void cublas_dot_rows(wf_device *device, wf_stream stream, const float *a, uint32_t n_a,
                     const float *b, uint32_t n_b, uint32_t dim, float *products)
{
    const cublas *blas = cublas_on(device, stream);
    if (!blas) return;

    /* cuBLAS is column-major, so it is asked for the transpose, b a^T. */
    const float one = 1, zero = 0;
    const int m = static_cast<int>(n_b), n = static_cast<int>(n_a), k = static_cast<int>(dim);
    check(device,
          blas->sgemm(blas->handle, CUBLAS_OP_T, CUBLAS_OP_N, m, n, k, &one, b, k, a, k, &zero,
                      products, m),
          "cublasSgemm");
}

void cublas_add_gram(wf_device *device, wf_stream stream, const double *a, uint32_t n_rows,
                     uint32_t dim, double *gram)
{
    const cublas *blas = cublas_on(device, stream);
    if (!blas) return;
    const double one = 1;
    const int n = static_cast<int>(dim), k = static_cast<int>(n_rows);
    check(device,
          blas->dgemm(blas->handle, CUBLAS_OP_N, CUBLAS_OP_T, n, n, k, &one, a, n, a, n, &one, gram,
                      n),
          "cublasDgemm");
}

void cublas_close(cublas *blas)
{
    if (blas) blas->destroy(blas->handle);
    free(blas);
}

} // namespace wf
