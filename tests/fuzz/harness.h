/* What the fuzz targets share. They work in the current folder, which holds what seed put there. */
#pragma once

#include "core/buffer.h"

typedef struct fuzz_target {
    const char *name;
    void (*run)(wf_span input);
} fuzz_target;

extern const fuzz_target fuzz_targets[]; /* Up to the first without a name. */

extern wf_context *fuzz_context; /* One thread of the CPU. */
extern wf_error fuzz_error;

/* With resumed not NULL, training goes on from that checkpoint. */
wf_context *fuzz_make_context(const char *resumed);

/* Both write a file and return its name. The second first gives a container the right checksums,
 * which would otherwise keep every mutation from the code behind them. */
const char *fuzz_save(const char *name, wf_span bytes);
const char *fuzz_save_sealed(const char *name, wf_span bytes);

/* Whether a call that was given &fuzz_error succeeded. Aborts unless a failure blames the input, in
 * one line of UTF-8. */
bool fuzz_accepts(wf_status status);

void fuzz_require(bool holds, const char *what);
void fuzz_require_utf8(wf_span text);
