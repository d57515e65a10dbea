/* The Wang-hash initialiser, against the reference. */
#include "check.h"
#include "reference_word2vec.h"
#include "train/arena.h"

#include <stdlib.h>

static void init_matches_the_reference(void **state)
{
    static const uint32_t shapes[][2] = {{1, 1}, {3, 50}, {257, 100}, {33, 1000}};
    wf_context *ctx = context_for(state, NULL);
    wf_device *device = device_of(ctx);
    for (size_t i = 0; i < WF_COUNT(shapes); i++) {
        const uint32_t n_rows = shapes[i][0], dim = shapes[i][1];
        const ref_problem problem = {.opts = {.dim = dim, .seed = 5ull << 31},
                                     .n_words = (int)n_rows};
        ref_model expected = ref_model_initial(&problem);

        wf_arena arena = {.device = device};
        const wf_matrix matrix = wf_arena_take_matrix(&arena, n_rows, dim);
        device->matrix->init(device, WF_STREAM_0, matrix, problem.opts.seed, 0.5f / (float)dim);
        float *got = fetch(device, matrix.values, sizeof *got * n_rows * matrix.stride);
        for (size_t at = 0; at < (size_t)n_rows * matrix.stride; at++) {
            const size_t row = at / matrix.stride, column = at % matrix.stride;
            if (column < dim)
                check_close("value", at, got[at], expected.in[row * dim + column], 1e-7 / dim);
            else
                check_close("padding", at, got[at], 0, 0);
        }
        free(got);
        wf_arena_free(&arena);
        ref_model_free(&expected);
    }
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(init_matches_the_reference)};
    return RUN_TESTS(tests);
}
