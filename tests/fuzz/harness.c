/* libFuzzer's entry points. FUZZ_TARGET names the target. Time is counted on the CPU's clock, so a
 * busy machine neither shortens a run nor makes an input seem to hang. */
#include "harness.h"

#include "io/unicode.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#define SECONDS_PER_INPUT 10

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

wf_context *fuzz_context;
wf_error fuzz_error;

static const fuzz_target *target;
static double most_seconds; /* From FUZZ_SECONDS; 0 for no end. */

void fuzz_require(bool holds, const char *what)
{
    if (holds) return;
    fprintf(stderr, "SUMMARY: expected %s; the last error was: %s\n", what, fuzz_error.message);
    abort();
}

void fuzz_require_utf8(wf_span text)
{
    fuzz_require(wf_utf8_is_valid(text), "UTF-8");
}

static void check_message(void *user, wf_level level, const char *text)
{
    fuzz_require(*text && !strchr(text, '\n'), "a message of one line");
    fuzz_require_utf8(wf_span_of(text));
}

bool fuzz_accepts(wf_status status)
{
    if (status == WF_OK) return true;
    fuzz_require(status == WF_ERR_FORMAT || status == WF_ERR_DIVERGED, "the input to be blamed");
    fuzz_require(fuzz_error.status == status, "the error to hold the status");
    check_message(NULL, WF_WARNING, fuzz_error.message);
    return false;
}

wf_context *fuzz_make_context(const char *resumed)
{
    wf_context_options opts;
    wf_context *ctx;
    wf_context_options_init(&opts, sizeof opts);
    opts.device = "cpu";
    opts.threads = 1;
    opts.on_message = check_message;
    opts.checkpoint_path = resumed;
    opts.resume = resumed != NULL;
    fuzz_require(wf_context_create(&opts, &ctx, &fuzz_error) == WF_OK, "a context");
    return ctx;
}

const char *fuzz_save(const char *name, wf_span bytes)
{
    unlink(name); /* Some file systems flush a file that is overwritten. */
    FILE *file = fopen(name, "wb");
    fuzz_require(file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size && fclose(file) == 0,
                 "to write the input");
    return name;
}

const char *fuzz_save_sealed(const char *name, wf_span bytes)
{
    enum { BODY_CRC = 248, OWN_CRC = 252, BODY = 256 }; /* As docs/formats.md has them. */
    if (bytes.size < BODY) return fuzz_save(name, bytes);
    Bytef *copy = malloc(bytes.size);
    if (!copy) abort();
    memcpy(copy, bytes.data, bytes.size);
    memcpy(copy + BODY_CRC, &(uint32_t){(uint32_t)crc32_z(0, copy + BODY, bytes.size - BODY)}, 4);
    memcpy(copy + OWN_CRC, &(uint32_t){(uint32_t)crc32_z(0, copy, OWN_CRC)}, 4);
    fuzz_save(name, (wf_span){(const char *)copy, bytes.size});
    free(copy);
    return name;
}

static void on_hang(int number)
{
    abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *name = getenv("FUZZ_TARGET"), *seconds = getenv("FUZZ_SECONDS");
    for (target = fuzz_targets; target->name && !(name && strcmp(name, target->name) == 0);)
        target++;
    fuzz_require(target->name != NULL, "FUZZ_TARGET to name a target");
    most_seconds = seconds ? strtod(seconds, NULL) : 0;
    fuzz_context = fuzz_make_context(NULL);
    signal(SIGVTALRM, on_hang);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {SECONDS_PER_INPUT}}, NULL);
    target->run((wf_span){(const char *)data, size});
    if (most_seconds > 0 && (double)clock() >= most_seconds * CLOCKS_PER_SEC)
        raise(SIGUSR1); /* Asks libFuzzer to finish. */
    return 0;
}
