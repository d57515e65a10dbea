/* The training kernels, from a random model, against the reference weight by weight. */
#include "word2vec_case.h"

#include <math.h>
#include <stdlib.h>

/* Values are near this, so that dot products are near 3 and some pass the sigmoid's clamp. */
static double value_scale(uint32_t dim)
{
    return 3 / pow(dim, 0.25);
}

static float next_value(uint64_t *seed, uint32_t dim)
{
    return (float)((2 * next_uniform(seed) - 1) * value_scale(dim));
}

static void randomize(wf_device *device, wf_matrix matrix, double *copy, uint64_t seed)
{
    const size_t n_floats = (size_t)matrix.n_rows * matrix.stride;
    float *values = calloc(n_floats, sizeof *values);
    for (size_t i = 0; i < (size_t)matrix.n_rows * matrix.dim; i++)
        copy[i] = values[i / matrix.dim * matrix.stride + i % matrix.dim] =
            next_value(&seed, matrix.dim);
    device->runtime->upload(device, WF_STREAM_0, matrix.values, values, n_floats * sizeof *values);
    CHECK_OK(wf_device_drain(device, &err));
    free(values);
}

/* A row takes up to some thousand float additions, each off by 6e-8 of its size, at random. Tensor
 * cores that may round are off by up to 5e-4 of each operand. */
static void check_matrix(const word2vec_case *c, wf_matrix matrix, const double *expected)
{
    const size_t n_floats = (size_t)matrix.n_rows * matrix.stride;
    float *got = fetch(c->job.device, matrix.values, n_floats * sizeof *got);
    for (size_t i = 0; i < n_floats; i++) {
        const size_t row = i / matrix.stride, column = i % matrix.stride;
        if (column < matrix.dim)
            check_close(c->name, i, got[i], expected[row * matrix.dim + column],
                        (c->problem.opts.precise ? 2e-5 : 3e-3) * value_scale(matrix.dim));
        else
            check_close("padding", i, got[i], 0, 0);
    }
    free(got);
}

/* Trains a case from a random model, and returns the reference's. */
static ref_model train_both(word2vec_case *c, wf_loss *loss)
{
    ref_model expected = ref_model_initial(&c->problem);
    randomize(c->job.device, c->job.model.in, expected.in, 1);
    randomize(c->job.device, c->job.model.out, expected.out, 2);

    c->trainer.train(&c->job, &c->batch, WF_STREAM_0);
    CHECK_OK(wf_device_drain(c->job.device, &err));
    *loss = c->trainer.collect(&c->job, &c->batch);
    for (int segment = 0; segment < count_segments(c); segment++) {
        ref_plan plan = ref_plan_segment(&c->problem, 0, segment);
        ref_train_segment(&c->problem, &plan, &expected);
        ref_plan_free(&plan);
    }
    return expected;
}

/* Returns the reference's counts of damped rows and clamped sigmoids. */
static ref_model check_with_copies(wf_context *ctx, wf_word2vec_options opts, int n_tokens,
                                   int n_words, uint32_t n_copied)
{
    word2vec_case c;
    wf_loss loss;
    open_case(&c, ctx, opts, n_tokens, n_words);
    c.n_copied = n_copied;
    stage_case(&c, ctx, 0);
    ref_model expected = train_both(&c, &loss);
    check_matrix(&c, c.job.model.in, expected.in);
    check_matrix(&c, c.job.model.out, expected.out);
    assert_true(expected.n_pairs > 0);
    const bool has_whole_weights = opts.method != WF_WORD2VEC_SUCCESSIVE;
    /* The weights of a tile's bags are equal, so their rounding errors add up. */
    const double per_pair = opts.model == WF_WORD2VEC_CBOW ? 4e-6 : 1e-6;
    check_close(c.name, 0, loss.n_terms, expected.n_pairs,
                has_whole_weights ? 0 : per_pair * fmax(1, opts.pool / 128.0) * expected.n_pairs);
    check_close(c.name, 0, loss.sum, expected.loss, (opts.precise ? 1e-5 : 1e-3) * expected.loss);
    ref_model_free(&expected);
    close_case(&c);
    return (ref_model){.n_damped = expected.n_damped, .n_clamped = expected.n_clamped};
}

static ref_model check_training(wf_context *ctx, wf_word2vec_options opts, int n_tokens,
                                int n_words)
{
    return check_with_copies(ctx, opts, n_tokens, n_words, 0);
}

static void one_round_matches_the_reference(void **state)
{
    static const uint32_t dims[] = {1, 50, 100, 300, 1000};
    wf_context *ctx = context_for(state, NULL);
    for (size_t i = 0; i < WF_COUNT(dims); i++) {
        for (wf_word2vec_method method = 0; method <= WF_WORD2VEC_SUCCESSIVE; method++) {
            wf_word2vec_options opts = small_options(method);
            opts.dim = dims[i];
            opts.in_flight = 512;
            const ref_model seen = check_training(ctx, opts, dims[i] > 100 ? 50 : 120, 40);
            assert_true(seen.n_damped > 0 && seen.n_clamped > 0);
        }
    }
    wf_context_free(ctx);
}

static void many_rounds_match_the_reference(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    for (wf_word2vec_method method = 0; method <= WF_WORD2VEC_SUCCESSIVE; method++) {
        wf_word2vec_options opts = small_options(method);
        opts.segment = 130;
        opts.in_flight = method >= WF_WORD2VEC_COMBINED ? 5 : 40;
        check_training(ctx, opts, 300, 60);
    }
    wf_context_free(ctx);
}

static void large_and_small_items_match_the_reference(void **state)
{
    static const uint32_t shapes[][3] = {{1, 1, 2}, {2, 6, 3}, {40, 8, 64}, {2, 127, 64}};
    wf_context *ctx = context_for(state, NULL);
    for (size_t i = 0; i < 2 * WF_COUNT(shapes); i++) {
        wf_word2vec_options opts =
            small_options(i % 2 ? WF_WORD2VEC_COMBINED : WF_WORD2VEC_ORIGINAL);
        opts.window = shapes[i / 2][0];
        opts.negative = shapes[i / 2][1];
        opts.combine = shapes[i / 2][2];
        opts.in_flight = 64;
        check_training(ctx, opts, i % 2 ? 200 : 30, 150);
    }
    wf_context_free(ctx);
}

typedef struct tile_shape {
    uint32_t window, negative, tile, pool, is_fixed;
} tile_shape;

static wf_word2vec_options tile_options(tile_shape shape)
{
    wf_word2vec_options opts = small_options(WF_WORD2VEC_SUCCESSIVE);
    opts.window = shape.window;
    opts.negative = shape.negative;
    opts.tile = shape.tile;
    opts.pool = shape.pool;
    opts.fixed_window = shape.is_fixed;
    return opts;
}

static void tiles_of_every_shape_match_the_reference(void **state)
{
    static const tile_shape shapes[] = {{1, 1, 1, 1},     {3, 2, 7, 5, 1},  {70, 5, 64, 9},
                                        {2, 127, 5, 128}, {40, 25, 16, 50}, {4, 9, 17, 3, 1},
                                        {2, 5, 6, 300}};
    wf_context *ctx = context_for(state, NULL);
    for (size_t both = 0, i = 0; both < 2 * WF_COUNT(shapes); i = ++both / 2) {
        wf_word2vec_options opts = tile_options(shapes[i]);
        opts.model = both % 2 ? WF_WORD2VEC_CBOW : WF_WORD2VEC_SKIP_GRAM;
        opts.in_flight = 64;
        check_training(ctx, opts, i == 2 ? 200 : 60, 150);
    }
    wf_context_free(ctx);
}

static void rounds_of_bags_match_the_reference(void **state)
{
    static const uint32_t dims[] = {1, 100, 300};
    wf_context *ctx = context_for(state, NULL);
    for (size_t i = 0; i < WF_COUNT(dims); i++) {
        wf_word2vec_options opts = small_options(WF_WORD2VEC_SUCCESSIVE);
        opts.model = WF_WORD2VEC_CBOW;
        opts.dim = dims[i];
        opts.segment = 130;
        opts.in_flight = 3;
        device_of(ctx)->is_deterministic = i == 1;
        assert_true(check_training(ctx, opts, i == 2 ? 60 : 200, 40).n_damped > 0);
    }
    wf_context_free(ctx);
}

/* More rounds than a GPU plans at once, in two segments. */
static void long_segments_of_tiles_match_the_reference(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    wf_word2vec_options opts = small_options(WF_WORD2VEC_SUCCESSIVE);
    opts.tile = opts.in_flight = 2;
    opts.pool = 3;
    opts.segment = 350;
    opts.sample = 0;
    check_training(ctx, opts, 400, 60);
    wf_context_free(ctx);
}

/* A large pool at this dimension goes through shared memory in chunks, on any GPU. */
static void every_variant_of_tiles_matches_the_reference(void **state)
{
    static const wf_variants variants[] = {{0},
                                           {.has_wide_tile_blocks = true},
                                           {.has_unstaged_tiles = true},
                                           {.has_serial_launches = true}};
    wf_context *ctx = context_for(state, NULL);
    for (size_t i = 0; i < 2 * WF_COUNT(variants); i++) {
        wf_word2vec_options opts = small_options(WF_WORD2VEC_SUCCESSIVE);
        opts.dim = i < 2 ? 170 : 37;
        opts.pool = i < 2 ? 70 : 12;
        opts.in_flight = 2;
        opts.precise = i % 2;
        device_of(ctx)->variants = variants[i / 2];
        device_of(ctx)->is_deterministic = i % 4 == 1;
        check_training(ctx, opts, 50, 40);
    }
    wf_context_free(ctx);
}

static wf_context *context_with_one_thread(void **state)
{
    wf_context_options opts;
    wf_context_options_init(&opts, sizeof opts);
    opts.threads = 1;
    return context_for(state, &opts);
}

/* A few words fill the tile, each many times. */
static void a_lock_free_tile_is_damped_as_a_round(void **state)
{
    wf_context *ctx = context_with_one_thread(state);
    wf_word2vec_options opts = small_options(WF_WORD2VEC_SUCCESSIVE);
    opts.sample = 0;
    opts.tile = 60;
    for (opts.model = 0; opts.model <= WF_WORD2VEC_CBOW; opts.model++)
        assert_true(check_training(ctx, opts, 60, 5).n_damped > 0);
    wf_context_free(ctx);
}

/* One thread has nobody to race with, so it must give the sequential result. */
static void lock_free_matches_the_reference(void **state)
{
    static const uint32_t shapes[][2] = {{1, 5}, {50, 20}, {100, 5}, {1000, 2}};
    wf_context *ctx = context_with_one_thread(state);
    for (size_t i = 0; i < WF_COUNT(shapes); i++) {
        for (uint32_t kind = 0; kind <= WF_WORD2VEC_SUCCESSIVE + 1; kind++) {
            wf_word2vec_options opts = small_options(WF_MIN(kind, WF_WORD2VEC_SUCCESSIVE));
            opts.model = kind > WF_WORD2VEC_SUCCESSIVE ? WF_WORD2VEC_CBOW : WF_WORD2VEC_SKIP_GRAM;
            opts.dim = shapes[i][0];
            opts.negative = shapes[i][1];
            opts.lr = 0.002;
            check_training(ctx, opts, opts.dim == 100 ? 1500 : 150, 300);
        }
    }
    wf_context_free(ctx);
}

/* A narrow window leaves many tiles inside a line, where they reuse the last one's weights. */
static void lock_free_quads_match_the_reference(void **state)
{
    static const struct {
        uint32_t dim;
        tile_shape tile;
    } shapes[] = {{1, {1, 1, 7, 1}},      {17, {2, 5, 12, 12}},  {32, {3, 2, 8, 5, 1}},
                  {64, {8, 5, 12, 12}},   {50, {40, 9, 11, 50}}, {100, {1, 5, 9, 6}},
                  {80, {13, 20, 10, 131}}};
    wf_context *ctx = context_with_one_thread(state);
    for (size_t i = 0; i < WF_COUNT(shapes); i++) {
        wf_word2vec_options opts = tile_options(shapes[i].tile);
        opts.dim = shapes[i].dim;
        opts.lr = 0.002;
        opts.sample = 0;
        check_training(ctx, opts, 401, 300);
    }
    wf_word2vec_options opts = small_options(WF_WORD2VEC_SUCCESSIVE);
    opts.sample = 0;
    assert_true(check_training(ctx, opts, 24, 5).n_damped > 0);
    wf_context_free(ctx);
}

/* A few copies are merged many times, and as many as the batch affords only at its end. */
static void copies_of_rows_do_not_change_one_thread_s_result(void **state)
{
    wf_context *ctx = context_with_one_thread(state);
    wf_word2vec_options opts = small_options(WF_WORD2VEC_SUCCESSIVE);
    opts.lr = 0.002;
    opts.sample = 0;
    for (uint32_t i = 0; i < 6; i++) {
        opts.model = i / 2 == 2 ? WF_WORD2VEC_CBOW : WF_WORD2VEC_SKIP_GRAM;
        opts.tile = i / 2 == 0 ? 12 : 6;
        check_with_copies(ctx, opts, 1500, 300, i % 2 ? 100 : 5);
    }
    wf_context_free(ctx);
}

/* The largest error of a value, as a share of the largest change to one. */
static double error_of_changes(wf_device *device, wf_matrix matrix, const double *expected,
                               uint64_t seed)
{
    float *got = fetch(device, matrix.values, (size_t)matrix.n_rows * matrix.stride * sizeof *got);
    double error = 0, change = 0;
    for (size_t i = 0; i < (size_t)matrix.n_rows * matrix.dim; i++) {
        const double value = got[i / matrix.dim * matrix.stride + i % matrix.dim];
        assert_true(isfinite(value));
        error = fmax(error, fabs(value - expected[i]));
        change = fmax(change, fabs(expected[i] - next_value(&seed, matrix.dim)));
    }
    free(got);
    return error / change;
}

/* Each operand is off by up to 4e-3, at random. Floats alone would be far closer than 1e-4. */
static void tiles_in_bfloat16_are_near_the_reference(void **state)
{
    static const struct {
        uint32_t dim;
        tile_shape tile;
        uint32_t n_words;
    } shapes[] = {{100, {5, 5, 12, 12}, 300}, {1, {1, 1, 1, 1}, 300},   {128, {8, 5, 12, 12}, 5},
                  {50, {3, 2, 7, 5, 1}, 300}, {17, {40, 9, 6, 50}, 40}, {300, {2, 5, 11, 3}, 300}};
    wf_context *ctx = context_with_one_thread(state);
    need_bfloat16(ctx);
    for (size_t i = 0; i < WF_COUNT(shapes); i++) {
        wf_word2vec_options opts = tile_options(shapes[i].tile);
        opts.dim = shapes[i].dim;
        opts.lr = shapes[i].n_words == 5 ? 0.025 : 0.002;
        opts.sample = 0;
        opts.precise = 0;

        word2vec_case c;
        wf_loss loss;
        open_case(&c, ctx, opts, shapes[i].n_words == 5 ? 24 : 130, (int)shapes[i].n_words);
        c.n_copied = 3;
        stage_case(&c, ctx, 0);
        ref_model expected = train_both(&c, &loss);
        const double error = fmax(error_of_changes(ctx->cpu, c.job.model.in, expected.in, 1),
                                  error_of_changes(ctx->cpu, c.job.model.out, expected.out, 2));
        check_close(c.name, i, error, 0, 1e-2);
        assert_true(error > 1e-4 && (shapes[i].n_words > 5 || expected.n_damped > 0));
        check_close(c.name, i, loss.n_terms, expected.n_pairs, 1e-6 * expected.n_pairs);
        check_close(c.name, i, loss.sum, expected.loss, 3e-3 * expected.loss);
        ref_model_free(&expected);
        close_case(&c);
    }
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_DEVICE(many_rounds_match_the_reference),
        ON_EVERY_DEVICE(one_round_matches_the_reference),
        ON_EVERY_DEVICE(large_and_small_items_match_the_reference),
        ON_EVERY_DEVICE(tiles_of_every_shape_match_the_reference),
        ON_EVERY_DEVICE(rounds_of_bags_match_the_reference),
        ON_BOTH_BACKENDS(long_segments_of_tiles_match_the_reference),
        ON_DEVICE(every_variant_of_tiles_matches_the_reference, on_cuda),
        ON_EVERY_CPU(a_lock_free_tile_is_damped_as_a_round),
        ON_EVERY_CPU(lock_free_matches_the_reference),
        ON_EVERY_CPU(lock_free_quads_match_the_reference),
        ON_EVERY_CPU(copies_of_rows_do_not_change_one_thread_s_result),
        ON_DEVICE(tiles_in_bfloat16_are_near_the_reference, on_avx512),
    };
    return RUN_TESTS(tests);
}
