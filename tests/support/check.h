/* cmocka, and the checks and devices that every test program uses. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/size.h"
#include "train/context.h"

/* The call may name &err. */
#define CHECK_OK(call)                                                                             \
    do {                                                                                           \
        wf_error err = {WF_OK};                                                                    \
        if ((call) != WF_OK) fail_msg("%s: %s", #call, err.message);                               \
    } while (0)

#define CHECK_FAILS(call, expected_status, expected_text)                                          \
    do {                                                                                           \
        wf_error err = {WF_OK};                                                                    \
        assert_int_equal(call, expected_status);                                                   \
        check_contains(err.message, expected_text);                                                \
    } while (0)

void check_contains(const char *text, const char *part);

/* Fails on NaN too. what names the configuration. */
void check_close(const char *what, size_t index, double got, double expected, double tolerance);

/* ON_EVERY_DEVICE makes one test for each backend and instruction set. A test opens its own with
 * context_for, which skips the test if this machine lacks it. */
typedef struct test_device {
    const char *name;
    wf_isa isa;
} test_device;

extern test_device on_baseline, on_avx2, on_avx512, on_cuda;

#define ON_DEVICE(test, device)                                                                    \
    {                                                                                              \
#test " " #device, test, NULL, NULL, &(device)                                             \
    }
#define ON_EVERY_CPU(test)                                                                         \
    ON_DEVICE(test, on_baseline), ON_DEVICE(test, on_avx2), ON_DEVICE(test, on_avx512)
#define ON_EVERY_DEVICE(test) ON_EVERY_CPU(test), ON_DEVICE(test, on_cuda)
#define ON_BOTH_BACKENDS(test) ON_DEVICE(test, on_baseline), ON_DEVICE(test, on_cuda)

/* opts may be NULL, for two threads. */
wf_context *context_for(void **state, const wf_context_options *opts);
wf_device *device_of(wf_context *ctx);

/* Skips the test, and frees the context, unless its CPU has bfloat16 or the build imitates it. */
void need_bfloat16(wf_context *ctx);

/* Copies device memory to a new host array. */
void *fetch(wf_device *device, const void *d_memory, size_t n_bytes);

/* Uniform in [0, 1); repeatable. */
double next_uniform(uint64_t *state);

/* With WARPFIT_TEST_DEVICE set to cpu or cuda, runs only that backend's tests; with
 * WARPFIT_TEST_NAME, only those that match the pattern. */
#define RUN_TESTS(tests) (select_tests(), cmocka_run_group_tests(tests, NULL, NULL))
void select_tests(void);
