/* verify must notice a device that is wrong. */
#include "check.h"

#include "backend/glove.h"
#include "backend/sparse.h"
#include "verify/trials.h"

#include <math.h>

static wf_device sound;
static float planted;
static uint64_t last_row_length;

static void multiply_wrongly(wf_device *device, wf_stream stream, wf_sparse a, wf_matrix b,
                             wf_matrix product)
{
    sound.sparse->multiply(device, stream, a, b, product);
    wf_row(product, a.n_rows - 1)[3] += planted;
    last_row_length = a.starts[a.n_rows] - a.starts[a.n_rows - 1];
}

static void train_wrongly(wf_device *device, wf_stream stream, const wf_glove_model *model,
                          const wf_glove_item *items, uint32_t n_items, double *loss)
{
    sound.glove->train_round(device, stream, model, items, n_items, loss);
    wf_row(model->rows, 7)[3] += planted;
}

static void keep_check(void *user, const wf_check *check)
{
    *(wf_check *)user = *check;
}

static wf_check verify_with(wf_context *ctx, const char *name, float error)
{
    sound = *ctx->cpu;
    wf_device faulty = sound;
    wf_glove_kernels glove = *sound.glove;
    glove.train_round = train_wrongly;
    faulty.glove = &glove;
    faulty.sparse = &(wf_sparse_kernels){multiply_wrongly};
    planted = error;

    wf_check check = {0};
    CHECK_OK(wf_verify_device(ctx, &(wf_verify_options){.scale = 1, .only = name}, &faulty,
                              ctx->cpu, check, keep_check, &check, &err));
    assert_string_equal(check.name, name);
    return check;
}

static void a_wrong_value_or_a_nan_fails(void **state)
{
    static const char *const names[] = {"graph.sparse_product", "glove.rounds_adam"};
    wf_context *ctx = context_for(state, NULL);
    for (size_t i = 0; i < WF_COUNT(names); i++) {
        assert_true(verify_with(ctx, names[i], 0).passed);
        const wf_check wrong = verify_with(ctx, names[i], 1e-3f),
                       nan = verify_with(ctx, names[i], NAN);
        assert_true(!wrong.passed && isfinite(wrong.max_error));
        assert_true(!nan.passed && isinf(nan.max_error));
    }
    wf_context_free(ctx);
}

/* A GPU has a kernel of its own for rows of over 8 runs. */
static void a_wrong_hub_fails(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    assert_true(verify_with(ctx, "graph.hub_product", 0).passed);
    assert_false(verify_with(ctx, "graph.hub_product", 1e-2f).passed);
    assert_true(last_row_length > 8 * WF_SPARSE_RUN);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_wrong_value_or_a_nan_fails),
                                       cmocka_unit_test(a_wrong_hub_fails)};
    return RUN_TESTS(tests);
}
