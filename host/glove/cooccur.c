/* The options of counting, and the choice of a device for it. */
#include "glove/cooccur.h"

#include "core/error.h"
#include "core/options.h"
#include "corpus/corpus.h"
#include "glove/counter.h"
#include "train/context.h"

#define FLOPS_PER_PLACE 100 /* What a CPU could do while it counts one place in a window. */

#define FIELD(name) WF_FIELD(wf_cooccur_options, name)

static const wf_option options[] = {
    {"window", FIELD(window), "the context words on each side of a word", .initial = 15, .min = 1,
     .max = WF_MAX_COUNT_WINDOW, .is_common = true},
    {0},
};

const wf_option_table wf_cooccur_table = {sizeof(wf_cooccur_options), options};

void wf_cooccur_options_init(wf_cooccur_options *opts, size_t size)
{
    wf_options_init(&wf_cooccur_table, opts, size);
}

wf_status wf_cooccur_options_check(const wf_cooccur_options *opts, wf_error *err)
{
    return wf_options_read(&wf_cooccur_table, opts, &(wf_cooccur_options){0}, err);
}

static wf_status count_on_cpu(wf_counting *job, wf_error *err)
{
    wf_arena arena = {0};
    wf_count_sizes sizes;
    WF_TRY(wf_cpu_open(wf_cpu_best_isa(), job->host->n_threads, &arena.device, err));
    wf_plan_counting(job->host, &arena, job->corpus, job->window, &sizes);
    const wf_status st = wf_count(job, &arena, &sizes, err);
    wf_arena_free(&arena);
    arena.device->runtime->close(arena.device);
    return st;
}

/* Any device gives the same records, so a limit that was set for training need not stop a run. */
static wf_status count(void *user, wf_arena *arena, wf_error *err)
{
    wf_counting *job = user;
    wf_count_sizes sizes;
    wf_arena_limit_host(arena, job->host->memory_bytes);
    if (wf_plan_counting(job->host, arena, job->corpus, job->window, &sizes))
        return wf_count(job, arena, &sizes, err);
    wf_say(job->host, WF_NOTE, "%s has too little memory to count in: counting on the CPU",
           arena->device->info.id);
    return count_on_cpu(job, err);
}

wf_status wf_count_cooccurrences(wf_context *ctx, const wf_corpus *corpus,
                                 const wf_cooccur_options *given, wf_run_sink *sink, void *user,
                                 wf_error *err)
{
    wf_cooccur_options opts;
    WF_TRY(wf_options_read(&wf_cooccur_table, given, &opts, err));
    wf_counting job = {&ctx->host, corpus, opts.window, sink, user};
    const double n_places = 2.0 * opts.window * (double)wf_corpus_length(corpus);

    wf_range_push("count records");
    const wf_status st = wf_context_run(ctx, FLOPS_PER_PLACE * n_places, count, &job, err);
    wf_range_pop();
    WF_TRY(st);
    int32_t n_with_records = job.has_records;
    WF_TRY(wf_team_sum(corpus->team, &n_with_records, 1, WF_INT32S, err));
    if (n_with_records > 0) return WF_OK;
    return wf_fail(err, WF_ERR_FORMAT, "nothing to count: no line keeps two words together");
}
