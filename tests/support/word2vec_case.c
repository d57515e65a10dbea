#include "word2vec_case.h"

#include "backend/token.h"
#include "corpus/corpus.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

wf_word2vec_options small_options(wf_word2vec_method method)
{
    wf_word2vec_options opts;
    wf_word2vec_options_init(&opts, sizeof opts);
    opts.method = method;
    opts.dim = 10;
    opts.epochs = 2;
    opts.tile = opts.pool = 12;
    opts.precise = 1;
    opts.sample = 0.02;
    opts.seed = 0x123456789abcdef;
    return opts;
}

static wf_corpus *generate_corpus(wf_context *ctx, int n_tokens, int n_words)
{
    char *text;
    size_t size;
    uint64_t random = 7;
    FILE *out = open_memstream(&text, &size);
    for (int i = 0; i < n_tokens; i++) {
        const int word = (int)pow(n_words + 1, next_uniform(&random));
        fprintf(out, "w%d%c", word, next_uniform(&random) < 0.05 ? '\n' : ' ');
    }
    fclose(out);

    wf_corpus *corpus;
    wf_corpus_options opts;
    wf_corpus_options_init(&opts, sizeof opts);
    opts.min_count = 1;
    CHECK_OK(wf_corpus_from_text(ctx, text, size, &opts, &corpus, &err));
    free(text);
    return corpus;
}

void open_case(word2vec_case *c, wf_context *ctx, wf_word2vec_options opts, int n_tokens,
               int n_words)
{
    *c = (word2vec_case){.corpus = generate_corpus(ctx, n_tokens, n_words)};
    snprintf(c->name, sizeof c->name,
             "model %d, method %d, dim %u, window %u, negative %u, combine %u, tile %u, pool %u, "
             "segment %u, "
             "in flight %u",
             opts.model, opts.method, opts.dim, opts.window, opts.negative, opts.combine, opts.tile,
             opts.pool, opts.segment, opts.in_flight);
    CHECK_OK(wf_w2v_tables_build(c->corpus, &opts, &c->tables, &err));

    int *words = calloc((size_t)n_tokens, sizeof *words),
        *lines = calloc((size_t)n_tokens, sizeof *lines);
    for (int i = 0, line = 0; i < n_tokens; i++) {
        uint32_t token;
        CHECK_OK(wf_store_read(&c->corpus->tokens, (size_t)i * sizeof token, &token, sizeof token,
                               &err));
        words[i] = (int)(token & WF_TOKEN_WORD);
        lines[i] = line += (token & WF_TOKEN_STARTS_LINE) != 0;
    }
    c->problem = (ref_problem){opts,
                               n_tokens,
                               words,
                               lines,
                               (int)c->corpus->words.count,
                               (const uint32_t *)c->tables.noise,
                               .has_ample_pool = opts.pool > opts.tile};
}

int count_segments(const word2vec_case *c)
{
    return (int)wf_div_up((size_t)c->problem.n_tokens, c->problem.opts.segment);
}

void stage_case(word2vec_case *c, wf_context *ctx, uint32_t epoch)
{
    wf_device *device = device_of(ctx);
    c->arena = (wf_arena){.device = device};
    c->job = (wf_w2v_job){device, c->corpus, &c->problem.opts, &c->tables,
                          .has_ample_pool = c->problem.has_ample_pool};
    c->trainer = wf_w2v_trainer(&c->job);
    c->job.model.n_copied = c->n_copied;
    c->trainer.reserve_model(&c->job, &c->arena);
    c->trainer.reserve_slot(&c->job, &c->arena, 0, (size_t)count_segments(c));
    c->batch = (wf_batch){.epoch = epoch,
                          .n_elements = (size_t)c->problem.n_tokens,
                          .d_elements = wf_arena_view(&c->arena, WF_FOR_INPUT,
                                                      wf_store_view(&c->corpus->tokens),
                                                      c->corpus->tokens.size)};
    CHECK_OK(wf_device_status(device, &err));
    c->trainer.prepare(&c->job, &c->batch, WF_STREAM_0);
    CHECK_OK(wf_device_drain(device, &err));
}

void close_case(word2vec_case *c)
{
    wf_arena_free(&c->arena);
    wf_w2v_tables_free(&c->tables);
    wf_corpus_free(c->corpus);
    free((int *)c->problem.words);
    free((int *)c->problem.lines);
}
