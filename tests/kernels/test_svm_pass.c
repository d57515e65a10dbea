/* The training kernel against the reference: step by step, and where it ends. */
#include "backend/svm.h"
#include "check.h"
#include "reference_svm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ROWS 300
#define LOGISTIC_ERROR 5e-3 /* Newton's steps stop short of the reference's root. */

typedef struct shape {
    uint32_t n_labels;
    uint32_t n_rows;
    uint32_t n_columns;
    uint32_t lengths[4];
    bool has_values;
    bool is_logistic;
    bool has_sets; /* It then makes sweeps, and no passes. */
} shape;

/* The narrowest and the widest tiles that a device has, whatever its size. */
static const wf_svm_demand least = {1, 1, 1}, most = {UINT32_MAX, UINT32_MAX, UINT32_MAX};

/* Labels differ in their rows, their costs and their loss, and in their lag. That is negative,
 * as these rows have no bias for it to hold back. */
static reference_svm problem_of(uint32_t label, wf_sparse rows, shape s, bool *is_positive)
{
    for (uint32_t row = 0; row < rows.n_rows; row++)
        is_positive[row] = wf_wang_hash(label * 70 + row) % 3 == 0;
    const wf_svm_loss loss = s.is_logistic ? WF_SVM_LOGISTIC : (wf_svm_loss)(label % 2);
    const double lag = loss == WF_SVM_SQUARED_HINGE && label % 4 == 2 ? -0.125 : 0;
    return (reference_svm){rows, s.n_columns, is_positive, 1 + label % 3, 0.5, loss, lag, -4 * lag};
}

/* Every third label has no working set. */
static bool is_in_set(uint32_t label, uint32_t row, shape s)
{
    return label % 3 && (row + label) % s.n_rows < wf_svm_set_room(s.n_rows) - label % 2;
}

static void *copy_to(wf_arena *arena, const void *array, size_t n_bytes)
{
    void *copy = wf_arena_take(arena, WF_FOR_MODEL, n_bytes, 1);
    arena->device->runtime->upload(arena->device, WF_STREAM_0, copy, array, n_bytes);
    return copy;
}

static wf_svm_pass set_up(wf_arena *arena, shape s, uint32_t width, wf_sparse rows,
                          const uint32_t *order)
{
    const size_t n_tiles = wf_div_up(s.n_labels, width), n_lanes = n_tiles * width;
    wf_svm_problem *problems = calloc(n_lanes, sizeof *problems);
    wf_svm_marks *marks = calloc(n_tiles * s.n_rows, sizeof *marks);
    for (uint32_t label = 0; label < n_lanes; label++) {
        bool is_positive[MAX_ROWS] = {0};
        const reference_svm p = problem_of(label, rows, s, is_positive);
        problems[label] =
            wf_svm_new_problem((float)p.positive_cost, (float)p.negative_cost, p.loss);
        problems[label].lag = (float)p.lag;
        problems[label].offset = (float)p.offset;
        problems[label].is_solved = label >= s.n_labels;
        problems[label].has_working_set = s.has_sets && label < s.n_labels && label % 3;
        if (s.has_sets) problems[label].park_above = INFINITY;
        for (uint32_t row = 0; row < s.n_rows; row++) {
            wf_svm_marks *own = &marks[label / width * s.n_rows + row];
            own->positive |= (uint16_t)(is_positive[row] << label % width);
            own->parked |= (uint16_t)((s.has_sets && !is_in_set(label, row, s)) << label % width);
        }
    }
    float norms[MAX_ROWS] = {0};
    for (uint32_t row = 0; row < s.n_rows; row++)
        for (uint64_t at = rows.starts[row]; at < rows.starts[row + 1]; at++)
            norms[row] += rows.values ? rows.values[at] * rows.values[at] : 1;

    wf_svm_pass pass = {
        .rows = view_rows(arena, rows),
        .norms = copy_to(arena, norms, sizeof norms),
        .order = copy_to(arena, order, s.n_rows * sizeof *order),
        .n_visits = s.n_rows,
        .n_columns = s.n_columns,
        .n_tiles = (uint32_t)n_tiles,
        .width = width,
        .problems = copy_to(arena, problems, n_lanes * sizeof *problems),
        .weights =
            wf_arena_take_filled(arena, WF_FOR_MODEL, n_lanes * s.n_columns, sizeof(float), 0),
        .alphas = wf_arena_take_filled(arena, WF_FOR_MODEL, n_lanes * s.n_rows, sizeof(float), 0),
        .marks = copy_to(arena, marks, n_tiles * s.n_rows * sizeof *marks),
        .lists = wf_arena_take(arena, WF_FOR_WORKSPACE, 2 * n_lanes * s.n_rows, sizeof(uint32_t))};
    pass.rising = pass.order;
    const size_t n_bytes = arena->device->svm->workspace_bytes(arena->device, &pass);
    pass.workspace = wf_arena_take(arena, WF_FOR_WORKSPACE, n_bytes, 1);
    free(problems);
    free(marks);
    return pass;
}

typedef struct outcome {
    wf_sparse rows;
    uint32_t order[MAX_ROWS];
    float *weights; /* n_labels x n_columns */
    wf_svm_problem *problems;
} outcome;

static outcome make_passes(wf_device *device, shape s, wf_svm_demand demand, int n_passes)
{
    uint64_t seed = s.n_labels;
    wf_arena arena = {.device = device};
    outcome o = {make_rows(s.n_rows, s.n_columns, s.lengths, 4, s.has_values, &seed)};
    for (uint32_t i = 0; i < s.n_rows; i++)
        o.order[i] = (uint32_t)wf_permute(i, s.n_rows, 5);
    const uint32_t width = device->svm->tile_width(device, demand);
    const wf_svm_pass pass = set_up(&arena, s, width, o.rows, o.order);
    for (int i = 0; i < n_passes; i++)
        (s.has_sets ? device->svm->sweep : device->svm->pass)(device, WF_STREAM_0, &pass);

    const size_t tile_floats = (size_t)width * s.n_columns;
    float *tiles = fetch(device, pass.weights, sizeof(float) * pass.n_tiles * tile_floats);
    o.problems = fetch(device, pass.problems, s.n_labels * sizeof *o.problems);
    o.weights = calloc(s.n_labels, s.n_columns * sizeof(float));
    for (size_t label = 0; label < s.n_labels; label++)
        for (size_t i = 0; i < s.n_columns; i++)
            o.weights[label * s.n_columns + i] =
                tiles[label / width * tile_floats + i * width + label % width];
    free(tiles);
    wf_arena_free(&arena);
    return o;
}

static void free_outcome(outcome *o)
{
    free_rows(o->rows);
    free(o->weights);
    free(o->problems);
}

/* No row is passed over before the third pass, so two must match the reference weight by weight. */
static void check_two_passes(wf_device *device, shape s, wf_svm_demand demand)
{
    outcome got = make_passes(device, s, demand, 2);
    for (uint32_t label = 0; label < s.n_labels; label++) {
        bool is_positive[MAX_ROWS];
        reference_svm problem = problem_of(label, got.rows, s, is_positive);
        double alphas[MAX_ROWS] = {0}, *weights = calloc(s.n_columns, sizeof *weights);
        for (uint32_t i = 0; i < 2 * s.n_rows; i++) {
            reference_svm_step(&problem, got.order[i % s.n_rows], alphas, weights);
            if ((i + 1) % s.n_rows == 0) problem.offset *= problem.lag;
        }
        check_close("offset", label, got.problems[label].offset, problem.offset, 1e-5);
        char what[64];
        snprintf(what, sizeof what, "label %u of %u", label, s.n_labels);
        const float *own = got.weights + (size_t)label * s.n_columns;
        for (size_t i = 0; i < s.n_columns; i++)
            check_close(what, i, own[i], weights[i], s.is_logistic ? LOGISTIC_ERROR : 1e-5);
        free(weights);
    }
    free_outcome(&got);
}

static void narrow_tiles_match_the_reference(void **state)
{
    /* Three fit in any GPU's shared memory, the next in an H100's, and the last in none. */
    static const shape shapes[] = {
        {1, 70, 130, {0, 1, 128, 33}, false},
        {64, 4, 130, {0, 1, 128, 40}, true},
        {1000, 3, 5, {4, 1, 4}, false},
        {1, 8, 20000, {0, 1, 128, 20000}, true},
        {3, 4, 60000, {0, 1, 128, 20000}, true},
        {3, 40, 130, {0, 1, 128, 33}, true, .is_logistic = true},
    };
    wf_context *ctx = context_for(state, NULL);
    for (size_t i = 0; i < WF_COUNT(shapes); i++)
        check_two_passes(device_of(ctx), shapes[i], least);
    wf_context_free(ctx);
}

static void wide_tiles_match_the_reference(void **state)
{
    static const shape shapes[] = {
        {9, 70, 130, {0, 1, 128, 33}, false},
        {63, 4, 700, {0, 1, 129, 300}, true},
        {530, 3, 5, {4, 1, 4}, true},
        {9, 40, 130, {0, 1, 128, 33}, true, .is_logistic = true},
    };
    wf_context *ctx = context_for(state, NULL);
    for (size_t i = 0; i < WF_COUNT(shapes); i++)
        check_two_passes(device_of(ctx), shapes[i], most);
    wf_context_free(ctx);
}

/* How many sweeps of the reference give those weights; -1 if no number does. */
static int count_sweeps(const outcome *got, shape s, uint32_t label)
{
    bool is_positive[MAX_ROWS];
    reference_svm problem = problem_of(label, got->rows, s, is_positive);
    uint32_t lists[2][MAX_ROWS] = {0}, n = 0;
    for (uint32_t i = 0; i < s.n_rows; i++)
        if (is_in_set(label, got->order[i], s)) lists[0][n++] = got->order[i];
    double alphas[MAX_ROWS] = {0}, weights[MAX_ROWS] = {0};
    for (int sweep = 0; sweep <= WF_SVM_MAX_SWEEPS; sweep++) {
        bool is_alike = fabs(problem.offset - got->problems[label].offset) < 1e-5;
        for (size_t i = 0; i < s.n_columns; i++)
            is_alike &= fabs(weights[i] - got->weights[(size_t)label * s.n_columns + i]) < 1e-5;
        if (is_alike) return sweep;
        if (sweep > 0) problem.offset *= problem.lag;
        for (uint32_t i = 0; i < n; i++) {
            const uint32_t row = lists[~sweep & 1][i] = lists[sweep & 1][wf_svm_sweep_place(i, n)];
            reference_svm_step(&problem, row, alphas, weights);
        }
    }
    return -1;
}

static void sweeps_match_the_reference(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    for (int is_wide = 0; is_wide < 2; is_wide++) {
        const shape s = {is_wide ? 18 : 3, MAX_ROWS, 130,
                         {0, 1, 70, 33},   is_wide,  .has_sets = true};
        outcome got = make_passes(device_of(ctx), s, is_wide ? most : least, 1);
        for (uint32_t label = 0; label < s.n_labels; label++)
            assert_in_range(count_sweeps(&got, s, label), label % 3 ? 2 : 0, label % 3 ? 8 : 0);
        free_outcome(&got);
    }
    wf_context_free(ctx);
}

/* Memory has a say in a GPU's width. By the last pass, labels of one tile have parked different
 * rows, and some are solved. */
static void the_width_changes_no_bit(void **state)
{
    const shape s = {7, 34, 12, {3, 8, 12, 5}, true};
    wf_context *ctx = context_for(state, NULL);
    outcome narrow = make_passes(device_of(ctx), s, least, 14);
    outcome wide = make_passes(device_of(ctx), s, most, 14);
    assert_memory_equal(wide.weights, narrow.weights, sizeof(float) * s.n_labels * s.n_columns);
    uint32_t n_solved = 0;
    for (uint32_t i = 0; i < s.n_labels; i++) {
        const wf_svm_problem a = wide.problems[i], b = narrow.problems[i];
        assert_true(a.is_solved == b.is_solved && a.n_passes == b.n_passes);
        assert_true(a.dual == b.dual && a.gap == b.gap);
        assert_true(a.active_loss == b.active_loss && a.parked_loss == b.parked_loss);
        n_solved += a.is_solved;
    }
    assert_in_range(n_solved, 1, s.n_labels - 1);
    free_outcome(&narrow);
    free_outcome(&wide);
    wf_context_free(ctx);
}

static void tiles_are_wide_for_many_labels_outside_shared_memory(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    wf_device *gpu = device_of(ctx);
    const uint32_t many = 8 * gpu->n_planners;
    assert_int_equal(gpu->svm->tile_width(gpu, (wf_svm_demand){many, many, 60000}), 8);
    assert_int_equal(gpu->svm->tile_width(gpu, (wf_svm_demand){many - 1, many, 60000}), 1);
    assert_int_equal(gpu->svm->tile_width(gpu, (wf_svm_demand){many, many - 1, 60000}), 1);
    assert_int_equal(gpu->svm->tile_width(gpu, (wf_svm_demand){100 * many, 100 * many, 1000}), 1);
    gpu->variants.has_narrow_svm_tiles = true;
    assert_int_equal(gpu->svm->tile_width(gpu, most), 1);
    wf_context_free(ctx);
}

enum { N_ROWS = 24, N_FEATURES = 12, N_LABELS = 4 };

/* Its last column is the bias. */
static double optimum_of(reference_svm *problem)
{
    double alphas[N_ROWS] = {0}, weights[N_FEATURES + 1] = {0};
    for (uint32_t i = 0; i < 3000 * N_ROWS; i++)
        reference_svm_step(problem, i % N_ROWS, alphas, weights);
    return reference_svm_objective(problem, weights);
}

static wf_sparse with_bias(wf_sparse rows)
{
    uint64_t seed = 0;
    const wf_sparse all =
        make_rows(rows.n_rows, 1, (uint32_t[]){(uint32_t)rows.starts[1] + 1}, 1, true, &seed);
    for (uint64_t at = 0, from = 0; at < all.starts[all.n_rows]; at++) {
        const bool is_bias = (at + 1) % all.starts[1] == 0;
        ((uint32_t *)all.columns)[at] = is_bias ? N_FEATURES : rows.columns[from];
        ((float *)all.values)[at] = is_bias ? 1 : rows.values[from++];
    }
    return all;
}

static void check_optimum(wf_context *ctx, wf_svm_loss loss, wf_svm_class_weight class_weight)
{
    uint64_t seed = 3;
    const wf_sparse rows = make_rows(N_ROWS, N_FEATURES, (uint32_t[]){4}, 1, true, &seed);
    const wf_sparse biased = with_bias(rows);
    const char *labels[N_ROWS];
    for (uint32_t row = 0; row < N_ROWS; row++)
        labels[row] = (const char *[]){"a", "b", "c", "d"}[row % N_LABELS];
    wf_documents documents;
    wf_documents_init(&documents, sizeof documents);
    documents.n_rows = N_ROWS;
    documents.starts = rows.starts;
    documents.indices = rows.columns;
    documents.values = rows.values;
    documents.labels = labels;
    wf_svm_options opts;
    wf_svm_options_init(&opts, sizeof opts);
    opts.loss = loss;
    opts.class_weight = class_weight;
    wf_svm *svm;
    CHECK_OK(wf_svm_train(ctx, &documents, &opts, &svm, NULL, &err));

    for (uint32_t label = 0; label < N_LABELS; label++) {
        bool is_positive[N_ROWS];
        double weights[N_FEATURES + 1];
        for (uint32_t row = 0; row < N_ROWS; row++)
            is_positive[row] = row % N_LABELS == label;
        for (uint32_t i = 0; i <= N_FEATURES; i++)
            weights[i] =
                i < N_FEATURES ? wf_svm_index_weight(svm, label, i) : wf_svm_bias(svm, label);
        const bool is_balanced = class_weight == WF_SVM_BALANCED;
        reference_svm problem = {
            biased, N_FEATURES + 1, is_positive, is_balanced ? 2 : 1, is_balanced ? 2 / 3.0 : 1,
            loss};
        check_close("objective / optimum", label,
                    reference_svm_objective(&problem, weights) / optimum_of(&problem), 1, 0.01);
    }
    wf_svm_free(svm);
    free_rows(rows);
    free_rows(biased);
}

static void training_ends_near_the_optimum(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    check_optimum(ctx, WF_SVM_SQUARED_HINGE, WF_SVM_BALANCED);
    check_optimum(ctx, WF_SVM_HINGE, WF_SVM_UNWEIGHTED);
    check_optimum(ctx, WF_SVM_LOGISTIC, WF_SVM_BALANCED);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_DEVICE(narrow_tiles_match_the_reference),
        ON_EVERY_DEVICE(wide_tiles_match_the_reference),
        ON_EVERY_DEVICE(sweeps_match_the_reference),
        ON_DEVICE(the_width_changes_no_bit, on_cuda),
        ON_DEVICE(tiles_are_wide_for_many_labels_outside_shared_memory, on_cuda),
        ON_EVERY_DEVICE(training_ends_near_the_optimum),
    };
    return RUN_TESTS(tests);
}
