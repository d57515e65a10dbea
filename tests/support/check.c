#include "check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

test_device on_baseline = {"cpu", WF_ISA_BASELINE};
test_device on_avx2 = {"cpu", WF_ISA_AVX2};
test_device on_avx512 = {"cpu", WF_ISA_AVX512};
test_device on_cuda = {"cuda"};

void check_contains(const char *text, const char *part)
{
    if (!strstr(text, part)) fail_msg("\"%s\" does not say \"%s\"", text, part);
}

void check_close(const char *what, size_t index, double got, double expected, double tolerance)
{
    if (!(fabs(got - expected) <= tolerance))
        fail_msg("%s, at %zu: %.9g is not within %.3g of %.9g", what, index, got, tolerance,
                 expected);
}

static bool can_run(const test_device *wanted)
{
    wf_error why;
    if (wanted == &on_cuda && wf_cuda_count(&why) == 0) {
        print_message("skipped: %s\n", why.message);
        return false;
    }
    /* The emulated build has every vector width, in portable instructions. */
    if (wanted->isa > wf_cpu_best_isa() && !WARPFIT_EMULATED) {
        print_message("skipped: this CPU lacks the instruction set\n");
        return false;
    }
    return true;
}

wf_context *context_for(void **state, const wf_context_options *given)
{
    const test_device *wanted = *state ? *state : &on_baseline;
    if (!can_run(wanted)) skip();

    wf_context_options opts;
    wf_context_options_init(&opts, sizeof opts);
    opts.threads = 2;
    if (given) opts = *given;
    opts.device = wanted->name;
    wf_context *ctx;
    CHECK_OK(wf_context_create(&opts, &ctx, &err));
    if (ctx->cpu) {
        ctx->cpu->runtime->close(ctx->cpu);
        CHECK_OK(wf_cpu_open(wanted->isa, ctx->host.n_threads, &ctx->cpu, &err));
    }
    return ctx;
}

void need_bfloat16(wf_context *ctx)
{
    ctx->cpu->has_bfloat16 |= WARPFIT_EMULATED;
    if (ctx->cpu->has_bfloat16) return;
    print_message("skipped: this CPU has no fast bfloat16\n");
    wf_context_free(ctx);
    skip();
}

wf_device *device_of(wf_context *ctx)
{
    return ctx->gpu ? ctx->gpu : ctx->cpu;
}

void *fetch(wf_device *device, const void *d_memory, size_t n_bytes)
{
    void *copy = malloc(n_bytes + 1);
    assert_non_null(copy);
    device->runtime->download(device, WF_STREAM_0, copy, d_memory, n_bytes);
    CHECK_OK(wf_device_drain(device, &err));
    return copy;
}

double next_uniform(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (double)(*state >> 11) * 0x1p-53;
}

void select_tests(void)
{
    const char *backend = getenv("WARPFIT_TEST_DEVICE");
    if (backend && strcmp(backend, "cuda") == 0) cmocka_set_test_filter("*on_cuda");
    if (backend && strcmp(backend, "cpu") == 0) cmocka_set_skip_filter("*on_cuda");
    if (getenv("WARPFIT_TEST_NAME")) cmocka_set_test_filter(getenv("WARPFIT_TEST_NAME"));
}
