#include "faults.h"

#include "backend/dense.h"
#include "backend/glove.h"
#include "backend/graph.h"
#include "backend/regress.h"
#include "backend/search.h"
#include "backend/svm.h"
#include "backend/word2vec.h"

#include <string.h>

static wf_device sound;
static const char *faulty;
static float planted;

static bool is_faulty(const char *kernel)
{
    return planted != 0 && strcmp(kernel, faulty) == 0;
}

static void spoil(const char *kernel, float *value)
{
    if (is_faulty(kernel)) *value += planted;
}

static void init(wf_device *device, wf_stream stream, wf_matrix matrix, uint64_t seed, float scale)
{
    sound.matrix->init(device, stream, matrix, seed, scale);
    spoil("matrix.init", matrix.values);
}

static void subsample(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
                      const wf_w2v_plan *plan, const uint32_t *tokens)
{
    sound.word2vec->subsample(device, stream, setup, plan, tokens);
    plan->words[0] ^= is_faulty("word2vec.subsample");
}

static void group(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
                  const wf_w2v_plan *plan)
{
    sound.word2vec->group(device, stream, setup, plan);
    plan->samples[1].word ^= is_faulty("word2vec.group");
}

static void train(wf_device *device, wf_stream stream, const wf_w2v_setup *setup,
                  const wf_w2v_model *model, const wf_w2v_step *step)
{
    sound.word2vec->train(device, stream, setup, model, step);
    spoil("word2vec.train", wf_row(model->in, 7));
}

static void train_freely(wf_device *device, wf_stream stream, const wf_glove_model *model,
                         const wf_glove_item *items, uint32_t n_items, double *loss)
{
    sound.glove->train_freely(device, stream, model, items, n_items, loss);
    spoil("glove.train_freely", wf_row(model->rows, 7) + 3);
}

static void train_round(wf_device *device, wf_stream stream, const wf_glove_model *model,
                        const wf_glove_item *items, uint32_t n_items, double *loss)
{
    sound.glove->train_round(device, stream, model, items, n_items, loss);
    spoil("glove.train_round", wf_row(model->rows, 7) + 3);
}

static void train_lists(wf_device *device, wf_stream stream, const wf_glove_model *model,
                        wf_glove_lists lists, double *loss)
{
    sound.glove->train_lists(device, stream, model, lists, loss);
    spoil("glove.train_lists", wf_row(model->rows, 7) + 3);
}

static void count_rows(wf_device *device, wf_stream stream, const wf_glove_slab *slab,
                       wf_glove_rows *tasks, uint32_t n_tasks)
{
    sound.glove->count_rows(device, stream, slab, tasks, n_tasks);
    if (tasks->n_results && !slab->is_last)
        ((wf_glove_cell *)tasks->result)->sum += is_faulty("glove.count_rows");
}

static void colour(wf_device *device, wf_stream stream, const wf_colouring *colouring)
{
    sound.graph->colour(device, stream, colouring);
    colouring->pool[0] ^= is_faulty("graph.colour");
}

static void walk(wf_device *device, wf_stream stream, const wf_walks *walks)
{
    sound.graph->walk(device, stream, walks);
    if (is_faulty("graph.walk")) walks->tokens[1] = walks->tokens[2];
}

/* Only the last row, which is the longest. */
static void multiply(wf_device *device, wf_stream stream, wf_sparse a, wf_matrix b,
                     wf_matrix product)
{
    const bool is_hub = a.starts[a.n_rows] - a.starts[a.n_rows - 1] > 8 * WF_SPARSE_RUN;
    sound.sparse->multiply(device, stream, a, b, product);
    spoil(is_hub ? "sparse.multiply_hub" : "sparse.multiply", wf_row(product, a.n_rows - 1) + 3);
}

static void transpose(wf_device *device, wf_stream stream, wf_sparse a, uint64_t n_entries,
                      wf_sparse_room out, void *scratch)
{
    sound.sparse->transpose(device, stream, a, n_entries, out, scratch);
    spoil("sparse.transpose", out.values + n_entries - 1);
}

static void take_changes(wf_device *device, wf_stream stream, wf_matrix now, wf_matrix before,
                         float *squares)
{
    sound.sparse->take_changes(device, stream, now, before, squares);
    spoil("sparse.take_changes", squares + 7);
}

static void merge_changes(wf_device *device, wf_stream stream, wf_sparse a, wf_matrix changes,
                          const float *squares, wf_matrix rows)
{
    sound.sparse->merge_changes(device, stream, a, changes, squares, rows);
    spoil("sparse.merge_changes", wf_row(rows, 7));
}

static void add_gram(wf_device *device, wf_stream stream, wf_matrix a, double *scratch,
                     double *gram)
{
    sound.dense->add_gram(device, stream, a, scratch, gram);
    if (is_faulty("dense.add_gram")) gram[1] += planted;
}

static void transform(wf_device *device, wf_stream stream, wf_matrix a, const float *t,
                      float *product)
{
    sound.dense->transform(device, stream, a, t, product);
    spoil("dense.transform", product);
}

static bool multiply_fragments(wf_device *device, wf_stream stream, const float *a, const float *b,
                               float *c)
{
    sound.dense->multiply_fragments(device, stream, a, b, c);
    spoil("dense.multiply_fragments", c);
    return true;
}

static void sum_slices(wf_device *device, wf_stream stream, const wf_slices *slices)
{
    sound.regress->sum_slices(device, stream, slices);
    if (is_faulty("regress.sum_slices")) slices->sums[1] += planted;
}

static void descend(wf_device *device, wf_stream stream, const wf_descent *descent, uint64_t first,
                    uint64_t end)
{
    sound.regress->descend(device, stream, descent, first, end);
    if (is_faulty("regress.descend")) descent->weights[1] += planted;
}

static void pass(wf_device *device, wf_stream stream, const wf_svm_pass *p)
{
    sound.svm->pass(device, stream, p);
    for (size_t column = 0; column < p->n_columns; column++)
        spoil("svm.pass", p->weights + column * p->width);
}

static void score(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring)
{
    sound.svm->score(device, stream, scoring);
    if (!scoring->products.values) scoring->verdicts->passed ^= 3 * is_faulty("svm.score");
    for (uint32_t label = 0; scoring->products.values && label < scoring->weights.dim; label++)
        spoil("svm.score", scoring->products.values + label);
}

static void sweep(wf_device *device, wf_stream stream, const wf_svm_pass *p)
{
    sound.svm->sweep(device, stream, p);
    spoil("svm.sweep", p->weights);
}

static void score_sparse(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring)
{
    sound.svm->score_sparse(device, stream, scoring);
    for (uint32_t label = 0; label < scoring->products.dim; label++)
        spoil("svm.score_sparse", scoring->products.values + label);
}

static void score_per_label(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring)
{
    sound.svm->score_per_label(device, stream, scoring);
    spoil("svm.score_per_label", scoring->products.values);
}

static void score_per_pair(wf_device *device, wf_stream stream, const wf_svm_scoring *scoring)
{
    sound.svm->score_per_pair(device, stream, scoring);
    spoil("svm.score_per_pair", scoring->products.values);
}

static void search(wf_device *device, wf_stream stream, const wf_search *task)
{
    sound.search->search(device, stream, task);
    spoil("search.search", &task->hits->cosine);
}

#define COPY_TABLE(family)                                                                         \
    static wf_##family##_kernels family##_table;                                                   \
    family##_table = *sound.family;                                                                \
    device.family = &family##_table

wf_device with_fault(const wf_device *cpu, const char *kernel, float error)
{
    wf_device device = sound = *cpu;
    faulty = kernel;
    planted = error;
    COPY_TABLE(matrix);
    matrix_table.init = init;
    COPY_TABLE(word2vec);
    word2vec_table.subsample = subsample;
    word2vec_table.group = group;
    word2vec_table.train = train;
    COPY_TABLE(glove);
    glove_table.train_freely = train_freely;
    glove_table.train_round = train_round;
    glove_table.train_lists = train_lists;
    glove_table.count_rows = count_rows;
    COPY_TABLE(graph);
    graph_table.colour = colour;
    graph_table.walk = walk;
    COPY_TABLE(sparse);
    sparse_table.multiply = multiply;
    sparse_table.transpose = transpose;
    sparse_table.take_changes = take_changes;
    sparse_table.merge_changes = merge_changes;
    COPY_TABLE(dense);
    dense_table.add_gram = add_gram;
    dense_table.transform = transform;
    dense_table.multiply_fragments = multiply_fragments;
    COPY_TABLE(regress);
    regress_table.sum_slices = sum_slices;
    regress_table.descend = descend;
    COPY_TABLE(svm);
    svm_table.pass = pass;
    svm_table.sweep = sweep;
    svm_table.score = score;
    svm_table.score_sparse = score_sparse;
    svm_table.score_per_label = score_per_label;
    svm_table.score_per_pair = score_per_pair;
    COPY_TABLE(search);
    search_table.search = search;
    return device;
}
