/* The dense products, and the SVD that they serve, on a matrix whose factors are known. */
#include "check.h"

#include "backend/dense.h"
#include "graph/svd.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void products_match_the_reference(void **state)
{
    enum { N_ROWS = 2100, DIM = 11 }; /* Past two of the CPU's tiles. */
    wf_context *ctx = context_for(state, NULL);
    wf_device *device = device_of(ctx);
    wf_arena arena = {.device = device};
    const wf_matrix a = wf_arena_take_matrix(&arena, N_ROWS, DIM),
                    t = wf_arena_take_matrix(&arena, a.stride, DIM);
    const size_t width = a.stride;
    float *d_product = wf_arena_take_matrix(&arena, N_ROWS, DIM).values;
    double *d_gram =
        wf_arena_take_filled(&arena, WF_FOR_WORKSPACE, width * width, sizeof *d_gram, 0);
    double *scratch = wf_arena_take(&arena, WF_FOR_WORKSPACE, device->dense->n_scratch(device, a),
                                    sizeof *scratch);
    device->matrix->init(device, WF_STREAM_0, a, 1, 1);
    device->matrix->init(device, WF_STREAM_0, t, 2, 1);
    device->dense->add_gram(device, WF_STREAM_0, a, scratch, d_gram);
    device->dense->transform(device, WF_STREAM_0, a, t.values, d_product);
    double *gram = fetch(device, d_gram, width * width * sizeof *gram);
    float *product = fetch(device, d_product, N_ROWS * width * sizeof *product);

    for (uint32_t i = 0; i < width; i++) {
        for (uint32_t j = i; j < width; j++) {
            double sum = 0;
            for (uint32_t row = 0; row < N_ROWS; row++)
                sum +=
                    (double)wf_initial_value(a, row, i, 1, 1) * wf_initial_value(a, row, j, 1, 1);
            check_close("the Gram matrix", j, gram[i * width + j], sum, 1e-10);
        }
        for (uint32_t row = 0; row < N_ROWS; row++) {
            double sum = 0;
            for (uint32_t j = 0; j < DIM; j++)
                sum += (double)wf_initial_value(a, row, j, 1, 1) * wf_initial_value(t, i, j, 2, 1);
            check_close("the product", row, product[row * width + i], sum, 2e-6);
        }
    }
    free(gram);
    free(product);
    wf_arena_free(&arena);
    wf_context_free(ctx);
}

enum {
    N_ROWS = 24,
    N_COLUMNS = 30,
    RANK = 20,
    FIRST_COLUMN = 26,
    N_VECTORS = N_ROWS + N_COLUMNS - FIRST_COLUMN
};

/* Cosines of different frequencies are orthonormal. */
static double factor(int place, int size, int k)
{
    return sqrt(2.0 / size) * cos(M_PI * (place + 0.5) * (k + 1) / size);
}

static double singular_value(int k)
{
    return k < RANK ? 10 * pow(0.7, k) : 0;
}

static double square_sum_from(int first)
{
    double sum = 0;
    for (int k = first; k < RANK; k++)
        sum += pow(singular_value(k), 2);
    return sum;
}

static void check_svd(wf_context *ctx, uint32_t dim)
{
    wf_stored matrix = {0};
    for (int row = 0; row < N_ROWS; row++) {
        uint32_t columns[N_COLUMNS];
        float values[N_COLUMNS];
        for (int column = 0; column < N_COLUMNS; column++) {
            double sum = 0;
            for (int k = 0; k < RANK; k++)
                sum += factor(row, N_ROWS, k) * singular_value(k) * factor(column, N_COLUMNS, k);
            columns[column] = (uint32_t)column;
            values[column] = (float)sum;
        }
        CHECK_OK(wf_stored_append(&matrix, &ctx->host,
                                  (wf_sparse){(uint64_t[]){0, N_COLUMNS}, columns, values, 1},
                                  &err));
    }

    float *vectors;
    wf_report *report;
    const wf_svd svd = {&matrix,       N_COLUMNS,    square_sum_from(0), dim,
                        .n_passes = 2, FIRST_COLUMN, .seed = 1};
    CHECK_OK(wf_svd_solve(ctx, &svd, &vectors, &report, &err));
    for (int k = 0; k < (int)dim; k++) {
        const double scale = copysign(sqrt(singular_value(k)), vectors[k]);
        for (int i = 0; i < N_VECTORS; i++) {
            const double expected =
                i < N_ROWS ? factor(i, N_ROWS, k) : factor(i - N_ROWS + FIRST_COLUMN, N_COLUMNS, k);
            check_close("a vector", (size_t)k, vectors[i * (int)dim + k], scale * expected, 1e-4);
        }
    }
    size_t n_passes;
    check_close("the loss", 1, wf_report_losses(report, &n_passes)[1],
                square_sum_from((int)dim) / square_sum_from(0), 1e-6);
    free(vectors);
    wf_report_free(report);
    wf_stored_free(&matrix);
}

static void the_svd_finds_known_factors(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    check_svd(ctx, 5);
    check_svd(ctx, 45); /* Past the rank, and past the columns. */
    wf_context_free(ctx);
}

static void note_streaming(void *user, wf_level level, const char *text)
{
    *(bool *)user |= strstr(text, "streams") != NULL;
}

static void the_svd_streams_what_does_not_fit(void **state)
{
    bool has_streamed = false;
    wf_context *ctx = context_for(state, NULL);
    ctx->host.on_message = note_streaming;
    ctx->host.user = &has_streamed;
    if (!device_of(ctx)->sees_host_memory) {
        ctx->device_memory_bytes = 14 * WF_KIB;
        check_svd(ctx, 5);
        assert_true(has_streamed);
    }
    has_streamed = false;
    ctx->device_memory_bytes = SIZE_MAX;
    ctx->host.memory_bytes = 16 * WF_KIB;
    check_svd(ctx, 5);
    assert_true(has_streamed);
    wf_context_free(ctx);
}

/* Whole numbers, so that a tensor core is exact. */
static void fragments_match_the_reference(void **state)
{
    struct operands {
        float a[16][8], b[8][8], c[16][8];
    } given;
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof given / sizeof(float); i++)
        ((float *)&given)[i] = (float)floor(2000 * next_uniform(&seed) - 1000);
    wf_context *ctx = context_for(state, NULL);
    wf_device *device = device_of(ctx);
    wf_arena arena = {.device = device};
    struct operands *d_all = wf_arena_take(&arena, WF_FOR_INPUT, 1, sizeof given);
    device->runtime->upload(device, WF_STREAM_0, d_all, &given, sizeof given);
    const bool has_run =
        device->dense->multiply_fragments(device, WF_STREAM_0, *d_all->a, *d_all->b, *d_all->c);
    struct operands *got = fetch(device, d_all, sizeof given);
    for (size_t i = 0; has_run && i < (size_t)16 * 8; i++) {
        double sum = given.c[i / 8][i % 8];
        for (size_t k = 0; k < 8; k++)
            sum += (double)given.a[i / 8][k] * given.b[k][i % 8];
        check_close("c + a b", i, got->c[i / 8][i % 8], sum, 0);
    }
    free(got);
    wf_arena_free(&arena);
    wf_context_free(ctx);
    if (!has_run) skip();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(products_match_the_reference),
        ON_BOTH_BACKENDS(fragments_match_the_reference),
        ON_BOTH_BACKENDS(the_svd_finds_known_factors),
        ON_BOTH_BACKENDS(the_svd_streams_what_does_not_fit),
    };
    return RUN_TESTS(tests);
}
