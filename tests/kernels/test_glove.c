/* GloVe's kernels, in whole runs, against the reference weight by weight. */
#include "check.h"
#include "reference_glove.h"
#include "reference_word2vec.h"

#include "backend/glove_rules.h"
#include "glove/job.h"
#include "train/planner.h"

#include <stdio.h>
#include <stdlib.h>

enum { N_WORDS = 23 };

/* Items of 1 to 32 records, most of them with a common word or context. */
static wf_records *generate_records(const wf_host *host, int n_items)
{
    uint64_t random = 5;
    wf_records *records = calloc(1, sizeof *records);
    for (uint32_t word = 0, id; word < N_WORDS; word++)
        CHECK_OK(
            wf_keys_add(&records->words, (wf_span){&(char){(char)('a' + word)}, 1}, &id, &err));
    for (int i = 0; i < n_items; i++) {
        wf_glove_item item = {(uint32_t)pow(N_WORDS + 1, next_uniform(&random)) - 1,
                              i % 16 == 0 ? WF_GLOVE_ITEM_RECORDS : 1 + (uint32_t)i % 3};
        for (uint32_t place = 0; place < item.n_records; place++) {
            item.contexts[place] = (uint32_t)pow(N_WORDS + 1, next_uniform(&random)) - 1;
            item.log_counts[place] = (float)(4 * next_uniform(&random) - 1);
        }
        records->count += item.n_records;
        CHECK_OK(wf_store_append(&records->items, host, &item, sizeof item, &err));
    }
    return records;
}

static ref_record *in_shuffled_order(const wf_records *records, uint64_t seed)
{
    const uint64_t n_items = wf_records_n_items(records);
    wf_glove_item *items = calloc(n_items, sizeof *items);
    for (uint64_t i = 0; i < n_items; i++)
        CHECK_OK(wf_store_read(&records->items, i * sizeof *items,
                               &items[wf_permute(i, n_items, seed)], sizeof *items, &err));
    ref_record *flat = calloc(records->count, sizeof *flat), *next = flat;
    for (uint64_t i = 0; i < n_items; i++)
        for (uint32_t place = 0; place < items[i].n_records; place++)
            *next++ = (ref_record){(int)i, (int)items[i].word, (int)items[i].contexts[place],
                                   exp((double)items[i].log_counts[place])};
    assert_int_equal(next - flat, records->count);
    free(items);
    return flat;
}

static wf_glove_options options_of(wf_glove_optimizer optimizer, wf_glove_schedule schedule,
                                   uint32_t dim)
{
    const bool races = schedule == WF_GLOVE_PLAIN || schedule == WF_GLOVE_ATOMIC;
    return (wf_glove_options){sizeof(wf_glove_options),
                              optimizer,
                              schedule,
                              WF_GLOVE_CONCAT,
                              2 * dim,
                              .epochs = 2,
                              .in_flight = races ? 1 : 9,
                              .seed = 3,
                              .lr = optimizer == WF_GLOVE_ADAM ? 0.002 : 0.05,
                              .x_max = 10};
}

static void check_run(wf_context *ctx, wf_glove_options opts, int n_items)
{
    const uint32_t dim = opts.dim / 2;
    char name[100];
    snprintf(name, sizeof name, "optimizer %d, schedule %d, dim %u", opts.optimizer, opts.schedule,
             dim);
    wf_records *records = generate_records(&ctx->host, n_items);

    /* The start is word2vec's, for a matrix that has the biases as a last column. */
    const ref_problem shape = {.opts = {.dim = dim + 1, .seed = opts.seed}, .n_words = 2 * N_WORDS};
    ref_model start = ref_model_initial(&shape);
    for (size_t i = 0; i < 2 * N_WORDS * (dim + 1); i++)
        start.in[i] *= (dim + 1.0) / dim;
    ref_record *order = in_shuffled_order(records, opts.seed);
    ref_glove expected = {opts,  N_WORDS, WF_MAX(n_items / 100, 1), (int)records->count,
                          order, start.in};
    expected.opts.dim = dim;
    ref_glove_train(&expected);
    assert_true(opts.schedule != WF_GLOVE_ROUNDS || expected.n_damped > 0);

    wf_vectors *vectors;
    wf_report *report;
    size_t n_epochs;
    CHECK_OK(wf_glove_train(ctx, records, &opts, &vectors, &report, &err));

    /* The CPU's inverse roots are off by up to 4e-4 of each step. */
    const size_t n_values = 2 * N_WORDS * dim;
    double largest = 0;
    for (size_t i = 0; i < n_values; i++)
        largest = fmax(largest, fabsf(wf_vectors_values(vectors)[i]));
    for (size_t i = 0; i < n_values; i++) {
        const size_t word = i / opts.dim, row = i % opts.dim < dim ? word : N_WORDS + word;
        check_close(name, i, wf_vectors_values(vectors)[i],
                    expected.values[row * (dim + 1) + i % dim], 2e-3 * largest);
    }
    check_close(name, 0, wf_report_losses(report, &n_epochs)[opts.epochs - 1], expected.loss,
                4e-4 * expected.loss);

    free(order);
    ref_model_free(&start);
    wf_report_free(report);
    wf_vectors_free(vectors);
    wf_records_free(records);
}

/* The racing schedules can be compared only with one worker, so the CPU gets one thread. */
static wf_context *context_with(void **state, wf_glove_schedule schedule)
{
    wf_context_options opts;
    wf_context_options_init(&opts, sizeof opts);
    opts.threads = schedule == WF_GLOVE_PLAIN || schedule == WF_GLOVE_ATOMIC ? 1 : 3;
    return context_for(state, &opts);
}

static void every_pairing_matches_the_reference(void **state)
{
    for (wf_glove_schedule schedule = WF_GLOVE_ROUNDS; schedule <= WF_GLOVE_ALTERNATING;
         schedule++) {
        wf_context *ctx = context_with(state, schedule);
        for (wf_glove_optimizer optimizer = 0; optimizer <= WF_GLOVE_ADAM; optimizer++) {
            wf_glove_options opts = options_of(optimizer, schedule, 50);
            if (schedule == WF_GLOVE_ROTATING) opts.in_flight = 3;
            check_run(ctx, opts, schedule >= WF_GLOVE_ROTATING ? 203 : 40);
        }
        wf_context_free(ctx);
    }
}

static void any_dimension_matches_the_reference(void **state)
{
    static const uint32_t dims[] = {1, 14, 15, 100, 300, 1000};
    wf_context *ctx = context_with(state, WF_GLOVE_ROUNDS);
    for (size_t i = 0; i < WF_COUNT(dims); i++)
        check_run(ctx, options_of(WF_GLOVE_ADAGRAD, WF_GLOVE_ROUNDS, dims[i]), 20);

    wf_glove_options one_round = options_of(WF_GLOVE_ADAGRAD, WF_GLOVE_ROUNDS, 4);
    one_round.in_flight = 16384; /* More items than a grid or a task takes at once. */
    check_run(ctx, one_round, 600);
    wf_context_free(ctx);
}

static void a_thread_per_record_matches_the_reference(void **state)
{
    wf_context *ctx = context_with(state, WF_GLOVE_PLAIN);
    wf_glove_options opts = options_of(WF_GLOVE_ADAGRAD_TEXTBOOK, WF_GLOVE_PLAIN, 7);
    opts.thread_per_record = 1;
    check_run(ctx, opts, 40);
    wf_context_free(ctx);
}

static void records_stream_through_each_pipeline(void **state)
{
    for (wf_pipeline pipeline = 0; pipeline <= WF_PIPELINE_SERIAL; pipeline++) {
        wf_context *ctx = context_with(state, WF_GLOVE_ROUNDS);
        ctx->pipeline = pipeline;
        ctx->device_memory_bytes = ctx->host.memory_bytes = 20000; /* A third of the records. */
        check_run(
            ctx, options_of(WF_GLOVE_ADAGRAD, pipeline ? WF_GLOVE_ROUNDS : WF_GLOVE_ALTERNATING, 2),
            230);
        wf_context_free(ctx);
    }
}

/* Notes who moves a row in a phase, and fails if someone else already does. */
static void claim_row(int *owners, uint32_t row, int worker)
{
    assert_true(owners[row] == 0 || owners[row] == worker + 1);
    owners[row] = worker + 1;
}

static void check_unit(const wf_glove_job *job, wf_glove_lists lists, uint64_t n_moves[2])
{
    const wf_glove_model *model = &job->model;
    for (uint32_t phase = 0; phase < wf_glove_n_phases(model); phase++) {
        int owners[2 * N_WORDS] = {0};
        for (uint32_t k = 0; k < model->in_flight; k++) {
            const uint32_t *start = &lists.starts[phase * model->in_flight + k];
            for (uint32_t i = start[0]; i < start[1]; i++) {
                const wf_glove_item *item = &lists.items[lists.records[i] / WF_GLOVE_ITEM_RECORDS];
                const uint32_t rows[2] = {
                    item->word, N_WORDS + item->contexts[lists.records[i] % WF_GLOVE_ITEM_RECORDS]};
                for (int side = 0; side < 2; side++) {
                    if (wf_glove_effect_in(model, phase, side) == WF_EFFECT_KEEP) continue;
                    claim_row(owners, rows[side], (int)k);
                    n_moves[side]++;
                }
            }
        }
    }
}

static void no_two_workers_move_one_row(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    wf_records *records = generate_records(&ctx->host, 3001);
    for (wf_glove_schedule schedule = WF_GLOVE_ROTATING; schedule <= WF_GLOVE_ALTERNATING;
         schedule++) {
        const wf_glove_options opts = options_of(WF_GLOVE_ADAGRAD, schedule, 4);
        wf_glove_job job = {device_of(ctx), records, &opts};
        wf_trainer trainer;
        CHECK_OK(wf_glove_job_open(&job, &trainer, &err));
        CHECK_OK(
            wf_glove_arrange(&ctx->host, records, &job.model, &job.units, 1, &job.input, &err));
        uint64_t n_moves[2] = {0};
        for (size_t at = 0; at < job.input.size; at += job.units.n_bytes)
            check_unit(&job, wf_glove_lists_at(&job.units, job.input.ram.data + at), n_moves);
        assert_true(n_moves[0] == records->count && n_moves[1] == records->count);
        wf_glove_job_close(&job);
    }
    wf_records_free(records);
    wf_context_free(ctx);
}

/* Altabba's DBpedia model, which would not fit the emulator or a small test machine. */
static void the_planner_sizes_a_model_without_allocating(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    const wf_records records = {.words = {.count = 8876675}, .items = {.size = 2640000000}};
    wf_glove_options opts = options_of(WF_GLOVE_ADAGRAD_TEXTBOOK, WF_GLOVE_ROUNDS, 50);
    wf_glove_job job = {device_of(ctx), &records, &opts, .input = {.size = records.items.size}};
    wf_trainer trainer;
    wf_layout layout;
    CHECK_OK(wf_glove_job_open(&job, &trainer, &err));
    CHECK_OK(wf_plan_memory(&trainer, &(wf_arena){job.device, SIZE_MAX}, WF_PIPELINE_SPLIT, &layout,
                            &err));
    check_close("GB", 0, (double)layout.needs.bytes[WF_FOR_MODEL] / 1e9, 7.24, 0.005);
    assert_in_range(layout.needs.bytes[WF_FOR_PADDING], 1, 999999999);
    assert_true(layout.needs.bytes[WF_FOR_WORKSPACE] > layout.needs.bytes[WF_FOR_MODEL]);
    wf_glove_job_close(&job);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_DEVICE(every_pairing_matches_the_reference),
        ON_EVERY_DEVICE(any_dimension_matches_the_reference),
        ON_BOTH_BACKENDS(a_thread_per_record_matches_the_reference),
        ON_BOTH_BACKENDS(records_stream_through_each_pipeline),
        ON_DEVICE(no_two_workers_move_one_row, on_baseline),
        ON_BOTH_BACKENDS(the_planner_sizes_a_model_without_allocating),
    };
    return RUN_TESTS(tests);
}
