/* The shared loop and the planner, with a trainer that only keeps count. */
#include "check.h"

#include "train/planner.h"

enum { N_ELEMENTS = 1000, UNIT = 30, N_EPOCHS = 3, MODEL_ROWS = 10, MODEL_DIM = 5 };

#define BUDGET(...) (&(wf_arena){__VA_ARGS__})

typedef struct counter {
    uint64_t n_prepared, n_trained, n_syncs;
} counter;

static void reserve_model(void *self, wf_arena *arena)
{
    wf_arena_take_matrix(arena, MODEL_ROWS, MODEL_DIM);
}

static void reserve_slot(void *self, wf_arena *arena, int slot, size_t n_units)
{
    wf_arena_take(arena, WF_FOR_PLANS, n_units, 100);
}

static wf_status initialize(void *self, wf_stream stream, wf_error *err)
{
    return WF_OK;
}

/* Element i is i, so each must arrive once an epoch, in order. */
static void check_batch(const wf_batch *batch, uint64_t *n_seen)
{
    assert_int_equal(batch->epoch, *n_seen / N_ELEMENTS);
    for (size_t i = 0; i < batch->n_elements; i++)
        assert_int_equal(((const uint32_t *)batch->d_elements)[i], (*n_seen)++ % N_ELEMENTS);
}

static void prepare(void *self, const wf_batch *batch, wf_stream stream)
{
    check_batch(batch, &((counter *)self)->n_prepared);
}

static void train(void *self, const wf_batch *batch, wf_stream stream)
{
    check_batch(batch, &((counter *)self)->n_trained);
}

/* An element stands for 2^20 terms, and in a float the later ones would vanish. */
static wf_loss collect(void *self, const wf_batch *batch)
{
    const double n_terms = 0x1p20 * (double)batch->n_elements + 1;
    return (wf_loss){n_terms * 0.1 / (batch->epoch + 1), n_terms};
}

/* It is due after every 7 units, and at the end of the epoch, which makes 5 times in each. */
static wf_status sync_up(void *self, wf_stream stream, wf_error *err)
{
    counter *counts = self;
    const uint64_t epoch = counts->n_syncs / 5, in_epoch = counts->n_syncs++ % 5 + 1;
    assert_int_equal(counts->n_trained,
                     epoch * N_ELEMENTS + WF_MIN(in_epoch * 7 * UNIT, N_ELEMENTS));
    return WF_OK;
}

static wf_trainer counting_trainer(counter *counts, wf_store *input, const wf_host *host)
{
    for (uint32_t i = 0; i < N_ELEMENTS; i++)
        CHECK_OK(wf_store_append(input, host, &i, sizeof i, &err));
    return (wf_trainer){counts,  input,    "things",      N_ELEMENTS,   sizeof(uint32_t),
                        UNIT,    N_EPOCHS, reserve_model, reserve_slot, initialize,
                        prepare, train,    collect};
}

static void every_element_trains_once_an_epoch_between_fixed_syncs(void **state)
{
    for (int i = 0; i < 24; i++) {
        wf_context *ctx = context_for(state, NULL);
        ctx->pipeline = (wf_pipeline)(i % 3);
        if (i / 3 % 2) ctx->host.memory_bytes = 100;
        device_of(ctx)->n_planners = i / 6 % 2 ? 3 : 20; /* The units in a batch. */
        counter counts = {0};
        wf_store input = {0};
        wf_trainer trainer = counting_trainer(&counts, &input, &ctx->host);
        trainer.sync = i >= 12 ? sync_up : NULL;
        trainer.sync_units = 7;
        wf_arena arena = {.device = device_of(ctx), .budget_bytes = SIZE_MAX};
        double losses[N_EPOCHS];
        wf_loop_seconds seconds;
        CHECK_OK(wf_train(ctx, &arena, &trainer, losses, &seconds, &err));

        assert_int_equal(counts.n_trained, N_EPOCHS * N_ELEMENTS);
        assert_int_equal(counts.n_syncs, trainer.sync ? 5 * N_EPOCHS : 0);
        for (size_t epoch = 0; epoch < N_EPOCHS; epoch++)
            check_close("loss", epoch, losses[epoch], 0.1 / (double)(epoch + 1), 1e-15);
        wf_arena_free(&arena);
        wf_store_free(&input);
        wf_context_free(ctx);
    }
}

static void the_planner_keeps_input_only_if_full_batches_fit(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    wf_store input = {0};
    const wf_trainer trainer = counting_trainer(NULL, &input, &ctx->host);
    wf_device gpu = {.row_align = 8, .n_planners = 4}; /* With no runtime: nothing is allocated. */
    const size_t model = 4 * MODEL_ROWS * 8, all = model + 4 * N_ELEMENTS + 2 * 4 * 100;
    const size_t least = model + 2 * (100 + 4 * UNIT);

    wf_layout layout;
    CHECK_OK(wf_plan_memory(&trainer, BUDGET(&gpu, all), WF_PIPELINE_SPLIT, &layout, &err));
    assert_true(layout.is_resident && layout.batch_units == 4);
    assert_int_equal(layout.needs.bytes[WF_FOR_MODEL], 4 * MODEL_ROWS * MODEL_DIM);
    assert_int_equal(layout.needs.bytes[WF_FOR_PADDING], 4 * MODEL_ROWS * 3);
    CHECK_OK(wf_plan_memory(&trainer, BUDGET(&gpu, all - 1), WF_PIPELINE_SPLIT, &layout, &err));
    assert_true(!layout.is_resident && layout.batch_units == 4);
    CHECK_OK(wf_plan_memory(&trainer, BUDGET(&gpu, least), WF_PIPELINE_SPLIT, &layout, &err));
    assert_true(!layout.is_resident && layout.batch_units == 1);
    CHECK_OK(wf_plan_memory(&trainer, BUDGET(&gpu, least), WF_PIPELINE_SERIAL, &layout, &err));
    assert_true(layout.n_slots == 1 && layout.batch_units == 2);
    CHECK_FAILS(wf_plan_memory(&trainer, BUDGET(&gpu, least - 1), WF_PIPELINE_SPLIT, &layout, &err),
                WF_ERR_MEMORY, "needs at least 760 bytes");
    wf_store_free(&input);
    wf_context_free(ctx);
}

static size_t batch_units_of(const wf_trainer *trainer, wf_device *device)
{
    wf_layout layout;
    CHECK_OK(wf_plan_memory(trainer, BUDGET(device, SIZE_MAX), WF_PIPELINE_SPLIT, &layout, &err));
    return layout.batch_units;
}

static void a_gpu_gets_eight_batches_an_epoch(void **state)
{
    wf_store input = {.size = N_ELEMENTS * sizeof(uint32_t)};
    wf_trainer trainer = {.input = &input,
                          .element_bytes = sizeof(uint32_t),
                          .reserve_model = reserve_model,
                          .reserve_slot = reserve_slot};
    wf_device gpu = {.row_align = 8, .n_planners = 132}, cpu = gpu;
    cpu.is_synchronous = true;
    for (trainer.unit_elements = 1; trainer.unit_elements <= N_ELEMENTS; trainer.unit_elements++) {
        const size_t n_units = wf_div_up(N_ELEMENTS, trainer.unit_elements);
        trainer.needs_wide_batches = false;
        assert_in_range(wf_div_up(n_units, batch_units_of(&trainer, &gpu)), WF_MIN(n_units, 8), 15);
        assert_int_equal(batch_units_of(&trainer, &cpu), WF_MIN(n_units, 132));
        trainer.needs_wide_batches = true;
        assert_int_equal(batch_units_of(&trainer, &gpu), WF_MIN(n_units, 132));
    }
}

static void batches_shrink_to_fit_the_host(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    wf_store input = {0};
    const wf_trainer trainer = counting_trainer(NULL, &input, &ctx->host);
    wf_device gpu = {.row_align = 8, .n_planners = 4};
    const size_t unit_bytes = 2 * 4 * UNIT; /* In both slots. */

    wf_layout layout;
    wf_arena arena = {&gpu, SIZE_MAX, .host_budget_bytes = 1};
    CHECK_OK(wf_plan_memory(&trainer, &arena, WF_PIPELINE_SPLIT, &layout, &err));
    assert_true(layout.is_resident && layout.batch_units == 4 && layout.needs.pinned_bytes == 0);

    arena = (wf_arena){&gpu, 4 * N_ELEMENTS, .host_budget_bytes = 4 * unit_bytes};
    CHECK_OK(wf_plan_memory(&trainer, &arena, WF_PIPELINE_SPLIT, &layout, &err));
    assert_true(!layout.is_resident && layout.batch_units == 4);
    arena.host_budget_bytes--;
    CHECK_OK(wf_plan_memory(&trainer, &arena, WF_PIPELINE_SPLIT, &layout, &err));
    assert_true(layout.batch_units == 3 && layout.needs.pinned_bytes == 3 * unit_bytes);
    assert_int_equal(layout.needs.bytes[WF_FOR_INPUT], 3 * unit_bytes);
    arena.host_budget_bytes = 1;
    CHECK_OK(wf_plan_memory(&trainer, &arena, WF_PIPELINE_SPLIT, &layout, &err));
    assert_int_equal(layout.batch_units, 1);
    wf_store_free(&input);
    wf_context_free(ctx);
}

static void memory_past_the_budget_is_not_pinned(void **state)
{
    wf_device gpu = {0}, cpu = {.sees_host_memory = true};
    wf_arena arena = {.device = &gpu, .only_measures = true};
    assert_true(wf_arena_host_budget(&arena) == SIZE_MAX);
    wf_arena_limit_host(&arena, 400);
    wf_arena_take_host(&arena, WF_PAGEABLE_MEMORY, 7, 1);
    wf_arena_take_host(&arena, WF_PINNED_MEMORY, 60, 1);
    wf_arena_take_host(&arena, WF_PINNED_MEMORY, 41, 1);
    wf_arena_take_host(&arena, WF_PINNED_MEMORY, 40, 1);
    assert_true(arena.pinned_bytes == 100 && arena.pageable_bytes == 48);
    wf_arena_free(&arena);
    assert_int_equal(wf_arena_host_total(&arena), 0);

    arena = (wf_arena){.device = &cpu};
    wf_arena_limit_host(&arena, 400);
    assert_true(wf_arena_host_budget(&arena) == SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_element_trains_once_an_epoch_between_fixed_syncs),
        cmocka_unit_test(the_planner_keeps_input_only_if_full_batches_fit),
        cmocka_unit_test(a_gpu_gets_eight_batches_an_epoch),
        cmocka_unit_test(batches_shrink_to_fit_the_host),
        cmocka_unit_test(memory_past_the_budget_is_not_pinned),
    };
    return RUN_TESTS(tests);
}
