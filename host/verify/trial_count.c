/* The trial of counting co-occurrences. */
#include "core/error.h"
#include "glove/counter.h"
#include "verify/trials.h"

#define WINDOW 5
#define N_SLABS 3
#define TASKS_PER_SLAB 16

static wf_status add_records(void *user, const wf_record_run *runs, size_t n_runs, wf_error *err)
{
    for (const wf_record_run *run = runs; run < runs + n_runs; run++)
        for (const wf_record *r = run->records; r < run->records + run->count; r++) {
            WF_TRY(wf_trial_add(user, r->word, err));
            WF_TRY(wf_trial_add(user, r->context, err));
            WF_TRY(wf_trial_add(user, r->value, err));
        }
    return WF_OK;
}

/* The corpus is cut as a large one would be, and a common word's row takes a GPU several turns. */
wf_status wf_try_counting(wf_trial *trial, wf_error *err)
{
    wf_counting job = {&trial->ctx->host, trial->samples->corpus, WINDOW, add_records, trial};
    const uint64_t length = wf_corpus_length(job.corpus);
    const size_t slab_tokens = wf_div_up(length, N_SLABS);
    const wf_count_sizes sizes = {.length = length,
                                  .n_words = job.corpus->words.count,
                                  .window = WINDOW,
                                  .slab_tokens = slab_tokens,
                                  .task_additions = 2 * WINDOW * slab_tokens / TASKS_PER_SLAB,
                                  .n_tasks = 2};
    return wf_count(&job, trial->arena, &sizes, err);
}
