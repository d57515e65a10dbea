#include "train/context.h"

#include "core/bounds.h"
#include "core/error.h"
#include "core/options.h"
#include "io/model_file.h"
#include "io/number.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* "auto" leaves to the CPU what it should finish before a GPU has started, or before one that has
 * started could be given its memory, its kernels and its input. */
#define GPU_START_SECONDS 0.5
#define GPU_JOB_SECONDS 0.05
#define CPU_FLOPS_PER_THREAD 25e9
#define USUAL_THREADS 8 /* Assumed where the choice must not depend on them. */

#define FIELD(name) WF_FIELD(wf_context_options, name)

static const wf_option options[] = {
    {"format", FIELD(dialect.format), "what the input is",
     .choices = WF_CHOICES("auto", "table", "text", "jsonl", "libsvm", "edges", "triples",
                           "adjlist", "mtx", "ntriples", "turtle", "nquads", "trig"),
     .automatic = "by its name and content", .group = "Layout"},
    {"separator", FIELD(dialect.separator), "the character between cells, or tab, or space",
     .automatic = "guessed", .group = "Layout"},
    {"header", FIELD(dialect.header), "whether the first row names the columns",
     .choices = WF_CHOICES("auto", "yes", "no"), .automatic = "guessed", .group = "Layout"},
    {"skip-rows", FIELD(dialect.skip_rows), "the lines above that row", .automatic = "any title",
     .group = "Layout"},
    {"decimal", FIELD(dialect.decimal), "the decimal mark, a dot or a comma",
     .automatic = "guessed", .group = "Layout"},
    {"device", FIELD(device), "auto, cpu, cuda or cuda:N", .automatic = "auto", .is_common = true,
     .value = "NAME", .group = "Device"},
    {"threads", FIELD(threads), "CPU threads", .min = 1, .max = WF_MAX_THREADS,
     .automatic = "all that it may use", .is_common = true, .group = "Device"},
    {"device-memory", FIELD(device_memory_bytes), "the most to allocate on the device",
     .automatic = "what is free", .is_bytes = true, .group = "Device"},
    {"deterministic", FIELD(deterministic), "give the same bytes whatever the threads and memory",
     .is_saved = true, .group = "Device"},
    {"memory", FIELD(memory_bytes), "input past half of this spills to disk",
     .automatic = "the RAM", .is_bytes = true, .group = "Memory"},
    {"temp-dir", FIELD(temp_dir), "where it spills", .automatic = "$TMPDIR, or /var/tmp",
     .value = "FOLDER", .group = "Memory"},
    {"checkpoint", FIELD(checkpoint_path), "save the run after each epoch, and on Ctrl-C",
     .role = WF_WRITES, .value = "FILE", .group = "Checkpoints"},
    {"resume", FIELD(resume), "go on from that checkpoint, or start afresh if there is none yet",
     .group = "Checkpoints"},
    {"overwrite", FIELD(overwrite), "start afresh, and replace that checkpoint",
     .group = "Checkpoints"},
    {"pipeline", FIELD(pipeline), "how batches reach the device; the result is the same",
     .choices = WF_CHOICES("split", "ping-pong", "serial"), .group = "Profiling"},
    {"timeline", FIELD(timeline_path), "draw what each stream did", .role = WF_WRITES,
     .value = "SVG", .group = "Profiling"},
    {0},
};

const wf_option_table wf_context_table = {sizeof(wf_context_options), options};

const char *wf_version(void)
{
    return WF_VERSION;
}

void wf_context_options_init(wf_context_options *opts, size_t size)
{
    wf_options_init(&wf_context_table, opts, size);
}

wf_status wf_open_own_gpu(const wf_context *ctx, wf_device **gpu, wf_error *err)
{
    const int local_rank = (int)wf_team_place(ctx->team).local_rank;
    const int n_gpus = local_rank ? wf_cuda_count(NULL) : 0;
    return wf_cuda_open(n_gpus ? local_rank % n_gpus : 0, gpu, err);
}

static wf_status open_devices(wf_context *ctx, const char *name, wf_error *err)
{
    ctx->is_auto = !name || strcmp(name, "auto") == 0;
    if (ctx->is_auto || strcmp(name, "cpu") == 0)
        return wf_cpu_open(wf_cpu_best_isa(), ctx->host.n_threads, &ctx->cpu, err);

    if (strcmp(name, "cuda") == 0) return wf_open_own_gpu(ctx, &ctx->gpu, err);

    uint64_t ordinal = 0;
    if (!(strncmp(name, "cuda:", 5) == 0 &&
          wf_parse_count((wf_span){name + 5, strlen(name + 5)}, &ordinal) && ordinal <= INT_MAX))
        return wf_fail(err, WF_ERR_ARGUMENT, "the device %s is not auto, cpu, cuda or cuda:N",
                       wf_quoted(wf_span_of(name)));
    return wf_cuda_open((int)ordinal, &ctx->gpu, err);
}

static wf_status choose_temp_dir(wf_host *host, const char *given, wf_error *err)
{
    if (given && access(given, W_OK | X_OK) != 0)
        return wf_fail_errno(err, given, "keep temporary files here");
    const char *usual = getenv("TMPDIR"); /* Failing that, not /tmp, which is often in RAM. */
    host->temp_dir = strdup(given ? given : usual && *usual ? usual : "/var/tmp");
    return host->temp_dir ? WF_OK : wf_fail_memory(err);
}

static wf_status read_options(const wf_context_options *given, wf_context_options *opts,
                              wf_error *err)
{
    WF_TRY(wf_options_read(&wf_context_table, given, opts, err));
    const wf_dialect dialect = opts->dialect;
    if (!strchr(".,", dialect.decimal))
        return wf_fail(err, WF_ERR_ARGUMENT, "decimal must be a dot or a comma");
    if (dialect.separator && (strchr("\"\r\n", dialect.separator) || dialect.separator & 0x80))
        return wf_fail(err, WF_ERR_ARGUMENT, "separator must be ASCII, and no quote or line end");
    if ((opts->resume || opts->overwrite) && !opts->checkpoint_path)
        return wf_fail(err, WF_ERR_ARGUMENT, "%s needs a checkpoint",
                       opts->resume ? "resume" : "overwrite");
    if (opts->resume && opts->overwrite)
        return wf_fail(err, WF_ERR_ARGUMENT, "give either resume or overwrite");
    return WF_OK;
}

wf_status wf_check_checkpoint(wf_context *ctx, wf_error *err)
{
    const char *path = ctx->checkpoint_path;
    struct stat info;
    ctx->resumes = false;
    if (!path || stat(path, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size == 0)
        return WF_OK;
    if (!wf_model_file_is(path, " run"))
        return wf_fail(err, WF_ERR_IO,
                       "%s: this file is no checkpoint, and would be replaced; name another", path);
    ctx->resumes = ctx->may_resume;
    if (ctx->may_resume || ctx->may_overwrite) return WF_OK;
    return wf_fail(
        err, WF_ERR_IO,
        "%s: this checkpoint exists; go on from it with --resume, or replace it with --overwrite",
        path);
}

static bool copy_path(char **to, const char *path)
{
    return !path || (*to = strdup(path));
}

wf_status wf_context_create(const wf_context_options *given, wf_context **out, wf_error *err)
{
    *out = NULL;
    wf_context_options opts;
    WF_TRY(read_options(given, &opts, err));

    wf_context *ctx = malloc(sizeof *ctx);
    if (!ctx) return wf_fail_memory(err);
    const uint32_t n_sharing = wf_team_place(opts.team).local_size;
    *ctx = (wf_context){
        .host = {.n_threads = opts.threads ? (int)opts.threads : wf_usable_cores(n_sharing),
                 .memory_bytes = opts.memory_bytes ? opts.memory_bytes : wf_ram_bytes() / n_sharing,
                 .on_progress = opts.on_progress,
                 .on_message = opts.on_message,
                 .user = opts.user,
                 .dialect = opts.dialect,
                 .last_dialect = &ctx->last_dialect},
        .team = opts.team,
        .pipeline = opts.pipeline,
        .thread_flops = CPU_FLOPS_PER_THREAD,
        .is_deterministic = opts.deterministic,
        .may_resume = opts.resume,
        .may_overwrite = opts.overwrite,
        .device_memory_bytes = opts.device_memory_bytes ? opts.device_memory_bytes : SIZE_MAX,
    };
    wf_status st = choose_temp_dir(&ctx->host, opts.temp_dir, err);
    if (!copy_path(&ctx->checkpoint_path, opts.checkpoint_path) ||
        !copy_path(&ctx->timeline_path, opts.timeline_path))
        st = wf_fail_memory(err);
    if (st == WF_OK) st = wf_check_checkpoint(ctx, err); /* Before any input is read. */
    if (st == WF_OK) st = open_devices(ctx, opts.device, err);
    if (st == WF_OK)
        *out = ctx;
    else
        wf_context_free(ctx);
    return st;
}

void wf_context_free(wf_context *ctx)
{
    if (!ctx) return;
    if (ctx->cpu) ctx->cpu->runtime->close(ctx->cpu);
    if (ctx->gpu) ctx->gpu->runtime->close(ctx->gpu);
    free((char *)ctx->host.temp_dir);
    free(ctx->checkpoint_path);
    free(ctx->timeline_path);
    free(ctx);
}

wf_dialect wf_context_dialect(const wf_context *ctx)
{
    return ctx->last_dialect;
}

static wf_status run_in_arena(wf_context *ctx, wf_device *device, wf_job_fn *run, void *job,
                              wf_error *err)
{
    device->failure.status = WF_OK;
    device->is_deterministic = ctx->is_deterministic;
    const size_t free_bytes = device->runtime->activate(device);
    WF_TRY(wf_device_status(device, err));
    wf_arena arena = {.device = device,
                      .budget_bytes = WF_MIN(free_bytes, ctx->device_memory_bytes)};
    const wf_status st = run(job, &arena, err);
    wf_arena_free(&arena);
    return st;
}

static wf_status run_on(wf_context *ctx, wf_device *device, const char *why, wf_job_fn *run,
                        void *job, wf_error *err)
{
    if (device != ctx->announced)
        wf_say(&ctx->host, WF_NOTE, "device %s (%s): %s", device->info.id, device->info.description,
               why);
    ctx->announced = device;
    if (device == ctx->cpu) return run_in_arena(ctx, device, run, job, err);

    void *callers = wf_cuda_binding();
    const wf_status st = run_in_arena(ctx, device, run, job, err);
    wf_cuda_rebind(callers);
    return st;
}

wf_context wf_inner_context(const wf_context *ctx, wf_device *device)
{
    return (wf_context){.host = {ctx->host.n_threads, ctx->host.memory_bytes, ctx->host.temp_dir},
                        .pipeline = ctx->pipeline,
                        .device_memory_bytes = ctx->device_memory_bytes,
                        .is_deterministic = ctx->is_deterministic,
                        .thread_flops = ctx->thread_flops,
                        .cpu =
                            device}; /* Whichever kind it is: with only one, there is no choice. */
}

double wf_cpu_seconds(const wf_context *ctx, double n_flops)
{
    return n_flops / ctx->thread_flops /
           (ctx->is_deterministic ? USUAL_THREADS : ctx->host.n_threads);
}

/* A deterministic job must not depend on whether an earlier one started the GPU. */
bool wf_suits_gpu(const wf_context *ctx, double n_flops)
{
    const bool has_started = ctx->gpu && !ctx->is_deterministic;
    return ctx->is_auto &&
           wf_cpu_seconds(ctx, n_flops) >= (has_started ? GPU_JOB_SECONDS : GPU_START_SECONDS);
}

static const char *why_not_gpu(const wf_context *ctx, double n_flops)
{
    if (n_flops == 0) return "a GPU is unlikely to be faster at this job";
    return ctx->gpu ? "the job is too small to fill a GPU"
                    : "the job is too small to repay looking for a GPU";
}

/* Having no GPU is nothing to warn of, but having one that cannot be used is. */
static const char *why_unopened(wf_context *ctx, const wf_error *problem)
{
    if (!wf_cuda_is_present()) return problem->message;
    if (!ctx->has_warned_of_gpu) wf_say(&ctx->host, WF_WARNING, "%s", problem->message);
    ctx->has_warned_of_gpu = true;
    return "the GPU cannot be used";
}

wf_status wf_context_run(wf_context *ctx, double n_flops, wf_job_fn *run, void *job, wf_error *err)
{
    wf_error problem;
    if (!ctx->is_auto)
        return run_on(ctx, ctx->gpu ? ctx->gpu : ctx->cpu, "as asked", run, job, err);
    if (!wf_suits_gpu(ctx, n_flops))
        return run_on(ctx, ctx->cpu, why_not_gpu(ctx, n_flops), run, job, err);
    if (!ctx->gpu && wf_open_own_gpu(ctx, &ctx->gpu, &problem) != WF_OK)
        return run_on(ctx, ctx->cpu, why_unopened(ctx, &problem), run, job, err);

    const uint64_t n_meetings = wf_team_traffic(ctx->team).n_meetings;
    const wf_status st =
        run_on(ctx, ctx->gpu, "the job is large enough to repay its start-up", run, job, &problem);
    if (st == WF_OK) return st;
    const bool has_met =
        wf_team_traffic(ctx->team).n_meetings > n_meetings; /* It cannot go back. */
    if (has_met || (st != WF_ERR_MEMORY && st != WF_ERR_DEVICE)) return wf_pass_on(&problem, err);
    wf_say(&ctx->host, WF_WARNING, "%s", problem.message);
    return run_on(ctx, ctx->cpu, "the GPU cannot do this job", run, job, err);
}

size_t wf_devices(wf_device_info *devices, size_t capacity, wf_error *why_no_gpu)
{
    size_t n = 0;
    wf_device *cpu;
    if (wf_cpu_open(wf_cpu_best_isa(), wf_usable_cores(1), &cpu, NULL) == WF_OK) {
        if (n++ < capacity) devices[0] = cpu->info;
        cpu->runtime->close(cpu);
    }
    for (int ordinal = 0, n_gpus = wf_cuda_count(why_no_gpu); ordinal < n_gpus; ordinal++) {
        wf_device_info info;
        if (wf_cuda_describe(ordinal, &info, why_no_gpu) != WF_OK) continue;
        if (n < capacity) devices[n] = info;
        n++;
    }
    return n;
}
