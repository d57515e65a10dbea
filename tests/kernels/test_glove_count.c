/* Counting co-occurrences, against a dense matrix that is filled pair by pair. */
#include "check.h"

#include "backend/token.h"
#include "core/error.h"
#include "glove/counter.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* What has been counted, and what should be. */
typedef struct matrix {
    uint32_t n_words;
    double *expected, *got;
    size_t next_cell; /* Records must come in order, each once. */
} matrix;

/* Words follow Zipf's law. */
static wf_corpus *generate_corpus(wf_context *ctx, int n_tokens, int n_words, int line_length)
{
    uint64_t random = 11;
    char *text = malloc(16 * (size_t)n_tokens), *end = text;
    for (int i = 0; i < n_tokens; i++)
        end += sprintf(end, "w%d%c", (int)pow(n_words + 1, next_uniform(&random)),
                       next_uniform(&random) * line_length < 1 ? '\n' : ' ');
    wf_corpus_options opts;
    wf_corpus_options_init(&opts, sizeof opts);
    opts.min_count = 1;
    wf_corpus *corpus;
    CHECK_OK(wf_corpus_from_text(ctx, text, (size_t)(end - text), &opts, &corpus, &err));
    free(text);
    return corpus;
}

static matrix count_naively(const wf_corpus *corpus, uint32_t window)
{
    const size_t n = corpus->words.count;
    const matrix m = {(uint32_t)n, calloc(n * n, sizeof(double)), calloc(n * n, sizeof(double))};
    const uint32_t *tokens = wf_store_view(&corpus->tokens);
    for (size_t at = 0, line_start = 0; at < wf_corpus_length(corpus); at++) {
        if (tokens[at] & WF_TOKEN_STARTS_LINE) line_start = at;
        for (size_t distance = 1; distance <= WF_MIN(window, at - line_start); distance++) {
            const size_t a = tokens[at] & WF_TOKEN_WORD, b = tokens[at - distance] & WF_TOKEN_WORD;
            m.expected[a * n + b] += 1.0 / (double)distance;
            m.expected[b * n + a] += 1.0 / (double)distance;
        }
    }
    return m;
}

static wf_status take_runs(void *user, const wf_record_run *runs, size_t n_runs, wf_error *err)
{
    matrix *m = user;
    for (const wf_record_run *run = runs; run < runs + n_runs; run++)
        for (const wf_record *r = run->records; r < run->records + run->count; r++) {
            const size_t cell = (size_t)r->word * m->n_words + r->context;
            assert_true(r->word == run->word && r->context < m->n_words && r->value > 0);
            assert_true(cell >= m->next_cell);
            m->got[cell] = r->value;
            m->next_cell = cell + 1;
        }
    return WF_OK;
}

/* In fixed point, a weight is off by at most 2e-10 of one. Frees the matrix. */
static void check_matrix(const char *what, matrix m)
{
    for (size_t i = 0; i < (size_t)m.n_words * m.n_words; i++)
        check_close(what, i, m.got[i], m.expected[i], 2e-7 * m.expected[i]);
    free(m.expected);
    free(m.got);
}

static void any_cut_gives_the_naive_count(void **state)
{
    static const struct {
        const char *name;
        int n_tokens, n_words, line_length;
        uint32_t window;
        size_t slab_tokens, task_additions;
        uint32_t n_tasks;
    } cases[] = {
        {"two tokens", 2, 1, 1000, 15, 2, 1, 1},
        {"one task", 700, 40, 30, 3, 700, 5000, 1},
        {"a row in many turns", 600, 3, 1000, 15, 600, 200, 1},
        {"short lines", 900, 60, 2, 4, 900, 300, 5},
        {"slabs, in which most words are absent", 1000, 400, 20, 2, 257, 500, 3},
        {"slabs narrower than the window", 40, 9, 25, 17, 3, 400, 2},
        {"the widest window", 50, 5, 1000, WF_MAX_COUNT_WINDOW, 33, 30000, 2},
    };
    wf_context *ctx = context_for(state, NULL);
    for (size_t i = 0; i < WF_COUNT(cases); i++) {
        wf_corpus *corpus =
            generate_corpus(ctx, cases[i].n_tokens, cases[i].n_words, cases[i].line_length);
        matrix m = count_naively(corpus, cases[i].window);
        wf_counting job = {&ctx->host, corpus, cases[i].window, take_runs, &m};
        const wf_count_sizes sizes = {
            wf_corpus_length(corpus), m.n_words,       job.window, cases[i].slab_tokens,
            cases[i].task_additions,  cases[i].n_tasks};
        wf_arena arena = {.device = device_of(ctx)};
        CHECK_OK(wf_count(&job, &arena, &sizes, &err));
        assert_true(job.has_records);
        check_matrix(cases[i].name, m);
        wf_arena_free(&arena);
        wf_corpus_free(corpus);
    }
    wf_context_free(ctx);
}

static void a_plan_keeps_to_the_budget(void **state)
{
    wf_context *ctx = context_for(state, NULL);
    wf_corpus *corpus = generate_corpus(ctx, 20000, 50, 30);
    for (size_t budget = 128 * WF_KIB; budget < 8 * WF_MIB; budget *= 3) {
        wf_arena arena = {device_of(ctx), budget, .only_measures = true};
        wf_count_sizes sizes;
        assert_true(wf_plan_counting(&ctx->host, &arena, corpus, 5, &sizes));
        wf_reserve_counting(&arena, &sizes, NULL);
        assert_in_range(wf_arena_total(&arena), budget / 4, budget);
    }
    wf_corpus_free(corpus);
    wf_context_free(ctx);
}

static wf_glove_kernels sound;
static int n_sound_launches;

static void count_or_fail(wf_device *device, wf_stream stream, const wf_glove_slab *slab,
                          wf_glove_rows *tasks, uint32_t n_tasks)
{
    sound.count_rows(device, stream, slab, tasks, n_tasks);
    if (slab->is_last && n_sound_launches-- == 0)
        wf_error_set(&device->failure, WF_ERR_DEVICE, "a fault");
}

/* The sink cannot give back what it has had. */
static void the_cpu_goes_on_where_a_gpu_failed(void **state)
{
    wf_context *ctx = context_for(state, NULL), *plain = context_for(&(void *){NULL}, NULL);
    wf_corpus *corpus = generate_corpus(ctx, 1500, 50, 30);
    matrix m = count_naively(corpus, 2);
    wf_counting job = {&ctx->host, corpus, 2, take_runs, &m};
    wf_count_sizes sizes = {1500, m.n_words, 2, 800, 500, 1};

    wf_glove_kernels faulty = sound = *ctx->gpu->glove;
    faulty.count_rows = count_or_fail;
    ctx->gpu->glove = &faulty;
    n_sound_launches = 2;
    wf_arena on_gpu = {.device = ctx->gpu}, on_cpu = {.device = plain->cpu};
    CHECK_FAILS(wf_count(&job, &on_gpu, &sizes, &err), WF_ERR_DEVICE, "a fault");
    assert_in_range(job.next_word, 1, m.n_words - 1);
    sizes.slab_tokens = 400;
    CHECK_OK(wf_count(&job, &on_cpu, &sizes, &err));
    check_matrix("after a fault", m);

    wf_arena_free(&on_gpu);
    wf_arena_free(&on_cpu);
    wf_corpus_free(corpus);
    wf_context_free(plain);
    wf_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_DEVICE(any_cut_gives_the_naive_count),
        ON_DEVICE(a_plan_keeps_to_the_budget, on_cuda),
        ON_DEVICE(the_cpu_goes_on_where_a_gpu_failed, on_cuda),
    };
    return RUN_TESTS(tests);
}
