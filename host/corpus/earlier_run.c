#include "corpus/earlier_run.h"

#include "core/error.h"
#include "io/unicode.h"

#include <sys/stat.h>
#include <unistd.h>

#define MAX_COUNT ((uint64_t)1 << 53) /* Of a word. */

static bool is_pipe(const char *path)
{
    struct stat info;
    return strcmp(path, "-") == 0 || (stat(path, &info) == 0 && S_ISFIFO(info.st_mode));
}

bool wf_is_earlier_run(const char *path)
{
    return path && (is_pipe(path) || access(path, R_OK) != 0 || wf_model_file_is(path, ""));
}

wf_status wf_earlier_run_load(const char *path, wf_earlier_run *run, wf_error *err)
{
    *run = (wf_earlier_run){0};
    if (is_pipe(path))
        return wf_fail(err, WF_ERR_ARGUMENT,
                       "%s: what a run starts from is read more than once, so it must be a "
                       "file, not a pipe",
                       path);
    WF_TRY(wf_model_file_load(path, (wf_model_format){WF_WORD2VEC_RUN, WF_RUN_VERSION}, &run->file,
                              err));
    const wf_span text = run->file.arrays[WF_RUN_WORDS], ends = run->file.arrays[WF_RUN_WORD_ENDS];
    if (ends.size < sizeof(uint64_t) || run->file.arrays[WF_RUN_COUNTS].size != ends.size)
        return wf_model_file_refuse(path, err);
    run->counts = WF_ITEMS(const uint64_t, run->file.arrays[WF_RUN_COUNTS]);
    for (size_t i = 0, start = 0; i < WF_N_ITEMS(uint64_t, ends);
         start = WF_ITEMS(const uint64_t, ends)[i++]) {
        const uint64_t end = WF_ITEMS(const uint64_t, ends)[i];
        uint32_t id;
        if (end < start + 2 || end > text.size) return wf_model_file_refuse(path, err);
        WF_TRY(wf_keys_add(&run->words, (wf_span){text.data + start, end - start - 1}, &id, err));
        if (id != i || !wf_utf8_is_valid(wf_keys_get(&run->words, id)) || run->counts[i] < 1 ||
            run->counts[i] > MAX_COUNT)
            return wf_model_file_refuse(path, err);
    }
    return WF_OK;
}

void wf_earlier_run_free(wf_earlier_run *run)
{
    wf_model_file_free(&run->file);
    wf_keys_free(&run->words);
}
