/* The probes do all the work that bench credits them with. */
#include "backend/probe.h"
#include "check.h"

#include <stdlib.h>

static void no_addition_to_a_row_is_lost(void **state)
{
    enum { N_DRAWS = 333, DIM = 100, MAX_ROWS = 40 };
    static const uint32_t sizes[] = {1, MAX_ROWS};
    wf_context *ctx = context_for(state, NULL);
    wf_device *device = device_of(ctx);
    for (size_t i = 0; i < WF_COUNT(sizes); i++) {
        wf_arena arena = {.device = device};
        const wf_matrix matrix = wf_arena_take_matrix(&arena, sizes[i], DIM);
        const size_t n_values = (size_t)matrix.n_rows * matrix.stride;
        device->runtime->fill(device, WF_STREAM_0, matrix.values, 0, n_values * sizeof(float));
        device->probe->add_to_rows(device, WF_STREAM_0, matrix, N_DRAWS);

        uint32_t n_drawn[MAX_ROWS] = {0};
        for (uint32_t draw = 0; draw < N_DRAWS; draw++)
            n_drawn[wf_scattered_row(matrix, draw)]++;
        for (uint32_t row = 0; row < matrix.n_rows; row++)
            assert_in_range(n_drawn[row], 1, 3 * N_DRAWS / matrix.n_rows);

        float *got = fetch(device, matrix.values, n_values * sizeof *got);
        for (size_t at = 0; at < n_values; at++) {
            const uint32_t expected = at % matrix.stride < DIM ? n_drawn[at / matrix.stride] : 0;
            check_close("sum", at, got[at], expected, 0);
        }
        free(got);
        wf_arena_free(&arena);
    }
    wf_context_free(ctx);
}

static void every_launch_follows_the_last(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    wf_device *device = device_of(ctx);
    const wf_runtime *runtime = device->runtime;
    wf_arena arena = {.device = device};
    wf_empty_rounds rounds = {.n_rounds = 3,
                              .count = wf_arena_take(&arena, WF_FOR_MODEL, 1, sizeof(uint32_t)),
                              .began = runtime->event_create(device),
                              .ended = runtime->event_create(device)};
    for (; rounds.launching <= WF_LAUNCH_AS_GRAPH; rounds.launching++) {
        runtime->fill(device, WF_STREAM_0, rounds.count, 0, sizeof *rounds.count);
        device->probe->run_empty_rounds(device, WF_STREAM_0, &rounds);
        uint32_t *count = fetch(device, rounds.count, sizeof *count);
        check_close("launches", rounds.launching, *count, 2 * rounds.n_rounds, 0);
        assert_true(runtime->seconds_between(device, rounds.began, rounds.ended) > 0);
        free(count);
    }
    runtime->event_free(device, rounds.began);
    runtime->event_free(device, rounds.ended);
    wf_arena_free(&arena);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(no_addition_to_a_row_is_lost),
                                       ON_BOTH_BACKENDS(every_launch_follows_the_last)};
    return RUN_TESTS(tests);
}
